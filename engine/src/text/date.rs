//! Dates as people write them, as Clew stores them, and as a question would spell them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

/// A date such as 01/02/2024, whose day and month cannot be told apart, or a number whose unit is unknown.
#[derive(Debug, PartialEq)]
pub(crate) struct Ambiguous;

/// `written` as 2024-03-05, or with its time, in UTC if it has a zone. None if it is no date.
pub(crate) fn normalized(written: &str) -> Result<Option<String>, Ambiguous> {
    let written = written.trim();
    if let Ok(moment) = written.parse::<Timestamp>() {
        return Ok(Some(moment.to_string()));
    }
    if let Ok(moment) = jiff::fmt::rfc2822::parse(written) {
        return Ok(Some(moment.timestamp().to_string()));
    }
    if written.contains(':') {
        let parse = |format| Timestamp::strptime(format, written).ok().map(|moment| moment.to_string());
        let zoned = ["%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %H:%M:%S %:z"].into_iter().find_map(parse);
        return Ok(zoned.or_else(|| Some(written.parse::<DateTime>().ok()?.to_string())));
    }
    Ok(day(written)?.map(|date| date.to_string()))
}

/// When a date in the stored form begins, in UTC if it has a zone.
pub(crate) fn moment(date: &str) -> Option<DateTime> {
    match date.parse::<Timestamp>() {
        Ok(moment) => Some(jiff::tz::Offset::UTC.to_datetime(moment)),
        Err(_) => date.parse().ok(),
    }
}

fn day(written: &str) -> Result<Option<Date>, Ambiguous> {
    let parts = written.split([' ', ',', '-', '.', '/']).filter(|part| !part.is_empty());
    let parts = Vec::from_iter(parts.filter(|part| !part.ends_with("day") && *part != "of").take(4));
    let [first, second, third] = parts[..] else { return Ok(None) };
    let date = |year: &str, month: &str, day: &str| {
        let starts_name =
            |name: &&str| month.len() >= 3 && name.to_lowercase().starts_with(&month.to_lowercase());
        let month = month.parse().ok().or_else(|| Some(MONTHS.iter().position(starts_name)? as i8 + 1))?;
        let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
        if year.len() != 4 {
            return None;
        }
        Date::new(year.parse().ok()?, month, day).ok()
    };
    match (date(first, second, third), date(third, second, first), date(third, first, second)) {
        // Only those who put the day first write dots.
        (None, Some(a), Some(b)) if a != b && !written.contains('.') => Err(Ambiguous),
        (year_first, day_first, month_first) => Ok(year_first.or(day_first).or(month_first)),
    }
}

/// The date in a path such as `notes/2024-03-05-plan.md`, `2024/03/05/plan.md` or `plan_20240305.md`.
pub(crate) fn in_file_name(path: &str) -> Option<String> {
    path.rsplit(|c: char| !(c.is_ascii_digit() || "-_./".contains(c))).find_map(|run| {
        let parts = Vec::from_iter(run.split(['-', '_', '.', '/']));
        let apart = parts.windows(3).filter(|parts| parts.iter().map(|part| part.len()).eq([4, 2, 2]));
        let candidates = apart.map(<[&str]>::concat).chain(parts.iter().map(|&part| part.to_owned()));
        let mut dates =
            candidates.filter(|digits| digits.len() == 8).filter_map(|digits| digits.parse::<Date>().ok());
        dates.rfind(|date| (1900..=2100).contains(&date.year())).map(|date| date.to_string())
    })
}

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
];

/// The first date in `text` that is written as 2024-04-09, in the ways in which a question may name it.
pub(crate) fn spell_dates(text: &str) -> Vec<String> {
    let Some((year, month, day)) = text.match_indices('-').find_map(|(dash, _)| date_at(text, dash)) else {
        return Vec::new();
    };
    let name = MONTHS[month - 1];
    vec![format!("{name} {year}"), format!("{day} {name} {year}"), format!("{year}-{month:02}-{day:02}")]
}

/// The date whose year ends at `dash`.
fn date_at(text: &str, dash: usize) -> Option<(usize, usize, usize)> {
    let mut parts = text.get(dash.checked_sub(4)?..dash + 6)?.split('-').map(|part| part.parse().ok());
    let year = parts.next()??;
    let month = parts.next()??;
    let day = parts.next()??;
    (year >= 1000 && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some((year, month, day))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_day_is_stored_alike() {
        for written in
            ["2024/3/25", "25.03.2024", "3/25/2024", "25/3/2024", "Monday, March 25th, 2024", "25-Mar-2024"]
        {
            assert_eq!(normalized(written), Ok(Some("2024-03-25".to_owned())), "{written}");
        }
        assert_eq!(normalized("2024-03-25 23:30:00 -0200"), Ok(Some("2024-03-26T01:30:00Z".to_owned())));
        assert_eq!([normalized("01/02/2024"), normalized("spring 2024")], [Err(Ambiguous), Ok(None)]);
    }

    #[test]
    fn a_date_is_spelled_with_the_name_of_its_month() {
        assert_eq!(spell_dates("Half-year 2024-04-09T10:00"), ["April 2024", "9 April 2024", "2024-04-09"]);
        assert!(spell_dates("é 2024-13-09, 0800-123-456").is_empty());
    }
}
