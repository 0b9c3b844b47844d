"""What a picture of a graph shows, whatever it is drawn in."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from cuecard.graph.fields import Field
from cuecard.graph.graph import Graph
from cuecard.graph.node import Node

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
    used = set(_names(node.function, set()))
    return Card(
        node.name,
        ["start"] * node.start + ([f"replaces {node.replaces}"] if node.replaces else []),
        list(node.intent),
        [(name, _role(field)) for name, field in node.form.fields.items()] if node.form else [],
        [badge for name, badge in _BADGES.items() if name in used],
    )


def _role(field: Field) -> str:
    return "fact" if field.declared.fact else "required" if field.required else "optional"


def _names(function: Callable[..., Any], seen: set[object]) -> Iterator[str]:
    """The names that a function mentions, with those of the helpers in its own module."""
    function = inspect.unwrap(function)
    if function in seen or not inspect.isfunction(function):
        return
    seen.add(function)
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for name in code.co_names:
            yield name
            helper = function.__globals__.get(name)
            if inspect.isfunction(helper) and helper.__module__ == function.__module__:
                yield from _names(helper, seen)
