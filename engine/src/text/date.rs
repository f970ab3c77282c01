//! Dates as a question would spell them.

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
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    (year >= 1000 && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some((year, month, day))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_spelled_with_the_name_of_its_month() {
        assert_eq!(spell_dates("Half-year 2024-04-09T10:00"), ["April 2024", "9 April 2024", "2024-04-09"]);
        assert!(spell_dates("é 2024-13-09, 0800-123-456").is_empty());
    }
}
