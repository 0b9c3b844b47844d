"""What a caller might say for a field. Words, so that the real readers hear them and a script can repeat them."""

import datetime as dt
import math
import string
from collections.abc import Sequence
from random import Random
from typing import Any

import regex

from cuecard.graph.fields import Field
from cuecard.kinds import Context, Kind
from cuecard.kinds.clock import ClockKind
from cuecard.kinds.code import CodeKind
from cuecard.kinds.day import DayKind
from cuecard.kinds.email import EmailKind
from cuecard.kinds.language.times import say_time
from cuecard.kinds.many import ListKind
from cuecard.kinds.money import MoneyKind
from cuecard.kinds.name import NameKind
from cuecard.kinds.number import NumberKind
from cuecard.kinds.phone import PhoneKind
from cuecard.kinds.text import TextKind
from cuecard.kinds.when import WhenKind

from .made_up import EMAILS, NAMES, PHONES, a_number

DAYS = "today, tomorrow, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday, next Monday".split(", ")
TEXTS = ["the usual arrangement", "a replacement for the broken blue one", "12 Station Road", "quickly"]
LONGEST_CODE = 30


def an_answer(field: Field, context: Context, random: Random, constants: Sequence[Any]) -> str:
    """`constants` come from the nodes that read the field, so that their comparisons go both ways."""
    assert field.kind
    kind, examples = field.kind.element, field.kind.about.examples
    if examples and random.random() < 0.4:
        return random.choice(examples)
    count = random.choice((1, 1, 2, 3)) if isinstance(field.kind, ListKind) else 1
    picks = [
        random.choice(_words(kind, field, context, random, constants) or [*examples] or TEXTS) for _ in range(count)
    ]
    return " and ".join(dict.fromkeys(picks))


def _words(kind: Kind, field: Field, context: Context, random: Random, constants: Sequence[Any]) -> list[str]:
    mentioned = [one for one in constants if isinstance(one, str)]
    match kind:
        case NumberKind() | MoneyKind():
            return [f"{a_number(random, constants, *_limits(field)):.12g}"]
        case WhenKind():
            day, time = random.choice(DAYS), _a_time(kind, random)
            return [f"{day} at {time}"] * 4 + [day, f"{day} afternoon", "next week", "as soon as possible"]
        case ClockKind():
            return [_a_time(kind, random)]
        case DayKind():
            past = kind.tense == "past" or (kind.tense == "any" and random.random() < 0.2)
            days = (
                -random.choice((3, 400, 5000, 15_000, 30_000)) if past else random.choice((0, 1, 2, 5, 6, 9, 40, 200))
            )
            date = context.today + dt.timedelta(days)
            return [f"{date:%B} {date.day}, {date.year}"]
        case NameKind():
            return [*NAMES, *NAMES, "Maria"]
        case PhoneKind():
            return PHONES
        case EmailKind():
            return EMAILS
        case CodeKind():
            pattern = regex.compile(kind.pattern)
            return [_a_code(pattern, random), *filter(pattern.fullmatch, mentioned)]
        case TextKind():
            return mentioned if mentioned and random.random() < 0.3 else TEXTS
    return [*kind.suggestions(context), *filter(None, [kind.example(context)])]


def _limits(field: Field) -> tuple[float, float]:
    def found(name: str, step: int) -> list[float]:
        limits = [getattr(rule, name, None) for rule in field.info.metadata]
        return [float(getattr(limit, "amount", limit)) + step for limit in limits if limit is not None]

    high = min(found("le", 0) + found("lt", -1), default=math.inf)
    low = max(found("ge", 0) + found("gt", 1), default=0)
    return min(low, high), max(low, high)


def _a_time(kind: WhenKind | ClockKind, random: Random) -> str:
    times = [dt.time(hour, minute) for hour in range(24) for minute in (0, 30)]
    return say_time(random.choice([time for time in times if kind.open.holds(time)] or [kind.open.start]))


def _a_code(pattern: "regex.Pattern[str]", random: Random) -> str:
    """One character at a time, each of which leaves a match possible."""
    code, letters = "", list(string.ascii_uppercase + string.digits * 3 + "-")
    while len(code) < LONGEST_CODE and not pattern.fullmatch(code):
        random.shuffle(letters)
        if not (letter := next((one for one in letters if pattern.fullmatch(code + one, partial=True)), "")):
            break
        code += letter
    return code
