"""A node's only view of the world."""

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from .actions import Action, Fields, Words
from .task import Job

T = TypeVar("T")


class Call(ABC):
    """A step that has its answer returns it. One that does not suspends the node, which later runs again."""

    caller: str | None
    """The caller's phone number, when the channel knows it."""

    now: dt.datetime
    """The time in the graph's zone, fixed for this visit."""

    @abstractmethod
    def run(self, job: Job[T], *, meanwhile: Words | None = None) -> T:
        """Wait for a job's result. `meanwhile` is said if it is slow. Raises JobFailed."""

    @abstractmethod
    def start(self, job: Job[T], *, announce: Words | Callable[[T], Words | None] | None = None) -> None:
        """Let a job run while the talk goes on. `announce` is said when it is done, with `{result}` filled in."""

    @abstractmethod
    def choose(self, options: Sequence[T], say: str | None = None, *, again: Fields = (), at_once: int = 5) -> T:
        """Have the caller pick a record by its `str()`. A lone option is picked without asking.

        `say` may hold `{options}`. "None of those" clears the fields in `again`.
        """

    @abstractmethod
    def commit(self, job: Job[T], *, confirm: str, meanwhile: Words | None = None) -> T:
        """Read `confirm` back and, after a yes, run a writing job once."""

    @abstractmethod
    def say(self, words: Words) -> None:
        """Say something, once."""

    @abstractmethod
    def converse(self, say: Words | None = None) -> Action:
        """Talk openly on this node's instructions and tools. Gives `Done()` when the caller has finished."""

    @overload
    def wait_for(self, name: str, type: type[T], *, say: Words | None = None) -> T: ...
    @overload
    def wait_for(
        self, name: str, type: type[T], *, timeout: dt.timedelta | float, say: Words | None = None
    ) -> T | None: ...
    @abstractmethod
    def wait_for(
        self, name: str, type: Any, *, timeout: dt.timedelta | float | None = None, say: Words | None = None
    ) -> Any:
        """Pause until a person or another system sends `name`. Gives None after `timeout`."""
