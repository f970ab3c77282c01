"""A LangChain retriever and vector store. They need the extra `clewdb[langchain]`."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict

from clewdb._aio import in_thread
from clewdb._database import Database
from clewdb._retrieval import passages
from clewdb._vector_store import ClewVectorStore

__all__ = ["ClewRetriever", "ClewVectorStore"]


class ClewRetriever(BaseRetriever):
    """Retrieves the `k` nodes that `Database.explore` selects. `invoke` may give another `k`."""

    model_config = ConfigDict(extra="forbid")

    db: Database
    k: int = 5
    types: str | list[str] | None = None
    filter: str | None = None
    params: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None, verbose: bool = False
    ) -> list[Document]:
        found = passages(
            self.db, query, self.k if k is None else k, self.types, self.filter, self.params, self.settings
        )
        return [Document(text, id=id, metadata=fields | {"score": score}) for id, text, score, fields in found]

    async def _aget_relevant_documents(
        self,
        query: str,
        *,
        run_manager: AsyncCallbackManagerForRetrieverRun,
        k: int | None = None,
        verbose: bool = False,
    ) -> list[Document]:
        manager = run_manager.get_sync()
        return await in_thread(self.db, lambda: self._get_relevant_documents(query, run_manager=manager, k=k))
