"""A graph's pictures."""

import html
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import cudawrap as cw

AWKWARD = '<b>"a" &amp; \\N \\'


@pytest.fixture
def graph(kernels):
    def function():
        pass

    function.__name__ = AWKWARD
    a, child, graph = cw.zeros(512, np.int32), cw.Graph(), cw.Graph()
    child.add_memset(a, 7)
    graph.add_memcpy(a, np.zeros(512, np.int32))
    graph.add_kernel(kernels["add"][(4, 2), 64], a, 1, a.size)
    graph.add_child(child)
    graph.add_host(function)
    return graph


def test_dot_has_names_sizes_and_edges(graph):
    dot = graph.to_dot()
    for text in ("1: add\\ngrid 4\N{MULTIPLICATION SIGN}2, block 64", "copy 2 KiB", "n1 -> n2;"):
        assert text in dot


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_the_picture_shows_text_as_it_is(graph):
    texts = [
        each.text for each in ElementTree.fromstring(graph._repr_html_()).iterfind(".//{*}text")
    ]
    assert {f"3: {AWKWARD}", "1: add", "NumPy to device", "0: fill 2 KiB"} <= set(texts)


def test_without_graphviz_there_is_a_table(graph, monkeypatch):
    monkeypatch.setenv("PATH", "")
    table = graph._repr_html_()
    assert table.count("<tr>") == 5
    assert html.escape(AWKWARD) in table
    assert "block 64" in table


def test_large_empty_and_closed_graphs():
    graph = cw.Graph()
    assert "Graph of 0 nodes" in graph._repr_html_()
    nodes = [graph.add_empty() for _ in range(400)]
    assert "400 nodes on device 0, the first 300" in graph._repr_html_()
    assert repr(nodes[1]) == "<node 1 (empty)>"
    graph.close()
    assert graph._repr_html_() == "&lt;closed Graph&gt;"
