"""The handle that users hold, with the typed methods that load, measure, tune and look after a database."""

from __future__ import annotations

import datetime
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clewdb import _native, _networkx, errors
from clewdb._aio import AsyncReads
from clewdb._frames import as_files
from clewdb._graph import Graph
from clewdb._output import Output
from clewdb._session import OnProgress, warn
from clewdb._statement import TASKS, Location, Locations, Names, Statement, Task, Values, is_location, keyword
from clewdb._study import Space, Study, dimensions

if TYPE_CHECKING:
    import networkx


def open(
    path: Location,
    *,
    read_only: bool = False,
    progress: bool | OnProgress = True,
    model: str | None = None,
    model_url: str | None = None,
    model_api_key: str | None = None,
    embedding_model: str | None = None,
    roles: Mapping[str, Mapping[str, str]] | None = None,
) -> Database:
    """Opens the database in the folder `path`. If there is none, the first write creates it.

    `progress` draws bars in a terminal or a notebook, or is a function of `(task, done, total)`. The other options
    stand in for `CLEW_LLM_MODEL`, `CLEW_LLM_URL`, `CLEW_LLM_API_KEY` and `CLEW_EMBEDDING_MODEL`. `roles` gives a role
    its own `model`, `url` or `api_key`, as in `{"judge": {"model": "large"}}`.
    """
    models = dict(model=model, model_url=model_url, model_api_key=model_api_key, embedding_model=embedding_model)
    return Database(path, read_only, progress, {**models, "roles": roles})


def extraction(paths: Locations, source: str | None, properties: Values | None, settings: Values) -> Statement:
    return Statement("EXTRACT FROM {}", paths).given("AS", source).given("", properties).under(settings)


