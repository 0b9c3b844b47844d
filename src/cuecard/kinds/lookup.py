"""From a field's type to its kind."""

import datetime as dt
from dataclasses import fields, replace
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import FutureDate, PastDate

from .choice import ChoiceKind
from .clock import ClockKind
from .day import DayKind
from .kind import About, Kind
from .many import ListKind
from .money import Money, MoneyKind
from .number import NumberKind
from .text import TextKind
from .when import WhenKind
from .window import When
from .yes_no import YesNoKind

_BY_TYPE: dict[Any, Kind] = {
    str: TextKind(),
    bool: YesNoKind(),
    int: NumberKind(),
    float: NumberKind(whole=False),
    Decimal: NumberKind(whole=False),
    dt.date: DayKind(),
    PastDate: DayKind(tense="past"),
    FutureDate: DayKind(tense="future"),
    dt.time: ClockKind(),
    When: WhenKind(),
    Money: MoneyKind(),
}


def kind_of(annotation: Any) -> Kind | None:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        declared = [kind for kind in arguments[1:] if isinstance(kind, Kind)]
        return declared[-1] if declared else kind_of(arguments[0])
    if origin in (Union, UnionType):
        members = [member for member in arguments if member is not NoneType]
        return kind_of(members[0]) if len(members) == 1 else None
    if origin is Literal:
        return ChoiceKind(choices=arguments)
    if origin is list:
        item = kind_of(arguments[0])
        return ListKind(item=item) if item else None
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return ChoiceKind(choices=tuple(annotation))
    return _BY_TYPE.get(annotation)


def configured(kind: Kind, about: About, options: dict[str, Any]) -> Kind:
    """The kind for one field. Raises ValueError for an option that it does not take."""
    if isinstance(kind, ListKind):
        return replace(kind, about=about, item=configured(kind.item, about, options))
    known = {option.name for option in fields(kind)} - {"about"}
    if unknown := sorted(options.keys() - known - {"pattern"}):
        takes = f"it takes {', '.join(sorted(known))}" if known else "it takes none"
        raise ValueError(f"{unknown[0]}= is not an option of this kind of value; {takes}")
    return replace(kind, about=about, **{name: value for name, value in options.items() if name in known})
