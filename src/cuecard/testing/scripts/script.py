"""A conversation as a script. `str()` of any part is its text, which reads back as the same thing."""

import datetime as dt
import json
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, TypeAlias

from cuecard.understanding.reader import InputError

SUFFIX = ".cuecard"
MONDAY = dt.datetime(2027, 1, 4, 9)  # when a script takes place unless it says otherwise
UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class ScriptError(InputError):
    """A script cannot be read, or names something that its graph lacks."""

    def __init__(self, path: Path | None, line: int, problem: str) -> None:
        super().__init__(f"{path or 'The script'}{f', line {line}' if line else ''}: {problem}")


@dataclass(frozen=True)
class _Line:
    line: int = field(default=0, kw_only=True, compare=False)


@dataclass(frozen=True)
class Caller(_Line):
    text: str

    def __str__(self) -> str:
        return f"caller: {as_text(self.text)}"


@dataclass(frozen=True)
class Interrupts(_Line):
    text: str
    after: str  # the last of the agent's words that the caller hears

    def __str__(self) -> str:
        return f"interrupts: {as_text(self.text)} after {as_json(self.after)}"


@dataclass(frozen=True)
class Keypad(_Line):
    keys: str

    def __str__(self) -> str:
        return f"keypad: {self.keys}"


@dataclass(frozen=True)
class Silence(_Line):
    def __str__(self) -> str:
        return "silence"


@dataclass(frozen=True)
class Wait(_Line):
    seconds: float

    def __str__(self) -> str:
        return f"wait: {as_duration(self.seconds)}"


@dataclass(frozen=True)
class Signal(_Line):
    name: str
    value: Any

    def __str__(self) -> str:
        return f"signal: {as_text(self.name)} = {as_json(self.value)}"


@dataclass(frozen=True)
class HangUp(_Line):
    def __str__(self) -> str:
        return "hang up"


@dataclass(frozen=True)
class Stub(_Line):
    task: str
    outcome: Literal["returns", "fails", "is unavailable", "runs"]
    result: Any = None
    delay: float = 0

    def __str__(self) -> str:
        result = f" {as_json(self.result)}" if self.outcome == "returns" else ""
        delay = f" after {as_duration(self.delay)}" if self.delay else ""
        return f"stub: {self.task} {self.outcome}{result}{delay}"


@dataclass(frozen=True)
class Expect(_Line):
    key: str
    value: Any
    name: str = ""  # the field of a `state`, or the task of a `commit`

    def __str__(self) -> str:
        if self.key == "state":
            return f"state: {self.name} = {as_json(self.value)}"
        if self.key == "commit":
            return f"commit: {self.name} {as_json(self.value) if self.value else ''}".rstrip()
        return f"{self.key}: {as_text(str(self.value))}"


@dataclass(frozen=True)
class Comment(_Line):
    text: str

    def __str__(self) -> str:
        return f"# {' '.join(self.text.split())}"


Act: TypeAlias = Caller | Interrupts | Keypad | Silence | Wait | Signal | HangUp
Step: TypeAlias = Act | Stub | Expect | Comment


@dataclass(frozen=True)
class Script:
    name: str
    steps: list[Step]
    graph: str | None = None  # as AGENT is on the command line
    now: dt.datetime = MONDAY
    caller: str | None = None
    model: str | None = None
    path: Path | None = field(default=None, compare=False)
    line: int = field(default=0, compare=False)

    @property
    def is_a_call(self) -> bool:
        return any(isinstance(step, Interrupts | Keypad | Silence) for step in self.steps)

    def in_order(self) -> list[Act | Stub | Expect | None]:
        """None is the conversation's opening, which comes after the first stubs."""
        steps = [step for step in self.steps if not isinstance(step, Comment)]
        opening = len(list(takewhile(lambda step: isinstance(step, Stub), steps)))
        return [*steps[:opening], None, *steps[opening:]]

    def __str__(self) -> str:
        now = self.now.isoformat(" ", "seconds" if self.now.second else "minutes")
        settings = {"test": self.name, "graph": self.graph, "now": now, "from": self.caller, "model": self.model}
        lines = [*(f"{key}: {as_text(value)}" for key, value in settings.items() if value), *map(str, self.steps)]
        return "\n".join(lines) + "\n"


def as_text(text: str) -> str:
    """Quoted where it could be taken for anything but itself, as a caller's line break could be for a new step."""
    plain = text and text == text.strip() and text.isprintable() and text[0] not in '"“„”'
    return text if plain else as_json(text)


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)


def as_duration(seconds: float) -> str:
    unit = next((unit for unit, size in UNITS.items() if seconds >= size and seconds % size == 0), "s")
    return f"{seconds / UNITS[unit]:.10g}{unit}"
