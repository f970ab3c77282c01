//! One error type: a stable code, what went wrong, what to do about it, and where in the statement.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use clewdb_storage as storage;

/// The result of anything that Clew does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of an [`Error`]. Its [name](Code::as_str) is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// The name that the command line prints, such as `unknown_node`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// The text is not a statement.
    Syntax = "syntax",
    /// A value, clause or step does not fit where it stands.
    InvalidArgument = "invalid_argument",
    /// A `$name` has no value.
    UnboundParameter = "unbound_parameter",
    /// No node has this id.
    UnknownNode = "unknown_node",
    /// There is no such edge.
    UnknownEdge = "unknown_edge",
    /// The graph has no such node type.
    UnknownNodeType = "unknown_node_type",
    /// The graph has no such edge type.
    UnknownEdgeType = "unknown_edge_type",
    /// The rows have no such field.
    UnknownField = "unknown_field",
    /// There is no such setting.
    UnknownSetting = "unknown_setting",
    /// A setting cannot take this value.
    InvalidSetting = "invalid_setting",
    /// There is no such document or source.
    UnknownDocument = "unknown_document",
    /// There is no such study.
    UnknownStudy = "unknown_study",
    /// An id is already taken by something else.
    Conflict = "conflict",
    /// A file's content cannot be used.
    BadInput = "bad_input",
    /// The statement cannot run inside, or outside, a transaction.
    Transaction = "transaction",
    /// The database does not exist.
    NoDatabase = "no_database",
    /// The path holds something other than a Clew database.
    NotADatabase = "not_a_database",
    /// A later release wrote the database.
    FormatTooNew = "format_too_new",
    /// A write was asked of a reader.
    ReadOnly = "read_only",
    /// A restricted handle, such as the server's, may not use this file, statement or setting.
    Forbidden = "forbidden",
    /// Another writer has the database.
    Busy = "busy",
    /// Stored data is damaged.
    Corrupt = "corrupt",
    /// A file could not be read or written.
    Io = "io",
    /// A size or time limit was reached.
    Limit = "limit",
    /// The statement needs a language model, and none is named.
    NoModel = "no_model",
    /// The model's server cannot be reached, or gives no reply in time.
    ModelUnreachable = "model_unreachable",
    /// The model's server will take no request with this address, key, model or quota.
    ModelRefused = "model_refused",
    /// A request to the model failed, or its reply cannot be used.
    Model = "model",
    /// The stored vectors come from another embedding model.
    VectorMismatch = "vector_mismatch",
    /// A prompt is longer than the model's context.
    ContextOverflow = "context_overflow",
    /// The statement's budget of model calls or tokens is spent.
    Budget = "budget",
    /// This build, or the model, cannot do what is asked.
    Unsupported = "unsupported",
    /// The caller stopped the statement.
    Cancelled = "cancelled",
}

/// A failure. `Display` gives the message, the place and the remedy on one line.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    code: Code,
    message: String,
    help: Option<String>,
    span: Option<Range<usize>>,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Parts { code, message: message.into(), help: None, span: None }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// A failure to read or write `path`; `action` is a verb, such as "read".
    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        let error = Self::new(Code::Io, format!("cannot {action} {}: {cause}", path.display()));
        if path.starts_with("~") {
            error.with_help("only a shell knows ~, so write the path in full")
        } else {
            error
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Offers the known name nearest to `wrong`, if one is near, and then says where to find them all.
    pub(crate) fn suggest<'a>(
        self,
        wrong: &str,
        known: impl IntoIterator<Item = &'a str>,
        all: &str,
    ) -> Self {
        match clewdb_query::nearest(wrong, known) {
            Some(name) => self.with_help(format!("did you mean {name:?}? {all}")),
            None => self.with_help(all),
        }
    }

    /// Places the error in the statement, unless it has a place already: the first is the narrowest.
    pub(crate) fn at(mut self, span: Range<usize>) -> Self {
        // What a typed method builds stands nowhere.
        if span != (0..0) {
            self.0.span.get_or_insert(span);
        }
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What went wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The bytes of the query text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(help) = self.help() {
            write!(f, "; {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        use storage::Error as Storage;
        let (code, help) = match &error {
            Storage::Missing(_) => {
                (Code::NoDatabase, "check the path, or create it with a write such as EXTRACT")
            }
            Storage::Foreign(_) => {
                (Code::NotADatabase, "name a database's folder, an empty folder or a new one")
            }
            Storage::TooNew { .. } => (Code::FormatTooNew, "upgrade Clew to open it"),
            Storage::Busy(_) => (Code::Busy, "try again when it has finished"),
            Storage::ReadOnly => (Code::ReadOnly, "open it for writing to run this statement"),
            Storage::Corrupt(_) => (Code::Corrupt, "restore it from a backup"),
            Storage::Io(_) => (Code::Io, "check the disk's free space and the folder's permissions"),
            Storage::Limit(_) => return Self::new(Code::Limit, error.to_string()),
            Storage::Cancelled => return Self::new(Code::Cancelled, error.to_string()),
        };
        Self::new(code, error.to_string()).with_help(help)
    }
}

impl From<clewdb_query::Error> for Error {
    fn from(clewdb_query::Error { kind, message, help, span }: clewdb_query::Error) -> Self {
        let code = match kind {
            clewdb_query::ErrorKind::Syntax => Code::Syntax,
            clewdb_query::ErrorKind::Limit => Code::Limit,
            clewdb_query::ErrorKind::Unsupported => Code::Unsupported,
        };
        Self(Box::new(Parts { code, message, help, span: Some(span) }))
    }
}
