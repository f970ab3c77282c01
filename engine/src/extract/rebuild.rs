//! Builds a graph anew from the kept text of its documents, under other settings.
//!
//! [`Rebuild::prepare`] makes every model call, through the cache of the database. Writing makes none, so it
//! can be one part of a larger transaction.

use clewdb_storage::{Transaction, View};

use super::Runtime;
use super::graph::{self, Reading};
use super::recipe::Recipe;
use super::{origin, sources};
use crate::documents;
use crate::documents::Document;
use crate::job::Job;
use crate::settings::Settings;
use crate::{Code, Error, Output, Result};

/// Every document of a graph, each with the name of its file, in the order of their ids.
#[derive(PartialEq)]
pub(crate) struct Corpus(Vec<(Document, String)>);

impl Corpus {
    pub fn of(view: &View) -> Result<Self> {
        let filed = |stored: Result<documents::Stored>| sources::filed(view, stored?.document);
        documents::all_stored(view).map(filed).collect::<Result<_>>().map(Self)
    }
}

/// The documents of a [`Corpus`], chunked and extracted.
pub(crate) struct Rebuild<'a> {
    corpus: &'a Corpus,
    readings: Vec<(&'a Document, Reading)>,
    settings: &'a Settings,
    recipe: u64,
    model: Option<String>,
}

impl<'a> Rebuild<'a> {
    /// Reads the documents that are `chosen`. The others stay as they are.
    pub fn prepare(
        corpus: &'a Corpus,
        chosen: &dyn Fn(&Document) -> bool,
        settings: &'a Settings,
        runtime: Runtime<'_>,
    ) -> Result<Self> {
        let recipe = Recipe::new(settings, runtime, false)?;
        let documents =
            Vec::from_iter(corpus.0.iter().map(|(document, _)| document).filter(|document| chosen(document)));
        let (readings, stop) = recipe.read(&documents)?;
        if let Some(error) = stop {
            return Err(error);
        }
        Recipe::report(std::slice::from_ref(&recipe), Output::default());
        let readings = documents.into_iter().zip(readings.into_iter().flatten()).collect();
        Ok(Self {
            corpus,
            readings,
            settings,
            recipe: recipe.fingerprint,
            model: recipe.model.map(str::to_owned),
        })
    }

    /// Replaces the documents in the database that they came from, or in a copy of it. What a user has added by hand stays.
    pub fn replace_in(self, tx: &mut Transaction, job: &Job) -> Result<()> {
        if Corpus::of(tx.view())? != *self.corpus {
            let error = Error::new(Code::Conflict, "the documents changed while the graph was being rebuilt");
            return Err(error.with_help("run the statement again"));
        }
        origin::record(tx, self.recipe, self.settings, self.model.as_deref());
        graph::write(tx, self.readings, &[], job)
    }
}
