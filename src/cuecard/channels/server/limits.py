"""How much one server takes."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields

from cachetools import TTLCache
from fastapi import HTTPException

from cuecard.graph.plan import suggest
from cuecard.runtime.errors import SettingsError

OPEN_FOR = 900  # seconds after its last turn that a conversation counts as open


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each counts in one process."""

    body: int = 65_536  # bytes in a request or a socket's message
    transcript: int = 1_048_576  # the same from a platform that sends the whole call each time
    turns_per_minute: int = 240  # in one conversation
    starts_per_minute: int = 30  # from one address, without the operator's key
    open_conversations: int = 50_000
    connections: int = 10_000  # sockets, event streams and calls
    connections_each: int = 8  # to one conversation
    audio_calls: int = 4 * (os.cpu_count() or 1)  # whose audio passes through this process

    @classmethod
    def parse(cls, settings: Iterable[str]) -> "Limits":
        """From texts such as "connections=500"."""
        known, chosen = [field.name for field in fields(cls)], {}
        for name, _, number in (setting.replace("-", "_").partition("=") for setting in settings):
            if name not in known:
                raise SettingsError(f"There is no limit {name!r}. {suggest(name, known)}")
            if not (number.isdecimal() and int(number)):
                raise SettingsError(f"The limit {name} needs a whole number above 0, as in {name}=100.")
            chosen[name] = int(number)
        return cls(**chosen)


class Meter:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._counts: TTLCache[str, list[int]] = TTLCache(2 * limits.open_conversations + 1000, ttl=60)
        self._open: TTLCache[str, None] = TTLCache(limits.open_conversations + 1, ttl=OPEN_FOR)
        self._seats, self._seated, self._audio_calls = Counter[str](), 0, 0

    def _count(self, key: str, most: int, what: str) -> None:
        count = self._counts.setdefault(key, [0])  # Changed in place, so that its minute is not started again.
        count[0] += 1
        if count[0] > most:
            raise _too_many(f"The limit is {most:,} {what} a minute.")

    def start(self, id: str, visitor: str | None = None) -> None:
        if visitor:
            self._count(f"from {visitor}", self._limits.starts_per_minute, "new conversations from one address")
        if id not in self._open and len(self._open) >= self._limits.open_conversations:
            raise _too_many(f"The server has its limit of {self._limits.open_conversations:,} open conversations.")
        self._open[id] = None

    def turn(self, id: str) -> None:
        self._count(f"in {id}", self._limits.turns_per_minute, "turns in one conversation")
        self._open[id] = None

    def end(self, id: str) -> None:
        self._open.pop(id, None)

    @contextmanager
    def seat(self, id: str, *, audio: bool = False) -> Iterator[None]:
        if audio and self._audio_calls >= self._limits.audio_calls:
            raise _too_many(f"The server has its limit of {self._limits.audio_calls:,} calls with audio.")
        if self._seated >= self._limits.connections:
            raise _too_many(f"The server has its limit of {self._limits.connections:,} connections.")
        if self._seats[id] >= self._limits.connections_each:
            raise _too_many(f"A conversation can have {self._limits.connections_each} connections at once.")
        self._seats[id] += 1
        self._seated += 1
        self._audio_calls += audio
        try:
            yield
        finally:
            self._seats[id] -= 1
            self._seated -= 1
            self._audio_calls -= audio
            if not self._seats[id]:
                del self._seats[id]


def _too_many(message: str) -> HTTPException:
    return HTTPException(429, message, {"Retry-After": "60"})
