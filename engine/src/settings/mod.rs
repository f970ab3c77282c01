//! Settings. `SET`, `WITH`, validation, help and the docs all read the one [`table`], and code gets a typed struct.

/// Makes [`Settings`], the struct of each group and the list of [`Setting`]s from one row for each setting.
macro_rules! settings {
    ($(
        #[doc = $about:literal]
        $group:ident: $struct:ident {$(
            #[doc = $help:literal]
            $name:ident: $type:ty = $default:expr, $part:ident
            $(, $low:literal..=$high:literal)? $(, tuned $tuned:expr)? $(, needs $($other:ident = $values:tt)|+)?;
        )*}
        $(and { #[doc = $flag_help:literal] $flag:ident })?
    )*) => {
        /// The settings that one statement runs under.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub(crate) struct Settings {
            $(pub $group: $struct,)*
        }

        $(
            #[doc = $about]
            #[derive(Clone, Debug, PartialEq)]
            pub(crate) struct $struct {
                $(#[doc = $help] pub $name: $type,)*
                $(#[doc = $flag_help] pub $flag: bool,)?
            }

            impl Default for $struct {
                fn default() -> Self {
                    Self { $($name: $default,)* $($flag: false)? }
                }
            }
        )*

        pub(super) static TABLE: &[Setting] = &[$($(Setting {
            name: stringify!($name),
            help: $help,
            part: Part::$part,
            needs: &[$($((stringify!($other), &$values)),+)?],
            noun: <$type>::NOUN,
            choices: <$type>::CHOICES,
            range: [$(Some(($low as f64, $high as f64)),)? None][0],
            tuned: [$(Some($tuned),)? None][0],
            get: |settings| Kind::write(&settings.$group.$name),
            set: |settings, value| <$type as Kind>::read(value).map(|value| settings.$group.$name = value),
        },)*)*];
    };
}

#[macro_use]
mod kinds;
mod part;
mod restricted;
mod table;

use clewdb_storage::{Bm25, Space, StoredValue, Transaction, View};

pub(crate) use self::part::Part;
pub(crate) use self::table::*;
use crate::base::stored::{SETTINGS, SETTINGS_ROW};
use crate::{Code, Error, Output, Properties, Result, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tuned {
    Between(f64, f64),
    /// On a logarithmic scale.
    Log(f64, f64),
    Choices,
    /// Off and the starting value. It needs a model, which only the user may bring in.
    IfOn,
}

/// The description of one setting.
#[derive(Debug)]
pub struct Setting {
    name: &'static str,
    help: &'static str,
    pub(crate) part: Part,
    /// It has an effect only if one of these other settings has one of the values beside it. Empty if it needs none.
    pub(crate) needs: &'static [(&'static str, &'static [&'static str])],
    noun: &'static str,
    choices: &'static [&'static str],
    pub(crate) range: Option<(f64, f64)>,
    /// The values that TUNE tries unless told.
    pub(crate) tuned: Option<Tuned>,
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
        settings.files.format_is_stored &= self.name != "format";
        let in_range =
            self.range.is_none_or(|(low, high)| value.as_f64().is_some_and(|n| (low..=high).contains(&n)));
        in_range.then(|| (self.set)(settings, value)).flatten().ok_or_else(|| {
            let shown = value.as_str().map_or_else(|| value.to_string(), |text| format!("{text:?}"));
            let error = Error::new(Code::InvalidSetting, format!("{} cannot be {shown}", self.name));
            let takes = self.takes();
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

/// The values that a database stores, after those that it takes from its `root`.
pub(crate) fn stored_values(root: Option<&View>, view: &View) -> Result<Vec<(String, StoredValue)>> {
    let mut values = Vec::new();
    for view in root.into_iter().chain([view]) {
        values.extend(SETTINGS.get(view, SETTINGS_ROW)?.unwrap_or_default());
    }
    Ok(values)
}

/// The stored values of settings that this release does not have.
pub(crate) fn unused(view: &View) -> Result<Vec<(String, Value)>> {
    let mut stored = SETTINGS.get(view, SETTINGS_ROW)?.unwrap_or_default();
    stored.retain(|(name, _)| TABLE.iter().all(|setting| setting.name != name));
    Ok(stored.into_iter().map(|(name, value)| (name, value.into())).collect())
}

/// The kind and the name of the model that made a graph's vectors. The line after them says how it was used.
pub(crate) fn embedding_model(space: &Space) -> &str {
    space.model.split('\n').next().unwrap_or_default()
}

/// The setting `embeddings` and the model that made a graph's vectors.
pub(crate) fn embedding_origin(space: &Space) -> (Embeddings, &str) {
    let model = embedding_model(space);
    match model.split_once(' ') {
        Some(("local", name)) => (Embeddings::Local, name),
        other => (Embeddings::Api, other.map_or(model, |(_, name)| name)),
    }
}

/// A setting's text, unless it is left to be detected.
pub(crate) fn unless_auto(text: &str) -> Option<String> {
    (!["", "auto"].contains(&text)).then(|| text.to_owned())
}

impl Settings {
    /// These settings, overridden by those that the database stores. A scope's own override those of its `root`.
    pub fn with_stored(mut self, root: Option<&View>, view: &View) -> Result<Self> {
        // Vectors that exist are used and kept up, even if a `WITH` made them.
        if let Some(space) = view.vector_space() {
            self.embedding.embeddings = embedding_origin(space).0;
        }
        for (name, value) in stored_values(root, view)? {
            // Another release may have stored a setting that this one lacks, and which then has nothing to affect.
            if let Some(setting) = TABLE.iter().find(|setting| setting.name == name) {
                setting.assign(&mut self, &value.into())?;
                self.files.format_is_stored |= name == "format";
            }
        }
        Ok(self)
    }

    /// Those that differ from their defaults.
    pub fn changed(&self) -> Properties {
        let changed = TABLE.iter().filter(|setting| setting.value(self) != setting.default_value());
        changed.map(|setting| (setting.name.to_owned(), setting.value(self))).collect()
    }

    /// `SHOW SETTINGS`.
    pub fn show(&self, view: &View) -> Result<Output> {
        let row = |setting: &Setting| {
            let value = setting.value(self);
            let default = setting.default_value();
            vec![setting.name.into(), value, default, setting.part.stage().into(), setting.help().into()]
        };
        let mut rows: Vec<_> = TABLE.iter().map(row).collect();
        for (name, value) in unused(view)? {
            let help = "This release has no such setting, so it is unused. RESET removes it.";
            rows.push(vec![name.into(), value, Value::Null, "unused".into(), help.into()]);
        }
        Ok(Output::table(["name", "value", "default", "stage", "help"], rows))
    }
}

impl SearchSettings {
    pub fn bm25(&self) -> Bm25 {
        Bm25 { k1: self.bm25_k1 as f32, b: self.bm25_b as f32 }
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
