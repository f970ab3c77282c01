//! `EVAL … BY question`: a row for each question, which says all that a later reader needs.

use super::metrics::Metric;
use super::summary::{Summary, rounded};
use crate::scope::Scope;
use crate::settings::{Answerer, Embeddings, Policy, embedding_model};
use crate::{Output, Properties, Result, Role, Value};

/// By role, the models that a run with these `metrics` uses.
pub(crate) fn models(scope: Scope<'_>, metrics: &[Metric]) -> Properties {
    let settings = scope.settings;
    let mut models = Properties::new();
    for (role, is_used) in [
        (Role::Agents, settings.explore.policy == Policy::Llm),
        (
            Role::Answers,
            settings.answer.answerer == Answerer::Llm && metrics.iter().any(|metric| metric.needs_ask()),
        ),
        (Role::Judge, metrics.contains(&Metric::Correctness)),
    ] {
        if is_used && let Some(name) = scope.models.chat_model_name(role) {
            models.insert(role.name().to_owned(), name.into());
        }
    }
    if settings.embedding.embeddings != Embeddings::Off
        && let Some(space) = scope.view.vector_space()
    {
        models.insert(Role::Embeddings.name().to_owned(), embedding_model(space).into());
    }
    models
}

impl Summary<'_> {
    pub fn by_question(&self, scope: Scope<'_>) -> Result<Output> {
        let run = [Value::from(models(scope, self.metrics)), scope.settings.changed().into()];
        let mut rows = Vec::new();
        for (question, outcome) in self.questions.iter().zip(self.outcomes) {
            let mut row = vec![
                question.id.as_str().into(),
                question.kind.clone().into(),
                question.text.as_str().into(),
            ];
            row.extend(outcome.scores.iter().map(|&score| Value::from((!score.is_nan()).then_some(score))));
            let retrieved = outcome.retrieved.iter().map(|&node| Ok(scope.view.head(node)?.id));
            row.extend([
                retrieved.collect::<Result<Vec<_>>>()?.into(),
                question.gold.clone().into(),
                outcome.answer.clone().into(),
                outcome.accepted.clone().into(),
                outcome.failure.as_ref().map(ToString::to_string).into(),
                rounded(outcome.time.as_secs_f64()).into(),
            ]);
            row.extend(run.clone());
            rows.push(row);
        }
        let mut columns = Vec::from(["id", "type", "question"].map(String::from));
        columns.extend(self.metrics.iter().map(|metric| metric.name()));
        columns.extend(
            ["retrieved", "gold", "answer", "accepted", "error", "seconds", "models", "settings"]
                .map(String::from),
        );
        Ok(Output::table(columns, rows))
    }
}
