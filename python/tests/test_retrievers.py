"""The retrievers, inside the real frameworks."""

import asyncio

import pytest
from conftest import ids
from langchain_core.tools import create_retriever_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import MetadataMode

from clewdb import langchain, llama_index

QUESTION = "Where was the director of The Lantern Keeper born?"
DOCUMENTS = ["films/the-lantern-keeper.md", "people/odile-varnish.md"]


def test_langchain_gets_both_hops_as_documents(isles):
    retriever = langchain.ClewRetriever(db=isles, k=2)
    found = retriever.invoke(QUESTION)
    assert [one.metadata["document"] for one in found] == DOCUMENTS
    assert [(one.id, one.metadata["score"]) for one in found] == [
        (row["id"], row["score"]) for row in isles.explore(QUESTION, limit=2)
    ]
    assert asyncio.run(retriever.ainvoke(QUESTION, k=1)) == retriever.invoke(QUESTION, k=1) == found[:1]
    assert asyncio.run(retriever.ainvoke(QUESTION, verbose=True)) == retriever.invoke(QUESTION, verbose=True) == found
    assert retriever.batch([QUESTION] * 3) == [found] * 3
    assert "Skerrow" in create_retriever_tool(retriever, "isles", "Looks things up.").invoke(QUESTION)


def test_langchain_takes_clauses_and_tools(db):
    retriever = langchain.ClewRetriever(db=db, types="disease", filter="name = $name", params={"name": "COPD"})
    assert [one.page_content for one in retriever.invoke("What does Salbutamol treat?")] == ["COPD"]
    assert [convert_to_openai_tool(tool) for tool in db.tools()] == db.tools()
    with pytest.raises(ValueError, match="limit"):
        langchain.ClewRetriever(db=db, limit=3)


def test_llama_index_gets_both_hops_as_nodes(isles):
    retriever = llama_index.ClewRetriever(isles, similarity_top_k=2, types="chunk", settings={"explore_depth": 3})
    found = retriever.retrieve(QUESTION)
    assert [one.metadata["document"] for one in found] == DOCUMENTS
    assert [one.node_id for one in found] == ids(isles.explore(QUESTION, limit=2, explore_depth=3))
    assert asyncio.run(retriever.aretrieve(QUESTION)) == found
    assert [one.node.ref_doc_id for one in found] == DOCUMENTS
    assert "byte_start" not in found[0].node.get_content(MetadataMode.EMBED)
    # This model replies with its prompt.
    response = RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(QUESTION)
    assert "Skerrow" in str(response) and "byte_start" not in str(response)
