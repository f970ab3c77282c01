//! Carries what models were paid for from one copy of a database to another, so that many machines can do the slow
//! part of an EXTRACT and one can commit it.

use std::sync::{Arc, PoisonError};

use clewdb_storage::{Content, Vector, View};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::Execution;
use crate::base::stored::{DOCUMENT_REPLIES, REPLIES, REPLY_DETAILS, ReplyRow, SERVED_MODELS};
use crate::models::{Encoder, cache};
use crate::{Code, Error, Result};

#[derive(Default, Serialize, Deserialize)]
struct Results {
    replies: Vec<FiledReply>,
    served_models: Vec<(String, String)>,
    /// By their encoder's key and their content.
    vectors: Vec<((u128, Content), Vector)>,
}

#[derive(Serialize, Deserialize)]
struct FiledReply {
    document: String,
    key: String,
    reply: ReplyRow,
    details: Option<(Option<String>, String)>,
}

impl Execution<'_> {
    pub fn latest_view(&self) -> Result<Arc<View>> {
        Ok(self.session.store.view()?)
    }

    /// The replies and vectors that the database has gained since `before`.
    pub fn model_results_since(&self, before: &View) -> Result<Vec<u8>> {
        let after = &*self.latest_view()?;
        let mut results = Results {
            served_models: SERVED_MODELS.scan(after, "").collect::<Result<_, _>>()?,
            ..Results::default()
        };
        for row in DOCUMENT_REPLIES.scan(after, "") {
            let (row_key, key) = row?;
            if DOCUMENT_REPLIES.get(before, &row_key)?.is_none()
                && let Some(reply) = REPLIES.get(after, &key)?
            {
                let document = row_key[..row_key.len() - key.len() - 1].to_owned();
                results.replies.push(FiledReply {
                    document,
                    reply,
                    details: REPLY_DETAILS.get(after, &key)?,
                    key,
                });
            }
        }
        if let Some(space) = after.vector_space() {
            let encoder = Encoder::cache_key_of(space);
            let known: HashSet<_> = before.vectors_by_content(|_| true).map(|(content, _)| content).collect();
            let new = after.vectors_by_content(|content| !known.contains(&content));
            results.vectors.extend(new.map(|(content, vector)| ((encoder, content), vector)));
        }
        bincode::serialize(&results).map_err(|cause| Error::new(Code::Limit, cause.to_string()))
    }

    /// Commits the replies. The vectors wait in memory for their nodes.
    pub fn add_model_results(&self, bytes: &[u8]) -> Result<()> {
        let Results { replies, served_models, vectors } = bincode::deserialize(bytes)
            .map_err(|_| Error::invalid("these are no results of this release's models"))?;
        self.session.write(
            self.runtime(),
            |_| Ok(()),
            |transaction, ()| {
                for FiledReply { document, key, reply, details } in &replies {
                    REPLIES.put(transaction, key, reply);
                    if let Some(details) = details {
                        REPLY_DETAILS.put(transaction, key, details);
                    }
                    cache::file(transaction, key, document);
                }
                for (model, served_by) in &served_models {
                    SERVED_MODELS.put(transaction, model, served_by);
                }
                Ok(())
            },
        )?;
        if let Some(models) = &self.models.models {
            models.received_vectors.lock().unwrap_or_else(PoisonError::into_inner).extend(vectors);
        }
        Ok(())
    }
}
