"""What a conversation gives back, and what it keeps of each step."""

import datetime as dt
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from cuecard.engine.checkpoint import Line, Step
from cuecard.engine.effects import Changed, Say
from cuecard.engine.scene import Scene
from cuecard.understanding.prompt import Prompt

CONTRACT = ("message", "next_field", "suggestions", "is_ready", "state", "node", "ended", "transfer", "model_calls")


@dataclass
class Trace:
    """How a turn was understood, and how many seconds each part took."""

    reader: str = ""  # parser, encoder or model
    commands: list[Any] = field(default_factory=list)
    prompt: Prompt | None = None
    response: Any = None
    rejected: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    started: float = field(default_factory=time.time)


class Part(NamedTuple):
    """A piece of a reply, and what the engine said that it words."""

    text: str
    says: list[Say]


@dataclass
class Reply:
    message: str
    next_field: str | None
    suggestions: list[str]
    is_ready: bool
    state: dict[str, Any]
    node: str | None
    ended: bool
    transfer: str | None
    model_calls: int = 0
    number: int = field(default=0, compare=False)  # of its checkpoint
    prompted: bool = field(default=True, compare=False)  # False for news that the caller did not just ask for
    replayed: bool = field(default=False, compare=False)  # it has been given before, so followers do not get it
    trace: Trace = field(default_factory=Trace, repr=False, compare=False)
    parts: list[Part] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def of(cls, scene: Scene, message: str, **more: Any) -> "Reply":
        state, flow = scene.state, scene.flow
        field = None if state.ended else scene.question.field
        node = flow.visit.node if flow else None
        more["number"] = state.number
        return cls(
            message, field, scene.suggestions, scene.is_ready, scene.values, node, state.ended, state.transfer, **more
        )

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CONTRACT}


class Moment(msgspec.Struct, omit_defaults=True):
    """One line of a conversation's history: what led to checkpoint `number`."""

    number: int
    at: dt.datetime
    event: str
    heard: str | None = None
    reader: str | None = None
    request: str | None = None  # the message's id
    changes: list[Changed] = []
    nodes: list[str] = []
    said: list[Line] = []
    asked: str = ""
    lasting: bool = False  # what was said stays true whatever the caller changes next
    brought: dict[str, Step] = {}  # by job or wait, an outcome that the checkpoint may already have dropped

    @property
    def message(self) -> str:
        return " ".join(filter(None, [*(line.text for line in self.said), self.asked]))
