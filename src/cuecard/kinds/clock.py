"""Times of day."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property

from .kind import Context, Kind, Mention, Reading, Sure, one_of
from .language.speech import Match, Speech
from .language.times import ALL_DAY, DAY_PART, DAY_PARTS, Hours, find_clocks, narrow, say_time


@dataclass(frozen=True, kw_only=True)
class WithinHours(Kind):
    hours: str | None = None

    hint = "hint_date"

    def __post_init__(self) -> None:
        self.open  # noqa: B018  A mistake in `hours` shows when the graph loads.

    @cached_property
    def open(self) -> Hours:
        return Hours.parse(self.hours) if self.hours else ALL_DAY

    def closed(self, parts: object = None) -> Reading:
        detail = {"start": say_time(self.open.start), "end": say_time(self.open.end)}
        return Reading(problem="outside_hours", detail=detail, parts=parts)


@dataclass(frozen=True, kw_only=True)
class ClockKind(WithinHours):
    nouns = frozenset({"tim"})

    def find(self, speech: Speech, context: Context) -> list[Mention]:
        if clocks := find_clocks(speech, context):
            return clocks
        return [Mention(match.start, match.end, part_name(match), Sure.BARE) for match in speech.find(DAY_PART)]

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        readings = [
            Mention(mention.start, mention.end, self._read(mention, context), rejected=mention.rejected)
            for mention in mentions
        ]
        return super().resolve(readings, speech, context)

    def _read(self, mention: Mention, context: Context) -> dt.time | Reading:
        if isinstance(mention.data, str):
            return Reading(problem="which_time", parts=mention.data)
        clock = narrow(mention.data, self.open, DAY_PARTS.get(context.parts))
        if not self.open.holds(clock[0]):
            return self.closed()
        return clock[0] if len(clock) == 1 else one_of(clock)

    def say(self, value: dt.time, context: Context) -> str:
        return say_time(value)

    def example(self, context: Context) -> str:
        return say_time(narrow((dt.time(14, 30), self.open.start), self.open)[0])


def part_name(match: Match) -> str:
    return match["part"].replace(",", " ").replace("1st", "first")
