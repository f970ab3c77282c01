//! One agent: it asks the model, runs the calls, and shows it what they gave, until it finishes or runs out of steps.

use clewdb_storage::NodeRef;

use super::history::trimmed;
use super::trajectory::{Done, End, Step, Trajectory};
use crate::base::parallel;
use crate::models::{Calling, Message, Model, Prompt, Reply, ToolCall};
use crate::operators::Selection;
use crate::scope::Scope;
use crate::text::display::{clip, counted, quoted};
use crate::tools::{Observation, Tool, Toolbox};
use crate::{Code, Error, Result};

/// How many replies in a row may hold no call.
const MAX_IDLE: usize = 3;
/// The calls of one step that are run. A model that makes more is stuck in a loop.
const MAX_CALLS: usize = 32;

const LAST_STEP: &str = "This is your last step: call select now with your best nodes, and then finish.";
const NO_CALL: &str = "That reply called no tool, and only what you select counts.";
const CUT_OFF: &str = "That reply was cut off at the length limit, so say less.";

/// What all the agents of one question share.
pub(super) struct AgentContext<'a> {
    pub question: &'a str,
    pub tools: Toolbox<'a>,
    /// Which nodes may be selected.
    pub selection: &'a Selection,
    /// The first request, but for its seed.
    pub opening: Prompt,
}

struct Agent<'a> {
    context: &'a AgentContext<'a>,
    model: Model<'a>,
    calling: Calling,
    seed: u64,
    /// The tokens that a request may hold.
    most_tokens: usize,
    record: Trajectory,
}

impl<'a> AgentContext<'a> {
    pub fn new(scope: Scope<'a>, question: &'a str, selection: &'a Selection) -> Result<Self> {
        if question.trim().is_empty() {
            return Err(
                Error::invalid("the question is empty").with_help("say what the agents should look for")
            );
        }
        let tools = Toolbox::for_agents(scope, selection.filter.as_ref());
        Ok(Self { question, opening: super::opening(&tools, question, selection)?, tools, selection })
    }

    /// Runs all the agents at once.
    pub fn run_all(&self, model: Model<'_>) -> Result<Vec<Trajectory>> {
        let numbers = Vec::from_iter(0..self.tools.scope.settings.agent.agents);
        parallel::map(&numbers, numbers.len(), |&number| Ok(self.run(model, number)))
    }

    /// Runs the agent with this number, from 0.
    fn run(&self, model: Model<'_>, number: usize) -> Trajectory {
        let settings = self.tools.scope.settings;
        let mut agent = Agent {
            context: self,
            model,
            calling: Calling::new(model, &settings.agent.agent_prompt),
            // Under one seed the agents differ, and the next seed repeats none of them.
            seed: (settings.run.seed as u64).wrapping_mul(1000).wrapping_add(number as u64),
            most_tokens: settings.agent.context_tokens,
            record: Trajectory { messages: self.opening.messages.clone(), ..Trajectory::default() },
        };
        agent.record.end = agent.run().unwrap_or_else(|error| match error.code() {
            Code::Budget => End::Budget(error),
            _ => End::Failure(error),
        });
        agent.record
    }
}

impl Agent<'_> {
    fn run(&mut self) -> Result<End> {
        let steps = self.context.tools.scope.settings.agent.max_steps;
        let mut idle = 0;
        for step in 1..=steps {
            let reply = self.ask(step == steps)?;
            self.record.usage += reply.usage;
            self.record.messages.push(reply.message());
            let calls = self.context.perform_all(&mut self.record, &reply.calls)?;
            let tally = &self.context.tools.scope.models.tool_calls;
            for done in calls.iter() {
                tally.count(done.outcome.is_ok());
            }
            let finished = calls.iter().any(|done| done.tool == Some(Tool::Finish) && done.outcome.is_ok());
            let thought = [reply.reasoning.as_str(), &reply.text].join("\n").trim().to_owned();
            self.record.steps.push(Step { thought, calls });
            idle = if reply.calls.is_empty() { idle + 1 } else { 0 };
            // Many models end by telling of their result, where they should call finish.
            if finished || (idle > 0 && !reply.is_cut && !self.record.selected.is_empty()) {
                return Ok(End::Finish);
            } else if idle > 0 {
                tally.count(false);
            }
            if idle == MAX_IDLE || idle == steps {
                return self.stalled(&reply, idle);
            } else if idle > 0 && step < steps {
                let fault = if reply.is_cut { CUT_OFF } else { NO_CALL };
                let question = self.context.question;
                self.record
                    .messages
                    .push(Message::user(format!("{fault} Call a tool for: {}", clip(question, 500))));
            }
        }
        Ok(End::StepLimit)
    }

    fn stalled(&self, reply: &Reply, idle: usize) -> Result<End> {
        let name = self.model.name();
        let last_text = quoted(&reply.text, 100);
        let message =
            format!("{name} called no tool in {}, and last said {last_text}", counted(idle, "step"));
        Err(Error::new(Code::Model, message).with_help(if reply.is_cut {
            "its reply was cut off: raise the setting reply_tokens"
        } else {
            "name a model that can call tools, or try tool_calls = schema"
        }))
    }

    /// One turn. A server that finds the request too long gets a shorter one, and so do the later steps.
    fn ask(&mut self, is_last: bool) -> Result<Reply> {
        let opening = &self.context.opening;
        let fixed = Prompt { messages: Vec::new(), ..opening.clone() };
        // Nobody would read what a last step looks up.
        let mut useful = opening.tools.clone();
        useful.retain(|tool| !is_last || [Tool::Select, Tool::Finish].map(Tool::name).contains(&tool.name));
        let mut refused: Option<(usize, Error)> = None;
        loop {
            let mut messages =
                trimmed(&self.record.messages, self.most_tokens.saturating_sub(fixed.tokens()));
            if is_last {
                warn(&mut messages);
            }
            let prompt = Prompt { messages, seed: self.seed, ..fixed.clone() };
            if let Some((_, error)) = refused.filter(|(tokens, _)| prompt.tokens() >= *tokens) {
                return Err(error);
            }
            match self.calling.chat(self.model, &prompt, &useful) {
                Err(error) if error.code() == Code::ContextOverflow => {
                    self.most_tokens = prompt.tokens() * 2 / 3;
                    refused = Some((prompt.tokens(), error));
                }
                replied => {
                    if is_last {
                        warn(&mut self.record.messages);
                    }
                    return replied;
                }
            }
        }
    }
}

