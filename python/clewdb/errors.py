"""An exception for each of the engine's error codes, and the category of its warnings."""

from __future__ import annotations


class ClewWarning(UserWarning):
    """What the user should know, although the statement succeeded."""


class Error(Exception):
    """A failure of Clew. `span` is the start and end of the characters at fault, in the text given to `query`."""

    code = "error"

    def __init__(self, message: str, help: str | None = None, span: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.message, self.help, self.span = message, help, span

    def __str__(self) -> str:
        return f"{self.message}; {self.help}" if self.help else self.message


def _make(code: str, message: str, help: str | None, span: tuple[int, int] | None) -> Error:
    kind = next((kind for kind in Error.__subclasses__() if kind.code == code), Error)
    error = kind(message, help, span)
    error.code = code
    return error


class Syntax(Error):
    """The text is not a statement."""

    code = "syntax"


class InvalidArgument(Error):
    """A value, clause or step does not fit where it stands."""

    code = "invalid_argument"


class UnboundParameter(Error):
    """A `$name` has no value."""

    code = "unbound_parameter"


class UnknownNode(Error):
    """No node has this id."""

    code = "unknown_node"


class UnknownEdge(Error):
    """There is no such edge."""

    code = "unknown_edge"


class UnknownNodeType(Error):
    """The graph has no such node type."""

    code = "unknown_node_type"


class UnknownEdgeType(Error):
    """The graph has no such edge type."""

    code = "unknown_edge_type"


class UnknownField(Error):
    """The rows have no such field."""

    code = "unknown_field"


class UnknownSetting(Error):
    """There is no such setting."""

    code = "unknown_setting"


class InvalidSetting(Error):
    """A setting cannot take this value."""

    code = "invalid_setting"


class UnknownDocument(Error):
    """There is no such document or source."""

    code = "unknown_document"


class UnknownStudy(Error):
    """There is no such study."""

    code = "unknown_study"


class Conflict(Error):
    """An id is already taken by something else."""

    code = "conflict"


class BadInput(Error):
    """A file's content cannot be used."""

    code = "bad_input"


class Transaction(Error):
    """The statement cannot run inside, or outside, a transaction."""

    code = "transaction"


class NoDatabase(Error):
    """The database does not exist."""

    code = "no_database"


class NotADatabase(Error):
    """The path holds something other than a Clew database."""

    code = "not_a_database"


class FormatTooNew(Error):
    """A later release wrote the database."""

    code = "format_too_new"


class ReadOnly(Error):
    """A write was asked of a reader."""

    code = "read_only"


class Forbidden(Error):
    """A restricted handle, such as the server's, may not use this file, statement or setting."""

    code = "forbidden"


class Busy(Error):
    """Another writer has the database."""

    code = "busy"


class Corrupt(Error):
    """Stored data is damaged."""

    code = "corrupt"


class Io(Error):
    """A file could not be read or written."""

    code = "io"


class Limit(Error):
    """A size or time limit was reached."""

    code = "limit"


class NoModel(Error):
    """The statement needs a language model, and none is named."""

    code = "no_model"


class ModelUnreachable(Error):
    """The model's server cannot be reached, or gives no reply in time."""

    code = "model_unreachable"


class ModelRefused(Error):
    """The model's server will take no request with this address, key, model or quota."""

    code = "model_refused"


class Model(Error):
    """A request to the model failed, or its reply cannot be used."""

    code = "model"


class VectorMismatch(Error):
    """The stored vectors come from another embedding model."""

    code = "vector_mismatch"


class ContextOverflow(Error):
    """A prompt is longer than the model's context."""

    code = "context_overflow"


class Budget(Error):
    """The statement's budget of model calls or tokens is spent."""

    code = "budget"


class Unsupported(Error):
    """This build, or the model, cannot do what is asked."""

    code = "unsupported"


class Cancelled(Error):
    """The caller stopped the statement."""

    code = "cancelled"


class Closed(Error):
    """The database was closed."""

    code = "closed"
