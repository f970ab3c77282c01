//! `remember` and `forget`, for a program and as tools.

use clewdb_query::{Arg, Spanned, Statement, Term};
use serde_json::Value as Json;

use super::Execution;
use crate::base::schema;
use crate::documents::{self, metadata::DATE, notes};
use crate::plan::Binder;
use crate::text::display::{counted, quoted};
use crate::tools::{Call, Offer, Tool};
use crate::{Code, Error, Note, Output, Result, Value};

/// A note that is committed.
pub(crate) struct Remembered {
    pub id: String,
    date: Value,
    has_replaced: bool,
}

fn parameter(name: &str) -> Arg {
    Spanned { value: Term::Param(name.to_owned()), span: 0..0 }
}

impl Execution<'_> {
    fn run_with(&self, statement: &Statement, params: &[(&str, Value)]) -> Result<Output> {
        Execution { binder: Binder { params, ..self.binder }, ..*self }.run(statement, "")
    }

    pub fn remember(&self, note: Note) -> Result<Remembered> {
        let (id, text, properties) = note.into_parts()?;
        let date = properties[DATE].clone();
        let statement = Statement::ExtractText {
            text: parameter("text"),
            id: parameter("id"),
            map: Some(parameter("map")),
            with: Vec::new(),
        };
        let params = [("text", text.into()), ("id", id.as_str().into()), ("map", properties.into())];
        let output = self.run_with(&statement, &params)?;
        let has_replaced = output.rows().any(|counts| counts["replaced"] == Value::Int(1));
        Ok(Remembered { id, date, has_replaced })
    }

    /// One call from an agent that may write.
    pub fn call_memory_tool(&self, name: &str, arguments: &Result<Json, String>) -> Result<String> {
        let call = Call::new(&Offer::for_memory(), name, arguments)?;
        if !call.tool.writes() {
            return self.call_tool(name, arguments);
        }
        let job = self.job.for_tool(self.session.current_settings()?.agent.tool_time_limit);
        let timed = Execution { job: &job, ..*self };
        let mut reply = loop {
            let done = if call.tool == Tool::Remember {
                timed.remember_tool(&call)
            } else {
                timed.forget_tool(&call)
            };
            // An agent may not try again, so the call waits for another writer as long as it may last.
            if !done.as_ref().is_err_and(|error| error.code() == Code::Busy) || job.check().is_err() {
                break done?;
            }
        };
        for warning in job.into_warnings() {
            reply.extend(["\nNote: ", &warning]);
        }
        Ok(reply)
    }

    fn remember_tool(&self, call: &Call) -> Result<String> {
        let given = |name: &str| call.texts(name).first().cloned();
        let note = Note {
            text: call.text("text").to_owned(),
            id: given("id"),
            title: given("title"),
            date: given("date"),
            properties: call.properties("properties"),
        };
        let Remembered { id, date, has_replaced } = self.remember(note)?;
        let end = if has_replaced { ", in place of the note with that id" } else { "" };
        Ok(format!("Remembered id={} date=\"{date}\"{end}.", quoted(&id, usize::MAX)))
    }

    fn forget_tool(&self, call: &Call) -> Result<String> {
        let ids: Vec<Value> = self.read(|scope| {
            call.texts("ids").iter().map(|id| Ok(note_meant(scope.view, id)?.into())).collect()
        })?;
        let statement = Statement::Forget { documents: vec![parameter("ids")], with: Vec::new() };
        let output = self.run_with(&statement, &[("ids", ids.into())])?;
        let removed = output.rows().filter_map(|counts| counts["removed"].as_i64()).sum::<i64>();
        Ok(format!("Forgot {}.", counted(removed as usize, "note")))
    }
}

/// A document that was read from a file is its owner's to forget.
fn note_meant<'a>(view: &clewdb_storage::View, id: &'a str) -> Result<&'a str> {
    let id = document_meant(view, id)?;
    if !notes::is_given_as_text(view, id)? {
        let message =
            format!("{} was read from a file and is no note, so none was forgotten", quoted(id, 100));
        return Err(Error::new(Code::Forbidden, message).with_help("the database's owner can FORGET it"));
    }
    Ok(id)
}

/// A search gives the ids of chunks, and that of a note's only chunk stands for the note.
fn document_meant<'a>(view: &clewdb_storage::View, id: &'a str) -> Result<&'a str> {
    if documents::stored(view, id)?.is_some() {
        return Ok(id);
    }
    let unknown = Error::new(
        Code::UnknownDocument,
        format!("no note has the id {}, so none was forgotten", quoted(id, 100)),
    );
    let (whole, position) = schema::place_of(id);
    match documents::stored(view, whole)? {
        Some(stored) if stored.chunks == 1 && position == 0 => Ok(whole),
        Some(_) => {
            Err(unknown.with_help(format!("to forget all of its document, give {}", quoted(whole, 100))))
        }
        None => Err(unknown.with_help("search finds a note's id by its words")),
    }
}
