"""What the agent is likely to say, so that its audio can be ready."""

from collections.abc import Iterator
from inspect import isfunction
from itertools import chain, zip_longest

from cuecard.engine.scene import Scene
from cuecard.graph.actions import Cue
from cuecard.graph.graph import Graph
from cuecard.graph.lines import DEFAULTS
from cuecard.runtime.proposal import Proposal, Utterance
from cuecard.understanding.meaning import Meanings

from .aloud import clauses

MOST_FIXED = 1000
WORDINGS = 2  # of a built-in line


def fixed_clauses(graph: Graph) -> list[str]:
    """The author's own words, which hold nothing about a caller. Those that begin a line come first."""
    fields = [field for flow in graph.plan.fields.values() for field in flow.values()]
    functions = [node.function for node in graph.nodes.values() if isfunction(node.function)]
    written = [constant for function in functions for constant in function.__code__.co_consts]
    lines = [
        graph.greeting.fallback if isinstance(graph.greeting, Cue) else graph.greeting or "",
        *(field.kind.about.question for field in fields if field.kind),
        *(one.lstrip(".,; ") for one in written if isinstance(one, str) and one.endswith((".", "?", "!"))),
        *(graph.lines(name, turn) for name in DEFAULTS for turn in range(WORDINGS)),
        *graph.answers.values(),
    ]
    by_place = chain.from_iterable(zip_longest(*map(clauses, lines)))
    return [clause for clause in dict.fromkeys(by_place) if clause and "{" not in clause][:MOST_FIXED]


def likely_replies(scene: Scene, meanings: Meanings | None) -> Iterator[str]:
    """Where the expected answers would lead. Nothing is kept, and no model or task is called."""
    examples = [
        one.field.kind.example(one.context) for one in scene.listeners() if one.context.asked and one.field.kind
    ]
    for answer in filter(None, [*scene.suggestions, *examples]):
        utterance = Utterance(answer)
        yield Proposal(utterance, scene, utterance.read(scene, meanings, can_talk=False)).reply.message
