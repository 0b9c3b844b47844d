"""Calendar arithmetic, and saying a day."""

import calendar
import datetime as dt
from typing import NamedTuple

from ..kind import Context
from .lexicon import MONTHS, WEEKDAYS


class Days(NamedTuple):
    first: dt.date
    last: dt.date


def date_or_none(year: int, month: int, day: int) -> dt.date | None:
    try:
        return dt.date(year, month, day)
    except ValueError:
        return None


def in_locale_order(a: int, b: int, context: Context) -> tuple[int, int]:
    """Day and month from "3/4", unless only the other order makes a date."""
    day, month = (b, a) if context.month_first else (a, b)
    return (month, day) if month > 12 else (day, month)


def add_months(day: dt.date, months: int) -> dt.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def whole_month(day: dt.date) -> Days:
    return Days(day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1]))


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def weekday_number(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])


def monday_of(day: dt.date) -> dt.date:
    return day - dt.timedelta(day.weekday())


def next_weekday(weekday: int, after: dt.date) -> dt.date:
    return after + dt.timedelta((weekday - after.weekday() - 1) % 7 + 1)


def say_day(day: dt.date, *, month_first: bool = True, today: dt.date | None = None) -> str:
    """A near day with its weekday, and a distant one with its year."""
    month = MONTHS[day.month - 1].title()
    date = f"{month} {day.day}" if month_first else f"{day.day} {month}"
    comma = "," if month_first else ""
    if today and not -31 < (day - today).days < 330:
        return f"{date}{comma} {day.year}"
    return f"{WEEKDAYS[day.weekday()].title()}{comma} {date}"
