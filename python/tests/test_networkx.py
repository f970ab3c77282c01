"""Graphs to and from NetworkX, and the algorithms beside its own."""

import random

import networkx
import numpy
import pandas
import pytest

import clewdb


@pytest.fixture
def empty(tmp_path):
    with clewdb.open(tmp_path / "empty") as db:
        yield db


@pytest.fixture
def graph(empty):
    """A random graph with loops, parallel edges and lone nodes, which is also loaded into `empty`."""
    rng = random.Random(1)
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(map(str, range(150)))
    for _ in range(300):
        graph.add_edge(str(rng.randrange(140)), str(rng.randrange(140)), weight=rng.uniform(0.1, 5))
    graph.add_weighted_edges_from([("1", "1", 2.0), ("1", "2", 1.0), ("1", "2", 3.0)])
    empty.from_networkx(graph)
    return graph


def groups(rows, column):
    return {frozenset(row["id"] for row in rows if row[column] == number) for number in {row[column] for row in rows}}


def test_a_graph_comes_back_whole(db, empty):
    db.query('PUT NODE "ann" TYPE person, patient {type: "adult", tags: ["a"], labels: 3, "key": {deep: 1.5}}')
    db.put_node("bob", properties={"labels": ["bug"]})
    for number in (1, 2):
        db.put_edge("ann", "takes", "salbutamol", {"id": number, "type": "daily", "key": "k", "source": "note"})
    graph = db.to_networkx()
    assert graph.nodes["salbutamol"] == {
        "type": "drug",
        "name": "Salbutamol",
        "text": "A bronchodilator.",
        "year": 1969,
    }
    assert graph.edges["ann", "salbutamol", 1]["properties.type"] == "daily"

    empty.from_networkx(graph)
    assert [empty.node(id) for id in graph] == [db.node(id) for id in graph]
    assert networkx.utils.graphs_equal(empty.to_networkx(), graph)


def test_a_subgraph_has_only_the_edges_among_its_nodes(db):
    assert list(db.to_networkx(["salbutamol", "copd"]).edges()) == [("salbutamol", "copd")]
    assert list(db.to_networkx(types="drug", filter="year > $year", params={"year": 1970})) == ["budesonide"]
    assert len(db.to_networkx([])) == 0
    ranked = db.query("PAGERANK LIMIT 1")
    assert db.to_networkx(ranked).nodes["asthma"]["score"] == ranked[0]["score"]


def test_any_kind_of_graph_is_loaded(empty):
    empty.from_networkx(networkx.MultiGraph([((0, 1), 7), ((0, 1), 7)]), edge_type="joins")
    assert [(edge["source"], edge["type"], edge["target"]) for edge in empty.edges()] == [("(0, 1)", "joins", "7")] * 2


def test_nodes_that_would_share_an_id_are_refused(empty):
    with pytest.raises(ValueError, match="both have the id '1'"):
        empty.from_networkx(networkx.Graph([(1, "1")]))


@pytest.mark.parametrize(("clauses", "starts"), [("", None), ('FROM "1", "5"', {"1": 1, "5": 1})])
def test_pagerank(empty, graph, clauses, starts):
    # NetworkX's own iteration needs SciPy. Its matrix gives the same scores.
    matrix = networkx.google_matrix(graph, personalization=starts)
    expected = dict(zip(graph, numpy.linalg.matrix_power(matrix, 256)[0], strict=True))
    found = {row["id"]: row["score"] for row in empty.query(f"PAGERANK WEIGHT weight {clauses}")}
    assert {node: found.get(node, 0) for node in graph} == pytest.approx(expected, abs=1e-8)


def test_components(empty, graph):
    weak, strong = networkx.weakly_connected_components(graph), networkx.strongly_connected_components(graph)
    assert groups(empty.query("COMPONENTS"), "component") == set(map(frozenset, weak))
    assert groups(empty.query("COMPONENTS STRONG"), "component") == set(map(frozenset, strong))


def test_communities_are_as_good_as_louvains(empty, graph):
    undirected = networkx.MultiGraph(list(graph.edges(data=True)))
    undirected.add_nodes_from(graph)
    found = groups(empty.query("COMMUNITIES WEIGHT weight"), "community")
    theirs = networkx.community.louvain_communities(undirected, seed=0)
    assert networkx.community.modularity(undirected, found) > networkx.community.modularity(undirected, theirs) - 0.01


def test_cheapest_paths(empty, graph):
    costs = networkx.single_source_dijkstra_path_length(graph, "1")
    paths = {node: empty.path("1", node, direction="out", weight="weight") for node in graph}
    assert len(costs) > 50
    assert {node: path[-1]["cost"] for node, path in paths.items() if path} == pytest.approx(costs)


def test_the_nearest_vectors_are_those_of_numpy(empty):
    vectors = numpy.random.default_rng(0).normal(size=(200, 40)).astype("float32")
    empty.import_(nodes=pandas.DataFrame({"id": range(200), "embedding": list(vectors)}))
    cosines = vectors @ vectors[0] / numpy.linalg.norm(vectors, axis=1) / numpy.linalg.norm(vectors[0])
    found = empty.nearest("embedding", vectors[0])
    assert [int(row["id"]) for row in found] == list(numpy.argsort(-cosines)[:10])
    assert [row["score"] for row in found] == pytest.approx(numpy.sort(cosines)[::-1][:10], abs=1e-4)
    assert empty.node("7")["properties"]["embedding"] == vectors[7].tolist()


def test_every_document_is_in_one_topic(isles):
    topics = isles.topics(max_topics=4)
    assert 1 < len(topics) <= 4 and sum(topic["size"] for topic in topics) == len(isles.nodes(types="document"))
