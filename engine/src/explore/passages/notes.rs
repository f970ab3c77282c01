//! Puts later notes before the earlier ones that they may correct.
//!
//! With no model, nothing tells whether two notes disagree. Two that answer the same words of the question nearly as
//! well are taken as rivals, and both are given, so that the reader can tell.

use std::cmp::Reverse;

use clewdb_storage::NodeRef;
use foldhash::HashSet;

use super::REPEAT;
use super::pool::Pool;
use crate::Result;
use crate::base::schema;
use crate::documents::notes::{self, NoteDate};
use crate::explore::Pick;
use crate::rank::passage::Passage;
use crate::rank::terms::TermSet;

/// How far a rival's score may lie below a note's.
const REACH: f32 = 4.0;
/// The same where the note has only names of the question, which says little of what it is about.
const REACH_BY_NAMES: f32 = 1.0;
/// How many notes are read for the rivals of one, beyond those that are wanted.
const MAX_READ: usize = 64;

/// The first `count` of `picks`, with each note behind its later rivals or, if it has none, before the latest earlier one.
pub(super) fn later_first(pool: &mut Pool<'_>, picks: Vec<Pick>, count: usize) -> Result<Vec<Pick>> {
    let view = pool.reader.scope.view;
    if !notes::may_exist(view)? {
        return Ok(picks);
    }
    let declines = picks.first().and_then(|first| first.declines);
    let mut ordered = Vec::new();
    let mut placed = HashSet::default();
    for mut pick in picks {
        if ordered.len() >= count || !placed.insert(pick.node) {
            continue;
        }
        let Some((date, claim)) = notes::date_of(view, pick.node)?.zip(Claim::of(pool, &pick)?) else {
            ordered.push(pick);
            continue;
        };
        let mut others = claim.candidates(pool)?;
        others.retain(|(other, node)| *other != date && !placed.contains(node));
        let (later, earlier) = others.split_at(others.partition_point(|(other, _)| *other > date));
        let before = claim.rivals(pool, &pick, later, count - ordered.len())?;
        let after = if before.is_empty() { claim.rivals(pool, &pick, earlier, 1)? } else { Vec::new() };
        placed.extend(before.iter().chain(&after).map(|rival| rival.node));
        if !before.is_empty() {
            pick.passage = pick.passage.map(|passage| unrepeated(&passage).into());
        }
        ordered.extend(before.into_iter().chain([pick]).chain(after));
    }
    ordered.truncate(count);
    if let Some(first) = ordered.first_mut() {
        first.declines = declines;
    }
    Ok(ordered)
}

/// What a note has of the question, and a rival must have too.
struct Claim<'a> {
    terms: TermSet,
    /// The name through which the chain reached it.
    subject: Option<&'a str>,
    least_score: f32,
}

impl<'a> Claim<'a> {
    /// None if it is not known whom the note is about, so that another could be about someone else.
    fn of(pool: &Pool<'a>, pick: &Pick) -> Result<Option<Self>> {
        let Some(passage) = pick.passage.as_deref().map(unrepeated) else { return Ok(None) };
        let Some(&best) = passage.evidence_sentences().first() else { return Ok(None) };
        let terms = terms_in(&passage, best) - passage.terms.function_words;
        let names = passage.terms.names - passage.terms.unknown;
        let view = pool.reader.scope.view;
        let reached_by = pick.via.last().map(|edge| view.head(edge.target)).transpose()?;
        let subject =
            reached_by.filter(|head| view.node_kind_name(head.kind) == schema::ENTITY).map(|head| head.name);
        if terms.is_empty() || (subject.is_none() && !names.is_empty() && (terms & names).is_empty()) {
            return Ok(None);
        }
        let reach = if (terms - names).is_empty() { REACH_BY_NAMES } else { REACH };
        Ok(Some(Self { terms, subject, least_score: passage.scores[best] - reach }))
    }

    /// The chunks of notes that may be rivals, the latest first. They need not be among the best matches, as any number
    /// of notes may match alike.
    fn candidates(&self, pool: &Pool<'_>) -> Result<Vec<(NoteDate, NodeRef)>> {
        let scope = pool.reader.scope;
        let mut found = Vec::new();
        for row in &pool.reader.matches.rows {
            // The index knows nothing of a note's properties, or of a word's related forms.
            let has_terms = match pool.place(row.node).map(|place| &pool.passages[place]) {
                Some(read) => {
                    (0..read.sentences.len()).any(|at| (self.terms - terms_in(read, at)).is_empty())
                }
                None => (self.terms - row.own.terms).is_empty(),
            };
            if has_terms {
                scope.job.check()?;
                found.extend(notes::date_of(scope.view, row.node)?.map(|date| (date, row.node)));
            }
        }
        found.sort_by_key(|&(date, _)| Reverse(date));
        Ok(found)
    }

    /// The first `count` rivals of `pick` among `candidates`. They are as likely as it is to hold the answer.
    fn rivals(
        &self,
        pool: &mut Pool<'_>,
        pick: &Pick,
        candidates: &[(NoteDate, NodeRef)],
        count: usize,
    ) -> Result<Vec<Pick>> {
        let mut rivals = Vec::new();
        let mut misses = 0;
        for &(_, node) in candidates {
            if rivals.len() == count || misses == MAX_READ {
                break;
            }
            pool.admit(node)?;
            let Some(passage) = pool.place(node).map(|place| unrepeated(&pool.passages[place])) else {
                continue;
            };
            if self.is_matched_by(&passage) {
                let words = passage.terms.most_telling(passage.own.terms);
                rivals.push(Pick {
                    chance: pick.chance,
                    words,
                    passage: Some(passage.into()),
                    ..Pick::new(node, 0.0)
                });
            } else {
                misses += 1;
            }
        }
        Ok(rivals)
    }

    fn is_matched_by(&self, passage: &Passage) -> bool {
        let answers_alike = |at: usize| {
            (self.terms - terms_in(passage, at)).is_empty() && passage.scores[at] >= self.least_score
        };
        self.subject.is_none_or(|name| passage.find(name).is_some())
            && passage.evidence_sentences().into_iter().any(answers_alike)
    }
}

fn terms_in(passage: &Passage, sentence: usize) -> TermSet {
    passage.terms_of(sentence) | passage.found[sentence].related
}

/// A note is quoted even where it says what another has said: its date is news.
fn unrepeated(passage: &Passage) -> Passage {
    let mut passage = passage.clone();
    for (score, is_repeated) in passage.scores.iter_mut().zip(&mut passage.repeated) {
        if std::mem::take(is_repeated) {
            *score += REPEAT;
        }
    }
    passage
}
