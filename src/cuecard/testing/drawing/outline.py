"""What a picture of a graph shows, whatever it is drawn in."""

from dataclasses import dataclass

from cuecard.graph.fields import Field
from cuecard.graph.graph import Graph
from cuecard.graph.node import Node
from cuecard.testing.source import code_of

_BADGES = {"commit": "commits", "wait_for": "waits", "converse": "converses", "Transfer": "transfers", "END": "ends"}


@dataclass(frozen=True)
class Card:
    name: str
    openers: list[str]  # how a flow begins here
    intents: list[str]
    fields: list[tuple[str, str]]  # each name, and whether it is required, optional or a fact
    badges: list[str]


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    amends: bool = False


def cards(graph: Graph) -> list[Card]:
    return [_card(node) for node in graph.nodes.values()]


def arrows(graph: Graph) -> list[Arrow]:
    """An `amends` arrow points the way that the caller goes: from the commit to the node that takes corrections."""
    nodes = graph.plan.nodes.values()
    routes = [Arrow(node.name, target) for node in nodes for target in node.to]
    amendments = [Arrow(amended, node.name, amends=True) for node in nodes for amended in node.amends]
    return list(dict.fromkeys(routes + amendments))


def _card(node: Node) -> Card:
    used = {name for code in code_of(node.function) for name in code.co_names}
    return Card(
        node.name,
        ["start"] * node.start + ([f"replaces {node.replaces}"] if node.replaces else []),
        list(node.intent),
        [(name, _role(field)) for name, field in node.form.fields.items()] if node.form else [],
        [badge for name, badge in _BADGES.items() if name in used],
    )


def _role(field: Field) -> str:
    return "fact" if field.declared.fact else "required" if field.required else "optional"
