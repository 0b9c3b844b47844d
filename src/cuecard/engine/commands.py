"""The closed set of things that a caller can mean. Understanding makes them and the engine obeys them."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from msgspec import Struct


class _Command(Struct, tag=True, frozen=True, omit_defaults=True):
    pass


class Set(_Command, frozen=True):
    """Words for a field. They came to a value, to `options` to ask about, or to a `problem` (a line's name)."""

    field: str
    quote: str
    value: Any = None
    options: list[Any] = []
    problem: str | None = None
    detail: dict[str, str] = {}
    parts: Any = None
    correction: bool = False  # the caller signalled a change
    by: str = "parser"

    @property
    def complete(self) -> bool:
        return not self.options and self.problem is None


class Yes(_Command, frozen=True):
    pass


class No(_Command, frozen=True):
    pass


class Choose(_Command, frozen=True):
    """Positions among the offered options: one is a pick, several narrow it down, and none rejects all."""

    positions: list[int]
    sure: bool = True  # if not, the pick is put to the caller first


class Change(_Command, frozen=True):
    """The caller wants to change a field and has not said to what."""

    field: str


class Start(_Command, frozen=True):
    node: str
    values: list[Set] = []
    another: bool = False
    sure: bool = True  # if not, and the flow would end the call at once, the caller is asked first
    instead: bool = False  # of the active flow, and not as well as it
    hints: list[str] = []  # words that no field took, which may pick among records: "cancel Ana's"
    said: str = ""  # the opening words, for a node that converses


class Answer(_Command, frozen=True):
    """The author's answer to a side question."""

    text: str


class Talk(_Command, frozen=True):
    """Words for the model in an open conversation."""

    text: str


class Repair(_Command, frozen=True):
    name: str


class Either(_Command, frozen=True):
    """The words could mean any of these, so ask."""

    commands: list[Start | Set]


Command: TypeAlias = Set | Yes | No | Choose | Change | Start | Answer | Talk | Repair | Either


def sets_in(commands: Iterable[Command]) -> Iterator[Set]:
    """Every value that they carry, however deep."""
    for command in commands:
        if isinstance(command, Set):
            yield command
        elif isinstance(command, Start | Either):
            yield from sets_in(command.values if isinstance(command, Start) else command.commands)
