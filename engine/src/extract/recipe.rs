//! The build settings, made ready to turn documents into facts. Nothing here touches the graph or the write lock.

use std::sync::{Mutex, MutexGuard, PoisonError};

use clewdb_storage::{StoredValue, digest};

use super::Runtime;
use super::facts::Facts;
use super::graph::Reading;
use super::llm::{ModelReader, ParsedReply};
use super::tally::Tally;
use super::vocabulary::Vocabulary;
use super::{Extractor, Passage, builtin, chunk, summary};
use crate::base::parallel;
use crate::base::schema;
use crate::documents::Document;
use crate::job::Job;
use crate::settings::{ExtractorKind, Setting, Settings};
use crate::{Code, Error, Output, Properties, Result};

#[derive(Clone, Copy)]
enum Finder<'a> {
    Builtin,
    Llm,
    Custom(&'a dyn Extractor),
}

pub(super) struct Recipe<'a> {
    /// Differs between any two recipes that could give a document different facts.
    pub fingerprint: u64,
    pub model_reader: ModelReader<'a>,
    /// The name of the model, if one is named and the recipe uses it.
    pub model: Option<&'a str>,
    finder: Finder<'a>,
    /// Whether a model writes the summaries.
    asks_summaries: bool,
    vocabulary: Vocabulary,
    pub settings: &'a Settings,
    job: &'a Job,
    tally: Mutex<Tally>,
}

impl<'a> Recipe<'a> {
    /// A `dry` one calls no model, and needs none.
    pub fn new(settings: &'a Settings, runtime: Runtime<'a>, dry: bool) -> Result<Self> {
        let model_reader = ModelReader::new(settings, runtime.caller(settings), dry);
        let vocabulary = Vocabulary::new(settings)?;
        let model = model_reader.model_name();
        let finder = match settings.extraction.extractor {
            ExtractorKind::Builtin => Finder::Builtin,
            ExtractorKind::Llm => Finder::Llm,
            ExtractorKind::Custom => Finder::Custom(runtime.extractor.ok_or_else(|| {
                Error::new(Code::InvalidSetting, "extractor = custom needs an extractor, and none is given")
                    .with_help("a program gives one with Options::extractor; else use builtin or llm")
            })?),
        };
        let asks_summaries = settings.extraction.summaries && model.is_ok();
        let tally = Mutex::default();
        let model = if asks_summaries || matches!(finder, Finder::Llm) { model.ok() } else { None };
        let fingerprint = fingerprint(settings, finder, model, vocabulary.ontology.digest)?;
        Ok(Self {
            fingerprint,
            model_reader,
            model,
            finder,
            asks_summaries,
            vocabulary,
            settings,
            job: runtime.job,
            tally,
        })
    }

    /// The fingerprint that it would have with other settings and another model.
    pub fn fingerprint_under(&self, settings: &Settings, model: Option<&str>) -> Result<u64> {
        let finder = match settings.extraction.extractor {
            ExtractorKind::Builtin => Finder::Builtin,
            ExtractorKind::Llm => Finder::Llm,
            ExtractorKind::Custom => self.finder,
        };
        fingerprint(settings, finder, model, self.vocabulary.ontology.digest)
    }

