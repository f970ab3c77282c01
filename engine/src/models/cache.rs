//! Replies that were paid for, kept in the database under all that they depend on.
//!
//! A reply may quote documents, so FORGET must find it. One that was made of a document is filed under that
//! document. Any other, such as an agent's turn, may quote the whole graph, and goes when any document does,
//! and at every COMPACT.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use clewdb_storage::{self as storage, Store, Transaction, View};
use foldhash::HashSet;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_128;

use super::{Caller, Prompt, Reply, ToolCall, ToolSpec, Usage};
use crate::Result;
use crate::base::stored::{
    CallRow, DOCUMENT_REPLIES, REPLIES, REPLY_DETAILS, REPLY_DOCUMENTS, ReplyRow, SERVED_MODELS,
};
use crate::job::PULSE;

/// Stands for the document of a call that belongs to none.
pub(super) const WHOLE_GRAPH: &str = "";

/// How long a question waits for the write lock before it leaves its reply uncached.
const BRIEFLY: Duration = Duration::from_millis(150);

fn row(Reply { text, reasoning, calls, is_cut, .. }: Reply) -> ReplyRow {
    let row = |ToolCall { id, name, arguments, extra }| CallRow {
        id,
        name,
        arguments: arguments.map(|json| json.to_string()),
        extra: extra.map(|json| json.to_string()),
    };
    ReplyRow { text, reasoning, calls: calls.into_iter().map(row).collect(), is_cut }
}

fn json<T: DeserializeOwned>(text: String) -> storage::Result<T> {
    serde_json::from_str(&text)
        .map_err(|cause| storage::Error::Corrupt(format!("a cached reply cannot be read: {cause}")))
}

fn reply(ReplyRow { text, reasoning, calls, is_cut }: ReplyRow) -> Result<Reply> {
    let call = |CallRow { id, name, arguments, extra }| {
        let arguments = match arguments {
            Ok(text) => Ok(json(text)?),
            Err(why) => Err(why),
        };
        Ok(ToolCall { id, name, arguments, extra: extra.map(json).transpose()? })
    };
    let calls = calls.into_iter().map(call);
    let usage = Usage { cached: 1, ..Usage::default() };
    Ok(Reply { text, reasoning, calls: calls.collect::<Result<_>>()?, is_cut, usage, ..Reply::default() })
}

/// A hash of all that a reply depends on. If it changed, every reply would be paid for again, so a part of the
/// prompt that is new must join it only where it is used.
pub(crate) fn key(model: &str, prompt: &Prompt) -> String {
    let Prompt { messages, tools, schema, temperature, max_tokens, seed, attachment } = prompt;
    let tools = Json::from_iter(tools.iter().map(ToolSpec::to_json));
    let attachment = attachment
        .as_ref()
        .map(|file| json!([file.media_type, file.transcriber, format!("{:032x}", xxh3_128(&file.bytes))]));
    let request = json!([model, messages, tools, schema, temperature, max_tokens, seed, attachment]);
    format!("{:032x}", xxh3_128(request.to_string().as_bytes()))
}

/// Where one reply is kept.
pub(super) struct Entry<'a> {
    pub key: String,
    pub document: &'a str,
    /// Its model's row in [`SERVED_MODELS`].
    pub model: String,
    /// Whether an empty reply is a true one, as the transcript of silence is.
    pub may_be_empty: bool,
}

pub(crate) struct Cache {
    store: Arc<Store>,
    /// The keys of the calls under way. An identical call waits for the first, and is then served from the cache.
    running: Mutex<HashSet<String>>,
    call_ended: Condvar,
    /// Keeps our own threads from running out of patience with each other.
    writing: Mutex<()>,
}

struct Claim<'a>(&'a Cache, &'a str);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.0.running).remove(self.1);
        self.0.call_ended.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, running: Mutex::default(), call_ended: Condvar::new(), writing: Mutex::default() }
    }

    /// The reply, unless it would not do now, and whether it is filed under the entry's document.
    pub(super) fn find(&self, entry: &Entry<'_>) -> Result<Option<(Reply, bool)>> {
        let key = entry.key.as_str();
        let view = match self.store.view() {
            Err(storage::Error::Missing(_)) => return Ok(None),
            view => view?,
        };
        let Some(row) = REPLIES.get(&view, key)? else { return Ok(None) };
        let mut reply = reply(row)?;
        let is_usable = match REPLY_DETAILS.get(&view, key)? {
            Some((served_by, echo)) => {
                reply.echo = json(echo)?;
                reply.served_by = served_by;
                reply.served_by.is_none() || reply.served_by == SERVED_MODELS.get(&view, &entry.model)?
            }
            // The first release kept too little of the thinking behind a call to send it back.
            None => reply.calls.is_empty() || reply.reasoning.is_empty(),
        };
        if !is_usable || (reply.is_empty() && !entry.may_be_empty) {
            return Ok(None);
        }
        Ok(Some((reply, REPLY_DOCUMENTS.get(&view, &[key, entry.document].concat())?.is_some())))
    }

    /// The stored reply if it `is_current`, or else that of `call`, which is committed before it is returned.
    pub(super) fn through(
        &self,
        entry: &Entry<'_>,
        caller: Caller<'_>,
        is_current: impl FnOnce(&Reply) -> bool,
        call: impl FnOnce() -> Result<Reply>,
    ) -> Result<Reply> {
        let key = entry.key.as_str();
        let mut running = lock(&self.running);
        while !running.insert(key.to_owned()) {
            caller.job.check()?;
            running = self.call_ended.wait_timeout(running, PULSE).unwrap_or_else(PoisonError::into_inner).0;
        }
        drop(running);
        let _claim = Claim(self, key);
        let reply = match self.find(entry)?.filter(|(reply, _)| is_current(reply)) {
            Some((reply, true)) => return Ok(reply),
            Some((reply, false)) => reply,
            None => call()?,
        };
        if caller.run.dry_run || (reply.is_empty() && !entry.may_be_empty) {
            return Ok(reply);
        }
        match self.keep(entry, &reply, caller.run.sync) {
            Err(storage::Error::ReadOnly) => Ok(reply),
            // An extraction could not commit either, so it stops before it pays for more. A question needs no write.
            Err(error) if entry.document != WHOLE_GRAPH => Err(error.into()),
            _ => Ok(reply),
        }
    }

    fn keep(&self, entry: &Entry<'_>, reply: &Reply, sync: bool) -> storage::Result<()> {
        let (key, document) = (entry.key.as_str(), entry.document);
        let _turn = lock(&self.writing);
        let mut tx =
            if document == WHOLE_GRAPH { self.store.begin_within(BRIEFLY) } else { self.store.begin() }?;
        tx.set_sync(sync);
        REPLIES.put(&mut tx, key, &row(reply.clone()));
        REPLY_DETAILS.put(&mut tx, key, &(reply.served_by.clone(), json!(reply.echo).to_string()));
        if let Some(served_by) = &reply.served_by {
            SERVED_MODELS.put(&mut tx, &entry.model, served_by);
        }
        file(&mut tx, key, document);
        tx.commit()
    }
}

