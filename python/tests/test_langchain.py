"""LangChain's own suites for a vector store and a retriever, and what they leave out."""

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_tests.integration_tests import RetrieversIntegrationTests, VectorStoreIntegrationTests

import clewdb
from clewdb.langchain import ClewRetriever, ClewVectorStore


class TestVectorStore(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, tmp_path):
        with clewdb.open(tmp_path / "kb") as db:
            yield ClewVectorStore(db, self.get_embeddings())


class TestRetriever(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def keep_database(self, isles):
        self.db = isles

    @property
    def retriever_constructor(self):
        return ClewRetriever

    @property
    def retriever_constructor_params(self):
        return {"db": self.db}

    @property
    def retriever_query_example(self):
        return "Where was the director of The Lantern Keeper born?"


@pytest.fixture
def store(db):
    metadatas = [{"year": 1990, "a `key`": "x' OR true"}, {"year": 2020, "text": "its own", "none": None}]
    return ClewVectorStore.from_texts(
        ["old mill", "new mill"], DeterministicFakeEmbedding(size=8), metadatas, ids=["old", "new"], db=db
    )


def test_a_filter_is_a_dict_or_a_condition(store):
    def found(**options):
        return [one.id for one in store.similarity_search("old mill", **options)]

    assert found() == found(filter={}) == ["old", "new"]
    assert found(filter={"year": 2020}) == found(filter="metadata.year > $year", params={"year": 2000}) == ["new"]
    assert found(filter={"a `key`": "x' OR true", "none": None}) == ["old"]
    with pytest.raises(clewdb.errors.InvalidArgument, match="is a dict"):
        found(filter={"year": {"$gt": 2000}})


def test_metadata_comes_back_whole_with_a_score(store):
    [(best, score), _] = store.similarity_search_with_relevance_scores("new mill")
    assert (best.page_content, best.metadata) == ("new mill", {"year": 2020, "text": "its own", "none": None})
    assert score == pytest.approx(1, abs=1e-3)
    assert store.as_retriever(search_type="mmr", search_kwargs={"k": 1}).invoke("new mill") == [best]


def test_the_store_leaves_other_nodes_alone(store):
    with pytest.raises(clewdb.errors.InvalidArgument, match="disease"):
        store.add_texts(["fine", "a clash"], ids=["fine", "asthma"])
    store.delete(["asthma", "old", "old"])
    assert [one.id for one in store.get_by_ids(["asthma", "fine", "old", "new"])] == ["new"]
    assert store.db.node("asthma")["name"] == "Asthma"
