//! Estimates what questions and builds would cost in calls to models, without making any.

use clewdb_storage::View;

use super::metrics::Metric;
use super::{Question, Task};
use crate::base::schema;
use crate::extract::chunk;
use crate::models::{Usage, estimate_tokens};
use crate::settings::{
    Answerer, Embeddings, ExtractorKind, GraphPrompt, Policy, Ranking, Retriever, Settings,
};
use crate::{Output, Result, documents};

/// The usual tokens of instructions, of an agent's with its tools, and of a short reply.
const INSTRUCTIONS: usize = 250;
const AGENT_INSTRUCTIONS: usize = 1500;
const REPLY: usize = 60;
/// The steps that an agent usually takes, and the tokens that each adds to its history.
const AGENT_STEPS: usize = 5;
const STEP_TOKENS: usize = 800;
const TEXTS_PER_EMBEDDING_CALL: usize = 32;
const SAMPLE: usize = 200;

/// The sizes of a graph's texts.
pub(crate) struct Sizes {
    /// Of each document: the tokens that `chunk_size` counts, and those of a model.
    documents: Vec<(usize, usize)>,
    /// A model's tokens in the usual node of a graph without documents.
    node: usize,
}

fn calls(count: usize, prompt: usize, completion: usize) -> Usage {
    Usage {
        calls: count,
        prompt_tokens: count * prompt,
        completion_tokens: count * completion,
        estimated: true,
        cached: 0,
    }
}

impl Sizes {
    pub fn of(view: &View) -> Result<Self> {
        let mut sizes = Self { documents: Vec::new(), node: 0 };
        for stored in documents::all_stored(view) {
            let text = stored?.document.text;
            sizes.documents.push((chunk::tokens(&text), estimate_tokens(&text)));
        }
        let nodes = view.nodes(view.node_kind(schema::CHUNK).as_ref().map(std::slice::from_ref))?;
        for &node in nodes.iter().step_by(nodes.len().div_ceil(SAMPLE).max(1)) {
            let node = view.node(node)?;
            sizes.node += estimate_tokens(&node.name) + estimate_tokens(&node.text);
        }
        sizes.node /= nodes.len().clamp(1, SAMPLE);
        Ok(sizes)
    }

    /// How many chunks there are under `settings`, and a model's tokens in each.
    fn chunks(&self, settings: &Settings) -> (usize, usize) {
        let count: usize =
            self.documents.iter().map(|(tokens, _)| tokens.div_ceil(settings.extraction.chunk_size)).sum();
        let tokens: usize = self.documents.iter().map(|(_, tokens)| tokens).sum();
        (count, tokens.checked_div(count).unwrap_or(self.node))
    }

    /// Of building the graph again.
    pub fn build(&self, settings: &Settings, has_model: bool) -> Usage {
        let (count, tokens) = self.chunks(settings);
        let mut usage = Usage::default();
        if settings.extraction.extractor == ExtractorKind::Llm {
            let stages = if settings.extraction.graph_prompt == GraphPrompt::Staged { 2 } else { 1 };
            usage += calls(count * stages, INSTRUCTIONS + tokens, 2 * tokens / stages);
        }
        if settings.extraction.summaries && has_model {
            usage += calls(count, INSTRUCTIONS + tokens, REPLY);
        }
        if settings.embedding.embeddings == Embeddings::Api {
            usage += Usage {
                prompt_tokens: count * tokens,
                ..calls(count.div_ceil(TEXTS_PER_EMBEDDING_CALL), 0, 0)
            };
        }
        usage
    }

    /// Of asking `questions` once.
    pub fn ask(&self, settings: &Settings, task: Task, questions: &[Question], metrics: &[Metric]) -> Usage {
        let Settings { agent, answer, .. } = settings;
        let explores = task == Task::Explore || (task == Task::Ask && answer.retriever == Retriever::Explore);
        let mut usage = Usage::default();
        for question in
            questions.iter().filter(|question| metrics.iter().any(|metric| metric.applies_to(question)))
        {
            let asked = estimate_tokens(&question.text);
            if settings.embedding.embeddings == Embeddings::Api
                && (task != Task::Search || settings.search.ranking != Ranking::Lexical)
            {
                usage += calls(1, asked, 0);
            }
            if explores && settings.explore.policy == Policy::Llm {
                for step in 0..agent.max_steps.min(AGENT_STEPS) {
                    let history = step * STEP_TOKENS.min(agent.tool_tokens);
                    usage += calls(
                        agent.agents,
                        (AGENT_INSTRUCTIONS + asked + history).min(agent.context_tokens),
                        REPLY,
                    );
                }
            }
            if task == Task::Ask && answer.answerer == Answerer::Llm {
                let sources = answer.top_k * self.chunks(settings).1;
                usage += calls(1, (INSTRUCTIONS + asked + sources).min(agent.context_tokens), REPLY);
            }
            if metrics.contains(&Metric::Correctness) && Metric::Correctness.applies_to(question) {
                usage += calls(1, INSTRUCTIONS + asked + 2 * REPLY, REPLY / 4);
            }
        }
        usage
    }
}

/// The result of a dry run. `counted` names what `count` counts.
pub(crate) fn output(counted: &str, count: usize, usage: Usage) -> Output {
    Output::counts([
        (counted, count),
        ("calls", usage.calls),
        ("prompt_tokens", usage.prompt_tokens),
        ("completion_tokens", usage.completion_tokens),
    ])
}

pub(crate) const WARNING: &str = "this was a dry run: nothing was sent or changed. The estimate leaves out what the cache would save, and what a model spends on thinking";
