"""What the runtime needs of a store."""

import datetime as dt
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol


class StoreError(Exception):
    """The store cannot be read or written. A turn that meets this can be sent again under the same id."""


class Conflict(Exception):
    """Another process changed the conversation first."""


class Summary(NamedTuple):
    """Where a conversation stands, for finding it among many."""

    id: str
    agent: str
    number: int
    started: float  # seconds since 1970
    updated: float
    outcome: Literal["open", "finished", "transferred", "left"]
    node: str | None
    field: str | None  # the one being asked for
    stuck: str | None  # where the caller was last not understood: a node, or node.field
    busy: bool  # it has jobs or waits
    private: bool  # it holds a sensitive value


class Head(NamedTuple):
    """The latest checkpoint, which alone may hold sensitive values."""

    number: int
    checkpoint: str  # JSON
    delivered: int  # the last checkpoint whose words have reached the caller
    private: bool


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


class Errand(NamedTuple):
    """Work for any machine: a job to run, or with no job, a wait that runs out `at` that time."""

    conversation: str
    job: str | None = None
    at: dt.datetime | None = None


class Entry(NamedTuple):
    """One step, stored in one transaction."""

    summary: Summary
    checkpoint: bytes  # JSON
    moment: str  # JSON: what happened, what changed and what was said
    lasting: bytes  # the checkpoint as history keeps it
    previous: bytes = b""  # `lasting` of the step before, if at hand, so that only the difference is stored
    delivered: bool = False
    request: tuple[str, str] | None = None  # a message's id, and its reply
    writes: Sequence[Write] = ()
    errands: Sequence[Errand] = ()


class Queue(Protocol):
    """How machines that share a store also share its work."""

    async def work(self, agent: str, handle: Callable[[Errand], Awaitable[None]]) -> None:
        """Handle errands until cancelled. One whose handler raises or dies is handled again."""

    async def listen(self, changed: Callable[[str | None], None]) -> None:
        """Until cancelled, report each conversation that moves on, or None when any may have."""

    async def claim(self, conversation: str, key: str) -> int:
        """Note that a write is about to be tried, and give how often it has been before."""


class Store(Protocol):
    @property
    def queue(self) -> Queue | None:
        """None when jobs run in the process that took the turn."""

    async def append(self, entry: Entry) -> None:
        """Raises Conflict unless this is the conversation's next step, and its request is new."""

    async def delivered(self, conversation: str, number: int, request: tuple[str, str] | None = None) -> None:
        """Note that all that was said up to a checkpoint has reached the caller."""

    async def head(self, conversation: str) -> Head | None: ...

    async def reply_to(self, conversation: str, request: str) -> str | None: ...

    async def moments(self, conversation: str, first: int = 0, last: int | None = None) -> list[str]: ...

    async def checkpoint(self, conversation: str, number: int) -> bytes | None:
        """From history, so without sensitive values."""

    async def writes(
        self, *, conversation: str | None = None, status: str | None = None, agent: str | None = None
    ) -> list[Write]: ...

    async def summaries(
        self,
        agent: str,
        *,
        limit: int = 100,
        after: Summary | None = None,
        idle_since: float | None = None,
        **equal: Any,
    ) -> list[Summary]:
        """Newest first, from `after` on. `equal` gives values that a summary's fields must have."""

    async def tally(self, agent: str, fields: Sequence[str], latest: int) -> list[tuple[Any, ...]]:
        """How many of the latest conversations share each combination of these fields. The count comes last."""

    async def delete(self, conversation: str, number: int) -> None:
        """Raises Conflict unless its latest checkpoint has this number."""

    async def scrub(self) -> None:
        """Overwrite what the store's own files may still hold of deleted and erased data."""

    async def close(self) -> None: ...
