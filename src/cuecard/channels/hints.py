"""Words that a speech recogniser should expect."""

import datetime as dt

from cuecard.graph.graph import Graph
from cuecard.kinds import Context
from cuecard.kinds.choice import ChoiceKind

MOST = 100
LONGEST = 100  # characters


def all_hints(graph: Graph) -> list[str]:
    """Every choice in the graph, for a recogniser that takes hints only when the call begins."""
    context = Context(dt.datetime.now(graph.zone), graph.locale)
    kinds = [field.kind for flow in graph.plan.fields.values() for field in flow.values() if field.kind]
    choices = [word for kind in kinds if isinstance(kind.element, ChoiceKind) for word in kind.suggestions(context)]
    return [hint for hint in dict.fromkeys(choices) if len(hint) <= LONGEST][:MOST]
