//! Why a text was refused, and where.

use std::ops::Range;

/// A refusal to parse.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Whether the text is wrong or only too large.
    pub kind: ErrorKind,
    /// What went wrong, with what was expected.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The bytes at fault; empty where something is missing.
    pub span: Range<usize>,
}

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not a statement.
    Syntax,
    /// The statement is too long or too deep.
    Limit,
    /// It is Cypher that Clew does not have.
    Unsupported,
}

impl Error {
    pub(crate) fn syntax(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { kind: ErrorKind::Syntax, message: message.into(), help: None, span }
    }

    pub(crate) fn limit(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { kind: ErrorKind::Limit, ..Self::syntax(message, span) }
    }

    pub(crate) fn unsupported(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { kind: ErrorKind::Unsupported, ..Self::syntax(message, span) }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
