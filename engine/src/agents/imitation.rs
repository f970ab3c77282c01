//! Lets a policy without a model teach one: the calls by which an agent would come to that policy's picks.
//!
//! The calls run through the real tools, and use only ids that an earlier result has shown. A pick that no result
//! shows is left out, since selecting it would teach a model to guess.

use std::collections::BTreeSet;

use clewdb_storage::{Direction, EdgeRef, Hop, NodeRef};
use serde_json::{Value as Json, json};

use super::agent::{AgentContext, warn};
use super::trajectory::{End, Step, Trajectory};
use crate::explore::learned::mentions::mentions;
use crate::explore::{Pick, Question};
use crate::models::{MAX_WRITTEN_CALLS, Message, ToolCall};
use crate::tools::Tool;
use crate::{Code, Error, Result};

type Call = (Tool, Json);

struct Imitator<'a> {
    context: &'a AgentContext<'a>,
    record: Trajectory,
    made: Vec<Call>,
}

impl AgentContext<'_> {
    pub fn imitate(&self, picks: &[Pick]) -> Result<Trajectory> {
        let record = Trajectory { messages: self.opening.messages.clone(), ..Trajectory::default() };
        let mut imitator = Imitator { context: self, record, made: Vec::new() };
        let starts = imitator.search(picks)?;
        imitator.follow(starts, picks)?;
        let shown = picks.iter().filter(|pick| imitator.has_seen(pick.node));
        let ids =
            shown.map(|pick| Ok(self.tools.scope.view.head(pick.node)?.id)).collect::<Result<Vec<_>>>()?;
        if ids.is_empty() && !picks.is_empty() {
            let error = Error::new(Code::Model, "the tools show none of the nodes that the policy chose");
            let end = End::Failure(error.with_help("allow more with agent_tools, max_steps or tool_tokens"));
            return Ok(Trajectory { end, ..imitator.record });
        }
        let select = (!ids.is_empty()).then(|| (Tool::Select, json!({"nodes": ids})));
        imitator.step(&Vec::from_iter(select.into_iter().chain([(Tool::Finish, json!({}))])))?;
        Ok(Trajectory { end: End::Finish, ..imitator.record })
    }
}

