//! A study as the database keeps it: its plan, and a row for each trial from the moment that it is asked for.
//!
//! Every change is one short commit, and nothing else has state. So whoever has the database can ask and tell, and
//! the trials that a killed process was running are simply those that still say so.

use std::collections::{BTreeMap, BTreeSet};

use clewdb_storage::{Store, StoredValue, Transaction, View};

use super::experiment::OVER;
use super::space::Domain;
use super::space::{Dimension, Space};
use super::tpe::{self, Method, Seen};
use crate::base::stored::{HOLDOUTS, STUDIES, TRIALS};
use crate::settings::{Sampler, Setting, Settings};
use crate::{Code, Error, Properties, Result, Value};

/// What cannot change while a study runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub space: Vec<Dimension>,
    pub is_random: bool,
    pub seed: u64,
    /// The name of the metric. A study of the caller's own objective has none.
    pub metric: Option<String>,
    /// The starting value of each setting that can affect the score.
    pub start: BTreeMap<String, StoredValue>,
    /// Whatever else the scores depend on, each in words under a name such as "the graph".
    pub terms: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub number: usize,
    /// One for each dimension.
    pub values: Vec<StoredValue>,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum State {
    Running,
    Scored(Score),
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Score {
    pub mean: f64,
    /// Of each training question. There are none where only the mean was told.
    pub each: Vec<f64>,
    /// How many of those questions failed.
    pub failed: usize,
    pub seconds: Option<f64>,
}

impl Entry {
    pub fn score(&self) -> Option<&Score> {
        if let State::Scored(score) = &self.state { Some(score) } else { None }
    }

    pub fn mean(&self) -> Option<f64> {
        self.score().map(|score| score.mean)
    }
}

/// The trial with the highest score. The earliest wins a tie, so the starting settings stay unless they are beaten.
pub(crate) fn best(entries: &[Entry]) -> Option<(&Entry, &Score)> {
    entries
        .iter()
        .rev()
        .filter_map(|entry| Some((entry, entry.score()?)))
        .max_by(|(_, a), (_, b)| a.mean.total_cmp(&b.mean))
}

impl Plan {
    /// For any objective.
    pub fn new(space: Space, settings: &Settings) -> Self {
        let is_random = settings.evaluation.sampler == Sampler::Random;
        let seed = settings.run.seed as u64;
        Self { space: space.0, is_random, seed, metric: None, start: BTreeMap::new(), terms: BTreeMap::new() }
    }

    /// Everything in it that can be compared with `other`, in words. A later release may know more settings, or
    /// know better which of them matter, so one that only a single plan has counts as at its default in the other.
    fn described(&self, other: &Self) -> BTreeMap<String, String> {
        let mut all = self.terms.clone();
        for (name, value) in &self.start {
            let value = Value::from(value.clone());
            if other.start.contains_key(name)
                || !Setting::named(name).is_ok_and(|one| one.default_value() == value)
            {
                all.insert(name.clone(), value.to_string());
            }
        }
        all.extend(self.space.iter().map(|one| (format!("the range of {}", one.name), one.to_string())));
        all.extend(self.metric.clone().map(|metric| ("the metric".to_owned(), metric)));
        all.insert("sampler".to_owned(), if self.is_random { "random" } else { "tpe" }.to_owned());
        all.insert("seed".to_owned(), self.seed.to_string());
        all
    }

    /// How `new` differs, a clause for each of the first few differences.
    fn changes(&self, new: &Self) -> Vec<String> {
        let old = self.described(new);
        let new = new.described(self);
        let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
        let mut changed = Vec::from_iter(names.into_iter().filter(|&name| old.get(name) != new.get(name)));
        // What has a value on both sides is the cause, and brings the others about.
        changed.sort_by_key(|&name| !(old.contains_key(name) && new.contains_key(name)));
        let clause = |name: &&String| match (old.get(*name), new.get(*name)) {
            (Some(old), Some(new)) => format!("{name} was {old} and is now {new}"),
            (Some(_), None) => format!("{name} is no longer part of it"),
            _ => format!("{name} is new to it"),
        };
        let more =
            changed.len().checked_sub(4).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        changed.iter().take(4).map(clause).chain(more).collect()
    }
}

pub(crate) struct StudyStore {
    pub name: String,
    pub plan: Plan,
}

impl StudyStore {
    pub fn all(view: &View) -> Result<Vec<Self>> {
        STUDIES
            .scan(view, "")
            .map(|row| Ok(row.map(|(name, plan)| Self { name, plan: plan.into() })?))
            .collect()
    }

    pub fn find(view: &View, name: &str) -> Result<Self> {
        let Some(plan) = STUDIES.get(view, name)? else {
            let error = Error::new(Code::UnknownStudy, format!("there is no study {name:?}"));
            let all = Self::all(view)?;
            return Err(error.suggest(
                name,
                all.iter().map(|study| study.name.as_str()),
                "SHOW STUDIES lists them all",
            ));
        };
        Ok(Self { name: name.to_owned(), plan: plan.into() })
    }

    /// The plan of the study `name`, if it has a score and so must keep to it.
    pub fn binding_plan(view: &View, name: &str) -> Result<Option<Plan>> {
        let Some(row) = STUDIES.get(view, name)? else { return Ok(None) };
        let study = Self { name: name.to_owned(), plan: row.into() };
        Ok(best(&study.entries(view)?).map(|_| study.plan))
    }

    /// Resumes the study `name`, or starts it. One that has no score yet has nothing to lose, and takes any plan.
    pub fn open(store: &Store, name: &str, plan: Plan) -> Result<Self> {
        if name.is_empty() || name.contains(char::is_control) {
            return Err(Error::invalid(format!("{name:?} is no name for a study"))
                .with_help("use printable characters"));
        }
        if let Ok(view) = store.view()
            && let Ok(study) = Self::find(&view, name)
            && study.plan.changes(&plan).is_empty()
        {
            return Ok(study);
        }
        let study = Self { name: name.to_owned(), plan };
        let mut transaction = store.begin()?;
        let entries = study.entries(transaction.view())?;
        if let Some(old) = STUDIES.get(transaction.view(), name)?.map(Plan::from) {
            let changes = old.changes(&study.plan).join("; ");
            // Another process may have started it just now.
            if changes.is_empty() {
                return Ok(Self { plan: old, ..study });
            } else if best(&entries).is_some() {
                return Err(Error::new(
                    Code::Conflict,
                    format!("the study {name:?} cannot be resumed: {changes}"),
                )
                .with_help("undo that, or start a study under a new name"));
            }
        }
        study.delete_results(&mut transaction, &entries);
        STUDIES.put(&mut transaction, name, &study.plan.clone().into());
        transaction.commit()?;
        Ok(study)
    }

    /// Deletes the study `name` with its trials. The settings that APPLY stored from it stay.
    pub fn remove(store: &Store, name: &str) -> Result<()> {
        // Looking first creates no database where there is none.
        let study = Self::find(&*store.view()?, name)?;
        let mut transaction = store.begin()?;
        let entries = study.entries(transaction.view())?;
        study.delete_results(&mut transaction, &entries);
        STUDIES.delete(&mut transaction, name);
        Ok(transaction.commit()?)
    }

    fn delete_results(&self, transaction: &mut Transaction, entries: &[Entry]) {
        for entry in entries {
            TRIALS.delete(transaction, &self.key(entry.number));
        }
        HOLDOUTS.delete(transaction, &self.name);
    }

    fn key(&self, number: usize) -> String {
        format!("{}\0{number:010}", self.name)
    }

    /// Every trial. They are numbered from 0, without gaps.
    pub fn entries(&self, view: &View) -> Result<Vec<Entry>> {
        TRIALS.scan(view, &format!("{}\0", self.name)).map(|row| Ok(row?.1.into())).collect()
    }

    /// The values of a trial, by name.
    pub fn values(&self, entry: &Entry) -> Properties {
        self.plan
            .space
            .iter()
            .zip(&entry.values)
            .map(|(dimension, value)| (dimension.name.clone(), value.clone().into()))
            .collect()
    }

    /// The starting settings, overridden by the trial's values.
    pub fn settings(&self, entry: &Entry) -> Properties {
        self.plan
            .start
            .iter()
            .map(|(name, value)| (name.clone(), value.clone().into()))
            .chain(self.values(entry))
            .collect()
    }

    /// Trial 0 has the starting settings. In the usual space, trial 1 has the defaults of the numbers, if those differ.
    fn fixed_values(&self, number: usize) -> Option<Vec<StoredValue>> {
        let Plan { space, start, terms, .. } = &self.plan;
        let starting: Vec<_> =
            space.iter().map(|dimension| start.get(&dimension.name).cloned()).collect::<Option<_>>()?;
        match number {
            0 => Some(starting),
            1 if !terms.contains_key(OVER) => {
                let mut defaults = starting.clone();
                for (dimension, value) in space.iter().zip(&mut defaults) {
                    if matches!(dimension.domain, Domain::Numbers(_)) {
                        *value = (&Setting::named(&dimension.name).ok()?.default_value()).into();
                    }
                }
                (defaults != starting).then_some(defaults)
            }
            _ => None,
        }
    }

    /// Adds `count` running trials. Only the scores of those numbered below `known` guide them.
    pub fn ask(&self, mut transaction: Transaction, count: usize, known: usize) -> Result<Vec<Entry>> {
        let Plan { space, is_random, seed, .. } = &self.plan;
        let domains = Vec::from_iter(space.iter().map(|dimension| &dimension.domain));
        // The starting settings may lie outside the space, and then say nothing about it.
        let seen = |entry: &Entry| {
            let places = domains
                .iter()
                .zip(&entry.values)
                .map(|(domain, value)| domain.coordinate(&value.clone().into()));
            Some(Seen {
                point: places.collect::<Option<_>>()?,
                score: if entry.number < known { entry.mean() } else { None },
            })
        };
        let earlier = self.entries(transaction.view())?;
        let mut history = Vec::from_iter(earlier.iter().filter_map(seen));
        let method = match self.fixed_values(0) {
            _ if *is_random => Method::Random,
            Some(_) => Method::TpeFromStart,
            None => Method::Tpe,
        };
        let mut asked = Vec::new();
        for number in (earlier.len()..).take(count) {
            let values = self.fixed_values(number).unwrap_or_else(|| {
                let point = tpe::propose(&domains, &history, method, *seed, number);
                domains.iter().zip(point).map(|(domain, place)| (&domain.value(place)).into()).collect()
            });
            let entry = Entry { number, values, state: State::Running };
            TRIALS.put(&mut transaction, &self.key(number), &entry.clone().into());
            history.extend(seen(&entry));
            asked.push(entry);
        }
        transaction.commit()?;
        Ok(asked)
    }

    /// Records how a running trial ended.
    pub fn tell(&self, mut transaction: Transaction, number: usize, state: State) -> Result<()> {
        let entry = TRIALS
            .get(transaction.view(), &self.key(number))?
            .map(Entry::from)
            .filter(|entry| entry.state == State::Running);
        let Some(entry) = entry else {
            let error = Error::new(
                Code::Conflict,
                format!("trial {number} of the study {:?} is not running", self.name),
            );
            return Err(
                error.with_help("a trial is told once, after it was asked for; SHOW TRIALS lists them")
            );
        };
        TRIALS.put(&mut transaction, &self.key(number), &Entry { state, ..entry }.into());
        Ok(transaction.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_that_a_study_did_not_know_is_no_change_while_it_has_its_default() {
        let old = Plan::new(Space::new(), &Settings::default());
        let with = |value: Value| Plan { start: [("top_k".into(), (&value).into())].into(), ..old.clone() };
        assert_eq!(old.changes(&with(Settings::default().answer.top_k.into())), [""; 0]);
        assert_eq!(old.changes(&with(999.into())), ["top_k is new to it"]);
    }
}
