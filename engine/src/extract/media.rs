//! Images and recordings, which the model's server puts into words.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::llm::ModelReader;
use crate::base::parallel;
use crate::formats::documents::{Converted, bytes};
use crate::formats::{Place, extension};
use crate::job::Job;
use crate::models::Attachment;
use crate::settings::Settings;
use crate::{Code, Error, Result};

/// The largest file that OpenAI's server transcribes.
const LARGEST: usize = 25 << 20;

/// A server that has refused this many files of a kind, and taken none, is asked no more.
const HOPELESS: usize = 8;

fn media_type(path: &Path) -> Option<&'static str> {
    Some(match extension(path).as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "mp3" => "audio/mp3",
        "m4a" => "audio/m4a",
        "wav" => "audio/wav",
        "flac" => "audio/flac",
        "ogg" | "oga" | "opus" => "audio/ogg",
        _ => return None,
    })
}

pub(in crate::extract) fn is_media(path: &Path) -> bool {
    media_type(path).is_some()
}

/// How the server has done with one kind of file.
#[derive(Default)]
struct Record {
    has_served: bool,
    refusals: Vec<Error>,
}

/// The words for each of `files` that is an image or a recording, or why it has none. Each comes with its
/// document's id.
pub(in crate::extract) fn describe<'a>(
    files: impl Iterator<Item = (&'a Path, String)>,
    model_reader: &ModelReader<'_>,
    settings: &Settings,
    job: &Job,
) -> Result<HashMap<PathBuf, Result<Converted>>> {
    let files: Vec<_> = files.filter_map(|(path, id)| Some((path, id, media_type(path)?))).collect();
    let records: Mutex<[Record; 2]> = Mutex::default();
    let records = || records.lock().unwrap_or_else(PoisonError::into_inner);
    let (described, stop) =
        parallel::until_failure(&files, settings.models.concurrency, |&(path, ref id, media_type)| {
            job.progress("describing images and recordings", model_reader.calls_made() as u64, None)?;
            let place = Place::file(path);
            let is_audio = media_type.starts_with("audio");
            let kind = if is_audio { "a recording" } else { "an image" };
            let skip = |why: &str, help: &str| {
                Ok(Err(place.error(format!("this is {kind}, and {why}")).with_help(help)))
            };
            if !settings.files.media {
                return skip(
                    "it is not sent to a model unasked",
                    "add WITH media = true to have it put into words",
                );
            } else if model_reader.model_name().is_err() {
                return skip("no model is named to put it into words", "set CLEW_LLM_MODEL");
            }
            let attachment = match bytes(path, LARGEST) {
                Ok(bytes) => Attachment {
                    media_type,
                    transcriber: is_audio.then(|| settings.files.transcription_model.clone()),
                    bytes,
                },
                Err(cause) if cause.code() == Code::Limit => {
                    return skip("larger than 25 MiB", "shrink or split it");
                }
                Err(cause) => return Ok(Err(cause)),
            };
            let given_up = {
                let Record { has_served, refusals } = &records()[usize::from(is_audio)];
                if *has_served { None } else { refusals.get(HOPELESS - 1).cloned() }
            };
            let words = given_up.map_or_else(|| model_reader.describe(id, attachment), Err);
            let record = &mut records()[usize::from(is_audio)];
            record.has_served |= words.is_ok();
            match words {
                Ok(Some(text)) if text.is_empty() => {
                    skip("the server found no words for it", "check the file")
                }
                // A dry run needs some text to count the calls that would follow.
                Ok(text) => {
                    Ok(Ok(Converted { text: text.unwrap_or_else(|| id.clone()), ..Converted::default() }))
                }
                Err(cause) if is_refusal(&cause) => {
                    record.refusals.push(cause.clone());
                    skip(cause.message(), "it needs a server with vision or transcription")
                }
                Err(stop) => Err(stop),
            }
        });
    if let Some(error) = stop {
        return Err(error);
    }
    Ok(files.iter().map(|(path, ..)| path.to_path_buf()).zip(described.into_iter().flatten()).collect())
}

/// Whether the text files can still be read, whatever the server makes of this one.
fn is_refusal(error: &Error) -> bool {
    use Code::*;
    matches!(error.code(), Model | ModelRefused | ModelUnreachable | ContextOverflow | Unsupported)
}