/// Whether replies are filed under `document`, as they may be of one that a stopped run never committed.
pub(crate) fn knows(view: &View, document: &str) -> Result<bool> {
    Ok(document != WHOLE_GRAPH
        && DOCUMENT_REPLIES.scan(view, &[document, "\0"].concat()).next().transpose()?.is_some())
}

/// Deletes every reply.
pub(crate) fn empty(store: &Store) -> Result<()> {
    let mut tx = store.begin()?;
    REPLIES.clear(&mut tx)?;
    REPLY_DETAILS.clear(&mut tx)?;
    DOCUMENT_REPLIES.clear(&mut tx)?;
    REPLY_DOCUMENTS.clear(&mut tx)?;
    Ok(tx.commit()?)
}

/// Deletes the answers and agents' turns, any of which may quote what has since been deleted or changed.
pub(crate) fn drop_answers(store: &Store) -> Result<()> {
    let mut tx = store.begin()?;
    retain(&mut tx, WHOLE_GRAPH, |_| false)?;
    Ok(tx.commit()?)
}

/// Deletes the replies that may quote these documents.
pub(crate) fn purge(tx: &mut Transaction, documents: &[String]) -> Result<()> {
    let whole_graph = (!documents.is_empty()).then_some(WHOLE_GRAPH);
    documents
        .iter()
        .map(String::as_str)
        .chain(whole_graph)
        .try_for_each(|document| retain(tx, document, |_| false))
}

/// Deletes the replies of `document` whose keys are not `kept`, but for those that another document gave as well.
pub(crate) fn retain(tx: &mut Transaction, document: &str, is_kept: impl Fn(&str) -> bool) -> Result<()> {
    for key in filed_under(tx.view(), document)?.into_iter().filter(|key| !is_kept(key)) {
        DOCUMENT_REPLIES.delete(tx, &[document, "\0", &key].concat());
        REPLY_DOCUMENTS.delete(tx, &[&key, document].concat());
        if REPLY_DOCUMENTS.scan(tx.view(), &key).next().transpose()?.is_none() {
            REPLIES.delete(tx, &key);
            REPLY_DETAILS.delete(tx, &key);
        }
    }
    Ok(())
}

/// The keys of a document's replies.
pub(crate) fn filed_under(view: &View, document: &str) -> Result<Vec<String>> {
    DOCUMENT_REPLIES.scan(view, &[document, "\0"].concat()).map(|row| Ok(row?.1)).collect()
}

/// Notes that the reply under `key` may quote `document`.
pub(crate) fn file(tx: &mut Transaction, key: &str, document: &str) {
    REPLY_DOCUMENTS.put(tx, &[key, document].concat(), &());
    DOCUMENT_REPLIES.put(tx, &[document, "\0", key].concat(), &key.to_owned());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::{Attachment, Message};

    #[test]
    fn a_key_is_that_of_format_1() {
        let said =
            Reply { calls: vec![ToolCall::new(Some("1"), "find", &json!({"q": "é"}))], ..Reply::default() };
        let result = Message::Tool { tool_call_id: "1".into(), content: "c".into() };
        let prompt = Prompt {
            messages: vec![Message::system("a"), Message::user("b"), said.message(), result],
            tools: vec![ToolSpec { name: "find", description: "d".into(), parameters: json!({}) }],
            schema: Some(json!({"type": "object"})),
            temperature: 0.7,
            max_tokens: 9,
            seed: 2,
            attachment: Some(Attachment { media_type: "image/png", transcriber: None, bytes: vec![1] }),
        };
        assert_eq!(key("m", &prompt), "bab3ee812e4f8c0e3953ee06ee61feed");
        assert_eq!(reply(row(said.clone())).unwrap().calls, said.calls);
    }
}
