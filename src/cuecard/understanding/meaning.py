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
        examples = encoder.encode([normal(text) for group in groups.values() for text in group])
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._intents = count = len(graph.plan.intents)
        centres = (np.add.reduceat(examples, self._starts) / np.array(sizes)[:, None]).astype(np.float32)
        # Directions in which one intent's examples differ, such as wording and names, say little about intent.
        spread = (examples - np.repeat(centres, sizes, axis=0))[: sum(sizes[:count]) or 1] * bool(count)
        _, strengths, directions = np.linalg.svd(spread, full_matrices=False)
        damping = 1 - (1 + strengths**2 / TOLERANCE) ** -0.5

        def damped(vectors: "Vectors") -> "Vectors":
            return vectors - _dot(directions.T, _dot(directions, vectors) * damping)

        centres[:count] = damped(centres[:count])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        # Damping is symmetric, so doing it to a centre again stands for doing it to each text.
        centres[:count] = damped(centres[:count])
        shrinking = directions * np.sqrt(damping * (2 - damping))[:, None]
        self._rows = np.concatenate([examples, centres, shrinking])
        self._ends = len(examples), len(examples) + len(centres)
        self._handicaps = np.array([0.1 * min(count / 30, 1) + 0.1] * count + [0.1] * (len(sizes) - count), np.float32)

    def unknown(self, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if text not in self._recent]

    def learn(self, texts: Sequence[str], vectors: "Vectors") -> None:
        self._recent.update(zip(texts, vectors, strict=True))

    def _vector(self, text: str) -> "Vectors":
        if text not in self._recent:
            self.learn([text], self.encoder.encode([text]))
        return self._recent[text]

    def rank(self, text: str, most: int = 16) -> list[Sense]:
        import numpy as np

        products, (first, last) = _dot(self._rows, self._vector(text)), self._ends
        scores, lost = products[first:last], products[last:]
        scores[: self._intents] /= (1 - lost @ lost) ** 0.5  # the length of the damped text
        # The centre of the examples generalises best, unless the words all but repeat one of them.
        scores = np.maximum(scores, np.maximum.reduceat(products[:first], self._starts) - self._handicaps)
        best = (-scores).argsort()[:most]
        return [Sense(score, *self._names[i]) for score, i in zip(scores[best].tolist(), best.tolist(), strict=True)]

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
