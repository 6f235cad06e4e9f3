"""A tree as an interactive pyvis network."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from discern_core.render import arcs
from discern_core.schema import Span, Tree
from discern_core.taxonomy import RELATIONS


def network(tree: Tree, spans: Sequence[Span] = ()) -> dict[str, Any]:
    """The nodes and edges that vis-network draws, without the punctuation."""
    # Importing these takes a second, and most visits never ask for the graph.
    import networkx
    from pyvis.network import Network

    graph, words = networkx.DiGraph(), arcs.words(tree, spans)
    for index in tree.subtree(tree.heads.index(0)):
        word, head, relation = words[index], tree.heads[index] - 1, tree.relations[index]
        if head < 0 or relation != "WP" or tree.children[index]:
            group = "marked" if word.marked else "root" if head < 0 else "word"
            level = 0 if head < 0 else graph.nodes[head]["level"] + 1
            graph.add_node(index, label=word.text, title=word.tag, group=group, level=level, shape="box")
            if head >= 0:
                graph.add_edge(head, index, label=RELATIONS.get(relation, relation))
    drawn = Network(directed=True, cdn_resources="in_line")
    drawn.from_nx(graph)
    return {"nodes": sorted(drawn.nodes, key=lambda node: node["id"]), "edges": drawn.edges}


@cache
def library() -> str:
    """The script that pyvis ships. Its own page is not used, since that links to a CDN."""
    return (files("pyvis") / "lib" / "vis-9.1.2" / "vis-network.min.js").read_text(encoding="utf-8")
