//! The settings that a restricted handle may change: how text is read, ranked and answered, and nothing that reaches
//! outside the database.

use super::kinds::Kind;
use super::{Part, Setting};
use crate::{Code, Error, Result, Value};

impl Setting {
    /// Fails unless a restricted handle may give it `value`, or with none reset it.
    pub(crate) fn check_restricted(&self, value: Option<&Value>) -> Result<()> {
        let is_one_of = |words: [&str; 2]| {
            value.and_then(Value::as_str).is_some_and(|value| words.contains(&&*value.to_ascii_lowercase()))
        };
        let reason = match self.part {
            // These two can only make a statement do less.
            Part::Limits if ["time_limit", "dry_run"].contains(&self.name) => return Ok(()),
            Part::Limits | Part::Commit => "it is one of the database's limits and safeguards",
            Part::Files => "it decides which files are read, and how",
            Part::Vectors => "it chooses the model that texts are sent to",
            // Any free text may be a path or a model's name, so a new setting of that kind is refused as well.
            _ if [String::NOUN, Vec::<String>::NOUN].contains(&self.noun) => "it can name a file or a model",
            _ if !self.choices.is_empty() && is_one_of(["local", "reader"]) => "that may download a model",
            _ => return Ok(()),
        };
        Err(self.forbidden(reason))
    }

    /// The same for `SET` and `RESET`, whose value would bind the database's owner too.
    pub(crate) fn check_restricted_store(&self) -> Result<()> {
        if self.part == Part::Limits {
            return Err(self.forbidden("it is one of the database's limits and safeguards"));
        }
        self.check_restricted(None)
    }

    fn forbidden(&self, reason: &str) -> Error {
        Error::new(Code::Forbidden, format!("a request may not change {}: {reason}", self.name))
            .with_help("the database's owner can SET it with the clew command")
    }
}
