"""Forms: what the caller must supply, as a Pydantic model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pydantic
from pydantic_core import CoreSchema, PydanticUndefined

from .actions import Words
from .codec import timeless

_PYDANTIC_OPTIONS = frozenset(
    "default_factory gt ge lt le multiple_of min_length max_length max_digits decimal_places pattern title".split()
)


class Form(pydantic.BaseModel):
    """Subclass this and name it in a node's signature. The node runs once the form is valid."""

    model_config = pydantic.ConfigDict(defer_build=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: pydantic.GetCoreSchemaHandler) -> CoreSchema:
        schema: CoreSchema = timeless(handler(source))
        return schema


@dataclass(frozen=True, eq=False)
class Declared:
    """What `Ask` and `Fact` record on a field, beside Pydantic's own metadata."""

    question: Words | None = None
    fact: bool = False
    keep: bool = False
    sensitive: bool = False
    why: str | None = None
    say: Callable[[Any], str] | None = None
    options: dict[str, Any] = field(default_factory=dict)


def Ask(
    question: Words,
    *,
    default: Any = PydanticUndefined,
    description: str | None = None,
    examples: Sequence[str] = (),
    sensitive: bool = False,
    keep: bool = False,
    why: str | None = None,
    say: Callable[[Any], str] | None = None,
    **options: Any,
) -> Any:
    """A field that the caller supplies.

    With a `default` it is taken when volunteered and never asked for. `keep` makes it outlive the flow,
    `why` answers "why do you need that?", and `say` words its value. Other options are Pydantic's
    constraints (`ge`, `max_length`...) or the kind's own (`hours`, `pattern`, `synonyms`...).
    """
    constraints = {name: value for name, value in options.items() if name in _PYDANTIC_OPTIONS}
    info = pydantic.Field(default, description=description, examples=list(examples), **constraints)
    for_kind = {name: value for name, value in options.items() if name not in constraints or name == "pattern"}
    info.metadata.append(Declared(question, keep=keep, sensitive=sensitive, why=why, say=say, options=for_kind))
    return info


def Fact(default: Any = PydanticUndefined, *, keep: bool = False, sensitive: bool = False, **options: Any) -> Any:
    """A field that only nodes can set. Until one does it is its default, or else None, False or []."""
    info = pydantic.Field(default, **options)
    info.metadata.append(Declared(fact=True, keep=keep, sensitive=sensitive))
    return info
