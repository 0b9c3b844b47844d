"""Matching by meaning: intents, the author's answers and repairs, through a sentence encoder."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cuecard.graph.graph import Graph
from cuecard.kinds import Speech

from .phrases import REPAIR_EXAMPLES
from .sheet import Sheet, Span

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> "Vectors":
        """One unit vector for each text."""


class Sense(NamedTuple):
    score: float
    kind: Literal["intent", "answer", "repair"]
    name: str  # a node's name, the answer's question, or a repair's name


class Meanings:
    """Everything that a graph can recognise, encoded once."""

    def __init__(self, graph: Graph, encoder: Encoder) -> None:
        import numpy as np

        self._encoder = encoder
        self._vector = lru_cache(maxsize=2048)(lambda text: encoder.encode([text])[0])
        self._names: list[tuple[Literal["intent", "answer", "repair"], str]] = []
        groups: list[list[str]] = []
        for node in graph.plan.intents:
            self._names.append(("intent", node.name))
            groups.append([*node.intent, node.title] if " " in node.title else [*node.intent])
        for question, answer in graph.answers.items():
            self._names.append(("answer", question))
            groups.append([question, answer])
        for name, examples in REPAIR_EXAMPLES.items():
            self._names.append(("repair", name))
            groups.append(examples)
        self._examples = encoder.encode([normal(text) for group in groups for text in group])
        self._starts = np.cumsum([0, *map(len, groups[:-1])])
        centres = np.add.reduceat(self._examples, self._starts)
        self._centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)

    def rank(self, text: str, most: int = 8) -> list[Sense]:
        import numpy as np

        vector = self._vector(text)
        nearest = np.maximum.reduceat(self._examples @ vector, self._starts)
        # The centre of the examples generalises best, unless the words all but repeat one of them.
        scores = np.maximum(self._centres @ vector, nearest - 0.1)
        return [Sense(float(scores[index]), *self._names[index]) for index in np.argsort(-scores)[:most]]

    def closest(self, text: str, options: Sequence[Sequence[str]]) -> list[tuple[float, int]]:
        """Each option's likeness to the text by its best phrase, best first."""
        vector = self._vector(text)
        scores = [max(float(self._vector(normal(phrase)) @ vector) for phrase in phrases) for phrases in options]
        return sorted(((score, index) for index, score in enumerate(scores)), reverse=True)


def normal(text: str) -> str:
    speech = Speech(text)
    return Sheet(speech).text(Span(0, len(speech)))
