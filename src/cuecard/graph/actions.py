"""What a node returns, and the words that it says."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Cue:
    """A line that the model words. `fallback` is said when there is no model, or its wording is unsafe."""

    instruction: str
    _: KW_ONLY
    fallback: str


Words: TypeAlias = str | Cue
Fields: TypeAlias = str | Sequence[str]


@dataclass(frozen=True)
class End:
    """Hang up."""


END = End()


@dataclass(frozen=True)
class Route:
    """Go to another node. `update` sets values, `assume` fills what the caller has not said, `again` clears."""

    target: str | End
    say: Words | None = None
    _: KW_ONLY
    update: Mapping[str, Any] = field(default_factory=dict)
    assume: Mapping[str, Any] = field(default_factory=dict)
    again: Fields = ()


@dataclass(frozen=True)
class Interrupt:
    """Stay, drop this visit's steps and wait for the caller. After a commit it declares that nothing changed."""

    say: Words
    again: Fields = ()


@dataclass(frozen=True)
class Done:
    """End this flow. `update` leaves values for a node that `amends` it."""

    say: Words | None = None
    _: KW_ONLY
    update: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Transfer:
    """Hand the call to a person or another line."""

    to: str
    say: Words | None = None


Action: TypeAlias = Route | Interrupt | Done | Transfer | End


def names(fields: Fields) -> list[str]:
    return [fields] if isinstance(fields, str) else list(fields)
