"""The typed methods that read and write the graph, and the tools for agents."""

import json
from collections.abc import Iterable
from typing import Any

from clewdb import _native, errors
from clewdb._output import Output
from clewdb._session import Session
from clewdb._statement import Direction, Hops, Location, Names, Statement, Values
from clewdb._values import plain


class Graph(Session):
    def node(self, id: str) -> dict[str, Any] | None:
        """The `id`, `type`, `name`, `text` and `properties` of the node, or None; and `labels` if it has several."""
        try:
            columns = "id, type, name, text, properties, node.labels AS labels"
            node = self._run(Statement("NODES [{}] | RETURN " + columns, id))[0]
        except errors.UnknownNode:
            return None
        if len(node["labels"]) == 1:
            del node["labels"]
        return node

    def schema(self) -> Output:
        """`SCHEMA`: the node and edge types, with their counts."""
        return self.query("SCHEMA")

    def search(
        self,
        /,
        text: str,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
        **settings: Any,
    ) -> Output:
        """`SEARCH`: the nodes whose name or text best matches, ten unless told."""
        return self._run(Statement("SEARCH {}", text).select(types, filter, params, limit, offset).under(settings))

    def nearest(
        self,
        property: str,
        vector: Iterable[float],
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> Output:
        """`NEAREST`: the nodes whose `property`, a list of numbers, is most like `vector`, ten unless told."""
        return self._run(Statement("NEAREST {} BY {}", vector, property).select(types, filter, params, limit, offset))

    def topics(
        self,
        /,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        **settings: Any,
    ) -> Output:
        """`TOPICS`: what the documents are about, from the largest topic."""
        return self._run(Statement("TOPICS").select(types, filter, params, limit).under(settings))

    def nodes(
        self,
        ids: Names | None = None,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> Output:
        """`NODES`: every node, or these in this order."""
        return self._run(Statement("NODES").given("", ids).select(types, filter, params, limit, offset))

    def neighbors(
        self,
        /,
        ids: Names,
        *,
        direction: Direction | None = None,
        via: Names | None = None,
        hops: Hops | None = None,
        rank_by: str | None = None,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
        **settings: Any,
    ) -> Output:
        """`NEIGHBORS`: the distinct nodes that an edge joins to any of these."""
        statement = Statement("NEIGHBORS OF {}", ids).walk(direction, via, hops).given("RANK BY", rank_by)
        return self._run(statement.select(types, filter, params, limit, offset).under(settings))

    def edges(
        self,
        of: Names | None = None,
        *,
        direction: Direction | None = None,
        via: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> Output:
        """`EDGES`: every edge, or those of these nodes."""
        statement = Statement("EDGES").given("OF", of).walk(direction, via)
        return self._run(statement.select(None, filter, params, limit, offset))

    def path(
        self,
        source: str,
        target: str,
        *,
        direction: Direction | None = None,
        via: Names | None = None,
        hops: Hops | None = None,
        types: Names | None = None,
        weight: str | None = None,
    ) -> Output:
        """`PATH`: the nodes of one shortest path, or of the cheapest by `weight`; none if there is no path."""
        statement = Statement("PATH FROM {} TO {}", source, target).walk(direction, via, hops)
        return self._run(statement.given("TYPE", types).given("WEIGHT", weight))

    def explore(
        self,
        /,
        question: str,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        offset: int | None = None,
        **settings: Any,
    ) -> Output:
        """`EXPLORE`: the nodes that together answer a question, ten unless told, and the field `trace`."""
        return self._run(Statement("EXPLORE {}", question).select(types, filter, params, limit, offset).under(settings))

    def ask(
        self,
        /,
        question: str,
        *,
        types: Names | None = None,
        filter: str | None = None,
        params: Values | None = None,
        limit: int | None = None,
        export_to: Location | None = None,
        **settings: Any,
    ) -> Output:
        """`ASK`: the field `answer`, with its evidence as the rows."""
        statement = Statement("ASK {}", question).select(types, filter, params, limit).under(settings)
        return self._run(statement.given("| EXPORT TO", export_to))

    def put_node(
        self,
        id: str,
        type: Names | None = None,
        *,
        name: str | None = None,
        text: str | None = None,
        properties: Values | None = None,
    ) -> None:
        """`PUT NODE`: creates a node, or replaces the one with its id. Its edges stay. `type` may list labels."""
        fields = {} if properties is None else dict(properties)
        fields |= {field: value for field, value in [("name", name), ("text", text)] if value is not None}
        self._run(Statement("PUT NODE {} {}", id, fields).given("TYPE", type))

    def put_edge(self, source: str, type: str, target: str, properties: Values | None = None) -> None:
        """`PUT EDGE`: creates an edge, or replaces its properties. Both ends must exist.

        With the property `id`, it replaces only the edge with that id, and so can add a parallel edge.
        """
        self._run(Statement("PUT EDGE {} {} {}", source, type, target).given("", properties))

    def update_node(self, id: str, changes: Values) -> None:
        """`UPDATE`: changes only these fields of a node. None removes one."""
        self._run(Statement("NODES [{}] | UPDATE {}", id, changes))

    def delete_node(self, id: str) -> None:
        """`DELETE NODE`: deletes a node and its edges."""
        self._run(Statement("DELETE NODE [{}]", id))

    def delete_edge(self, source: str, type: str, target: str) -> None:
        """`DELETE EDGE`: deletes every edge of this type from `source` to `target`."""
        self._run(Statement("DELETE EDGE {} {} {}", source, type, target))

    def set(self, setting: str, value: Any) -> None:
        """`SET`: stores a setting in the database."""
        self._run(Statement("").name("SET", setting).add("= {}", value))

    def reset(self, setting: str) -> None:
        """`RESET`: returns a setting to its default."""
        self._run(Statement("").name("RESET", setting))

    @staticmethod
    def tools() -> list[dict[str, Any]]:
        """The tools that `call_tool` runs, as the `tools` of a request to an OpenAI-compatible server."""
        return [json.loads(tool) for tool in _native.tools(False)]

    @staticmethod
    def memory_tools() -> list[dict[str, Any]]:
        """Those of `tools`, and `remember` and `forget`. `call_memory_tool` runs them."""
        return [json.loads(tool) for tool in _native.tools(True)]

    def call_tool(self, name: str, arguments: str | Values = "{}") -> str:
        """Runs a call as a model makes it, and gives the text to show the model. Its errors are written for it too."""
        return self._call(name, arguments, for_memory=False)

    def call_memory_tool(self, name: str, arguments: str | Values = "{}") -> str:
        """Like `call_tool`, for an agent that may write and forget notes."""
        return self._call(name, arguments, for_memory=True)

    def _call(self, name: str, arguments: str | Values, for_memory: bool) -> str:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=plain)
        try:
            return self._connection().call_tool(name, text, for_memory)
        finally:
            self._clear_bar()
