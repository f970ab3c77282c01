//! The report of TUNE.

use super::Findings;
use super::holdout::Holdout;
use super::space::{Dimension, Domain};
use super::stored_study::{Entry, Score, State};
use crate::evaluate;
use crate::report::chart::{self, Axis, Figure, Ink};
use crate::report::{Report, score, shortened};
use crate::{Result, Value};

/// How much of a setting's value a cell shows, in characters. A prompt may be long.
const VALUE_SHOWN: usize = 60;

fn shown(value: impl Into<Value>) -> String {
    shortened(&value.into().to_string(), VALUE_SHOWN)
}

impl Findings<'_> {
    pub fn report(&self) -> Result<Report> {
        let experiment = self.experiment;
        let space = &self.stored_study.plan.space;
        let metric = experiment.metric.name();
        let mut report = Report::new(format!("Study “{}”", self.stored_study.name));
        report.text(format!(
            "{} trials maximised {metric} of {} on {} questions.",
            self.entries.len(),
            evaluate::name(experiment.spec.task),
            experiment.train.len()
        ));
        if let Some(budget) = self.budget() {
            report.text(format!(
                "Only the first results that together fit into {budget} tokens count as found."
            ));
        }
        report.text(self.verdict());

        report.heading("Training against hold-out", "Means with 95% bootstrap intervals. The best trial was chosen for its training score, so only its hold-out score predicts new questions.");
        report.figures([self.comparison()])?;
        if let Some(holdout) = &self.holdout {
            let rows = holdout.metrics.iter().enumerate().map(|(at, name)| {
                let [before, after] =
                    holdout.scores(at).map(|scores| score(evaluate::interval::mean(&scores)));
                let [low, gain, high] =
                    self.estimate(&holdout.gains(at)).ends().map(|end| format!("{end:+.3}"));
                vec![name.clone(), before, after, gain, format!("{low} to {high}")]
            });
            report.table(["on the hold-out", "starting", "best", "gain", "paired 95% interval"], rows);
        }

        report.heading(
            "Running best",
            "Each dot is a trial: orange for the starting settings, blue for the best.",
        );
        report.figures([self.curve(&format!("training {metric} by trial"))])?;

        report.heading(
            "Settings",
            "Each against the training score. The other settings vary from dot to dot too.",
        );
        report.figures(space.iter().enumerate().map(|(at, dimension)| self.scatter(at, dimension)))?;
        let rows = space.iter().enumerate().map(|(at, dimension)| {
            let [before, after] = [0, self.best].map(|trial| shown(self.entries[trial].values[at].clone()));
            vec![shortened(&dimension.to_string(), 2 * VALUE_SHOWN), before, after]
        });
        report.table(["searched", "starting", "best"], rows);

        if let Some(holdout) = &self.holdout {
            report.heading(
                "Questions won and lost",
                "The held-out questions whose score the best settings change.",
            );
            let columns =
                ["change", "question", "starting", "best", "starting answer", "best answer", "accepted"];
            report.table(columns, self.changed_questions(holdout));
        }

        self.list_trials(&mut report);
        Ok(report)
    }

    fn list_trials(&self, report: &mut Report) {
        report.heading("Trials", "The best first.");
        let mut scored =
            Vec::from_iter(self.entries.iter().filter_map(|entry| Some((entry, entry.score()?))));
        scored.sort_by(|(_, a), (_, b)| b.mean.total_cmp(&a.mean));
        let rows = scored.into_iter().map(|(entry, Score { mean, failed, seconds, .. })| {
            let seconds = seconds.map(|seconds| format!("{seconds:.1}")).unwrap_or_default();
            let failed = if *failed > 0 { failed.to_string() } else { String::new() };
            let start = [entry.number.to_string(), score(*mean), seconds, failed];
            start.into_iter().chain(entry.values.iter().cloned().map(shown)).collect()
        });
        let metric = self.experiment.metric.name();
        let space = &self.stored_study.plan.space;
        let names = space.iter().map(|dimension| dimension.name.as_str());
        report.table(["trial", &metric, "seconds", "failed questions"].into_iter().chain(names), rows);

        let failure = |entry: &Entry| match &entry.state {
            State::Failed(why) => Some(vec![
                entry.number.to_string(),
                why.clone(),
                Value::Map(self.stored_study.values(entry)).to_string(),
            ]),
            _ => None,
        };
        if self.entries.iter().any(|entry| failure(entry).is_some()) {
            report.table(["trial", "failed because", "settings"], self.entries.iter().filter_map(failure));
        }
    }

    fn comparison(&self) -> Result<Figure> {
        let sides = [("starting", Ink::Orange, 0), ("best", Ink::Blue, self.best)];
        let mut rows = Vec::new();
        for (name, ink, trial) in sides {
            rows.extend(self.entries[trial].score().map(|score| {
                let ends =
                    if score.each.is_empty() { [score.mean; 3] } else { self.estimate(&score.each).ends() };
                (format!("training, {name}"), ink, ends)
            }));
        }
        for ((name, ink, _), scores) in
            sides.into_iter().zip(self.holdout.iter().flat_map(|holdout| holdout.scores(0)))
        {
            rows.push((format!("hold-out, {name}"), ink, self.estimate(&scores).ends()));
        }
        chart::intervals(&self.experiment.metric.name(), &rows)
    }

    /// A dot for each scored trial that `across` gives a place.
    fn dots(&self, across: impl Fn(&Entry) -> Option<f64>) -> Vec<(Ink, (f64, f64))> {
        let ink = |number| match number {
            0 => Ink::Orange,
            _ if number == self.best => Ink::Blue,
            _ => Ink::Grey,
        };
        self.entries
            .iter()
            .filter_map(|entry| Some((ink(entry.number), (across(entry)?, entry.mean()?))))
            .collect()
    }

    fn scores_axis(&self) -> Axis<'static> {
        Axis::of_scores(self.entries.iter().filter_map(Entry::mean))
    }

    fn curve(&self, caption: &str) -> Result<Figure> {
        let dots = self.dots(|entry| Some(entry.number as f64));
        let mut line = Vec::<(f64, f64)>::new();
        for &(_, (trial, score)) in &dots {
            let before = line.last().map_or(score, |&(_, best)| best);
            line.extend([(trial, before), (trial, before.max(score))]);
        }
        let whole = |trial: f64| if trial.fract() == 0.0 { trial.abs().to_string() } else { String::new() };
        let trials = Axis::new(0.0..self.entries.len() as f64 - 1.0, 12, whole);
        chart::dots(caption, (760, 280), [trials, self.scores_axis()], dots, line)
    }

    fn scatter(&self, at: usize, Dimension { name, domain }: &Dimension) -> Result<Figure> {
        let value = |entry: &Entry| Value::from(entry.values[at].clone());
        let (axis, dots) = match domain {
            Domain::Choices(choices) => {
                let names =
                    choices.iter().map(|one| shortened(&shown(one.clone()), (40 / choices.len()).max(3)));
                (Axis::of_names(names.collect()), self.dots(|entry| domain.coordinate(&value(entry))))
            }
            Domain::Numbers(scale) => {
                let dots = self.dots(|entry| {
                    domain.coordinate(&value(entry)).and(value(entry).as_f64()).map(|n| scale.warp(n))
                });
                let label = |at: f64| {
                    let number = if scale.is_log { at.exp() } else { at };
                    format!("{number:.*e}", if scale.is_log { 1 } else { 6 })
                        .parse()
                        .unwrap_or(number)
                        .to_string()
                };
                (Axis::new(scale.warp(scale.low)..scale.warp(scale.high), 5, label), dots)
            }
        };
        let is_log = matches!(domain, Domain::Numbers(scale) if scale.is_log);
        let caption = if is_log { format!("{name}, on a log scale") } else { name.clone() };
        chart::dots(&caption, (320, 190), [axis, self.scores_axis()], dots, Vec::new())
    }

    /// The questions whose score changed, from the largest gain to the largest loss.
    fn changed_questions(&self, holdout: &Holdout) -> Vec<Vec<String>> {
        let mut changed =
            Vec::from_iter(holdout.gains(0).into_iter().enumerate().filter(|(_, gain)| *gain != 0.0));
        changed.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let row = |(at, gain): (usize, f64)| {
            let question = &self.experiment.held[at];
            let [before, after] = holdout.sides.each_ref().map(|side| &side[at]);
            vec![
                if gain > 0.0 { "won" } else { "lost" }.to_owned(),
                question.text.clone(),
                score(before.scores[0]),
                score(after.scores[0]),
                before.answer.clone(),
                after.answer.clone(),
                if self.experiment.metric.depth().is_none() {
                    question.answers.join("; ")
                } else {
                    String::new()
                },
            ]
        };
        changed.into_iter().map(row).collect()
    }
}
