//! `APPLY`: a study's best settings, the graph that they build and its vectors, in one commit.

use clewdb_storage::{Content, Store, Transaction, View};
use foldhash::HashMap;

use super::holdout::Holdout;
use super::{Lab, Ledger, ledger};
use crate::evaluate::interval::mean;
use crate::job::Job;
use crate::settings::{Embeddings, Setting, Settings};
use crate::{Error, Output, Result};

/// It gives a row for each setting that changes. `stored` is what the database has, and `tuned` what the statement
/// runs under, from the graph's own settings on.
pub(crate) fn apply(
    store: &Store,
    lab: &Lab,
    study: &Ledger,
    stored: &Settings,
    mut tuned: Settings,
    job: &Job,
) -> Result<Output> {
    let entries = study.entries(lab.view())?;
    let Some((best, _)) = ledger::best(&entries) else {
        return Err(Error::invalid(format!("no trial of the study {:?} has a score", study.name))
            .with_help("its TUNE statement resumes it"));
    };
    let holdout = Holdout::stored(lab.view(), study, best)?;
    if let Some(holdout) = holdout.filter(|holdout| mean(&holdout.gains(0)) < 0.0) {
        job.warn(holdout.verdict(study.plan.seed as usize));
    }
    let mut changes = Vec::new();
    for (name, value) in study.settings(best) {
        let setting = Setting::named(&name)?;
        setting.assign(&mut tuned, &value)?;
        let before = [&lab.built, stored]
            .map(|old| setting.value(old))
            .into_iter()
            .find(|old| *old != setting.value(&tuned));
        changes.extend(before.map(|before| (setting, before)));
    }

    let extracts = lab.changes_facts(&tuned);
    let embeds = tuned.embeddings != Embeddings::Off && (extracts || lab.changes_vectors(&tuned));
    // No model may run inside the commit, so a scratch graph gets the vectors first.
    let embedded = embeds.then(|| lab.graph(&tuned, job)).transpose()?;
    let mut transaction = lab.rebuild(store, &tuned, extracts.then_some(&|_| true), job)?;
    embedded.map_or(Ok(()), |graph| take_vectors(&mut transaction, &graph.view))?;
    let mut rows = Vec::new();
    for (setting, before) in changes {
        let after = setting.value(&tuned);
        setting.store(&mut transaction, Some(&after))?;
        rows.push(vec![setting.name().into(), before, after]);
    }
    transaction.commit()?;
    Ok(Output::table(["setting", "before", "after"], rows)
        .with("trial", best.number)
        .with("rebuilt", extracts || embeds))
}

/// Gives each node that has no vector the one that `donor` has for the same content.
fn take_vectors(transaction: &mut Transaction, donor: &View) -> Result<()> {
    let (Some(space), view) = (donor.vector_space(), transaction.view()) else { return Ok(()) };
    let (known, mut rows) = (HashMap::from_iter(donor.vectors_by_content(|_| true)), Vec::new());
    for number in view.nodes_without_vector()? {
        let node = view.node(number)?;
        let content = Content::new(&node.name, &node.text);
        rows.extend(known.get(&content).map(|vector| (number, content, vector.clone())));
    }
    Ok(transaction.put_vectors(space, &rows).map(drop)?)
}
