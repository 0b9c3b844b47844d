"""What the agent has said since the caller last spoke, and how much of it they have heard."""

import asyncio
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from cuecard.engine.checkpoint import Checkpoint, Line
from cuecard.engine.effects import Say
from cuecard.engine.events import Hearing
from cuecard.runtime.reply import Part

# A read-back has been heard when no more than three of these are left, and any other question when most of it has.
_CLOSING = frozenset("shall should can i we book it that this is right correct ok okay go ahead do so you".split())
_MOST_OF = 0.6
_LONGEST_RECORD = 400  # words of a platform's record that are compared


class _Stretch(NamedTuple):
    start: int
    end: int
    number: int  # of its checkpoint
    read_back: bool
    asks: bool
    statements: list[Line]


class Playback:
    def __init__(self, seen: int, pace: float) -> None:
        self.at = 0  # words heard, not counting those played since `_since`
        self._seen, self._pace = seen, pace  # `seen` is the last checkpoint whose question was heard before all this
        self._stretches: list[_Stretch] = []
        self._words: list[str] = []
        self._since: float | None = None
        self._from = 0  # where it last began to play
        self._onset: int | None = None  # where the caller began to speak, if it played on

    @classmethod
    def of(cls, state: Checkpoint, pace: float) -> "Playback":
        """The last words that a checkpoint knows of, for a process that did not say them."""
        playback, question = cls(-1, pace), state.question
        says = [*map(Say, state.told), *([Say(question.line, True)] if question and not question.paused else [])]
        read_back = question is not None and question.kind == "consent"
        playback.add([Part(say.line.text, [say]) for say in says], state.number, read_back=read_back)
        return playback

    def add(self, parts: Sequence[Part], number: int, *, read_back: bool) -> None:
        for text, says in parts:
            start, says = len(self._words), [say for say in says if not say.line.passing]
            self._words += text.split()
            asks, statements = any(say.asks for say in says), [say.line for say in says if not say.asks]
            self._stretches.append(_Stretch(start, len(self._words), number, read_back, asks, statements))

    @property
    def playing(self) -> bool:
        return self._since is not None

    @property
    def over(self) -> bool:
        return self.at >= len(self._words)

    @property
    def seconds_left(self) -> float:
        return len(" ".join(self._words[self._position() :])) * self._pace

    def play(self) -> str:
        """Play what is left, from the start of the clause that was cut."""
        while not self.over and self.at and self._words[self.at - 1][-1] not in ".?!,;:":
            self.at -= 1
        self._since, self._from, self._onset = None if self.over else _now(), self.at, None
        return " ".join(self._words[self.at :])

    def note_onset(self) -> None:
        if self.playing and self._onset is None:
            self._onset = self._position()

    def forget_onset(self) -> None:
        self._onset = None

    def finish(self) -> None:
        self.at, self._since = len(self._words), None

    def stop(self, heard: str | None = None) -> None:
        """`heard` is a platform's record of what it played, which may be its own transcript of the audio."""
        self.at, self._since = self._position() if heard is None else self._found(heard), None

    def _position(self, haste: float = 1) -> int:
        characters = 0 if self._since is None else haste * (_now() - self._since) / self._pace
        lengths = accumulate(len(word) + 1 for word in self._words[self.at :])
        return self.at + sum(length <= characters for length in lengths)

    def _found(self, heard: str) -> int:
        ours, theirs = [*map(_plain, self._words[self._from :])], [*map(_plain, heard.split()[-_LONGEST_RECORD:])]
        reached = 0
        for start, _, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
            if size > 1 or (size and start - reached <= 2):  # One word far ahead is chance.
                reached = start + size
        if any(stretch.read_back for stretch in self._stretches):
            return self._from + reached
        return max(self._from + reached, min(len(theirs), len(self._words)))  # A model may have reworded it.

    def hearing(self, haste: float = 1) -> Hearing:
        at = self._position(haste)
        onset, seen, partly, unheard = at if self._onset is None else min(self._onset, at), self._seen, False, []
        for start, end, number, read_back, asks, statements in self._stretches:
            unheard += [line for line in statements if at < end and line not in unheard]
            if asks and onset > start:
                closing = end - onset <= 3 and _CLOSING.issuperset(map(_plain, self._words[onset:end]))
                seen, partly = number, not (closing or (not read_back and onset - start >= _MOST_OF * (end - start)))
        return Hearing(seen, partly, unheard)

    def has_yielded(self, haste: float = 1) -> bool:
        """Whether the caller had been handed the floor."""
        if not (asked := [stretch.number for stretch in self._stretches if stretch.asks]):
            return self._position(haste) >= len(self._words)
        hearing = self.hearing(haste)
        return hearing.seen == asked[-1] and not hearing.partly


def _now() -> float:
    return asyncio.get_running_loop().time()


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word.lower())
