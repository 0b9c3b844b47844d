"""All that a conversation knows, as plain JSON. It holds values and remembered steps, and no program counter."""

import datetime as dt
from typing import Any, Literal

import msgspec
from msgspec import Struct

from .commands import Command, Set

FORMAT = 1


class _Record(Struct, omit_defaults=True):
    pass


class Line(_Record):
    text: str
    cue: str | None = None  # how the model should word it
    exact: bool = False  # never reworded
    passing: bool = False  # a reaction to the caller's words, not worth saying again if they talk over it


class Slot(_Record):
    value: Any
    by: Literal["caller", "node"] = "caller"
    order: int = 0  # higher is more recent
    before: "Slot | None" = None  # restored if the whole form turns this value down


class Step(_Record):
    """A remembered step: a job, a choice, something said, or a wait."""

    status: Literal["done", "running", "waiting", "failed", "unavailable"] = "done"
    result: Any = None
    arguments: dict[str, Any] | None = None  # only while a job runs
    deadline: dt.datetime | None = None


class Visit(_Record):
    id: int
    node: str
    now: dt.datetime
    steps: dict[str, Step] = {}
    reads: list[str] = []  # the caller's fields that its run depended on
    undo: dict[str, Slot | None] = {}  # the values that its action replaced
    went: str | None = None
    spent: bool = False  # it added to a list from values that are now gone, so it cannot run again
    redone: bool = False
    halt: Line | None = None  # an Interrupt's words
    memory: list[tuple[str, str]] = []  # the last exchanges of an open conversation


class Commit(_Record):
    key: str
    job: str  # the task's name and a digest of its arguments
    arguments: dict[str, Any]
    node: str
    visit: int
    status: Literal["running", "done", "unknown", "not_done"] = "running"
    retried: bool = False  # after a crash, so an earlier try may have written
    result: Any = None


class Flow(_Record):
    id: int
    entry: str
    visits: list[Visit]  # the last is the current one
    values: dict[str, Slot] = {}
    cleared: dict[str, Any] = {}  # what `again` last took away
    reopened: dict[str, Set] = {}  # fields to settle before the node runs; any good value stays meanwhile
    rejected: list[str] = []  # fields whose read-back was turned down, now read back by letter
    held: list[Set] = []  # values that wait for the graph to advance
    undone: dict[str, Visit] = {}  # by node, visits that a correction took back
    banked: list[str] = []  # running totals that no correction undoes
    commits: list[Commit] = []
    status: Literal["active", "queued", "paused", "revising"] = "active"
    amends: int | None = None
    amended_entry: str | None = None
    hints: list[str] = []  # see Start.hints
    choice: "Question | None" = None  # the last one made, which the caller may yet change
    regretted: bool = False  # the caller tried to call it off while its commit ran
    hops: int = 0  # routes since the caller last spoke
    failures: int = 0

    @property
    def visit(self) -> Visit:
        return self.visits[-1]

    @property
    def origin(self) -> str:
        """The task that the caller asked for, which is not the node that amends it."""
        return self.amended_entry or self.entry

    @property
    def data(self) -> dict[str, Any]:
        return {name: slot.value for name, slot in self.values.items()}

    @property
    def committing(self) -> bool:
        return any(commit.status == "running" for commit in self.commits)


class Started(_Record):
    """A job that runs while the talk goes on."""

    step: Step
    flow: int
    node: str
    stale: bool = False  # the world has changed since, so `run` looks again
    # What is needed to run the node again and word the announcement.
    visit: Visit | None = None
    values: dict[str, Any] = {}


class Question(_Record):
    """What the agent is waiting for."""

    kind: Literal["open", "field", "choice", "consent", "which", "offer", "change", "halt", "talk", "job", "signal"]
    line: Line
    field: str | None = None
    key: str | None = None  # the step that the answer belongs to
    options: list[str] = []
    positions: list[int] = []  # of the options, in the node's list
    more: list[int] = []  # the positions that have not been offered yet
    again: list[str] = []
    then: list[Command] = []  # what each option means; for an offer, what yes and no mean
    picked: int | None = None  # the option that a read-back is about
    consent: str | None = None
    paused: bool = False  # the caller asked for a moment, and it has not been asked since
    aside: bool = False  # asked over the graph's own question, until the caller next speaks
    beneath: str | None = None  # the field that the graph's own question asks for, which may be answered instead
    since: int = 0  # the checkpoint that first asked it


class Checkpoint(Struct, kw_only=True, omit_defaults=True):
    format: int
    number: int
    agent: str  # the graph's name
    graph: str  # the fingerprint of the graph that wrote it
    nonce: str  # makes job keys unique to this conversation
    at: dt.datetime  # when the caller last spoke
    caller: str | None = None
    serial: int = 0
    stack: list[Flow] = []  # the last is the active one
    finished: Flow | None = None  # kept for late corrections
    kept: dict[str, Slot] = {}
    started: dict[str, Started] = {}
    notices: list[tuple[str, Line]] = []  # news that waits for a gap, with the job that it rests on
    last_round: tuple[Flow, str] | None = None  # a loop as it was before "yes, another", and the field that asked
    doubts: list[Commit] = []  # commits with an unknown outcome
    question: Question | None = None
    told: list[Line] = []  # the statements of the last reply, for "sorry?"
    unacknowledged: list[tuple[int, str, Any]] = []  # flow, field and earlier value, while a quick job runs
    echoed: list[str] = []  # the fields that the last reply said back
    next_field: str | None = None  # the model's pick
    suggestions: list[str] = []
    misses: int = 0
    silences: int = 0
    holds: int = 0  # holding lines said for the current wait
    idle: Literal["how_can_i_help", "anything_else"] = "how_can_i_help"
    ended: bool = False
    transfer: str | None = None
    forked_from: list[str] = []
    forked_at: int = 0  # the serial then: commits up to it belong to the past that the fork shares
    rehearsal: bool = False  # a fork that may not write

    @property
    def flow(self) -> Flow | None:
        return self.stack[-1] if self.stack else None

    @property
    def flows(self) -> list[Flow]:
        return self.stack + ([self.finished] if self.finished else [])

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial


def task_of(key: str) -> str:
    """The task's name in a job's key."""
    return key.rpartition(":")[0]


class CheckpointError(Exception):
    """A stored checkpoint cannot be read."""


class _Header(Struct):
    format: int


_decoder = msgspec.json.Decoder(Checkpoint)
encode = msgspec.json.Encoder().encode


def decode(data: bytes | str) -> Checkpoint:
    try:
        checkpoint = _decoder.decode(data)
        found = checkpoint.format
    except msgspec.DecodeError as error:
        try:
            found = msgspec.json.decode(data, type=_Header).format
        except msgspec.DecodeError:
            found = FORMAT
        if found == FORMAT:
            raise CheckpointError(f"The checkpoint is damaged: {error}") from None
    if found != FORMAT:
        raise CheckpointError(f"The checkpoint has format {found}, and this release reads {FORMAT}. Upgrade Cuecard.")
    return checkpoint


def copy(checkpoint: Checkpoint) -> Checkpoint:
    """Through JSON, so that a step cannot depend on anything that a store would lose."""
    return _decoder.decode(encode(checkpoint))