impl Imitator<'_> {
    fn has_seen(&self, node: NodeRef) -> bool {
        self.record.links.contains_key(&node)
    }

    /// Searches for the names from which the picks were reached, and for the question if it alone found some. Gives
    /// the nodes to go on from.
    fn search(&mut self, picks: &[Pick]) -> Result<Vec<NodeRef>> {
        let AgentContext { question, tools, selection, .. } = self.context;
        let read = Question::new(question);
        let mut starts = Vec::new();
        let mut calls = Vec::new();
        let ends = picks.iter().flat_map(|pick| &pick.via).flat_map(|edge| [edge.source, edge.target]);
        let mut unlinked =
            Vec::from_iter(picks.iter().filter(|pick| pick.via.is_empty()).map(|pick| pick.node));
        let used = BTreeSet::from_iter(ends.chain(unlinked.iter().copied()));
        let mentions = mentions(tools.scope, &read)?;
        let mut searched = Vec::new();
        for mention in &mentions {
            let named = Vec::from_iter(mention.groups.iter().flatten().filter(|node| used.contains(node)));
            if let Some(&&first) = named.first()
                && !searched.iter().any(|other| mention.overlaps(other))
            {
                // The name's punctuation, which may stand outside its words, tells it from others.
                let name = tools.scope.view.head(first)?.name;
                let query =
                    if question.contains(name) { name } else { read.words.written(mention.run.clone()) };
                calls.push((Tool::Search, json!({"query": query})));
                starts.extend(named);
                searched.push(mention.clone());
            }
        }
        unlinked.retain(|node| !starts.contains(node));
        if calls.is_empty() || !unlinked.is_empty() {
            let kinds = selection.kinds.iter().flatten().map(|&kind| tools.scope.view.node_kind_name(kind));
            let kinds = Some(Vec::from_iter(kinds)).filter(|kinds| !kinds.is_empty());
            calls.push((
                Tool::Search,
                json!({"query": question, "node_types": kinds, "limit": picks.len().max(5)}),
            ));
        }
        self.look(calls)?;
        Ok([starts, unlinked].concat())
    }

    /// Follows the picks' edges outward from `reached`, a hop at a time.
    fn follow(&mut self, mut reached: Vec<NodeRef>, picks: &[Pick]) -> Result<()> {
        let mut open = Vec::from_iter(picks.iter().flat_map(|pick| &pick.via).copied());
        loop {
            reached.retain(|&node| self.has_seen(node));
            let from = |edge: &EdgeRef| {
                reached.iter().copied().find(|node| [edge.source, edge.target].contains(node))
            };
            let next = Vec::from_iter(open.iter().filter_map(|edge| Some((from(edge)?, *edge))));
            open.retain(|edge| from(edge).is_none());
            if next.is_empty() {
                return Ok(());
            }
            let calls = next.iter().map(|&(from, edge)| self.neighbors(from, edge, false));
            self.look(calls.collect::<Result<_>>()?)?;
            for (from, edge) in next {
                let to = edge.far_end(from);
                // Only the best pick is worth a further page.
                if !self.has_seen(to) && picks[0].via.contains(&edge) {
                    self.look(vec![self.neighbors(from, edge, true)?])?;
                }
                reached.push(to);
            }
        }
    }

    /// The call that lists the edges of `from` that are like `edge`: from the first, or else from that one on.
    fn neighbors(&self, from: NodeRef, edge: EdgeRef, skips: bool) -> Result<Call> {
        let view = self.context.tools.scope.view;
        let (direction, way, to) = if edge.source == from {
            (Direction::Out, "out", edge.target)
        } else {
            (Direction::In, "in", edge.source)
        };
        let mut offset = None;
        let mut before = 0;
        if skips {
            let kinds = [edge.kind];
            let edge_kinds = self.context.tools.scope.settings.agent.type_filters.then_some(&kinds[..]);
            view.runs(from, Hop { direction: Some(direction), edge_kinds, node_kinds: None }, |_, nodes| {
                offset = offset.or(nodes.binary_search(&to).ok().map(|at| before + at));
                before += nodes.len();
            })?;
        }
        let node = view.head(from)?.id;
        let kind = view.edge_kind_name(edge.kind);
        Ok((Tool::Neighbors, json!({"node": node, "edge_types": [kind], "direction": way, "offset": offset})))
    }

    /// Makes the calls that are new, with what is offered of them, in the steps that are left before the last.
    fn look(&mut self, calls: Vec<Call>) -> Result<()> {
        let tools = &self.context.tools;
        let known = self.made.len();
        for (tool, mut arguments) in calls {
            if let Json::Object(fields) = &mut arguments {
                fields.retain(|name, value| !value.is_null() && tools.offer.takes(tool, name));
            }
            let call = (tool, arguments);
            if tools.offer.named(tool.name()).is_some() && !self.made.contains(&call) {
                self.made.push(call);
            }
        }
        let new = self.made[known..].to_vec();
        let left = tools.scope.settings.agent.max_steps - 1 - self.record.steps.len();
        new.chunks(MAX_WRITTEN_CALLS).take(left).try_for_each(|calls| self.step(calls))
    }

    fn step(&mut self, calls: &[Call]) -> Result<()> {
        let Self { context, record, .. } = self;
        let number = record.steps.len() + 1;
        if number == context.tools.scope.settings.agent.max_steps {
            warn(&mut record.messages);
        }
        let call = |(at, (tool, arguments)): (usize, &Call)| {
            ToolCall::new(Some(&format!("call{number:04}{at}")), tool.name(), arguments)
        };
        let tool_calls = Vec::from_iter(calls.iter().enumerate().map(call));
        record.messages.push(Message::assistant("", tool_calls.clone()));
        let calls = context.perform_all(record, &tool_calls)?;
        record.steps.push(Step { thought: String::new(), calls });
        Ok(())
    }
}
