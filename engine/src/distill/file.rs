//! A file of trajectories, which is also the only record of how far DISTILL has come.
//!
//! The lines of one question go out in one write. A kill can still tear that, and then the file ends in the middle of
//! a line: the next run takes off that question, and does it again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde_json::Value as Json;

use crate::formats::{Format, Place, extension};
use crate::{Code, Error, Result};

const LINE_START: &[u8] = br#"{"messages":"#;

/// `a.validation.jsonl` for `a.jsonl`.
pub(super) fn validation_path(path: &Path) -> Result<PathBuf> {
    let written = path.extension().unwrap_or_default().to_string_lossy();
    if Format::of(path) != Some(Format::JsonLines) || written.to_lowercase() != extension(path) {
        let error =
            Error::invalid(format!("DISTILL writes plain JSON Lines, which {} is not", path.display()));
        return Err(error.with_help("name a file that ends in .jsonl"));
    }
    Ok(path.with_extension(format!("validation.{written}")))
}

/// The question of a conversation: what its user says first.
pub(super) fn question(messages: &Json) -> Option<&str> {
    messages.as_array()?.iter().find(|message| message["role"] == "user")?["content"].as_str()
}

pub(super) struct Trajectories {
    path: PathBuf,
    file: File,
    questions: HashSet<String>,
    is_new: bool,
}

impl Trajectories {
    /// Creates the file, or resumes one whose conversations open as `opening` says that they now would.
    pub fn open(path: &Path, opening: impl Fn(&str) -> Result<Json>) -> Result<Self> {
        let failed = |cause| Error::io("write", path, cause);
        let is_new = !path.exists();
        let file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            let error = Error::new(Code::Busy, format!("another DISTILL is writing {}", path.display()));
            return Err(error.with_help("wait for it, or name another file"));
        }
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();
        // Each question in turn, with the byte at which its lines start.
        let mut starts = Vec::<(String, u64)>::new();
        let mut end = 0;
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line).map_err(failed)? == 0 {
                break;
            }
            let found: Json = serde_json::from_slice(&line).unwrap_or_default();
            if found.is_null() && !line.ends_with(b"\n") && line.iter().zip(LINE_START).all(|(a, b)| a == b) {
                file.set_len(starts.pop().map_or(0, |(_, start)| start)).map_err(failed)?;
                break;
            }
            let conflict = |fault: &str, remedy: &str| {
                let message = format!("{}: {fault}", Place::line(path, number));
                Err(Error::new(Code::Conflict, message).with_help(remedy))
            };
            let Some(question) = question(&found["messages"]) else {
                return conflict("this is no trajectory, and DISTILL replaces nothing", "name a new file");
            };
            if number == 1 {
                let wanted = opening(question)?;
                if (&found["messages"][0], &found["tools"]) != (&wanted["messages"][0], &wanted["tools"]) {
                    let remedy =
                        "name a new file, or go on with the graph, TYPE and settings that began this one";
                    return conflict(
                        "its instructions or tools are not those that would be written now",
                        remedy,
                    );
                }
            }
            if starts.last().is_none_or(|(last, _)| last != question) {
                starts.push((question.to_owned(), end));
            }
            end += line.len() as u64;
            if !line.ends_with(b"\n") {
                (&file).write_all(b"\n").map_err(failed)?;
            }
        }
        let questions = starts.into_iter().map(|(question, _)| question).collect();
        Ok(Self { path: path.to_owned(), file, questions, is_new })
    }

    /// Whether an earlier run wrote this question.
    pub fn has(&self, question: &str) -> bool {
        self.questions.contains(question)
    }

    /// Adds all the conversations of one question.
    pub fn append<'a>(&mut self, conversations: impl Iterator<Item = &'a Json>) -> Result<()> {
        let lines: String = conversations.map(|conversation| format!("{conversation}\n")).collect();
        self.is_new &= lines.is_empty();
        self.file.write_all(lines.as_bytes()).map_err(|cause| Error::io("write", &self.path, cause))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| Error::io("write", &self.path, cause))
    }
}

/// A file that was made and got nothing is not left behind.
impl Drop for Trajectories {
    fn drop(&mut self) {
        if self.is_new {
            let _ = fs::remove_file(&self.path);
        }
    }
}
