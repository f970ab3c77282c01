//! A note, as `remember` is given it, and the document that it becomes.

use jiff::Timestamp;

use crate::documents::metadata::DATE;
use crate::text::date;
use crate::text::display::{json, quoted};
use crate::{Error, Properties, Result, Value};

/// Ids are indexed like titles. These letters spell no word, and have no digits that a search could match.
const ID_LETTERS: &[u8] = b"bcdfghjklmnpqrtvwxz";
const ID_LENGTH: usize = 16;

/// Something to [remember](crate::Database::remember).
#[derive(Clone, Debug, Default)]
pub struct Note {
    /// What it says.
    pub text: String,
    /// A note with the same id is replaced. By default it gets a new one.
    pub id: Option<String>,
    /// A few words that it is also found by.
    pub title: Option<String>,
    /// A day such as `2024-03-05`, or a time. By default it is now.
    pub date: Option<String>,
    /// Further facts, which `WHERE` can test.
    pub properties: Properties,
}

impl Note {
    /// A note with only its text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Its id, its text, and its properties with its title and its date among them.
    pub(crate) fn into_parts(self) -> Result<(String, String, Properties)> {
        let Self { text, id, title, date, mut properties } = self;
        for (name, value) in [("title", title), (DATE, date)] {
            if let Some(value) = value.map(Value::from)
                && properties.insert(name.to_owned(), value.clone()).is_some_and(|other| other != value)
            {
                return Err(Error::invalid(format!(
                    "the note has one {name}, and another among its properties"
                ))
                .with_help("leave one of them out"));
            }
        }
        let date = match properties.get(DATE) {
            None | Some(Value::Null) => format!("{:.3}", Timestamp::now()),
            Some(Value::String(written)) => stored_date(written)?,
            Some(other) => stored_date(&json(other))?,
        };
        properties.insert(DATE.to_owned(), date.into());
        Ok((id.unwrap_or_else(new_id), text, properties))
    }
}

/// `written` in the form in which dates are stored, and compare as text.
pub(crate) fn stored_date(written: &str) -> Result<String> {
    date::normalized(written).ok().flatten().ok_or_else(|| {
        Error::invalid(format!("{} cannot be read as one date", quoted(written, 60)))
            .with_help("write a day as 2024-03-05, or a time as 2024-03-05T14:30:00Z")
    })
}

fn new_id() -> String {
    // A forked process would repeat its parent's random numbers, so the time and the process are mixed in.
    let seed =
        fastrand::u64(..) ^ Timestamp::now().as_nanosecond() as u64 ^ u64::from(std::process::id()) << 32;
    let mut random = fastrand::Rng::with_seed(seed);
    (0..ID_LENGTH).map(|_| char::from(ID_LETTERS[random.usize(..ID_LETTERS.len())])).collect()
}