class Database(Graph):
    """An open database, from `clewdb.open`. Threads may share it, and `with` closes it.

    A method's keywords are the clauses of its statement. `filter` is a condition as after `WHERE`, whose `$names`
    come from `params`. Any further keyword overrides a setting for that call, as `WITH` does.
    """

    @property
    def aio(self) -> AsyncReads:
        """The reads as coroutines: `await db.aio.ask(question)`."""
        return AsyncReads(self)

    def extract(
        self, paths: Locations, *, source: str | None = None, properties: Values | None = None, **settings: Any
    ) -> Output:
        """`EXTRACT FROM`: builds the graph of the documents in these files and folders, or brings it up to date."""
        return self._run(extraction(paths, source, properties, settings))

    def extract_text(self, id: str, text: str, *, properties: Values | None = None, **settings: Any) -> Output:
        """`EXTRACT TEXT`: adds or replaces the document `id`. A property named `title` is its title."""
        return self._run(Statement("EXTRACT TEXT {} AS {}", text, id).given("", properties).under(settings))

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        title: str | None = None,
        date: str | datetime.date | None = None,
        properties: Values | None = None,
    ) -> str:
        """Commits a note as a document with a date, by default now, and gives its id. `forget` removes it."""
        written = date.isoformat() if isinstance(date, datetime.date) else date
        try:
            id, warnings = self._connection().remember(text, id, title, written, dict(properties or {}))
        finally:
            self._clear_bar()
        for warning in warnings:
            warn(warning)
        return id

    def forget(self, ids: Names) -> Output:
        """`FORGET`: removes documents, and all that only they supported."""
        return self._run(Statement("FORGET {}", ids))

    def forget_matching(self, patterns: Names) -> Output:
        """`FORGET MATCHING`: removes the documents whose ids match a pattern such as `drafts/*`."""
        return self._run(Statement("FORGET MATCHING {}", patterns))

    def forget_source(self, source: Location) -> Output:
        """`FORGET SOURCE`: removes the documents of the source with this name or path."""
        return self._run(Statement("FORGET SOURCE {}", source))

    def import_(self, graph: Any = None, *, nodes: Any = None, edges: Any = None, **settings: Any) -> Output:
        """`IMPORT`: loads whole graphs, nodes and edges as one commit. Each takes paths and data frames."""
        with tempfile.TemporaryDirectory(prefix="clewdb-") as folder:
            statement = Statement("IMPORT").given("FROM", as_files(graph, Path(folder), "graph"))
            statement.given("NODES FROM", as_files(nodes, Path(folder), "nodes"))
            statement.given("EDGES FROM", as_files(edges, Path(folder), "edges"))
            return self._run(statement.under(settings))

    def from_networkx(self, graph: networkx.Graph, **settings: Any) -> Output:
        """`IMPORT`: loads a graph of NetworkX as one commit. A node's id is its `str`, and attributes are fields."""
        with tempfile.TemporaryDirectory(prefix="clewdb-") as folder:
            nodes, edges = _networkx.write(graph, Path(folder))
            if nodes is None:
                raise errors.InvalidArgument("the graph has no nodes", "there is nothing to load")
            return self.import_(nodes=nodes, edges=edges, **settings)

    def to_networkx(
        self,
        nodes: Names | Output | None = None,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        via: Names | None = None,
    ) -> networkx.MultiDiGraph:
        """All nodes or these, and the edges among them. The columns of an `Output`, such as `score`, come along."""
        results = []
        if isinstance(nodes, Output):
            if "id" not in nodes.columns:
                raise errors.InvalidArgument("these rows have no column id", "give rows of nodes, and RETURN their id")
            results = nodes.rows
            nodes = [row["id"] for row in results]
        statement = Statement("NODES").given("", nodes).select(types, filter, params, None)
        found = self._run(statement.add("| RETURN " + _networkx.NODE_COLUMNS))
        edges = self.edges([node["id"] for node in found], direction="out", via=via)
        return _networkx.build(found, edges, results)

    def export(self, to: Location, **settings: Any) -> Output:
        """`EXPORT TO`: writes the whole graph, in the format that the file's extension names."""
        return self._run(Statement("EXPORT TO {}", to).under(settings))

    def eval(
        self,
        task: Task,
        questions: Location,
        *,
        split: Location | None = None,
        by: str | None = None,
        report: Location | None = None,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Output:
        """`EVAL`: scores a task on a file of questions. It has `metrics`, and `by="question"` gives a row for each."""
        statement = Statement("EVAL").add(keyword(task, TASKS) + " ON {}", questions).given("SPLIT", split)
        statement.given("BY", by).given("REPORT", report)
        return self._run(statement.select(types, filter, params, limit).under(settings))

    def compare(self, before: Location, after: Location, **settings: Any) -> Output:
        """`COMPARE`: the gain in each metric between two exported runs of `EVAL … BY question`, with its interval."""
        return self._run(Statement("COMPARE {} TO {}", before, after).under(settings))

    def tune(
        self,
        study: str,
        questions: Location,
        metric: str | None = None,
        *,
        trials: int | None = None,
        report: Location | None = None,
        task: Task | None = None,
        over: Space | None = None,
        holdout: float | Location | None = None,
        split: Location | None = None,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Output:
        """`TUNE`: searches the settings for those that maximise `metric`. It has `best`, `baseline` and `holdout`."""
        statement = Statement("TUNE {} ON {}", study, questions).given("MAXIMIZE", metric)
        statement.add("" if task is None else keyword(task, TASKS))
        for at, (name, listed, is_log) in enumerate(dimensions(over)):
            statement.name("," if at else "OVER", name)
            if is_log is None:
                statement.add("IN {}", listed)
            else:
                statement.add("IN {}..{} LOG" if is_log else "IN {}..{}", *listed)
        statement.given("TRIALS", trials).given("HOLDOUT", holdout).given("SPLIT", split).given("REPORT", report)
        return self._run(statement.select(types, filter, params, limit).under(settings))

    def open_study(
        self,
        study: str,
        questions: Location,
        metric: str,
        *,
        task: Task | None = None,
        over: Space | None = None,
        holdout: float | Location | None = None,
        split: Location | None = None,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Study:
        """Starts or takes up the study that `tune` would, and leaves its trials to the caller."""
        experiment = {
            "questions": questions,
            "metric": metric,
            "task": None if task is None else keyword(task, TASKS),
            "split": split,
            "holdout": None if is_location(holdout) else holdout,
            "holdout_split": holdout if is_location(holdout) else None,
            "types": None if types is None else [types] if isinstance(types, str) else list(types),
            "filter": filter,
            "params": dict(params or {}),
            "limit": limit,
        }
        return self._study(study, over, settings, experiment)

    def study(self, name: str, space: Space, **settings: Any) -> Study:
        """Starts or takes up a study of any objective. The settings that bear on it are `seed` and `sampler`."""
        return self._study(name, space, settings, None)

    def apply(self, study: str) -> Output:
        """`APPLY`: adopts a study's best settings, and rebuilds the graph if they call for it, in one commit."""
        return self._run(Statement("APPLY {}", study))

    def distill(
        self,
        questions: Locations,
        to: Location,
        *,
        split: Location | None = None,
        types: Names | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Output:
        """`DISTILL`: writes the policy's trajectories on these questions to `to`, or goes on where it stopped."""
        statement = Statement("DISTILL FROM {} TO {}", questions, to).given("SPLIT", split)
        return self._run(statement.given("TYPE", types).given("LIMIT", limit).under(settings))

    def learn(
        self,
        files: Locations,
        *,
        split: Location | None = None,
        holdout: float | Location | None = None,
        types: Names | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Output:
        """`LEARN`: trains the `learned` policy on files of questions or trajectories, and on documents the scorer."""
        statement = Statement("LEARN FROM {}", files).given("SPLIT", split).given("HOLDOUT", holdout)
        return self._run(statement.given("TYPE", types).given("LIMIT", limit).under(settings))

    def check(self) -> None:
        """`CHECK`: reads everything, and raises `errors.Corrupt` if any parts disagree."""
        self.query("CHECK")

    def backup(self, folder: Location) -> None:
        """`BACKUP`: copies the latest commit to a new or an empty folder, while others go on writing."""
        self._run(Statement("BACKUP TO {}", folder))

    def compact(self) -> None:
        """`COMPACT`: gives back the space of what was deleted or replaced."""
        self.query("COMPACT")

    def _study(self, name: str, space: Space | None, settings: Values, experiment: dict[str, Any] | None) -> Study:
        native = _native.Study.open(self._connection(), name, dimensions(space), dict(settings), experiment)
        return Study(self._hold(native))
