//! The report of EVAL.

use super::Task;
use super::interval::mean;
use super::summary::Summary;
use crate::Result;
use crate::report::chart::{self, Ink};
use crate::report::{Report, score, shortened};
use crate::settings::Settings;

/// How much of an answer a cell shows, in characters.
pub(crate) const ANSWER_SHOWN: usize = 120;

impl Summary<'_> {
    pub fn report(&self, task: Task, file: &str, settings: &Settings) -> Result<Report> {
        let all = &self.groups[0];
        let names = || self.metrics.iter().map(|metric| metric.name());
        let mut report = Report::new(format!("EVAL {} on {file}", super::name(task)));
        report.text(match all.failed {
            0 => format!("{} questions, and none failed.", all.questions),
            failed => format!("{} questions, of which {failed} failed and count as zero.", all.questions),
        });

        report.heading("Metrics", "Means over the questions, with 95% bootstrap intervals.");
        let bars = names()
            .zip(&all.estimates)
            .filter_map(|(name, estimate)| Some((name, Ink::Blue, estimate.as_ref()?.ends())));
        report.figures([chart::intervals("all questions", &Vec::from_iter(bars))])?;
        let rows = self.groups.iter().map(|group| {
            let counts = [group.name.to_owned(), group.questions.to_string(), group.failed.to_string()];
            counts
                .into_iter()
                .chain(
                    group
                        .estimates
                        .iter()
                        .map(|estimate| estimate.map(|estimate| score(estimate.mean)).unwrap_or_default()),
                )
                .collect()
        });
        report.table(["type", "questions", "failed"].map(String::from).into_iter().chain(names()), rows);

        report.heading("Cost", "Means for one question.");
        report.table(self.cost.keys(), [self.cost.values().map(ToString::to_string).collect()]);

        report.heading("Settings", "Those that differ from their defaults.");
        report.table(
            ["setting", "value"],
            settings.changed().into_iter().map(|(name, value)| vec![name, value.to_string()]),
        );

        report.heading("Questions", "The worst first. The ranks are those at which its gold was found.");
        let mut results = Vec::from_iter(self.questions.iter().zip(self.outcomes));
        results.sort_by(|(_, a), (_, b)| mean(&a.scores).total_cmp(&mean(&b.scores)));
        let on_answers = || self.metrics.iter().enumerate().filter(|(_, metric)| metric.depth().is_none());
        let rows = results.into_iter().map(|(question, outcome)| {
            let ranks = &outcome.found.ranks;
            let mut row = vec![
                shortened(&question.id, 12),
                question.text.clone(),
                format!("{} of {}", ranks.len(), outcome.found.gold),
                Vec::from_iter(ranks.iter().map(ToString::to_string)).join(", "),
                shortened(outcome.answer.as_deref().unwrap_or_default(), ANSWER_SHOWN),
                shortened(&outcome.accepted.join("; "), ANSWER_SHOWN),
                outcome.failure.as_ref().map(ToString::to_string).unwrap_or_default(),
            ];
            row.extend(on_answers().map(|(at, _)| {
                if outcome.scores[at].is_nan() { String::new() } else { score(outcome.scores[at]) }
            }));
            row
        });
        let columns = ["id", "question", "found", "ranks", "answer", "accepted", "failure"].map(String::from);
        report.table(columns.into_iter().chain(on_answers().map(|(_, metric)| metric.name())), rows);
        Ok(report)
    }
}
