"""Hearing a `When`, which is built up from days and times that may come in any order, over several turns."""

import datetime as dt
import re
from dataclasses import dataclass, replace
from typing import Any

from .clock import WithinHours, part_name
from .kind import Context, Mention, Reading, Sure, one_of, without_overlaps
from .language.calendar import Days
from .language.days import Outlook, find_days
from .language.speech import Pattern, Speech
from .language.times import ALL_DAY, DAY_PART, DAY_PARTS, Clock, Hours, Soon, find_clocks, narrow, say_time
from .window import When, say_when

HORIZON = dt.timedelta(14)  # how far an open-ended window reaches
_LATE = Pattern(r"as late as (?:you can|possible)|last thing")
_ANY_TIME = Pattern(r"any time|anytime|all day")
_NUDGE = Pattern(r"(?:(?P<count>\d\d?|an|half an) (?P<unit>hour|minute)s? )?(?P<way>earlier|later)(?! than)")
_FROM = re.compile(r"\b(?:after|past|later than|from|starting|not before|no earlier than)(?: about| around| on)?$")
_UNTIL = re.compile(r"\b(?:before|by|until|till|earlier than|not after|no later than|up to)(?: about| around)?$")
_JOINS = ({"to"}, {"-"}, {"until"}, {"till"}, {"through"}, {"and"}, {"but", "before"}, {"and", "before"})


@dataclass(frozen=True)
class Draft:
    """What is known so far. At most one of `clock` and `daily` is set."""

    days: Days | None = None
    clock: Clock | None = None
    daily: Hours | None = None

    @classmethod
    def of(cls, when: When) -> "Draft":
        days = Days(when.start.date(), when.end.date())
        if when.exact or (when.daily and when.daily[0] == when.daily[1]):
            return cls(days, clock=(when.daily[0] if when.daily else when.start.time(),))
        return cls(days, daily=when.daily and Hours(*when.daily))

    @classmethod
    def load(cls, parts: dict[str, list[str]]) -> "Draft":
        days, clock, daily = parts["days"], parts["clock"], parts["daily"]
        return cls(
            Days(*map(dt.date.fromisoformat, days)) if days else None,
            tuple(map(dt.time.fromisoformat, clock)) or None,
            Hours(*map(dt.time.fromisoformat, daily)) if daily else None,
        )

    def dump(self) -> dict[str, list[str]]:
        return {name: [part.isoformat() for part in getattr(self, name) or ()] for name in ("days", "clock", "daily")}


