//! Chooses among questions: by a file that lists them or judges their documents, or by chance.

use std::collections::HashMap;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Question;
use crate::formats::{Place, ReadOptions, Text};
use crate::{Error, Result};

/// A question's id, a document's id and its grade, as BEIR and TREC write them.
fn judgment(line: &str) -> Option<(&str, &str, f64)> {
    let fields: Vec<_> = match ['\t', ',', ';'].into_iter().find(|&mark| line.contains(mark)) {
        Some(mark) => line.split(mark).map(|field| field.trim().trim_matches('"')).collect(),
        None => line.split_whitespace().collect(),
    };
    match fields[..] {
        [question, document, grade] | [question, _, document, grade] => {
            Some((question, document, grade.parse().ok()?))
        }
        _ => None,
    }
}

/// The questions that `file` names, in its order. A line is an id, or a judgment, which gives the question its gold.
pub(crate) fn choose(questions: &[Question], file: &Path, options: &ReadOptions) -> Result<Vec<Question>> {
    let by_id: HashMap<&str, &Question> =
        questions.iter().map(|question| (question.id.as_str(), question)).collect();
    if by_id.len() < questions.len() {
        return Err(Place::file(file)
            .error("a split needs each question to have an id of its own, and some share one"));
    }
    let text = Text::open(file, options)?.read_all()?.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
    let mut lines = Vec::from_iter(
        lines.filter(|(line, _)| by_id.contains_key(line) || !(line.is_empty() || line.starts_with('#'))),
    );
    if let [(first, _), (second, _), ..] = lines[..]
        && !by_id.contains_key(first)
        && judgment(first).is_none()
        && judgment(second).is_some()
    {
        // The header of a table of judgments.
        lines.remove(0);
    }
    let mut chosen = Vec::<Question>::new();
    let mut places = HashMap::new();
    for (line, number) in lines {
        let judged = if by_id.contains_key(line) { None } else { judgment(line) };
        let id = judged.map_or(line, |(id, ..)| id);
        let Some(&question) = by_id.get(id) else {
            let error = Place::line(file, number).error(format!("no question has the id {id:?}"));
            return Err(error.with_help("check that the split belongs to this question file"));
        };
        let place = *places.entry(id).or_insert_with(|| {
            chosen.push(question.clone());
            chosen.len() - 1
        });
        if let Some((_, document, grade)) = judged {
            chosen[place].judge(document, grade);
        }
    }
    if chosen.is_empty() {
        return Err(Place::file(file).error("the split lists no questions"));
    }
    Ok(chosen)
}

impl Question {
    /// The judgments take the place of any gold that the question came with.
    fn judge(&mut self, document: &str, grade: f64) {
        if self.grades.is_none() {
            self.gold.clear();
        }
        let grades = self.grades.get_or_insert_default();
        if grade > 0.0 && !self.gold.iter().any(|known| known == document) {
            self.gold.push(document.to_owned());
            grades.push(grade);
            self.of_documents = true;
        }
    }
}

/// Takes `share` of the questions out of `train`. Which ones follows from their texts and the seed, and not from their
/// order.
pub(crate) fn hold_out(train: &mut Vec<Question>, share: f64, seed: usize) -> Result<Vec<Question>> {
    let count = train.len();
    let held = ((share * count as f64).round() as usize).max(usize::from(share > 0.0));
    if !(0.0..1.0).contains(&share) {
        return Err(Error::invalid(format!("HOLDOUT {share} is no share of the questions"))
            .with_help("write one from 0 to below 1, such as 0.33, or name a split file"));
    } else if held >= count {
        return Err(Error::invalid(format!(
            "holding out {held} of {count} questions leaves none to tune on"
        ))
        .with_help("give more questions, or a smaller HOLDOUT"));
    }
    train.sort_by_cached_key(|question| {
        (xxh3_64_with_seed(question.text.as_bytes(), seed as u64), question.id.clone())
    });
    // A question that is in the file twice must not be on both sides.
    let twins = train[..held].last().map_or(0, |last| {
        train[held..count - 1].iter().take_while(|question| question.text == last.text).count()
    });
    Ok(train.drain(..held + twins).collect())
}
