"""A LlamaIndex retriever. It needs the extra `clewdb[llama-index]`."""

import asyncio
from typing import Any

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

from clewdb._database import Database
from clewdb._retrieval import passages
from clewdb._statement import Values

__all__ = ["ClewRetriever"]

# A prompt or a reranker has no use for these.
PLACES = ["byte_start", "byte_end"]


class ClewRetriever(BaseRetriever):
    """Retrieves the `similarity_top_k` nodes that `Database.explore` selects."""

    def __init__(
        self,
        db: Database,
        *,
        similarity_top_k: int = 5,
        types: str | list[str] | None = None,
        filter: str | None = None,
        params: Values | None = None,
        settings: Values | None = None,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self.similarity_top_k = similarity_top_k
        self._db, self._clauses = db, (types, filter, params, settings)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = passages(self._db, query_bundle.query_str, self.similarity_top_k, *self._clauses)
        return [NodeWithScore(node=_node(id, text, fields), score=score) for id, text, score, fields in found]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(id: str, text: str, fields: dict[str, Any]) -> TextNode:
    node = TextNode(
        id_=id, text=text, metadata=fields, excluded_llm_metadata_keys=PLACES, excluded_embed_metadata_keys=PLACES
    )
    if isinstance(document := fields.get("document"), str):
        node.relationships[NodeRelationship.SOURCE] = RelatedNodeInfo(node_id=document)
    return node
