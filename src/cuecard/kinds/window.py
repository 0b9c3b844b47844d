"""`When`, the value that nodes and tasks get for a day and time."""

import datetime as dt
from typing import Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from .language.calendar import say_day
from .language.times import ALL_DAY, DAY_PARTS, Hours, say_time


class When(BaseModel):
    """An exact time (`start == end`) or a window, in the business's zone.

    `daily` is the part of each day that was asked for, when there is one: "next week, in the afternoon".
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    start: AwareDatetime
    end: AwareDatetime
    daily: tuple[dt.time, dt.time] | None = Field(default=None, exclude_if=lambda daily: daily is None)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("The end comes before the start.")
        return self

    @property
    def exact(self) -> bool:
        return self.start == self.end

    def __contains__(self, moment: dt.datetime) -> bool:
        """Whether a moment, given in the business's zone, suits the caller."""
        return self.start <= moment <= self.end and (self.daily is None or _within(self.daily, moment.time()))

    def __str__(self) -> str:
        return say_when(self, month_first=True)


def _within(daily: tuple[dt.time, dt.time], time: dt.time) -> bool:
    """Noon is not in the morning, and 3 is not before 3."""
    return time == daily[0] or (Hours(*daily).holds(time) and time != daily[1])


def say_when(when: When, *, month_first: bool) -> str:
    first, last = (say_day(moment.date(), month_first=month_first) for moment in (when.start, when.end))
    if when.exact:
        return f"{first} at {say_time(when.start.time())}"
    days = first if first == last else f"{first} to {last}"
    if when.daily is None:
        return days
    # "Later than 3" starts a minute past, which nobody says.
    start, end = when.daily[0].replace(minute=when.daily[0].minute - (when.daily[0].minute % 5 == 1)), when.daily[1]
    end = (
        dt.datetime.combine(dt.date.min, end) + dt.timedelta(minutes=end.minute % 5 == 4 and end != ALL_DAY.end)
    ).time()
    part = next(
        (name for name, hours in DAY_PARTS.items() if hours == when.daily and name.endswith(("ing", "noon"))), ""
    )
    if part and part != "first thing":
        return f"{days} in the {part}"
    if start == end:
        return f"{days} at {say_time(start)}"
    if end == ALL_DAY.end or start == ALL_DAY.start:
        return f"{days} after {say_time(start)}" if end == ALL_DAY.end else f"{days} before {say_time(end)}"
    return f"{days} between {say_time(start)} and {say_time(end)}"
