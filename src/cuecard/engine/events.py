"""What can happen to a conversation."""

import datetime as dt
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from .checkpoint import Checkpoint, Line
from .commands import Command


class _Event(Struct, frozen=True):
    now: dt.datetime


class Opened(_Event, frozen=True):
    nonce: str
    caller: str | None = None


class Hearing(Struct, frozen=True):
    """How much had reached the caller when they spoke."""

    seen: int | None = None  # the last checkpoint whose question had; None for the latest
    partly: bool = False  # they cut that question short, so they may object to it but not agree
    unheard: list[Line] = []  # statements that they talked over, which count as not said


class Heard(_Event, frozen=True):
    """The caller's final words, understood."""

    commands: list[Command]
    hearing: Hearing = Hearing()
    next_field: str | None = None
    suggestions: list[str] = []


class Finished(_Event, frozen=True):
    job: str
    status: Literal["done", "failed", "unavailable"] = "done"
    result: Any = None


class Waited(_Event, frozen=True):
    """Time has passed: a job is slow, or a wait has run out."""


class Resumed(_Event, frozen=True):
    """The checkpoint was loaded by a new process. `orphaned` says that its running jobs died with the old one."""

    orphaned: bool = True


class Signalled(_Event, frozen=True):
    wait: str
    value: Any


class Settled(_Event, frozen=True):
    """A person found out what became of a commit."""

    key: str
    happened: bool


class Forked(_Event, frozen=True):
    nonce: str
    origin: str
    values: dict[str, Any]
    rehearsal: bool


class HungUp(_Event, frozen=True):
    pass


class Silence(_Event, frozen=True):
    """The caller had the floor and said nothing."""


class Retracted(_Event, frozen=True):
    """The caller had not finished, so their last turn is undone."""

    to: Checkpoint


class Reopened(_Event, frozen=True):
    """The caller is still there after the end. `afresh` forgets what they had been doing."""

    unanswered: bool = False  # nobody took the transfer
    afresh: bool = False


Event: TypeAlias = (
    Opened
    | Heard
    | Finished
    | Waited
    | Resumed
    | Signalled
    | Settled
    | Forked
    | HungUp
    | Silence
    | Retracted
    | Reopened
)
