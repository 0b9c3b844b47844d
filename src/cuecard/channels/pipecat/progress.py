"""How far a reply has played, in the words that were written for it."""

import time

# Seconds a letter, on the slow side: a word that was not heard must never count as heard.
PACE = 0.09


class Progress:
    def __init__(self) -> None:
        self._clauses: list[tuple[list[str], int]] = []  # the written words, and how many letters they are aloud
        self._played = 0  # letters
        self._since: float | None = None  # when audio that has not been reported yet began

    def add(self, written: str, aloud: str) -> None:
        self._clauses.append((written.split(), _letters(aloud)))

    def sounding(self) -> None:
        self._since = self._since or time.monotonic()

    def played(self, aloud: str) -> None:
        """A synthesiser reports by the word, or by the clause once that is over."""
        self._played, self._since = self._played + _letters(aloud), None

    @property
    def heard(self) -> str:
        heard, played = list[str](), self._played
        for words, letters in self._clauses:
            if played < letters:
                since = (time.monotonic() - self._since) / PACE if self._since else 0
                heard += words[: min(int(len(words) * (played + since) / letters), len(words) - 1)]
                break
            heard, played = heard + words, played - letters
        return " ".join(heard)


def _letters(text: str) -> int:
    return sum(character.isalnum() for character in text)
