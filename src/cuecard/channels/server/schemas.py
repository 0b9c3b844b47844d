"""What the API takes and gives."""

import datetime as dt
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from cuecard.runtime.conversation import LONGEST_ID
from cuecard.understanding.reader import LONGEST, MOST_ALTERNATIVES

Words = Annotated[str, Field(max_length=LONGEST)]
Id = Annotated[str, Field(min_length=1, max_length=LONGEST_ID)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True)


class Start(_Request):
    id: Annotated[Id, Field(pattern=r"^[A-Za-z0-9_+][A-Za-z0-9_+.:@=-]*$")] | None = None
    """Operator only. A known id resumes."""
    caller: Annotated[str, Field(max_length=100)] | None = None
    """Operator only. The phone number that nodes see as `call.caller`."""


class Turn(_Request):
    text: Words
    id: Id | None = None
    """Makes it safe to send again: a repeated id gets the stored reply. An `Idempotency-Key` header does the same."""
    alternatives: Annotated[list[Words], Field(max_length=4 * MOST_ALTERNATIVES)] = []
    """A recogniser's other transcripts, best first."""
    wait: bool | None = None
    """Wait up to 20 s for slow jobs, and include their results. The default, unless the conversation is followed."""
    after: Annotated[int, Field(ge=-1, lt=2**31)] | None = None
    """The `number` of the last reply that the caller had. Their yes is then never consent to a later read-back."""


class Signal(_Request):
    value: JsonValue
    wait_id: Id | None = None
    """From `/pending`. The signal is refused if the caller has changed their request since."""


class Outcome(_Request):
    happened: bool


class _Response(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Reply(_Response):
    message: str
    next_field: str | None
    suggestions: list[str]
    is_ready: bool
    state: dict[str, Any]
    """Sensitive values are hidden, and a visitor sees no facts."""
    node: str | None
    ended: bool
    transfer: str | None
    model_calls: int
    number: int
    """Its checkpoint. A reply that comes both as a response and as an event has the same number."""
    prompted: bool


class Started(Reply):
    id: str
    token: str
    """Opens this conversation and nothing else."""


class Exchange(_Response):
    number: int
    heard: str | None
    said: str


class Change(_Response):
    field: str
    value: Any
    before: Any
    why: str
    quote: str | None


class Moment(Exchange):
    at: dt.datetime
    event: str
    reader: str | None
    changes: list[Change]
    nodes: list[str]


class Listed(_Response):
    id: str
    number: int
    started: dt.datetime
    updated: dt.datetime
    outcome: str
    node: str | None
    field: str | None
    stuck: str | None
    busy: bool


class Wait(_Response):
    conversation: str
    name: str
    id: str
    state: dict[str, Any]
    deadline: dt.datetime | None


class Unsettled(_Response):
    conversation: str
    key: str
    task: str
    arguments: dict[str, Any]
    at: dt.datetime


class Pending(_Response):
    waits: list[Wait]
    unsettled: list[Unsettled]


class Problem(_Response):
    detail: str
