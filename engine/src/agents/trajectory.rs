//! The record of one agent's run: for people in a trace, and for training as a conversation.

use clewdb_storage::{EdgeRef, NodeRef, View};
use foldhash::HashMap;
use serde_json::json;

use crate::explore::map;
use crate::models::{Message, ToolCall, ToolSpec, Usage};
use crate::tools::Tool;
use crate::{Error, Properties, Result, Value};

/// The most edges that explain one node.
const MAX_LINKS: usize = 6;

#[derive(Default)]
pub(super) struct Trajectory {
    /// The whole conversation, untrimmed, and with native tool calls whichever way the model made them.
    pub messages: Vec<Message>,
    pub steps: Vec<Step>,
    pub selected: Vec<NodeRef>,
    /// The edges by which the agent came to each node that it was shown.
    pub links: HashMap<NodeRef, Vec<EdgeRef>>,
    pub usage: Usage,
    pub end: End,
}

/// One turn of the model.
pub(super) struct Step {
    /// What it thought or said beside its calls.
    pub thought: String,
    pub calls: Vec<Done>,
}

/// A call, and what came of it.
pub(super) struct Done {
    pub call: ToolCall,
    /// None if no such tool was offered.
    pub tool: Option<Tool>,
    /// The first line of the observation and the nodes that it listed, or the error.
    pub outcome: Result<(String, Vec<NodeRef>), String>,
}

#[derive(Default)]
pub(super) enum End {
    Finish,
    #[default]
    StepLimit,
    /// What it has selected still counts.
    Budget(Error),
    /// It has no vote.
    Failure(Error),
}

impl Trajectory {
    /// The edges that led to `node`, after those that led to the first of them, and so on back.
    pub fn route(&self, node: NodeRef) -> Vec<EdgeRef> {
        let mut route =
            Vec::from_iter(self.links.get(&node).into_iter().flatten().take(MAX_LINKS / 2).copied());
        let mut at = node;
        let mut visited = vec![node];
        while route.len() < MAX_LINKS
            && let Some(&edge) = route.first()
        {
            at = edge.far_end(at);
            visited.push(at);
            let is_further =
                |edge: &&EdgeRef| !visited.contains(&edge.source) || !visited.contains(&edge.target);
            let Some(&earlier) = self.links.get(&at).and_then(|edges| edges.first()).filter(is_further)
            else {
                break;
            };
            route.insert(0, earlier);
        }
        route
    }

    /// The agent's entry in `trace`.
    pub fn to_value(&self, view: &View, number: usize, tools: &[ToolSpec]) -> Result<Value> {
        let ids = |nodes: &[NodeRef]| -> Result<Value> {
            Ok(nodes.iter().map(|&node| Ok(view.head(node)?.id)).collect::<Result<Vec<_>>>()?.into())
        };
        let plain = |json| serde_json::from_value::<Value>(json).unwrap_or_default();
        let call = |Done { call, outcome, .. }: &Done| {
            let mut fields =
                vec![("tool", call.name.as_str().into()), ("arguments", plain(call.sent_arguments()))];
            match outcome {
                Ok((summary, nodes)) => {
                    fields.extend([("result", summary.as_str().into()), ("nodes", ids(nodes)?)])
                }
                Err(error) => fields.push(("error", error.as_str().into())),
            }
            Ok(Properties::from_iter(fields.into_iter().map(|(name, value)| (name.to_owned(), value))))
        };
        let step = |step: &Step| {
            let calls = step.calls.iter().map(call).collect::<Result<Vec<_>>>()?;
            Ok(map([("thought", step.thought.as_str().into()), ("calls", calls.into())]))
        };
        let (end, error) = match &self.end {
            End::Finish => ("finish", None),
            End::StepLimit => ("step_limit", None),
            End::Budget(error) => ("budget", Some(error.to_string())),
            End::Failure(error) => ("failure", Some(error.to_string())),
        };
        let tools = Vec::from_iter(tools.iter().map(ToolSpec::to_json));
        Ok(map([
            ("agent", number.into()),
            ("policy", "llm".into()),
            ("steps", self.steps.iter().map(step).collect::<Result<Vec<_>>>()?.into()),
            ("selected", ids(&self.selected)?),
            ("end", end.into()),
            ("error", error.into()),
            ("usage", self.usage.into()),
            ("trajectory", plain(json!({"messages": self.messages, "tools": tools}))),
        ]))
    }
}
