//! Settings. `SET`, `WITH`, validation, help and the docs all read the one [`table`], and code gets a typed struct.

/// Makes the [`Settings`] struct and the list of [`Setting`]s from one row each.
macro_rules! settings {
    ($($(#[doc = $help:literal])+ $name:ident: $type:ty = $default:expr, $stage:ident $(, $low:literal..=$high:literal)?;)*) => {
        /// The settings that one statement runs under.
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct Settings {
            $($(#[doc = $help])+ pub $name: $type,)*
            /// Whether `format` comes from `SET`, and so gives way to a file's extension.
            pub format_is_stored: bool,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* format_is_stored: false }
            }
        }

        pub(super) static TABLE: &[Setting] = &[$(Setting {
            name: stringify!($name),
            help: concat!($($help),+),
            stage: Stage::$stage,
            noun: <$type>::NOUN,
            choices: <$type>::CHOICES,
            range: [$(Some(($low as f64, $high as f64)),)? None][0],
            get: |settings| Kind::write(&settings.$name),
            set: |settings, value| <$type as Kind>::read(value).map(|value| settings.$name = value),
        },)*];
    };
}

#[macro_use]
mod kinds;
mod table;

use clewdb_storage::{Bm25, StoredValue, Transaction, View};

pub(crate) use self::table::*;
use crate::stored::{SETTINGS, SETTINGS_ROW};
use crate::{Code, Error, Output, Result, Value};

/// The part of the pipeline that a setting affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// What a statement may spend. No result depends on it, unless the statement is stopped.
    Limits,
    /// How files are read and written.
    Files,
    /// The graph that documents become.
    Build,
    /// Which nodes a question finds.
    Retrieve,
    /// What is made of them.
    Answer,
    /// How that is scored and tuned.
    Evaluate,
    /// How a statement runs, and not what it gives.
    Run,
}

/// The description of one setting.
#[derive(Debug)]
pub struct Setting {
    name: &'static str,
    help: &'static str,
    pub(crate) stage: Stage,
    noun: &'static str,
    choices: &'static [&'static str],
    pub(crate) range: Option<(f64, f64)>,
    get: fn(&Settings) -> Value,
    set: fn(&mut Settings, &Value) -> Option<()>,
}

impl Setting {
    /// Every setting.
    pub fn all() -> &'static [Self] {
        TABLE
    }

    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        TABLE.iter().find(|setting| setting.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let error = Error::new(Code::UnknownSetting, format!("there is no setting {name:?}"));
            error.suggest(name, TABLE.iter().map(Self::name), "SHOW SETTINGS lists them all")
        })
    }

    /// The name that `SET` and `WITH` take.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn help(&self) -> &'static str {
        self.help.trim_start()
    }

    /// Its values by name, if it has only a few.
    pub fn choices(&self) -> &'static [&'static str] {
        self.choices
    }

    /// The values that it takes, in words.
    pub fn takes(&self) -> String {
        match self.range {
            Some((low, high)) => format!("{} from {low} to {high}", self.noun),
            None => format!("{} {}", self.noun, self.choices.join(", ")).trim_end().to_owned(),
        }
    }

    /// Its value where none is set.
    pub fn default_value(&self) -> Value {
        self.value(&Settings::default())
    }

    pub(crate) fn value(&self, settings: &Settings) -> Value {
        (self.get)(settings)
    }

    pub(crate) fn assign(&self, settings: &mut Settings, value: &Value) -> Result<()> {
        settings.format_is_stored &= self.name != "format";
        let in_range =
            self.range.is_none_or(|(low, high)| value.as_f64().is_some_and(|n| (low..=high).contains(&n)));
        in_range.then(|| (self.set)(settings, value)).flatten().ok_or_else(|| {
            let shown = value.as_str().map_or_else(|| value.to_string(), |text| format!("{text:?}"));
            let (error, takes) =
                (Error::new(Code::InvalidSetting, format!("{} cannot be {shown}", self.name)), self.takes());
            error.suggest(&value.to_string(), self.choices.iter().copied(), &format!("it takes {takes}"))
        })
    }

    /// Stores a value that [`Self::assign`] took, or with none goes back to the default.
    pub(crate) fn store(&self, transaction: &mut Transaction, value: Option<&Value>) -> Result<()> {
        store(transaction, self.name, value)
    }
}

