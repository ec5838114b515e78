"""Turns whatever names a graph into a `Graph`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from hushgraph import generators
from hushgraph.errors import InputError
from hushgraph.graph import Graph, NumberNames, Reading

GraphSource: TypeAlias = str | os.PathLike[str] | Graph | Any


def read_graph(
    source: GraphSource, *, format: str | None = None, columns: Sequence[str] | str | None = None
) -> Graph:
    """Read a graph."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str) and generators.is_spec(source):
        return generators.generate(source)
    try:
        ends = np.loadtxt(source, dtype=np.int64, usecols=(0, 1), ndmin=2)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {source}: {error}") from error
    labels, ends = np.unique(ends, return_inverse=True)
    graph = Graph.from_edges(ends[:, 0], ends[:, 1], NumberNames(labels))
    return replace(graph, reading=Reading("an edge list", graph.users, graph.edges))
