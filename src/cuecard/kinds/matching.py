"""Matching what was heard against real records, by sound and by spelling."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Generic, TypeVar

from .language.speech import fold

T = TypeVar("T")
CLOSE = 0.84  # the least likeness that counts as a match
CLEAR_LEAD = 0.04  # how far ahead a match must be to stand alone


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['’]", "", fold(text)))


@lru_cache(maxsize=65536)
def _sound(word: str) -> str:
    import jellyfish

    return jellyfish.metaphone(word) or word


def likeness(heard: str, known: str) -> float:
    """From 0 to 1 for two lower-case words. Spelling breaks ties between words that sound the same."""
    from rapidfuzz.distance import Indel, JaroWinkler

    if heard == known or heard.isdigit() or known.isdigit():
        return float(heard == known)
    spelling = JaroWinkler.similarity(heard, known)
    return 0.5 * spelling + 0.47 * Indel.normalized_similarity(_sound(heard), _sound(known))


class Directory(Generic[T]):
    """Records indexed by name, so that "Katy martial" finds Katie Marshall. Build it once and search it often."""

    def __init__(self, records: Iterable[T], key: Callable[[T], str] = str) -> None:
        self._records = list(records)
        self._names = [_words(key(record)) for record in self._records]
        self._holders: dict[str, list[int]] = {}
        for index, words in enumerate(self._names):
            for word in words:
                self._holders.setdefault(word, []).append(index)
        self._vocabulary = list(self._holders)
        self._sounds = [_sound(word) for word in self._vocabulary]

    def search(self, heard: str, limit: int = 5) -> list[T]:
        """The one record that clearly matches, or the few that match about equally, best first, or none."""
        words = _words(heard)[:8]
        near = [self._near(word) for word in words]
        candidates = {index for scores in near for word in scores for index in self._holders[word]}
        scored = []
        for index in candidates:
            best = [max(scores.get(word, 0) for word in self._names[index]) for scores in near]
            # A word that only one side has, such as a middle name, is forgiven once two others match.
            best = sorted(best, reverse=True)[: max(len(self._names[index]), 2)]
            scored.append((-sum(best) / len(best), index))
        scored.sort()
        least = max(CLOSE, -scored[0][0] - CLEAR_LEAD) if scored else CLOSE
        if scored and scored[0][0] == -1:
            least = 1
        return [self._records[index] for score, index in scored[:limit] if -score >= least]

    def _near(self, word: str) -> dict[str, float]:
        from rapidfuzz import distance, process

        spelled = process.extract(
            word, self._vocabulary, scorer=distance.JaroWinkler.similarity, score_cutoff=0.85, limit=40
        )
        sounded = process.extract(
            _sound(word), self._sounds, scorer=distance.Indel.normalized_similarity, score_cutoff=0.85, limit=200
        )
        known = {self._vocabulary[index] for _, _, index in (*spelled, *sounded)}
        return {other: score for other in known if (score := likeness(word, other)) >= 0.7}