@dataclass(frozen=True, kw_only=True)
class WhenKind(WithinHours):
    nouns = frozenset({"day", "dat", "tim"})

    def find(self, speech: Speech, context: Context) -> list[Mention]:
        known = self._known(context)
        mentions = find_days(
            speech, Outlook(context, "future", known.days if context.current or context.parts else None)
        )
        mentions += find_clocks(speech, context)
        mentions += [Mention(m.start, m.end, DAY_PARTS[part_name(m)]) for m in speech.find(DAY_PART)]
        mentions += [Mention(m.start, m.end, DAY_PARTS["late afternoon"]) for m in speech.find(_LATE)]
        mentions += [Mention(m.start, m.end, ALL_DAY, Sure.LIKELY) for m in speech.find(_ANY_TIME)]
        mentions += [Mention(m.start, m.end, hours) for m in speech.find(_NUDGE) if (hours := _nudged(m, known))]
        return without_overlaps(mentions)

    def _known(self, context: Context) -> Draft:
        if context.parts:
            return Draft.load(context.parts)
        last = context.current or context.cleared
        return Draft.of(last) if last else Draft()

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        known = self._known(context)
        day_mentions = [m for m in mentions if isinstance(m.data, Days | Reading)]
        time_mentions = [m for m in mentions if not isinstance(m.data, Days | Reading)]
        days = _days(day_mentions, speech, context.today, known.days)
        said = self._times(time_mentions, speech, known)
        if days is None and said is None:
            return None
        if said is None:
            # A time that a node turned down is not carried over to another day.
            keeps_time = context.current or context.parts or speech.has(SAME_TIME)
            said = known if keeps_time else Draft()
        if isinstance(said.clock, Soon):
            days = Days(said.clock.day, said.clock.day)
        elif any("tonight" in speech.figures[m.start : m.end] for m in day_mentions) and not time_mentions:
            said = Draft(daily=DAY_PARTS["evening"])
        if isinstance(days, Reading):
            drafts = [replace(said, days=Days(day, day)) for day in days.options]
            options = [when for draft in drafts if (when := self._build(draft, context).value)]
            unfinished = replace(said, days=None).dump()
            return (
                Reading(options=options) if options else Reading(problem=days.problem or "which_day", parts=unfinished)
            )
        reading = self._build(replace(said, days=days or known.days), context)
        current, value = context.current, reading.value
        reading.refines = bool(current and (days is None or (value and value.start in current))) and not current.exact
        return reading

    def _times(self, mentions: list[Mention], speech: Speech, known: Draft) -> Draft | None:
        wanted = [m for m in mentions if not m.rejected or _bound(speech, m)]
        parts = [m.data for m in wanted if isinstance(m.data, Hours)]
        clocks = [m for m in wanted if _is_clock(m.data)]
        if not clocks:
            ruled_out = [m.data for m in mentions if isinstance(m.data, Hours) and m.rejected]
            if ruled_out and not parts:
                out = ruled_out[-1]
                return Draft(
                    daily=Hours(out.end, ALL_DAY.end) if out.start.hour < 11 else Hours(ALL_DAY.start, out.start)
                )
            if parts and known.clock and len(known.clock) > 1:
                return Draft(clock=narrow(known.clock, parts[-1]))
            return Draft(daily=None if parts[-1] == ALL_DAY else parts[-1]) if parts else None
        last = clocks[-1]
        if len(clocks) > 1 and set(speech.words[clocks[-2].end : last.start]) in _JOINS:
            return Draft(daily=self._between(clocks[-2].data, last.data))
        clock = narrow(last.data, self.open, parts[-1] if parts else known.daily)
        if bound := _bound(speech, last):
            edge = narrow(clock, _WAKING)[0]
            return Draft(daily=Hours(edge, ALL_DAY.end) if bound == "from" else Hours(ALL_DAY.start, edge))
        if len(clocks) > 1 and speech.words[clocks[-2].end : last.start] == ["or"]:
            return Draft(daily=self._between(clocks[-2].data, last.data))
        return Draft(clock=last.data if isinstance(last.data, Soon) else clock)

    def _between(self, first: Clock, second: Clock) -> Hours:
        end = narrow(second, self.open, _WAKING)[0]
        start = max((time for time in first if time <= end), default=first[0])
        return Hours(min(start, end), max(start, end))

    def _build(self, draft: Draft, context: Context) -> Reading:
        if draft.clock and not self.open.holds(draft.clock[0]):
            return self.closed(replace(draft, clock=None).dump())
        if draft.days is None:
            if draft.clock:
                return Reading(problem="which_day", parts=draft.dump())
            # "After 3" is the next afternoon that is still to come.
            ends = min((draft.daily or ALL_DAY).end, self.open.end)
            first = context.today + dt.timedelta(context.now.time() >= ends)
            draft = replace(draft, days=Days(first, first if draft.daily else first + HORIZON))
        assert draft.days
        if draft.clock and draft.days.first == draft.days.last:
            return self._exact(draft.days.first, draft, context)
        if draft.clock:
            time = narrow(draft.clock, _WAKING)[0]
            draft = replace(draft, daily=Hours(time, time))
        return self._window(draft, context)

    def _exact(self, day: dt.date, draft: Draft, context: Context) -> Reading:
        zone, retry = context.now.tzinfo, replace(draft, clock=None).dump()
        moments = []
        for time in draft.clock or ():
            first, second = (dt.datetime.combine(day, time.replace(fold=fold), zone) for fold in (0, 1))
            if first.timestamp() > second.timestamp():
                if len(draft.clock or ()) == 1:
                    return Reading(problem="time_skipped", detail={"time": say_time(time)}, parts=retry)
                continue
            # Fixed offsets, because Python calls the two halves of a repeated hour equal.
            moments += [
                moment.astimezone(dt.timezone(moment.utcoffset() or dt.timedelta())) for moment in (first, second)
            ]
        coming = [
            When(start=moment, end=moment)
            for moment in moments
            if moment >= context.now.replace(second=0, microsecond=0)
        ]
        if not coming:
            return Reading(problem="in_the_past", parts=retry if day >= context.today else None)
        reading = one_of(coming)
        reading.parts = draft.dump() if reading.options else None
        return reading

    def _window(self, draft: Draft, context: Context) -> Reading:
        assert draft.days
        opens = self.open if self.open.start < self.open.end else ALL_DAY
        daily = draft.daily or ALL_DAY
        first, last = max(daily.start, opens.start), min(daily.end, opens.end)
        if first > last or (first == last and daily.start != daily.end):
            return self.closed(replace(draft, daily=None).dump())
        start = dt.datetime.combine(draft.days.first, first, context.now.tzinfo)
        end = dt.datetime.combine(draft.days.last, last, context.now.tzinfo)
        if end <= context.now:
            return Reading(problem="in_the_past")
        now = context.now.replace(second=0, microsecond=0)
        return Reading(When(start=max(start, now), end=end, daily=draft.daily))

    def say(self, value: When, context: Context) -> str:
        said = say_when(value, month_first=context.month_first)
        local = value.start.astimezone(context.now.tzinfo)
        if value.exact and local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset():
            return f"{said}, {'after' if local.fold else 'before'} the clocks change"
        return said

    def example(self, context: Context) -> str:
        return f"Tuesday at {say_time(narrow((dt.time(14, 30), self.open.start), self.open)[0])}"

    def suggestions(self, context: Context) -> list[str]:
        return ["As soon as possible", "Tomorrow", "Next week"]


