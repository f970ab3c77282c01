//! `APPLY`: a study's best settings, the graph that they build and its vectors, in one commit.

use clewdb_storage::{Content, Store, Transaction, View};
use foldhash::HashMap;

use super::holdout::Holdout;
use super::{StudyStore, TrialGraphs, stored_study};
use crate::evaluate::interval::mean;
use crate::extract::Runtime;
use crate::settings::{Embeddings, Setting, Settings};
use crate::{Error, Output, Result};

/// It gives a row for each setting that changes. If the best trial lost on the hold-out, trial 0 takes its place.
/// `stored` is what the database has, and `tuned` what the statement runs under, from the graph's own settings on.
pub(crate) fn apply(
    store: &Store,
    graphs: &TrialGraphs,
    study: &StudyStore,
    stored: &Settings,
    mut tuned: Settings,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let entries = study.entries(graphs.view())?;
    let Some((mut best, _)) = stored_study::best(&entries) else {
        return Err(Error::invalid(format!("no trial of the study {:?} has a score", study.name))
            .with_help("its TUNE statement resumes it"));
    };
    let holdout = Holdout::stored(graphs.view(), study, best)?;
    if let Some(holdout) = holdout.filter(|holdout| mean(&holdout.gains(0)) < 0.0) {
        let verdict = holdout.verdict(study.plan.seed as usize);
        runtime.job.warn(format!(
            "the starting settings are kept, since those of trial {} lost. {verdict}",
            best.number
        ));
        best = &entries[0];
    }
    let mut changes = Vec::new();
    let mut gone = Vec::new();
    for (name, value) in study.settings(best) {
        let Ok(setting) = Setting::named(&name) else {
            gone.push(name);
            continue;
        };
        setting.assign(&mut tuned, &value)?;
        let before = [&graphs.built, stored]
            .map(|old| setting.value(old))
            .into_iter()
            .find(|old| *old != setting.value(&tuned));
        changes.extend(before.map(|before| (setting, before)));
    }
    if !gone.is_empty() {
        runtime.job.warn(format!(
            "this release has no such settings, so they were passed over: {}",
            gone.join(", ")
        ));
    }

    let extracts = graphs.changes_facts(&tuned);
    let embeds = tuned.embedding.embeddings != Embeddings::Off && (extracts || graphs.lacks_vectors(&tuned));
    // No model may run inside the commit, so a scratch graph gets the vectors first.
    let embedded = embeds.then(|| graphs.graph(&tuned, runtime)).transpose()?;
    let mut transaction = graphs.rebuild(store, &tuned, extracts.then_some(&|_| true), runtime)?;
    if let Some(graph) = embedded {
        take_vectors(&mut transaction, &graph.view)?;
    }
    let mut rows = Vec::new();
    for (setting, before) in changes {
        let after = setting.value(&tuned);
        setting.store(&mut transaction, Some(&after))?;
        rows.push(vec![setting.name().into(), before, after]);
    }
    transaction.commit()?;
    let output = Output::table(["setting", "before", "after"], rows);
    Ok(output.with("trial", best.number).with("rebuilt", extracts || embeds))
}

/// Gives each node that has no vector the one that `donor` has for the same content.
fn take_vectors(transaction: &mut Transaction, donor: &View) -> Result<()> {
    let (Some(space), view) = (donor.vector_space(), transaction.view()) else { return Ok(()) };
    let known = HashMap::from_iter(donor.vectors_by_content(|_| true));
    let mut rows = Vec::new();
    for number in view.nodes_without_vector(None)? {
        let node = view.node(number)?;
        let content = Content::new(&node.name, &node.text);
        rows.extend(known.get(&content).map(|vector| (number, content, vector.clone())));
    }
    Ok(transaction.put_vectors(space, &rows).map(drop)?)
}
