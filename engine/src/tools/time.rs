//! Time in the tools: the period that a call keeps to, and later notes before earlier ones.

use std::cmp::Reverse;
use std::sync::LazyLock;

use clewdb_storage::{NodeRef, analyzer};
use foldhash::HashSet;
use regex::Regex;

use super::{Call, Toolbox};
use crate::documents::notes::{self, NoteDate};
use crate::extract::note::stored_date;
use crate::operators::{Filter, Rows, Selection};
use crate::plan::Binder;
use crate::text::pattern::compile;
use crate::{Error, Result};

/// How many of the best matches are searched for later notes.
pub(super) const NOTE_DEPTH: usize = 1000;
/// The share of a note's score that a later one needs, to come before it.
const NEAR: f32 = 0.5;

/// What every stored date within this year, month, day or second begins with.
fn date_prefix(written: &str) -> Result<String> {
    static YEAR_OR_MONTH: LazyLock<Regex> = LazyLock::new(|| compile(r"^[0-9]{4}(-(0[1-9]|1[0-2]))?$"));
    if YEAR_OR_MONTH.is_match(written) {
        return Ok(written.to_owned());
    }
    Ok(stored_date(written)?.trim_end_matches('Z').to_owned())
}

impl Toolbox<'_> {
    /// Narrows `selection` to the call's `since` and `until`.
    pub fn keep_to_period(&self, call: &Call, selection: &mut Selection) -> Result<()> {
        let bound =
            |name: &str| call.texts(name).first().map(|written| date_prefix(written.trim())).transpose();
        // A day with no time begins at midnight, and every character of a date sorts below the tilde.
        let start = bound("since")?.map(|since| since.trim_end_matches("T00:00:00").to_owned());
        let end = bound("until")?.map(|until| until + "~");
        let condition = match (start, end) {
            (None, None) => return Ok(()),
            (Some(start), Some(end)) if start > end => {
                return Err(Error::invalid("since is later than until").with_help("swap them"));
            }
            (start, end) => {
                format!(
                    "date >= {:?} AND date < {:?}",
                    start.as_deref().unwrap_or("0"),
                    end.as_deref().unwrap_or(":")
                )
            }
        };
        let period =
            Binder::FOR_TOOLS.filter(&clewdb_query::parse_condition(&condition)?, &Rows::default())?;
        selection.filter = Some(Filter::All(selection.filter.take().into_iter().chain([period]).collect()));
        Ok(())
    }

    /// The ranked `nodes`, where each note comes after the later ones that match the same terms.
    pub(super) fn later_notes_first(
        &self,
        nodes: &[NodeRef],
        terms: &[analyzer::Term],
    ) -> Result<Vec<NodeRef>> {
        let matches = self.note_matches(&nodes[..nodes.len().min(NOTE_DEPTH)], terms)?;
        let mut ordered = Vec::new();
        let mut placed = HashSet::default();
        for (rank, &node) in nodes.iter().enumerate() {
            if rank < NOTE_DEPTH
                && !placed.contains(&node)
                && let Some(note) = matches.iter().find(|note| note.node == node)
            {
                let later = matches.iter().filter(|other| other.date > note.date && other.rivals(note));
                ordered.extend(later.map(|other| other.node).filter(|&other| placed.insert(other)));
            }
            if placed.insert(node) {
                ordered.push(node);
            }
        }
        Ok(ordered)
    }

    /// The notes among `nodes`, the latest first.
    fn note_matches(&self, nodes: &[NodeRef], terms: &[analyzer::Term]) -> Result<Vec<NoteMatch>> {
        let view = self.scope.view;
        let mut matches = Vec::new();
        for &node in nodes {
            if let Some(date) = notes::date_of(view, node)? {
                matches.push(NoteMatch { node, date, scores: Vec::new() });
            }
        }
        matches.sort_by_key(|note| note.node);
        let sorted = Vec::from_iter(matches.iter().map(|note| note.node));
        for term in terms.chunks(1) {
            self.scope.job.check()?;
            let scores = view.scorer(term, self.scope.settings.search.bm25())?.scores(&sorted)?;
            for (note, score) in matches.iter_mut().zip(scores) {
                note.scores.push(score);
            }
        }
        matches.sort_by_key(|note| Reverse(note.date));
        Ok(matches)
    }
}

struct NoteMatch {
    node: NodeRef,
    date: NoteDate,
    /// By term of the query.
    scores: Vec<f32>,
}

impl NoteMatch {
    /// Whether it has every term that `other` has, and scores nearly as well.
    fn rivals(&self, other: &Self) -> bool {
        let [own_score, other_score] = [self, other].map(|note| note.scores.iter().sum::<f32>());
        let has_its_terms =
            self.scores.iter().zip(&other.scores).all(|(&own, &other)| own > 0.0 || other == 0.0);
        has_its_terms && other_score > 0.0 && own_score >= NEAR * other_score
    }
}
