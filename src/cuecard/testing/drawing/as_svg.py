"""A graph as SVG. `style.css` holds every colour, so that a page can theme it and light a path."""

import math
from collections.abc import Iterator
from importlib.resources import files
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import graphlay
from rich.cells import cell_len, set_cell_size

from cuecard.graph.graph import Graph

from .outline import Arrow, Card, arrows, cards

Point = complex
Row = tuple[str, str]  # a class and its text

MARGIN, PADDING, HEADER, ROW, BADGE, CORNER, HEAD = 20, 12, 32, 18, 17, 8, 8
LETTER = 7.3  # the width of a character of a 12 px monospace font; other text is narrower
WIDEST = 32  # characters
MOST_INTENTS, MOST_FIELDS = 2, 10
LAYOUT = {"spacing": {"layer_gap": 56, "node_gap": 26, "isolated_gap": 26, "isolated_max_columns": 4, "port_gap": 12}}


def svg(graph: Graph) -> str:
    """Each node's group has `data-node`, and each edge's has `data-from` and `data-to`."""
    nodes, edges, request = cards(graph), arrows(graph), graphlay.Graph()
    for card in nodes:
        width, height = _size(card)
        request.node(card.name, width=width, height=height)
    for arrow in edges:
        request.edge(arrow.source, arrow.target)
    layout = graphlay.layout(request, options=LAYOUT)
    corner = _point(layout.bounds["min"]) - MARGIN * (1 + 1j)
    size = _point(layout.bounds["max"]) - corner + MARGIN * (1 + 1j)

    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_xy(size)}")
    root.attrib |= {"class": "cuecard-graph", "width": f"{size.real:g}", "height": f"{size.imag:g}", "role": "img"}
    _add(root, "title", text=graph.name)
    _add(root, "style").text = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    _add(root, "rect", "paper", width="100%", height="100%")
    for arrow, route in zip(edges, layout.edges, strict=True):
        _draw_arrow(root, arrow, [_point(point) - corner for point in route["points"]])
    for card, place in zip(nodes, layout.nodes, strict=True):
        _draw_card(root, card, _point(place["center"]) - corner)
    return tostring(root, encoding="unicode") + "\n"


def _rows(card: Card) -> list[Row]:
    intents = [("intent", f"“{_cut(intent)}”") for intent in card.intents]
    fields = [(f"field {role}", _cut(name) + "?" * (role == "optional")) for name, role in card.fields]
    return _first(intents, MOST_INTENTS) + _first(fields, MOST_FIELDS)


def _first(rows: list[Row], most: int) -> list[Row]:
    return rows if len(rows) <= most + 1 else [*rows[:most], ("more", f"and {len(rows) - most} more")]


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if cell_len(text) <= WIDEST else set_cell_size(text, WIDEST - 1).rstrip() + "…"


def _badges(card: Card) -> Iterator[tuple[str, float, float]]:
    """Each badge, with its left edge and width."""
    left = float(PADDING)
    for badge in card.openers + card.badges:
        width = 6 * len(badge) + 12
        yield badge, left, width
        left += width + 4


def _size(card: Card) -> tuple[float, float]:
    rows, badges = _rows(card), list(_badges(card))
    widths = [PADDING + (LETTER + 0.6) * cell_len(_cut(card.name)), *(left + width for _, left, width in badges)]
    widths += [PADDING + cell_len(text) * (6.6 if kind == "intent" else LETTER) for kind, text in rows]
    body = ROW * len(rows) + (BADGE + 6) * bool(badges)
    return max(96, math.ceil(max(widths)) + PADDING), HEADER + (body + 12 if body else 0)


def _draw_card(root: Element, card: Card, centre: Point) -> None:
    (width, height), rows = _size(card), _rows(card)
    classes = ["node", *["entry"] * bool(card.openers or card.intents), *card.badges]
    group = _add(root, "g", " ".join(classes), transform=f"translate({_xy(centre - complex(width, height) / 2)})")
    group.set("data-node", _legal(card.name))
    _add(group, "title", text="\n".join([card.name, *card.intents, ", ".join(name for name, _ in card.fields)]).strip())
    _add(group, "rect", "box", width=width, height=height, rx=CORNER)
    _add(group, "text", "name", _cut(card.name), x=PADDING, y=20.5)
    if height > HEADER:
        _add(group, "path", "rule", d=f"M1 {HEADER}H{width - 1}")
    for number, (kind, text) in enumerate(rows, 1):
        _add(group, "text", kind, text, x=PADDING, y=HEADER + ROW * number)
    top = height - BADGE - 9
    for name, left, across in _badges(card):
        badge = _add(group, "g", f"badge {name.split()[0]}")
        _add(badge, "rect", x=left, y=top, width=across, height=BADGE, rx=BADGE / 2)
        _add(badge, "text", text=name, x=left + across / 2, y=top + 12)


def _draw_arrow(root: Element, arrow: Arrow, points: list[Point]) -> None:
    group = _add(root, "g", "edge amends" if arrow.amends else "edge")
    group.attrib |= {"data-from": _legal(arrow.source), "data-to": _legal(arrow.target)}
    label = f"{arrow.target} amends {arrow.source}" if arrow.amends else f"{arrow.source} → {arrow.target}"
    _add(group, "title", text=label)
    points = [point for point, last in zip(points, [None, *points], strict=False) if point != last]
    tip = points[-1]
    # A polygon, not a marker: it takes its edge's colour, and needs no id that two pictures on a page would share.
    back = _towards(tip, points[-2], HEAD)
    path = f"M{_xy(points[0])}"
    for before, bend, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(CORNER, abs(bend - before) / 2, abs(after - bend) / 2)
        path += f"L{_xy(_towards(bend, before, radius))}Q{_xy(bend)} {_xy(_towards(bend, after, radius))}"
    _add(group, "path", d=f"{path}L{_xy((back + tip) / 2)}")
    wing = (tip - back) * 0.5j
    _add(group, "polygon", points=" ".join(map(_xy, (tip, back + wing, back - wing))))


def _towards(start: Point, end: Point, distance: float) -> Point:
    return start + (end - start) / abs(end - start) * distance


def _point(raw: dict[str, float]) -> Point:
    return complex(raw["x"], raw["y"])


def _xy(point: Point) -> str:
    return f"{round(point.real, 1):g} {round(point.imag, 1):g}"


def _legal(text: str) -> str:
    """XML has no way to write control characters."""
    return "".join(letter if letter >= " " or letter == "\n" else " " for letter in text)


def _add(parent: Element, tag: str, classes: str = "", text: str = "", **attributes: Any) -> Element:
    element = SubElement(parent, tag, {"class": classes} if classes else {})
    element.attrib |= {name: str(value) for name, value in attributes.items()}
    element.text = _legal(text) or None
    return element
