//! What a set of weights finds, so that two fits can be compared without building Clew with each.

use std::collections::BTreeMap;

use clewdb_storage::View;

use super::{Fitter, Labelled, Mode};
use crate::answer::{self, Answer};
use crate::base::schema;
use crate::evaluate::evidence::{GoldText, holds_half, letters};
use crate::explore::{Exploration, Pick};
use crate::scope::Scope;
use crate::{Result, Value};

/// How many rows are quoted to fill the larger budget of characters.
const ROWS: usize = 40;

type Figures = Vec<(&'static str, f32)>;

impl Fitter<'_> {
    pub(super) fn report(&self) -> Result<String> {
        let mut report = String::new();
        for set in self.plan.sets.iter().filter(|set| !set.test.is_empty()) {
            let mut modes = set.modes().to_vec();
            if set.shares.contains_key("reranker")
                && self.plan.scorers.iter().any(|scorer| scorer == "reranker")
            {
                modes.push(Mode::Reranked);
            }
            for mode in modes {
                let all = self.ask(set, &set.test, mode, |scope, question, search, labelled| {
                    let picks = search.picks(
                        if labelled.evidence.first().is_some_and(|gold| gold.text.is_some()) {
                            ROWS
                        } else {
                            12
                        },
                    )?;
                    let answer = |picks: &[Pick]| {
                        let found = Exploration {
                            picks: picks.to_vec(),
                            trace: Value::Null,
                            effort: Default::default(),
                        };
                        answer::from_picks(scope, &self.weights, question, found)
                    };
                    let plain = answer(&picks[..picks.len().min(scope.settings.answer.top_k)])?;
                    figures(scope, labelled, &answer(&picks)?, &plain)
                })?;
                let mut by_name = BTreeMap::<_, Vec<f32>>::new();
                for (name, figure) in all.into_iter().flatten() {
                    by_name.entry(name).or_default().push(figure);
                }
                let mode = ["", " + vectors", " + reranker"][mode as usize];
                report += &format!("{:28}", format!("{}{mode}", set.name));
                for (name, figures) in by_name {
                    report += &format!(
                        "  {name} {:5.1}",
                        100.0 * figures.iter().sum::<f32>() / figures.len() as f32
                    );
                }
                report += "\n";
            }
        }
        Ok(report)
    }
}

/// From the answer with many rows, and the one with the default number.
fn figures(scope: Scope<'_>, labelled: &Labelled, long: &Answer, plain: &Answer) -> Result<Figures> {
    let gold = &labelled.evidence;
    let declined = f32::from(plain.evidence.iter().all(|item| !item.cited));
    let Some(first) = gold.first() else { return Ok(vec![("unanswerable declined", declined)]) };
    let mut figures = vec![("declined", declined)];
    if first.text.is_none() {
        figures.extend(of_documents(scope.view, gold, long)?);
        return Ok(figures);
    }
    let rows =
        Vec::from_iter(long.evidence.iter().map(|item| (item.document.as_deref(), item.text.as_str())));
    figures.push(("6,000", within_budget(gold, &rows, 6000)));
    figures.push(("2,000", within_budget(gold, &rows, 2000)));
    figures.push(("answer", within_budget(gold, &[(None, &plain.text)], 1000)));
    Ok(figures)
}

fn of_documents(view: &View, gold: &[GoldText], answer: &Answer) -> Result<Figures> {
    let mut ranked = Vec::new();
    for &chunk in &answer.read {
        ranked.push(schema::place_of(view.head(chunk)?.id).0);
    }
    let recall = |depth: usize| {
        let found =
            gold.iter().filter(|gold| ranked.iter().take(depth).any(|&document| document == gold.document));
        found.count() as f32 / gold.len() as f32
    };
    let mut figures = vec![("recall@2", recall(2)), ("recall@5", recall(5))];
    let mut seen = foldhash::HashSet::default();
    ranked.retain(|&document| seen.insert(document));
    let discount = |rank: usize| 1.0 / (rank as f32 + 2.0).log2();
    let hits =
        (0..ranked.len().min(10)).filter(|&rank| gold.iter().any(|gold| gold.document == ranked[rank]));
    figures.push((
        "nDCG@10",
        hits.map(discount).sum::<f32>() / (0..gold.len().min(10)).map(discount).sum::<f32>(),
    ));
    Ok(figures)
}

/// The share of the gold in the first `budget` characters. A row with no document counts for any.
fn within_budget(gold: &[GoldText], rows: &[(Option<&str>, &str)], budget: usize) -> f32 {
    let is_found = |gold: &&GoldText| {
        let mut left = budget;
        let mut shown = String::new();
        for (document, text) in rows {
            if document.is_none_or(|document| document == gold.document) {
                shown += &letters(&text.chars().take(left).collect::<String>());
            }
            left = left.saturating_sub(text.chars().count());
        }
        holds_half(&shown, &letters(gold.text.as_deref().unwrap_or_default()))
    };
    gold.iter().filter(is_found).count() as f32 / gold.len() as f32
}
