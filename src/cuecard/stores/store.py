"""What the runtime needs of a store."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class StoreError(Exception):
    """The store cannot be read or written. The turn was not applied."""


class Conflict(Exception):
    """Another process wrote this checkpoint's number first."""


class Entry(NamedTuple):
    conversation: str
    number: int
    checkpoint: str  # JSON
    moment: str  # JSON: what happened, what changed and what was said
    delivered: bool  # what was said has reached the caller


class Write(NamedTuple):
    """A commit, as a person would need it to find out what happened."""

    conversation: str
    key: str
    task: str
    job: str  # equal for the same task with the same arguments
    arguments: dict[str, Any]
    status: str  # running, done, not_done or unknown
    result: Any
    at: str


class Store(Protocol):
    async def append(
        self,
        entry: Entry,
        *,
        writes: Sequence[Write] = (),
        busy: bool | None = None,
        request: tuple[str, str] | None = None,
        previous: str | None = None,
    ) -> None:
        """Add a checkpoint in one transaction with all that goes with it. Raises Conflict.

        `busy` changes whether the conversation has jobs or waits, `request` is a message's id with its
        reply, and `previous` replaces the checkpoint before this one.
        """

    async def delivered(self, conversation: str, number: int, request: tuple[str, str] | None = None) -> None:
        """Note that all that was said up to a checkpoint has reached the caller."""

    async def reply_to(self, conversation: str, request: str) -> str | None: ...

    async def recent(self, conversation: str) -> list[Entry]:
        """The last delivered entry and all after it, oldest first."""

    async def entries(self, conversation: str, first: int = 0, count: int = -1) -> list[Entry]: ...

    async def writes(self, *, conversation: str | None = None, status: str | None = None) -> list[Write]: ...

    async def busy(self) -> list[str]: ...

    async def close(self) -> None: ...
