//! The settings that a graph's documents were extracted under. They may have come from a `WITH`, and a study must
//! start from the graph as it is.

use clewdb_storage::{Transaction, View};

use super::graph;
use crate::Result;
use crate::settings::{Setting, Settings, Stage};
use crate::stored::{Named, ORIGINS};

/// Whether the chunks and facts depend on `setting`. The vectors keep their own record.
pub(crate) fn shapes_facts(setting: &Setting) -> bool {
    setting.stage == Stage::Build && !setting.name().starts_with("embedding")
}

pub(crate) fn values(settings: &Settings) -> Named {
    let shaping = Setting::all().iter().filter(|setting| shapes_facts(setting));
    shaping.map(|setting| (setting.name().to_owned(), (&setting.value(settings)).into())).collect()
}

/// Notes that `settings` made the recipe with this fingerprint.
pub(super) fn record(tx: &mut Transaction, recipe: u64, settings: &Settings) {
    ORIGINS.put(tx, &format!("{recipe:016x}"), &values(settings));
}

/// `settings`, with the values that most of the documents were extracted under, and whether all were.
pub(crate) fn settings(view: &View, mut settings: Settings) -> Result<(Settings, bool)> {
    let mut counts = std::collections::BTreeMap::<u64, usize>::new();
    for stored in graph::all_stored(view) {
        *counts.entry(stored?.recipe).or_default() += 1;
    }
    let usual = counts.iter().max_by_key(|&(_, count)| count).map_or(0, |(recipe, _)| *recipe);
    let values = ORIGINS.get(view, &format!("{usual:016x}"))?;
    let is_uniform = counts.len() == 1 && values.is_some();
    // A setting that is newer than the record was as by default, and one that is newer than this release is ignored.
    for setting in Setting::all().iter().filter(|setting| shapes_facts(setting)) {
        let Some(values) = &values else { break };
        let recorded = values.iter().find(|(name, _)| name == setting.name());
        setting.assign(
            &mut settings,
            &recorded.map_or_else(|| setting.default_value(), |(_, value)| value.clone().into()),
        )?;
    }
    Ok((settings, is_uniform))
}
