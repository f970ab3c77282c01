//! Correctness: a language model says whether an answer means the same as an accepted one.

use serde_json::json;

use super::answers::exact_match;
use crate::Role;
use crate::models::{Message, Model, Prompt, salvage};
use crate::scope::Scope;
use crate::settings::Answerer;
use crate::{Code, Error, Result};

const VERDICTS: [(&str, f64); 3] = [("correct", 1.0), ("partial", 0.5), ("wrong", 0.0)];

pub(super) fn model(scope: Scope<'_>) -> Result<Model<'_>> {
    Model::new(scope.caller(), Role::Judge)
}

/// Models favour their own answers.
pub(super) fn warn_if_it_answers(scope: Scope<'_>) {
    let name = |role| scope.models.chat_model_name(role);
    if let Some(judge) = name(Role::Judge)
        && scope.settings.answer.answerer == Answerer::Llm
        && name(Role::Answers) == Some(judge)
    {
        scope.job.warn_once(format!("{judge} judges its own answers; CLEW_JUDGE_MODEL names another judge"));
    }
}

pub(super) fn score(scope: Scope<'_>, question: &str, accepted: &[String], answer: &str) -> Result<f64> {
    let exact = exact_match(answer, accepted);
    if exact == 1.0 || answer.trim().is_empty() {
        return Ok(exact);
    }
    let case = json!({"question": question, "accepted": accepted, "answer": answer}).to_string();
    let verdict = json!({"type": "string", "enum": VERDICTS.map(|(word, _)| word)});
    let reply = model(scope)?.chat(&Prompt {
        messages: vec![Message::system(include_str!("judge.txt")), Message::user(case)],
        schema: Some(json!({"type": "object", "properties": {"verdict": verdict}, "required": ["verdict"]})),
        max_tokens: scope.settings.agent.reply_tokens,
        ..Prompt::default()
    })?;
    read(&reply.text).ok_or_else(|| {
        let shown = &reply.text[..reply.text.floor_char_boundary(80)];
        Error::new(Code::Model, format!("the judge gave no verdict, but {shown:?}")).with_help(
            if reply.is_cut {
                "raise the setting reply_tokens"
            } else {
                "name another model in CLEW_JUDGE_MODEL, or leave correctness out with judge = false"
            },
        )
    })
}

/// The score in a reply: as JSON, or as the bare word from a server that enforces no schema.
fn read(reply: &str) -> Option<f64> {
    let objects = salvage::objects(reply);
    let said = objects.iter().rev().find_map(|object| object["verdict"].as_str()).unwrap_or(reply);
    let said = said.trim_matches(|c: char| !c.is_alphanumeric());
    VERDICTS.iter().find(|(word, _)| word.eq_ignore_ascii_case(said)).map(|&(_, score)| score)
}
