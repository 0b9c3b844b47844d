"""What a step asks the runtime to do, and what it reports."""

from typing import Any, TypeAlias

from msgspec import Struct

from .checkpoint import Commit, Line


class Say(Struct, frozen=True):
    line: Line
    asks: bool = False  # the open question, as opposed to a statement
    holds: bool = False  # a holding line


class RunJob(Struct, frozen=True):
    id: str
    task: str
    arguments: dict[str, Any]
    commit: bool = False


class Record(Struct, frozen=True):
    """Store this commit in the same transaction as the checkpoint."""

    commit: Commit


class Entered(Struct, frozen=True):
    node: str


class Changed(Struct, frozen=True, omit_defaults=True):
    """A value changed. `why` names the reader or node, and `quote` is the caller's evidence."""

    field: str
    value: Any
    why: str
    before: Any = None
    quote: str | None = None


class Fault(Struct, frozen=True):
    """Something went wrong that the author must hear about."""

    message: str
    error: BaseException | None = None


Effect: TypeAlias = Say | RunJob | Record | Entered | Changed | Fault
