"""Matching by meaning: intents, the author's answers and repairs, through a sentence encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cachetools import LRUCache

from cuecard.graph.graph import Graph
from cuecard.kinds import Speech

from .phrases import REPAIR_EXAMPLES
from .sheet import Sheet, Span

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]


TOLERANCE = 1.2  # how much examples must differ in some direction before it is damped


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

        self.encoder, self._recent = encoder, LRUCache[str, "Vectors"](2048)
        groups: dict[tuple[Literal["intent", "answer", "repair"], str], list[str]] = {}
        for node in graph.plan.intents:
            groups["intent", node.name] = [*node.intent, *[node.title] * (" " in node.title or len(node.intent) > 3)]
        groups |= {("answer", question): [question, answer] for question, answer in graph.answers.items()}
        groups |= {("repair", name): examples for name, examples in REPAIR_EXAMPLES.items()}
        self._names, sizes = list(groups), [len(group) for group in groups.values()]
        self._examples = encoder.encode([normal(text) for group in groups.values() for text in group])
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._intents = count = len(graph.plan.intents)
        centres = (np.add.reduceat(self._examples, self._starts) / np.array(sizes)[:, None]).astype(np.float32)
        # Directions in which one intent's examples differ, such as wording and names, say little about intent.
        spread = (self._examples - np.repeat(centres, sizes, axis=0))[: sum(sizes[:count]) or 1] * bool(count)
        _, strengths, self._directions = np.linalg.svd(spread, full_matrices=False)
        self._damping = 1 - (1 + strengths**2 / TOLERANCE) ** -0.5
        centres[:count] = self._damped(centres[:count])
        self._centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)

    def unknown(self, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if text not in self._recent]

    def learn(self, texts: Sequence[str], vectors: "Vectors") -> None:
        self._recent.update(zip(texts, vectors, strict=True))

    def _vector(self, text: str) -> "Vectors":
        if text not in self._recent:
            self.learn([text], self.encoder.encode([text]))
        return self._recent[text]

    def _damped(self, vectors: "Vectors") -> "Vectors":
        damped: Vectors = vectors - _dot(self._directions.T, _dot(self._directions, vectors) * self._damping)
        return damped

    def rank(self, text: str, most: int = 16) -> list[Sense]:
        import numpy as np

        vector, count = self._vector(text), self._intents
        scores, damped = _dot(self._centres, vector), self._damped(vector)
        scores[:count] = _dot(self._centres[:count], damped) / np.linalg.norm(damped)
        # The centre of the examples generalises best, unless the words all but repeat one of them.
        nearest = np.maximum.reduceat(_dot(self._examples, vector), self._starts)
        nearest[:count] -= 0.1 * min(count / 30, 1)
        scores = np.maximum(scores, nearest - 0.1)
        return [Sense(float(scores[index]), *self._names[index]) for index in np.argsort(-scores)[:most]]

    def closest(self, text: str, options: Sequence[Sequence[str]]) -> list[tuple[float, int]]:
        """Each option's likeness to the text by its best phrase, best first."""
        vector = self._vector(text)
        scores = [max(float(self._vector(normal(phrase)) @ vector) for phrase in phrases) for phrases in options]
        return sorted(((score, index) for index, score in enumerate(scores)), reverse=True)


def _dot(rows: "Vectors", vectors: "Vectors") -> "Vectors":
    """Not `@`, which wakes BLAS threads that cost more than these small sums and spin for a while after."""
    import numpy as np

    products: Vectors = np.einsum("ij,...j->...i", rows, vectors)
    return products


def normal(text: str) -> str:
    speech = Speech(text)
    return Sheet(speech).text(Span(0, len(speech)))