/// Stores a value under any name, or with none removes it.
pub(crate) fn store(transaction: &mut Transaction, name: &str, value: Option<&Value>) -> Result<()> {
    let mut stored = SETTINGS.get(transaction.view(), SETTINGS_ROW)?.unwrap_or_default();
    stored.retain(|(other, _)| other != name);
    stored.extend(value.map(|value| (name.to_owned(), StoredValue::from(value))));
    SETTINGS.put(transaction, SETTINGS_ROW, &stored);
    Ok(())
}

/// The stored values of settings that this release does not have.
pub(crate) fn unused(view: &View) -> Result<Vec<(String, Value)>> {
    let mut stored = SETTINGS.get(view, SETTINGS_ROW)?.unwrap_or_default();
    stored.retain(|(name, _)| TABLE.iter().all(|setting| setting.name != name));
    Ok(stored.into_iter().map(|(name, value)| (name, value.into())).collect())
}

/// A setting's text, unless it is left to be detected.
pub(crate) fn unless_auto(text: &str) -> Option<String> {
    (!["", "auto"].contains(&text)).then(|| text.to_owned())
}

impl Settings {
    /// These settings, overridden by those that the database stores.
    pub fn with_stored(mut self, view: &View) -> Result<Self> {
        // Vectors that exist are used and kept up, even if a `WITH` made them.
        if let Some(space) = view.vector_space() {
            self.embeddings = crate::models::origin(space).0;
        }
        for (name, value) in SETTINGS.get(view, SETTINGS_ROW)?.unwrap_or_default() {
            // Another release may have stored a setting that this one lacks, and which then has nothing to affect.
            if let Some(setting) = TABLE.iter().find(|setting| setting.name == name) {
                setting.assign(&mut self, &value.into())?;
                self.format_is_stored |= name == "format";
            }
        }
        Ok(self)
    }

    pub fn bm25(&self) -> Bm25 {
        Bm25 { k1: self.bm25_k1 as f32, b: self.bm25_b as f32 }
    }

    /// `SHOW SETTINGS`.
    pub fn show(&self, view: &View) -> Result<Output> {
        let row = |setting: &Setting| {
            let stage = format!("{:?}", setting.stage).to_lowercase();
            let (value, default) = (setting.value(self), setting.default_value());
            vec![setting.name.into(), value, default, stage.into(), setting.help().into()]
        };
        let mut rows: Vec<_> = TABLE.iter().map(row).collect();
        for (name, value) in unused(view)? {
            let help = "This release has no such setting, so it is unused. RESET removes it.";
            rows.push(vec![name.into(), value, Value::Null, "unused".into(), help.into()]);
        }
        Ok(Output::table(["name", "value", "default", "stage", "help"], rows))
    }
}

#[cfg(test)]
mod tests {
    use clewdb_storage::Store;

    use crate::{Code, Database};

    #[test]
    fn a_stored_value_of_a_setting_that_is_gone_shows_as_unused_until_it_is_reset() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), false).unwrap();
        let mut transaction = store.begin().unwrap();
        super::store(&mut transaction, "gone", Some(&7.into())).unwrap();
        transaction.commit().unwrap();
        drop(store);

        let db = Database::open(folder.path()).unwrap();
        let shown = db.query("SHOW SETTINGS", &[]).unwrap();
        let last = shown.rows().last().unwrap();
        assert_eq!(
            ["name", "value", "stage"].map(|column| last[column].to_string()),
            ["gone", "7", "unused"]
        );
        db.query("RESET gone", &[]).unwrap();
        assert_eq!(db.query("RESET gone", &[]).unwrap_err().code(), Code::UnknownSetting);
    }
}