_WAKING = Hours(dt.time(8), dt.time(19, 59))
SAME_TIME = Pattern("same time")


def _is_clock(data: Any) -> bool:
    return type(data) in (tuple, Soon)


def _bound(speech: Speech, mention: Mention) -> str:
    """Whether "after" or "before" makes a mention the edge of a window."""
    before = speech.before(mention.start, 4)
    onward = speech.figures[mention.end : mention.end + 2]
    if re.search(r"\b(?:not|no|cant|cannot|nothing)\b.*\b(?:before|until|till|earlier than)$", before):
        return "from"
    if re.search(r"\b(?:not|no|cant|cannot|nothing)\b.*\b(?:after|past|later than)$", before):
        return "until"
    if re.search(r"\b(?:works?|working|busy|class|school|meetings?|away) (?:until|till)$", before):
        return "from"
    if mention.rejected:
        return ""
    if _FROM.search(before) or onward == ["or", "later"] or onward[:1] in (["onward"], ["onwards"]):
        return "from"
    return "until" if _UNTIL.search(before) or onward == ["or", "earlier"] else ""


def _nudged(match: Any, known: Draft) -> Hours | Clock | None:
    """What "later" and "an hour earlier" mean next to the time under discussion."""
    if not known.clock:
        return None
    minutes = 1
    if match["count"]:
        count = int(match["count"]) if match["count"].isdigit() else 1 if match["count"] == "an" else 0.5
        minutes = int(count * (60 if match["unit"] == "hour" else 1))
    step = dt.timedelta(minutes=minutes if match["way"] == "later" else -minutes)
    time = (dt.datetime.combine(dt.date(2000, 1, 2), known.clock[0]) + step).time()
    if match["count"]:
        return (time,)
    return Hours(time, ALL_DAY.end) if match["way"] == "later" else Hours(ALL_DAY.start, time)


def _days(mentions: list[Mention], speech: Speech, today: dt.date, known: Days | None) -> Days | Reading | None:
    wanted = [m for m in mentions if not m.rejected or _bound(speech, m)]
    ruled_out = [m.data for m in mentions if m not in wanted and isinstance(m.data, Days)]
    if not wanted:
        if not ruled_out:
            return None
        wide = known if known and known.first < known.last else None
        return _avoiding(wide or Days(today, today + HORIZON), ruled_out, today)
    last = wanted[-1]
    days: Days | Reading = last.data
    if isinstance(days, Reading):
        return days
    if len(wanted) > 1 and isinstance(earlier := wanted[-2].data, Days):
        between = set(speech.words[wanted[-2].end : last.start]) - {"on", "the", "maybe"}
        if between == {"or"} and abs((days.first - earlier.last).days) > 1:
            return one_of([earlier.first, days.first])
        if between in _JOINS or between == {"or"}:
            days = Days(min(earlier.first, days.first), max(earlier.last, days.last))
        elif days.first <= earlier.first and earlier.last <= days.last:
            days = earlier  # "Tuesday, as soon as possible"
    elif (bound := _bound(speech, last)) and not (days.first < days.last and speech.at(last.start - 1) == "from"):
        strict = dt.timedelta(speech.at(last.start - 1) in ("after", "before", "than") and not last.rejected)
        first = (days.last if strict else days.first) + strict
        days = (
            Days(first, first + HORIZON)
            if bound == "from"
            else Days(today, (days.first if strict else days.last) - strict)
        )
    return _avoiding(days, ruled_out, today) if ruled_out and days.first < days.last else days


def _avoiding(days: Days, ruled_out: list[Days], today: dt.date) -> Days | Reading:
    """The first useful run of days with none ruled out, so that `start` and `end` alone are enough to obey it."""
    weekdays = {out.first.weekday() for out in ruled_out if out.first == out.last}
    run: list[dt.date] = []
    for offset in range((days.last - days.first).days + 1):
        day = days.first + dt.timedelta(offset)
        if day.weekday() not in weekdays and not any(out.first <= day <= out.last for out in ruled_out):
            run.append(day)
        elif any(free > today and free.weekday() < 5 for free in run):
            break
        else:
            run = []
    return Days(run[0], run[-1]) if run else Reading(problem="which_day")
