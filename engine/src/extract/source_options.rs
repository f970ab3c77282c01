//! How a source was read: the `WITH` settings and the properties of its earlier statements, which a plain EXTRACT
//! uses again.

use clewdb_storage::{Properties, StoredValue, Transaction, Value, View};

use super::origin;
use crate::Result;
use crate::base::stored::{SETTINGS, SETTINGS_ROW, SOURCE_OPTIONS, SourceOptionsRow};
use crate::settings::{Part, Setting, Settings};

/// The settings of one statement.
#[derive(Clone, Copy)]
pub(crate) struct StatementSettings<'a> {
    /// The database's settings, overridden by `WITH`.
    pub values: &'a Settings,
    /// The ones that `WITH` names.
    pub named: &'a [&'static Setting],
}

impl StatementSettings<'_> {
    pub(super) fn names(self, name: &str) -> bool {
        self.named.iter().any(|setting| setting.name() == name)
    }
}

#[derive(Clone, Default)]
pub(super) struct SourceOptions(SourceOptionsRow);

fn is_remembered(setting: &Setting) -> bool {
    origin::affects_extraction(setting)
        || setting.part == Part::Files && setting.name() != "restore_forgotten"
}

impl SourceOptions {
    pub fn load(view: &View, source: &str) -> Result<Option<Self>> {
        Ok(SOURCE_OPTIONS.get(view, source)?.map(Self))
    }

    /// Stores them, and says whether that changed anything.
    pub fn save(&self, tx: &mut Transaction, source: &str) -> Result<bool> {
        let is_changed = SOURCE_OPTIONS.get(tx.view(), source)?.unwrap_or_default() != self.0;
        if is_changed {
            SOURCE_OPTIONS.put(tx, source, &self.0);
        }
        Ok(is_changed)
    }

    pub fn properties(&self) -> Properties {
        self.0.properties.iter().map(|(name, value)| (name.clone(), value.clone().into())).collect()
    }

    pub fn set_properties(&mut self, properties: &Properties) {
        self.0.properties = properties.iter().map(|(name, value)| (name.clone(), value.into())).collect();
    }

    /// Takes in a statement's `WITH`, and any `SET` since the last one: the latest word on a setting counts.
    pub fn update(&mut self, view: Option<&View>, statement: StatementSettings<'_>) -> Result<()> {
        let stored = match view {
            Some(view) => SETTINGS.get(view, SETTINGS_ROW)?.unwrap_or_default(),
            None => Vec::new(),
        };
        let stored = |name: &str| {
            stored.iter().find(|(stored_name, _)| stored_name == name).map(|(_, value)| value.clone())
        };
        let mut settings = Vec::new();
        for (name, value, stored_then) in std::mem::take(&mut self.0.settings) {
            let stored_now = stored(&name);
            if statement.names(&name) {
                continue;
            } else if stored_now.is_none() || stored_now == stored_then {
                settings.push((name, value, stored_now));
            } else if name == "exclude" {
                // To exclude more must not bring back what was excluded before.
                settings.push((name, joined(&statement.values.files.exclude, value), stored_now));
            }
        }
        for setting in Setting::all().iter().filter(|setting| is_remembered(setting)) {
            if statement.names(setting.name()) {
                let value = portable_value(setting, statement.values);
                settings.push((setting.name().to_owned(), (&value).into(), stored(setting.name())));
            }
        }
        settings.sort_by(|a, b| a.0.cmp(&b.0));
        self.0.settings = settings;
        Ok(())
    }

    /// The settings that the source is read under.
    pub fn settings(&self, statement: StatementSettings<'_>) -> Result<Settings> {
        let mut settings = statement.values.clone();
        for (name, value) in self.recalled(statement) {
            // A later release may have stored a setting that this one lacks.
            if let Ok(setting) = Setting::named(&name) {
                setting.assign(&mut settings, &value)?;
            }
        }
        Ok(settings)
    }

    /// The settings that come from earlier statements, and not from this one.
    pub fn recalled(&self, statement: StatementSettings<'_>) -> Properties {
        let earlier = self.0.settings.iter().filter(|(name, ..)| !statement.names(name));
        earlier.map(|(name, value, _)| (name.clone(), value.clone().into())).collect()
    }
}

/// The next statement may run in another directory.
fn portable_value(setting: &Setting, settings: &Settings) -> Value {
    match std::path::absolute(&settings.extraction.ontology) {
        Ok(path) if setting.name() == "ontology" => path.to_string_lossy().into_owned().into(),
        _ => setting.value(settings),
    }
}

fn joined(first: &[String], then: StoredValue) -> StoredValue {
    let mut lines: Vec<Value> = first.iter().map(|line| line.as_str().into()).collect();
    lines.extend_from_slice(Value::from(then).as_list().unwrap_or_default());
    (&Value::List(lines)).into()
}
