//! Two runs on the same questions, compared question by question.

use std::collections::BTreeMap;
use std::path::Path;

use super::interval::{Estimate, mean};
use super::metrics::Metric;
use super::summary::rounded;
use crate::formats::{Place, ReadOptions, Records, find_column};
use crate::job::Job;
use crate::{Error, Output, Result};

/// What the second run gains on one metric.
pub(crate) struct Difference {
    metric: String,
    questions: usize,
    means: [f64; 2],
    /// With the interval of the paired bootstrap.
    pub gain: Estimate,
    pub won: usize,
    pub lost: usize,
}

impl Difference {
    /// `pairs` has each question's scores before and after.
    pub fn of(metric: String, pairs: impl Iterator<Item = [f64; 2]>, seed: usize) -> Self {
        let pairs = Vec::from_iter(pairs.filter(|pair| !pair.iter().any(|score| score.is_nan())));
        let gains = Vec::from_iter(pairs.iter().map(|[before, after]| after - before));
        Self {
            metric,
            questions: pairs.len(),
            means: [0, 1].map(|side| mean(&Vec::from_iter(pairs.iter().map(|pair| pair[side])))),
            gain: Estimate::of(&gains, seed),
            won: gains.iter().filter(|&&gain| gain > 0.0).count(),
            lost: gains.iter().filter(|&&gain| gain < 0.0).count(),
        }
    }

    pub fn table(differences: impl IntoIterator<Item = Self>) -> Output {
        let row = |Self { metric, questions, means: [before, after], gain, won, lost }| {
            let mut row = vec![metric.into(), questions.into()];
            row.extend([before, after, gain.mean, gain.low, gain.high].map(|number| rounded(number).into()));
            row.extend([won.into(), lost.into()]);
            row
        };
        let columns = ["metric", "questions", "before", "after", "gain", "low", "high", "won", "lost"];
        Output::table(columns, differences.into_iter().map(row).collect())
    }
}

/// By a question's id, its score on each metric that it has one for.
type Run = BTreeMap<String, BTreeMap<String, f64>>;

fn read(path: &Path, options: &ReadOptions) -> Result<Run> {
    const HELP: &str = "write it with EVAL … BY question | EXPORT TO";
    let known =
        |names: &[String]| names.iter().filter(|name| *name == "id" || Metric::named(name).is_ok()).count();
    let mut records = Records::open(path, options, &known)?;
    let mut run = Run::new();
    while let Some(record) = records.next()? {
        let record = record?;
        let id = find_column(record.columns(), &["id"])
            .ok_or_else(|| record.place().error("it has no id").with_help(HELP))?;
        let mut scores = BTreeMap::new();
        for (column, name) in record.columns().iter().enumerate() {
            let Ok(metric) = Metric::named(name) else { continue };
            let cell = record.text(column)?;
            if !cell.trim().is_empty() {
                let score = cell
                    .trim()
                    .replace(',', ".")
                    .parse()
                    .map_err(|_| record.place().error(format!("{name} is no number, but {cell:?}")))?;
                scores.insert(metric.name(), score);
            }
        }
        if run.insert(record.text(id)?.into_owned(), scores).is_some() {
            return Err(record
                .place()
                .error("an earlier question has the same id")
                .with_help("give each its own"));
        }
    }
    if run.values().all(BTreeMap::is_empty) {
        return Err(Place::file(path).error("the file holds no scores").with_help(HELP));
    }
    Ok(run)
}

/// `COMPARE`.
pub(crate) fn compare(files: [&Path; 2], options: &ReadOptions, seed: usize, job: &Job) -> Result<Output> {
    let (before, after) = (read(files[0], options)?, read(files[1], options)?);
    let mut pairs = BTreeMap::<&String, Vec<[f64; 2]>>::new();
    for (id, scores) in &before {
        for (metric, &score) in scores {
            if let Some(&later) = after.get(id).and_then(|scores| scores.get(metric)) {
                pairs.entry(metric).or_default().push([score, later]);
            }
        }
    }
    if pairs.is_empty() {
        return Err(Error::invalid("the two files share no question and metric")
            .with_help("run EVAL on the same questions"));
    }
    let shared = before.keys().filter(|id| after.contains_key(*id)).count();
    let unpaired = before.len() + after.len() - 2 * shared;
    if unpaired > 0 {
        job.warn(format!("{unpaired} questions are in only one of the files, and are left out"));
    }
    Ok(Difference::table(
        pairs.into_iter().map(|(metric, pairs)| Difference::of(metric.clone(), pairs.into_iter(), seed)),
    ))
}