    /// Whether it calls a model or the program's own extractor.
    pub fn is_paid(&self) -> bool {
        self.asks_summaries || !matches!(self.finder, Finder::Builtin)
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each document's reading. If an error stopped the work, those that were not finished by then have none.
    pub fn read(&self, documents: &[&Document]) -> Result<(Vec<Option<Reading>>, Option<Error>)> {
        // A source whose documents are all unchanged needs no model.
        if matches!(self.finder, Finder::Llm) && !self.model_reader.is_dry() && !documents.is_empty() {
            self.model_reader.model_name().map_err(|error| {
                let help = format!("{}; or add WITH extractor = builtin", error.help().unwrap_or_default());
                error.with_help(help)
            })?;
        }
        let is_local = !self.is_paid();
        let mut readings = parallel::in_shares(documents, |share| {
            let read = |document| self.job.check().map(|()| self.draft(document, is_local));
            share.iter().copied().map(read).collect()
        })?;
        if is_local {
            return Ok((readings.into_iter().map(Some).collect(), None));
        }
        let mut chunks = Vec::new();
        for (&document, reading) in documents.iter().zip(&readings) {
            chunks.extend(reading.chunks.iter().enumerate().map(|(index, chunk)| (document, index, chunk)));
        }
        let total = (self.tally().chunks + chunks.len()) as u64;
        let (found, stop) = parallel::until_failure(
            &chunks,
            self.settings.models.concurrency,
            |&(document, index, (range, draft))| {
                let done = self.tally().chunks as u64;
                self.job.progress("extracting chunks", done, Some(total))?;
                self.ask(document, index, &document.text[range.clone()], draft.clone())
            },
        );
        // A model that cannot do the job must not replace a graph that another has built.
        if let Some(failure) = self.tally().total_failure(true) {
            return Ok((readings.iter().map(|_| None).collect(), Some(stop.unwrap_or(failure))));
        }
        let mut found = found.into_iter();
        let finish = |mut reading: Reading| {
            let outcomes: Vec<_> = found.by_ref().take(reading.chunks.len()).collect();
            for ((_, facts), outcome) in reading.chunks.iter_mut().zip(outcomes) {
                let (found, has_failed) = outcome?;
                *facts = found;
                reading.failed += usize::from(has_failed);
            }
            Some(reading)
        };
        Ok((readings.drain(..).map(finish).collect(), stop))
    }

    /// The chunks, with what the built-in extractor finds in them.
    fn draft(&self, document: &Document, is_final: bool) -> Reading {
        let ranges = chunk::chunks(document, self.settings.extraction.chunk_size);
        let texts = || ranges.iter().map(|range| &document.text[range.clone()]);
        let mut facts = builtin::facts(document, &ranges);
        if is_final {
            facts = facts
                .into_iter()
                .zip(texts())
                .map(|(facts, text)| self.complete(facts, text, document))
                .collect();
        }
        let chunks = ranges.into_iter().zip(facts).collect();
        Reading { recipe: self.fingerprint, failed: 0, chunks, former_id: None }
    }

    fn complete(&self, mut facts: Facts, text: &str, document: &Document) -> Facts {
        if self.settings.extraction.summaries && !self.asks_summaries {
            facts.summary = Some(summary::extractive(text));
        }
        self.vocabulary.apply(facts, text, document)
    }

    /// A chunk's facts, and whether some are missing. Of the `draft`, another extractor keeps what it is about.
    fn ask(&self, document: &Document, index: usize, text: &str, draft: Facts) -> Result<(Facts, bool)> {
        let passage = Passage { document: &document.id, title: document.title.as_deref(), text };
        let id = schema::chunk_id(&document.id, index);
        let mut tally = Tally { chunks: 1, ..Tally::default() };
        let found = match self.finder {
            Finder::Builtin => None,
            Finder::Llm => Some(self.model_reader.graph(passage)),
            Finder::Custom(_) if self.model_reader.is_dry() => None,
            Finder::Custom(extractor) => Some(match extractor.extract(passage) {
                Ok(extraction) => Ok(ParsedReply { extraction, ..ParsedReply::default() }),
                Err(cause) => Err(Error::new(
                    Code::Model,
                    format!("the extractor {:?} failed: {cause}", extractor.name()),
                )),
            }),
        };
        let mut facts = draft;
        let mut failure = None;
        if let Some(found) = found {
            let ParsedReply { extraction, dropped, repaired, is_cut } =
                record_chunk_error(found, &mut failure)?;
            let entities = extraction.entities.len();
            let relations = extraction.relations.len();
            let (extracted, unusable) = extraction.into_facts(facts.about);
            facts = extracted;
            tally = Tally { entities, relations: relations - unusable.len(), repaired, ..tally };
            tally.dropped.extend(dropped.into_iter().map(|item| (id.clone(), item)));
            tally.unusable.extend(unusable.into_iter().map(|item| (id.clone(), item)));
            if is_cut {
                tally.cut.push(id.clone());
            }
        }
        if self.asks_summaries && failure.is_none() {
            facts.summary = Some(record_chunk_error(self.model_reader.summary(passage), &mut failure)?)
                .filter(|text| !text.is_empty());
        }
        let has_failed = failure.is_some();
        tally.failures.extend(failure.map(|cause| (id, cause)));
        let facts = self.complete(facts, text, document);
        let mut total = self.tally();
        total.add(tally);
        total.total_failure(false).map_or(Ok((facts, has_failed)), Err)
    }

    /// Warns of what went wrong with `recipes`, and adds the account of the run to `output`.
    pub fn report(recipes: &[Self], output: Output) -> Output {
        let mut total = Tally::default();
        for recipe in recipes.iter().filter(|recipe| !recipe.model_reader.is_dry()) {
            let mut tally = std::mem::take(&mut *recipe.tally());
            tally.warn(recipe.job, !matches!(recipe.finder, Finder::Builtin));
            total.add(tally);
        }
        total.describe(output)
    }
}

/// It is stored with each document, and one that differs has the document read again. So its parts are listed here,
/// and a new one may join them only where it changes the facts.
fn fingerprint(settings: &Settings, finder: Finder<'_>, model: Option<&str>, ontology: u64) -> Result<u64> {
    let mut names = vec!["chunk_size", "extractor", "summaries", "aliases", "namesakes"];
    let mut parts = Properties::new();
    match finder {
        Finder::Builtin => {}
        Finder::Llm => names.push("graph_prompt"),
        Finder::Custom(extractor) => drop(parts.insert("custom".into(), extractor.name().into())),
    }
    if let Some(model) = model {
        names.push("extract_max_tokens");
        parts.insert("model".into(), model.into());
    }
    if !settings.extraction.ontology.is_empty() {
        names.push("ontology_similarity");
        parts.insert("ontology".into(), format!("{ontology:016x}").into());
    }
    for name in names {
        parts.insert(name.into(), Setting::named(name)?.value(settings));
    }
    Ok(digest(&StoredValue::from(&parts.into())))
}

/// Notes an error that concerns one chunk alone, and passes on any that would meet the next as well.
fn record_chunk_error<T: Default>(result: Result<T>, failure: &mut Option<Error>) -> Result<T> {
    result.or_else(|error| {
        *failure = Some(match error.code() {
            Code::Model => error,
            Code::ContextOverflow => {
                error.with_help("lower chunk_size or extract_max_tokens, or give the model a longer context")
            }
            _ => return Err(error),
        });
        Ok(T::default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_is_that_of_format_1() {
        let of = |settings: &Settings, finder, model| fingerprint(settings, finder, model, 7).unwrap();
        let mut plain = Settings::default();
        plain.extraction.chunk_size = 512;
        let mut full = plain.clone();
        full.extraction.extractor = ExtractorKind::Llm;
        full.extraction.ontology = "any".into();
        full.extraction.ontology_similarity = 0.8;
        assert_eq!(
            [of(&plain, Finder::Builtin, None), of(&full, Finder::Llm, Some("m"))],
            [15662558422330773891, 3671250945235616257]
        );
    }
}
