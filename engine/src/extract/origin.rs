//! The settings that a graph's documents were extracted under. They may have come from a `WITH`, and a study must
//! start from the graph as it is.

use clewdb_storage::{Transaction, Value, View};

use crate::Result;
use crate::base::stored::{Named, ORIGINS};
use crate::documents;
use crate::settings::{Part, Setting, Settings};

/// Whether the chunks and facts depend on `setting`. The vectors keep their own record.
pub(crate) fn affects_extraction(setting: &Setting) -> bool {
    matches!(setting.part, Part::Facts | Part::Aliases)
}

pub(crate) fn values(settings: &Settings) -> Named {
    let shaping = Setting::all().iter().filter(|setting| affects_extraction(setting));
    shaping.map(|setting| (setting.name().to_owned(), (&setting.value(settings)).into())).collect()
}

/// The entry beside the settings that names the model.
const MODEL: &str = "model";

/// What made one recipe.
pub(super) struct Origin {
    pub settings: Settings,
    /// The name of its model, null if it used none. The first release did not record it.
    pub model: Option<Value>,
}

impl Origin {
    /// Loads the settings and the model of the recipe with this fingerprint.
    pub fn of(view: &View, recipe: u64) -> Result<Option<Self>> {
        let Some(values) = ORIGINS.get(view, &key(recipe))? else { return Ok(None) };
        let mut settings = Settings::default();
        assign(&mut settings, &values)?;
        Ok(Some(Self { settings, model: find(&values, MODEL) }))
    }
}

fn key(recipe: u64) -> String {
    format!("{recipe:016x}")
}

fn find(values: &Named, name: &str) -> Option<Value> {
    values.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone().into())
}

/// A setting that the record lacks takes its default. One that this release lacks is ignored.
fn assign(settings: &mut Settings, values: &Named) -> Result<()> {
    for setting in Setting::all().iter().filter(|setting| affects_extraction(setting)) {
        setting.assign(settings, &find(values, setting.name()).unwrap_or_else(|| setting.default_value()))?;
    }
    Ok(())
}

/// Notes that `settings` and `model` made the recipe with this fingerprint.
pub(super) fn record(tx: &mut Transaction, recipe: u64, settings: &Settings, model: Option<&str>) {
    let mut values = values(settings);
    values.push((MODEL.to_owned(), (&Value::from(model)).into()));
    ORIGINS.put(tx, &key(recipe), &values);
}

/// `settings`, with the values that most of the documents were extracted under, and whether all were.
pub(crate) fn settings(view: &View, mut settings: Settings) -> Result<(Settings, bool)> {
    let mut counts = std::collections::BTreeMap::<u64, usize>::new();
    for stored in documents::all_stored(view) {
        *counts.entry(stored?.recipe).or_default() += 1;
    }
    let usual = counts.iter().max_by_key(|&(_, count)| count).map_or(0, |(recipe, _)| *recipe);
    let Some(values) = ORIGINS.get(view, &key(usual))? else { return Ok((settings, false)) };
    assign(&mut settings, &values)?;
    Ok((settings, counts.len() == 1))
}
