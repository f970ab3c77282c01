"""LangChain's `VectorStore`, over the nodes of one type."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from clewdb import errors
from clewdb._database import Database
from clewdb._statement import Statement, Values

Filter = str | Mapping[str, Any] | None


class ClewVectorStore(VectorStore):
    """Keeps each document as a node of `node_type`, with its text and the properties `metadata` and `embedding`.

    A search takes `filter`: a dict of the values that the metadata must have, or a condition such as
    `metadata.year >= $since` with its `params`. Scores are cosines.
    """

    def __init__(self, db: Database, embedding: Embeddings, *, node_type: str = "passage") -> None:
        self.db = db
        self.node_type = node_type
        self._embedding = embedding

    @property
    def embeddings(self) -> Embeddings:
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> ClewVectorStore:
        """`options` are those of the constructor, and must give `db`."""
        store = cls(embedding=embedding, **options)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **_: Any,
    ) -> list[str]:
        """Adds or replaces the documents in one commit."""
        texts = list(texts)
        node_ids = [id or str(uuid.uuid4()) for id in ids or [None] * len(texts)]
        metadatas = metadatas or [{}] * len(texts)
        if not len(texts) == len(node_ids) == len(metadatas):
            counts = f"{len(texts)} texts, {len(node_ids)} ids and {len(metadatas)} metadatas"
            raise errors.InvalidArgument(f"there are {counts}", "give as many of each")
        # The model is asked first, as other writers wait for a transaction.
        vectors = self._embedding.embed_documents(texts)
        with nullcontext() if self.db.in_transaction else self.db.transaction():
            for id, text, metadata, vector in zip(node_ids, texts, metadatas, vectors, strict=True):
                if (stored := self._node(id)) and stored["type"] != self.node_type:
                    message = f"the id {id!r} belongs to a node of the type {stored['type']}"
                    raise errors.InvalidArgument(message, "give the document another id")
                self.db.put_node(id, self.node_type, text=text, properties={"metadata": metadata, "embedding": vector})
        return node_ids

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        nodes = (node for id in ids if (node := self._node(id)) and node["type"] == self.node_type)
        return [document(node["id"], node["text"], node["properties"].get("metadata")) for node in nodes]

    def delete(self, ids: list[str] | None = None, **_: Any) -> bool:
        """Deletes these documents and their edges. An id that the store lacks is passed over."""
        if ids is None:
            raise errors.InvalidArgument("no ids are given", f"to delete all, run NODES TYPE {self.node_type} | DELETE")
        with nullcontext() if self.db.in_transaction else self.db.transaction():
            for found in self.get_by_ids(list(dict.fromkeys(ids))):
                self.db.delete_node(str(found.id))
        return True

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        return self.similarity_search_by_vector(self._embedding.embed_query(query), k, **options)

    def similarity_search_by_vector(self, embedding: list[float], k: int = 4, **options: Any) -> list[Document]:
        return [document(row["id"], row["text"], row["metadata"]) for row in self._nearest(embedding, k, **options)]

    def similarity_search_with_score(self, query: str, k: int = 4, **options: Any) -> list[tuple[Document, float]]:
        rows = self._nearest(self._embedding.embed_query(query), k, **options)
        return [(document(row["id"], row["text"], row["metadata"]), row["score"]) for row in rows]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        vector = self._embedding.embed_query(query)
        return self.max_marginal_relevance_search_by_vector(vector, k, fetch_k, lambda_mult, **options)

    def max_marginal_relevance_search_by_vector(
        self, embedding: list[float], k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        rows = self._nearest(embedding, fetch_k, **options)
        chosen = maximal_marginal_relevance(numpy.array(embedding), [row["embedding"] for row in rows], lambda_mult, k)
        return [document(rows[at]["id"], rows[at]["text"], rows[at]["metadata"]) for at in chosen]

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda cosine: min(1.0, max(0.0, (1 + cosine) / 2))

    def _node(self, id: str) -> dict[str, Any] | None:
        try:
            return self.db.node(id)
        except errors.NoDatabase:
            return None

    def _nearest(
        self, vector: list[float], k: int, filter: Filter = None, params: Values | None = None
    ) -> list[dict[str, Any]]:
        if isinstance(filter, Mapping):
            filter, params = equalities(filter)
        statement = Statement("NEAREST {} BY embedding", vector).select(self.node_type, filter, params, k)
        try:
            return self.db._run(statement.add("| RETURN id, text, metadata, embedding, score")).rows
        except (errors.NoDatabase, errors.UnknownNodeType):
            # The store is still empty.
            return []


def document(id: str, text: str | None, metadata: dict[str, Any] | None) -> Document:
    return Document(text or "", id=id, metadata=metadata or {})


def equalities(wanted: Mapping[str, Any]) -> tuple[str | None, Values]:
    """A condition that holds where the metadata has these values, and its parameters."""
    tests = []
    params: dict[str, Any] = {}
    for number, (key, value) in enumerate(wanted.items()):
        if isinstance(value, Mapping):
            raise errors.InvalidArgument(
                f"the filter for {key!r} is a dict", 'write one such as "metadata.year > 2020"'
            )
        tests.append(f"metadata[$key{number}] " + ("IS NULL" if value is None else f"= $value{number}"))
        params |= {f"key{number}": key, f"value{number}": value}
    return " AND ".join(tests) or None, params
