//! Tries the models that the environment and the database's settings name.

use super::Execution;
use crate::models::doctor::{self, Finding};
use crate::models::local::{self, Download, Network};
use crate::settings::{Answerer, Embeddings, Reranker, unless_auto};
use crate::{Code, Output, Result};

/// How long a tiny request may take. A server may have to load its model first.
const PATIENCE_SECONDS: f64 = 120.0;
const QUESTION: &str = "Who built the mill?";
const PASSAGE: &str = "Ada built the mill.";

impl Execution<'_> {
    pub fn doctor(&self) -> Result<Output> {
        let mut settings = self.session.current_settings()?;
        settings.models.model_cache = false;
        settings.models.model_retries = 0;
        settings.models.model_timeout = settings.models.model_timeout.min(PATIENCE_SECONDS);
        let caller = self.runtime().caller(&settings);
        let view = self.session.store.view().ok();
        let stored = view.as_deref().and_then(|view| view.vector_space());

        let mut findings = doctor::chat_models(caller)?;
        for kind in [Embeddings::Api, Embeddings::Local] {
            findings.push(doctor::embeddings(caller, kind, &settings.embedding, stored)?);
        }
        let name = unless_auto(&settings.explore.reranker_model);
        let reranked = self.try_local(name.as_deref().unwrap_or(local::RERANKER), |network| {
            network.relevance(QUESTION, PASSAGE, self.job).map(drop)
        });
        findings.push(Finding::of(
            "reranker = local",
            settings.explore.reranker == Reranker::Local,
            reranked,
        )?);
        let name = unless_auto(&settings.answer.reader_model);
        let read = self.try_local(name.as_deref().unwrap_or(local::READER), |network| {
            network.read(QUESTION, PASSAGE, self.job).map(drop)
        });
        findings.push(Finding::of("answerer = reader", settings.answer.answerer == Answerer::Reader, read)?);

        let row = |finding: Finding| {
            vec![
                finding.check.into(),
                finding.status.name().into(),
                finding.detail.into(),
                finding.remedy.into(),
            ]
        };
        Ok(Output::table(["check", "status", "detail", "remedy"], findings.into_iter().map(row).collect()))
    }

    fn try_local(&self, name: &str, run: impl FnOnce(&Network) -> Result<()>) -> Result<String> {
        match local::open(name, None, Download::Forbidden, self.job) {
            Ok((network, _)) => run(&network).map(|()| format!("{name} runs")),
            Err(error) if error.code() == Code::NoModel => {
                Err(error.with_help("a model of the hub is downloaded by the first question that uses it"))
            }
            Err(error) => Err(error),
        }
    }
}
