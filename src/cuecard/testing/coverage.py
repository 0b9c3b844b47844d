"""Which nodes have run, and which of their routes were taken."""

from copy import copy
from dataclasses import replace
from functools import wraps
from typing import Any

from cuecard.graph.actions import Action, Route
from cuecard.graph.graph import Graph
from cuecard.graph.node import Node

MOST_LISTED = 12


class Coverage:
    """Run `graph`, a copy whose nodes report to this, in place of the original."""

    def __init__(self, original: Graph) -> None:
        original.check()
        self.nodes = dict.fromkeys(original.nodes, False)
        self.edges = {(node.name, target): False for node in original.nodes.values() for target in node.to}
        self.graph = copy(original)
        self.graph.nodes = {name: self._watched(node) for name, node in original.nodes.items()}
        del self.graph.plan

    def _watched(self, node: Node) -> Node:
        @wraps(node.function)
        def function(**arguments: Any) -> Action:
            self.nodes[node.name] = True
            action = node.function(**arguments)
            if isinstance(action, Route) and isinstance(action.target, str) and action.target in node.to:
                self.edges[node.name, action.target] = True
            return action

        return replace(node, function=function)

    @property
    def missed_nodes(self) -> list[str]:
        return [name for name, ran in self.nodes.items() if not ran]

    @property
    def missed_edges(self) -> list[str]:
        return [f"{source} -> {target}" for (source, target), taken in self.edges.items() if not taken]

    @property
    def percent(self) -> float:
        """Of nodes and edges together."""
        covered = [*self.nodes.values(), *self.edges.values()]
        return 100 * sum(covered) / len(covered)

    def __str__(self) -> str:
        nodes, edges = (f"{sum(one.values())} of {len(one)}" for one in (self.nodes, self.edges))
        lines = [f"{self.graph.name}: covered {nodes} nodes and {edges} edges ({int(self.percent)}%)"]
        for label, missed in (("nodes not run", self.missed_nodes), ("edges not taken", self.missed_edges)):
            more = f" and {len(missed) - MOST_LISTED} more" if len(missed) > MOST_LISTED else ""
            lines += [f"  {label}: {', '.join(missed[:MOST_LISTED])}{more}"] if missed else []
        return "\n".join(lines)
