"""A graph as a Mermaid flowchart, for Markdown."""

import re

from cuecard.graph.graph import Graph

from .outline import Card, arrows, cards

_MARKS = {"required": "{}", "optional": "{}?", "fact": "[{}]"}


def mermaid(graph: Graph) -> str:
    # Numbered, because a node may have any name and Mermaid reserves some, such as `end`.
    ids = {name: f"n{number}" for number, name in enumerate(graph.nodes)}
    lines = [f"{ids[card.name]}{_shape(card)}" for card in cards(graph)]
    lines += [
        f"{ids[one.source]} {'-. amends .->' if one.amends else '-->'} {ids[one.target]}" for one in arrows(graph)
    ]
    return "flowchart LR\n" + "".join(f"    {line}\n" for line in lines)


def _shape(card: Card) -> str:
    details = [
        *(f"“{intent}”" for intent in card.intents[:1]),
        ", ".join(_MARKS[role].format(name) for name, role in card.fields),
        " · ".join(card.openers + card.badges),
    ]
    label = "<br>".join([f"<b>{_escaped(card.name)}</b>", *(_escaped(line) for line in details if line)])
    if "commits" in card.badges:
        return f'[["{label}"]]'
    return f'(["{label}"])' if card.openers or card.intents else f'["{label}"]'


def _escaped(text: str) -> str:
    return re.sub(r"""["#$%&:<>\\`*]""", lambda sign: f"#{ord(sign[0])};", " ".join(text.split()))
