"""Words that a speech recogniser should expect."""

import datetime as dt
import re

from cuecard.engine.scene import Scene
from cuecard.graph.graph import Graph
from cuecard.kinds import Context
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.day import DayKind
from cuecard.kinds.language.lexicon import WEEKDAYS
from cuecard.kinds.when import WhenKind

MOST = 100
LONGEST = 50  # characters
_DAYS = [*(day.title() for day in WEEKDAYS), "tomorrow", "next"]


def all_hints(graph: Graph) -> list[str]:
    """Every choice in the graph, for a recogniser that takes hints only when the call begins."""
    context = Context(dt.datetime.now(graph.zone), graph.locale)
    kinds = [field.kind for flow in graph.plan.fields.values() for field in flow.values() if field.kind]
    choices = [word for kind in kinds if isinstance(kind.element, ChoiceKind) for word in kind.suggestions(context)]
    return _within_limits(choices)


def hints_now(scene: Scene) -> list[str]:
    """The open question's options, and then whatever else could be said. A yes is never favoured."""
    offered = [] if scene.question.kind == "open" or scene.suggestions == ["Yes", "No"] else scene.suggestions
    words = [word for option in offered for word in ([option] if option.count(" ") < 3 else _names_in(option))]
    kinds = [field.kind for flow in scene.graph.plan.fields.values() for field in flow.values() if field.kind]
    days = _DAYS if any(isinstance(kind.element, DayKind | WhenKind) for kind in kinds) else []
    return _within_limits([*words, *all_hints(scene.graph), *days])


def _names_in(option: str) -> list[str]:
    return re.findall(r"\b[A-Z][^\W\dA-Z]{2,}", option)


def _within_limits(hints: list[str]) -> list[str]:
    return [hint for hint in dict.fromkeys(hints) if len(hint) <= LONGEST][:MOST]
