//! The tools through which a language model reads the graph: Clew's own agents, and any client over MCP.
//!
//! The [`catalog`] defines them, a [`Call`] is checked against it, and a [`Toolbox`] answers with an [`Observation`]:
//! short text, within a time and a size limit, that says what it leaves out and how to get it. No tool touches a
//! file, and the two that write run in `execute`.

mod call;
mod catalog;
mod neighbors;
mod nodes;
mod overview;
mod query;
mod read;
mod search;
mod time;
mod topics;

use clewdb_storage::{EdgeRef, NodeRef};
use serde_json::Value as Json;

pub(crate) use self::call::{Call, texts};
pub(crate) use self::catalog::{Offer, Tool};
use crate::models::BYTES_PER_TOKEN;
use crate::operators::Bounds;
use crate::operators::Filter;
use crate::scope::Scope;
use crate::text::display::{Lines, clip};
use crate::{Error, Result};

/// What a call gives back.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    /// Its first line sums it up.
    pub text: String,
    /// The nodes that it lists, each with the edges that led there.
    pub shown: Vec<(NodeRef, Vec<EdgeRef>)>,
}

impl From<String> for Observation {
    fn from(text: String) -> Self {
        Self { text, shown: Vec::new() }
    }
}

/// The tools on one snapshot.
#[derive(Clone)]
pub(crate) struct Toolbox<'a> {
    pub scope: Scope<'a>,
    pub offer: Offer,
    bounds: Option<Bounds<'a>>,
    /// The most bytes in an observation.
    size: usize,
}

impl<'a> Toolbox<'a> {
    pub fn for_clients(scope: Scope<'a>) -> Self {
        Self {
            scope,
            offer: Offer::for_clients(),
            bounds: None,
            size: scope.settings.agent.tool_tokens * BYTES_PER_TOKEN,
        }
    }

    /// `filter` is the statement's `WHERE`.
    pub fn for_agents(scope: Scope<'a>, filter: Option<&'a Filter>) -> Self {
        let settings = scope.settings;
        let bounds = Bounds::new(scope.view, filter);
        // A pipeline could read past the bounds.
        let offer = Offer::for_agents(settings, bounds.is_none());
        Self {
            scope,
            offer,
            bounds,
            size: settings.agent.tool_tokens.min(settings.agent.context_tokens / 4) * BYTES_PER_TOKEN,
        }
    }

    /// Runs one call. Those that do more than look at the graph go to `run_other`, under the same limits.
    pub fn run(
        &self,
        name: &str,
        arguments: &Result<Json, String>,
        run_other: impl FnOnce(&Toolbox<'_>, &Call) -> Result<Observation>,
    ) -> Result<Observation> {
        let call = Call::new(&self.offer, name, arguments)?;
        let job = self.scope.job.for_tool(self.scope.settings.agent.tool_time_limit);
        let timed = Toolbox { scope: Scope { job: &job, ..self.scope }, ..self.clone() };
        let observed = match call.tool {
            Tool::Schema => timed.schema().map(Observation::from),
            Tool::Search => timed.search(&call),
            Tool::Neighbors => timed.neighbors(&call),
            Tool::Read => timed.read(call.texts("nodes"), call.text("section")),
            Tool::Query => timed.query(call.text("statement")),
            Tool::Select | Tool::Finish | Tool::Explore | Tool::Ask => run_other(&timed, &call),
            Tool::Remember | Tool::Forget => Err(clewdb_storage::Error::ReadOnly.into()),
        };
        let mut observation = observed.map_err(|error| self.shortened(&error))?;
        for warning in job.into_warnings().iter() {
            observation.text.extend(["\nNote: ", warning]);
        }
        if observation.text.len() > self.size {
            let mark = " [cut at the size limit]";
            observation.text =
                format!("{}{mark}", clip(&observation.text, self.size - mark.len() - '…'.len_utf8()));
        }
        Ok(observation)
    }

    /// An error may repeat what the caller wrote.
    fn shortened(&self, error: &Error) -> Error {
        let short = Error::new(error.code(), clip(error.message(), self.size / 3));
        error.help().iter().fold(short, |short, help| short.with_help(clip(help, self.size / 2)))
    }

    /// Room for rows, beside a heading and `other` bytes.
    pub fn lines(&self, other: usize) -> Lines {
        Lines::new(self.size.saturating_sub(other + 350))
    }
}