impl AgentContext<'_> {
    /// Runs the calls of one step.
    pub fn perform_all(&self, record: &mut Trajectory, calls: &[ToolCall]) -> Result<Vec<Done>> {
        let mut done = Vec::new();
        for call in calls {
            done.push(self.perform(record, call, &done)?);
        }
        Ok(done)
    }

    /// Runs a call and answers it. A wrong call is the model's to repair; only a fault of the statement is an error.
    fn perform(&self, record: &mut Trajectory, call: &ToolCall, earlier: &[Done]) -> Result<Done> {
        let tools = &self.tools;
        let observed = if earlier.len() < MAX_CALLS {
            tools.run(&call.name, &call.arguments, |tools, call| match call.tool {
                Tool::Select => self.select(tools, &mut record.selected, call.texts("nodes")),
                _ if earlier.iter().any(|done| done.tool == Some(Tool::Select) && done.outcome.is_err()) => {
                    Err(Error::invalid("not finished, since select failed")
                        .with_help("repair it, or finish again"))
                }
                _ => Ok("Finished.".to_owned().into()),
            })
        } else {
            Err(Error::new(Code::Limit, format!("only {MAX_CALLS} calls of a step are run")))
        };
        tools.scope.job.check()?;
        let (content, outcome) = match observed {
            Err(error) if matches!(error.code(), Code::Corrupt | Code::Io | Code::Budget) => {
                return Err(error);
            }
            Err(error) => (format!("Error: {error}"), Err(error.to_string())),
            Ok(Observation { text, shown }) => {
                let summary = text.lines().next().unwrap_or_default().to_owned();
                let nodes = shown.iter().map(|(node, _)| *node).collect();
                for (node, edges) in shown {
                    let known = record.links.entry(node).or_default();
                    let new = Vec::from_iter(edges.into_iter().filter(|edge| !known.contains(edge)).take(3));
                    known.extend(new);
                }
                (text, Ok((summary, nodes)))
            }
        };
        record.messages.push(Message::Tool { tool_call_id: call.id.clone(), content });
        Ok(Done { call: call.clone(), tool: tools.offer.named(&call.name), outcome })
    }

    /// Appends the nodes that may be selected, even if others are wrong.
    fn select(
        &self,
        tools: &Toolbox<'_>,
        selected: &mut Vec<NodeRef>,
        ids: &[String],
    ) -> Result<Observation> {
        let view = tools.scope.view;
        let Selection { kinds, filter, .. } = self.selection;
        let mut faults = Vec::new();
        for id in ids {
            let node = match tools.node(id) {
                Err(error) if error.code() == Code::UnknownNode => {
                    faults.push(error.to_string());
                    continue;
                }
                found => found?,
            };
            let kind = view.head(node)?.kind;
            if let Some(kinds) = kinds.as_ref().filter(|kinds| !kinds.contains(&kind)) {
                faults.push(format!("{} is not of type {}", tools.head(node)?, super::names(view, kinds)));
            } else if !filter.as_ref().map_or(Ok(true), |filter| filter.accepts(view, node))? {
                faults.push(format!("{} fails the user's condition", tools.head(node)?));
            } else if !selected.contains(&node) {
                selected.push(node);
            }
        }
        let holds = format!("result holds {}", counted(selected.len(), "node"));
        if !faults.is_empty() {
            let error = Error::invalid(format!("{} left out, and your {holds}", counted(faults.len(), "id")));
            return Err(error.with_help(faults.join(". ")));
        }
        let listed = selected.iter().map(|&node| Ok(quoted(view.head(node)?.id, 200)));
        Ok(format!("Your {holds}: {}", clip(&listed.collect::<Result<Vec<_>>>()?.join(", "), 600)).into())
    }
}

/// Tells of the last step. It joins the latest message, since some templates refuse a user's turn after a tool's.
pub(super) fn warn(messages: &mut [Message]) {
    if let Some(Message::User { content } | Message::Tool { content, .. }) = messages.last_mut() {
        content.extend(["\n\n", LAST_STEP]);
    }
}
