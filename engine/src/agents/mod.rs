//! The `llm` policy, after ARK (arXiv 2601.13969): agents explore one snapshot through the tools, each on its own, and
//! then vote.

mod agent;
mod fusion;
mod history;
mod imitation;
pub(crate) mod teacher;
mod trajectory;

use clewdb_storage::{NodeKind, View};

use self::agent::AgentContext;
use self::trajectory::{End, Trajectory};
use crate::Role;
use crate::base::schema;
use crate::explore::{self, Effort, Exploration, Pick, Question};
use crate::models::{BYTES_PER_TOKEN, Message, Model, Prompt, ToolSpec, fill};
use crate::operators::Selection;
use crate::scope::Scope;
use crate::settings::{AgentPrompt, Policy};
use crate::text::display::quoted;
use crate::tools::Toolbox;
use crate::{Code, Error, Result};

/// The most bytes that the schema takes of the instructions.
const MAX_SCHEMA_LENGTH: usize = 4500;

/// Explores with the policy that the settings name, and keeps the page that `selection` asks for.
pub(crate) fn explore_by_policy(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Exploration> {
    if scope.settings.explore.policy != Policy::Llm {
        return explore::without_model(scope, question, selection);
    }
    let mut exploration = explore_with_agents(scope, question.text, selection)?;
    selection.page.cut(&mut exploration.picks);
    Ok(exploration)
}

fn explore_with_agents(scope: Scope<'_>, question: &str, selection: &Selection) -> Result<Exploration> {
    let model = Model::new(scope.caller(), Role::Agents)?;
    if scope.view.is_transaction() {
        let error =
            Error::new(Code::Transaction, "agents cannot explore for a write or inside a transaction");
        return Err(error.with_help("other writers would wait for the model, so find the ids first"));
    }
    let context = AgentContext::new(scope, question, selection)?;
    let runs = context.run_all(model)?;
    let voters = voters(scope, &runs)?;

    let mut picks = Vec::<Pick>::new();
    for (node, votes) in fusion::fuse(voters.iter().map(|run| &run.selected[..])) {
        let score = votes as f32 / voters.len() as f32;
        let mut routes = voters.iter().filter(|run| run.selected.contains(&node)).map(|run| run.route(node));
        picks.push(Pick {
            worth: score / picks.first().map_or(score, |first| first.score),
            via: routes.find(|route| !route.is_empty()).unwrap_or_default(),
            votes: Some((votes, voters.len())),
            ..Pick::new(node, score)
        });
    }
    let mut effort = Effort { agents: runs.len(), ..Effort::default() };
    for step in runs.iter().flat_map(|run| &run.steps) {
        effort.steps += 1;
        for done in &step.calls {
            *effort.calls.entry(done.tool.map_or("unknown", |tool| tool.name())).or_default() += 1;
        }
    }
    let trace =
        (1..).zip(&runs).map(|(number, run)| run.to_value(scope.view, number, &context.opening.tools));
    Ok(Exploration { picks, trace: trace.collect::<Result<Vec<_>>>()?.into(), effort })
}

fn opening(tools: &Toolbox<'_>, question: &str, selection: &Selection) -> Result<Prompt> {
    let Scope { view, settings, .. } = tools.scope;
    let mut specs = tools.specs()?;
    let instructions = match &settings.agent.agent_prompt {
        AgentPrompt::Full => instructions(include_str!("system.txt"), tools, question, selection)?,
        AgentPrompt::Own(template) => instructions(template, tools, question, selection)?,
        AgentPrompt::Brief => {
            specs.iter_mut().for_each(drop_descriptions);
            let wanted =
                selection.kinds.as_ref().map(|kinds| format!(" Select only {}.", names(view, kinds)));
            include_str!("brief.txt").trim_end().to_owned() + &wanted.unwrap_or_default()
        }
    };
    Ok(Prompt {
        messages: vec![Message::system(instructions), Message::user(question)],
        tools: specs,
        temperature: settings.agent.agent_temperature,
        max_tokens: settings.agent.reply_tokens,
        ..Prompt::default()
    })
}

fn drop_descriptions(tool: &mut ToolSpec) {
    tool.description.clear();
    let arguments =
        tool.parameters["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut());
    arguments
        .filter_map(|argument| argument.as_object_mut())
        .for_each(|argument| drop(argument.shift_remove("description")));
}

fn instructions(
    template: &str,
    tools: &Toolbox<'_>,
    question: &str,
    selection: &Selection,
) -> Result<String> {
    let Scope { view, settings, .. } = tools.scope;
    let chunk = view.node_kind(schema::CHUNK);
    let wants_passages = match &selection.kinds {
        Some(kinds) => kinds[..] == *chunk.as_slice(),
        None => chunk.map_or(Ok(0), |chunk| view.node_count(chunk))? > 0,
    };
    let wanted = if wants_passages {
        "Select the chunks that hold the evidence: one for each link of the chain, not only \
                                the one with the answer."
            .to_owned()
    } else if let Some(kinds) = &selection.kinds {
        format!("Select the answers themselves. They must be of type {}.", names(view, kinds))
    } else {
        "Select the answers themselves, not the nodes that only led to them.".to_owned()
    };
    let blanks = [
        (
            "schema",
            &*tools.overview(MAX_SCHEMA_LENGTH.min(settings.agent.context_tokens * BYTES_PER_TOKEN / 8))?,
        ),
        ("wanted", &wanted),
        ("count", &selection.page.end().min(100).to_string()),
        ("steps", &settings.agent.max_steps.to_string()),
        // Ollama drops old messages without a word, but keeps the instructions.
        ("question", &quoted(question, 2000)),
    ];
    Ok(fill(template, &blanks))
}

fn names(view: &View, kinds: &[NodeKind]) -> String {
    kinds.iter().map(|&kind| view.node_kind_name(kind)).collect::<Vec<_>>().join(" or ")
}

/// The runs that count. The others are warned of, unless none is left or their fault is the whole statement's.
fn voters<'a>(scope: Scope<'_>, runs: &'a [Trajectory]) -> Result<Vec<&'a Trajectory>> {
    scope.job.check()?;
    let mut voters = Vec::new();
    let mut failures = Vec::<(usize, &Error)>::new();
    let mut spent = None;
    for (number, run) in (1..).zip(runs) {
        match &run.end {
            End::Failure(error) if matches!(error.code(), Code::Corrupt | Code::Io) => {
                return Err(error.clone());
            }
            End::Failure(error) => failures.push((number, error)),
            End::Budget(error) => {
                spent = Some(error);
                if !run.selected.is_empty() {
                    voters.push(run);
                }
            }
            End::Finish | End::StepLimit => voters.push(run),
        }
    }
    if voters.is_empty()
        && let Some(cause) = failures.first().map(|(_, error)| *error).or(spent)
    {
        return Err(cause.clone());
    }
    for (number, error) in failures {
        scope.job.warn_once(format!("agent {number} failed, and has no vote: {error}"));
    }
    if let Some(error) = spent {
        scope.job.warn_once(format!("the agents stopped early, with what they had selected: {error}"));
    }
    if voters.iter().all(|run| run.selected.is_empty()) {
        scope
            .job
            .warn_once("the agents selected nothing; the trace of EXPLORE shows what they tried".to_owned());
    }
    Ok(voters)
}
