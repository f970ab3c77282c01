//! Images and recordings on their way to a server.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::multipart::{Form, Part};
use serde_json::{Value as Json, json};

use super::{Caller, Reply, Server};
use crate::{Code, Error, Result};

/// A file that goes with a prompt.
#[derive(Clone, Debug)]
pub(crate) struct Attachment {
    /// Such as `image/png`.
    pub media_type: &'static str,
    /// The model that transcribes a recording, in place of a chat. None for an image.
    pub transcriber: Option<String>,
    pub bytes: Vec<u8>,
}

impl Attachment {
    /// Adds the image to the last message of a chat request.
    pub(super) fn show(&self, body: &mut Json) {
        let url = format!("data:{};base64,{}", self.media_type, BASE64_STANDARD.encode(&self.bytes));
        if let Some(message) = body["messages"].as_array_mut().and_then(|messages| messages.last_mut()) {
            let text = json!({"type": "text", "text": message["content"]});
            message["content"] = json!([text, {"type": "image_url", "image_url": {"url": url}}]);
        }
    }

    pub(super) fn transcribe(&self, model: &str, server: &Server, caller: Caller<'_>) -> Result<Reply> {
        // Servers tell the format by the file's extension.
        let file_name = format!("audio.{}", self.media_type.trim_start_matches("audio/"));
        let media_type = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(self.media_type))]);
        let add_form = |request: RequestBuilder| {
            let file =
                Part::bytes(self.bytes.clone()).file_name(file_name.clone()).headers(media_type.clone());
            request.multipart(Form::new().text("model", model.to_owned()).part("file", file))
        };
        let answer = server.post("audio/transcriptions", add_form, caller)?.map_err(|refusal| {
            let help = "check that the server transcribes, and the setting transcription_model";
            server.error(refusal).with_help(help)
        })?;
        let text = answer["text"].as_str().ok_or_else(|| {
            Error::new(Code::Model, format!("the reply from {} holds no transcript", server.address()))
        })?;
        Ok(Reply { text: text.to_owned(), ..Reply::default() })
    }
}
