//! A study, to and from its [rows](crate::base::stored).

use super::holdout::{Attempt, Holdout};
use super::space::{Dimension, Domain, Scale};
use super::stored_study::{Entry, Plan, Score, State};
use crate::base::stored::{DomainRow, HoldoutRow, StateRow, StudyRow, TrialRow};

impl From<Plan> for StudyRow {
    fn from(Plan { space, is_random, seed, metric, start, terms }: Plan) -> Self {
        let row = |Dimension { name, domain }| match domain {
            Domain::Numbers(Scale { low, high, is_whole, is_log }) => {
                (name, DomainRow::Numbers { low, high, is_whole, is_log })
            }
            Domain::Choices(choices) => (name, DomainRow::Choices(choices)),
        };
        let space = space.into_iter().map(row).collect();
        Self { space, is_random, seed, metric, start: Vec::from_iter(start), terms: Vec::from_iter(terms) }
    }
}

impl From<StudyRow> for Plan {
    fn from(StudyRow { space, is_random, seed, metric, start, terms }: StudyRow) -> Self {
        let domain = |row| match row {
            DomainRow::Numbers { low, high, is_whole, is_log } => {
                Domain::Numbers(Scale { low, high, is_whole, is_log })
            }
            DomainRow::Choices(choices) => Domain::Choices(choices),
        };
        let space = space.into_iter().map(|(name, row)| Dimension { name, domain: domain(row) }).collect();
        Self {
            space,
            is_random,
            seed,
            metric,
            start: start.into_iter().collect(),
            terms: terms.into_iter().collect(),
        }
    }
}

impl From<Entry> for TrialRow {
    fn from(Entry { number, values, state }: Entry) -> Self {
        let state = match state {
            State::Running => StateRow::Running,
            State::Scored(Score { mean, each, failed, seconds }) => {
                StateRow::Scored { mean, each, failed: failed as u64, seconds }
            }
            State::Failed(why) => StateRow::Failed(why),
        };
        Self { number: number as u64, values, state }
    }
}

impl From<TrialRow> for Entry {
    fn from(TrialRow { number, values, state }: TrialRow) -> Self {
        let state = match state {
            StateRow::Running => State::Running,
            StateRow::Scored { mean, each, failed, seconds } => {
                State::Scored(Score { mean, each, failed: failed as usize, seconds })
            }
            StateRow::Failed(why) => State::Failed(why),
        };
        Self { number: number as usize, values, state }
    }
}

/// The answers are left out: they may quote a document, and FORGET could not find them here.
impl From<Holdout> for HoldoutRow {
    fn from(Holdout { trial, metrics, sides }: Holdout) -> Self {
        let sides = sides.map(|side| side.into_iter().map(|attempt| attempt.scores).collect());
        Self { trial: trial as u64, metrics, sides }
    }
}

impl From<HoldoutRow> for Holdout {
    fn from(HoldoutRow { trial, metrics, sides }: HoldoutRow) -> Self {
        let attempt = |scores| Attempt { scores, answer: String::new() };
        Self {
            trial: trial as usize,
            metrics,
            sides: sides.map(|side| side.into_iter().map(attempt).collect()),
        }
    }
}
