"""The grammar of spoken times of day."""

import datetime as dt
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ..kind import Context, Mention, Sure, without_overlaps
from .lexicon import MONTHS, WEEKDAYS, stem
from .speech import Match, Pattern, Speech, is_pronoun

Clock = tuple[dt.time, ...]  # every reading of a time: "at 7" is 07:00 or 19:00


class Hours(NamedTuple):
    """A stretch of the day. It may run past midnight."""

    start: dt.time
    end: dt.time

    @classmethod
    def parse(cls, text: str) -> "Hours":
        found = re.fullmatch(r"\s*([01]?\d|2[0-3]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-4]):([0-5]\d)\s*", text)
        if not found:
            raise ValueError(f'hours={text!r} is not a range of times; write it like "08:00-18:00"')
        a, b, c, d = map(int, found.groups())
        return cls(dt.time(a, b), dt.time(c, d) if c < 24 else ALL_DAY.end)

    def holds(self, time: dt.time) -> bool:
        return self.start <= time <= self.end if self.start <= self.end else not self.end < time < self.start


ALL_DAY = Hours(dt.time(0), dt.time(23, 59))
DAY_PARTS = {
    name: Hours.parse(hours)
    for name, hours in {
        "early morning": "06:00-09:30",
        "first thing": "06:00-09:30",
        "mid morning": "09:30-11:00",
        "late morning": "10:00-12:00",
        "morning": "06:00-12:00",
        "before lunch": "06:00-12:00",
        "lunchtime": "11:30-14:00",
        "lunch time": "11:30-14:00",
        "after lunch": "13:00-17:00",
        "early afternoon": "12:00-15:00",
        "mid afternoon": "14:00-16:00",
        "late afternoon": "15:00-18:00",
        "afternoon": "12:00-18:00",
        "after school": "15:00-18:00",
        "end of the day": "16:00-19:00",
        "after work": "17:00-22:00",
        "early evening": "17:00-19:00",
        "evening": "17:00-22:00",
        "night": "18:00-24:00",
    }.items()
}
DAY_PART = Pattern(
    r"(?<!good )(?<!last )(?<!same )(?!(?<=^.)(?:morning|afternoon|evening) (?:i|im|id|its|um|can|could|this)\b)"
    rf"(?:in the )?(?P<part>{'|'.join(DAY_PARTS).replace('first', '1st')})s?"
)

_PERIOD = r"morning|afternoon|evening|night|tonight|noon"
_CLOCK = (
    r"(?:(?P<offset>(?:a )?quarter|half|\d\d?)(?:~(?P<minutes>min(?:ute)?s?))?~(?P<way>past|after|to|till?|before)~"
    r"|(?P<half>half)~)?"
    r"(?:(?P<hour>[01]?\d|2[0-4])(?:(?P<mark>[:.]|~|~oh?~(?=\d\b))(?P<minute>[0-5]\d|(?<=[oh][ ])\d)(?::00)?)?"
    r"|(?P<packed>(?:[01]?\d|2[0-3])[0-5]\d)|(?:12 )?(?P<named>noon|midday|midnight))"
)
_SUFFIX = (
    r"(?P<oclock>~(?:oclock|o clock|sharp|ish|hrs|hundred hours))?(?: (?P<meridiem>[ap]~?m))?"
    rf"(?:~(?:in the |at |this |that |in |of the )?(?P<period>{_PERIOD}))?(?P<ish>~ish)?"
)
_TIME = Pattern(_CLOCK.replace("[ ]", r"\x20") + _SUFFIX)
_FROM_NOW = Pattern(
    r"(?P<lead>in )?(?:about )?(?P<count>\d{1,3}|an?|half an|a couple of) (?P<unit>hour|hr|minute|min)s?"
    r"(?P<half> and a half)?(?: (?P<tail>ago|from now))?"
)
_MEALS = {"dinner": "pm", "supper": "pm", "lunch": "noon", "lunchtime": "noon", "breakfast": "am"}
_HINTS = {stem(word): _MEALS.get(word, word) for word in [*_PERIOD.split("|"), *_MEALS]}
_NOW = Pattern(r"(?<!from )(?<!for )(?<!not )(?:right )?now$")
_LEADS = re.compile(r"\b(?:at|@|time is|time to|time for|time)(?: about| around| like| say| maybe)?$")
_HINTS_AT = re.compile(r"\b(?:around|about|by|after|before|until|till|past|later than|earlier than|between|say)$")
_DATES = {*WEEKDAYS, *MONTHS, "today", "tomorrow", "tonight"}
_MOVES = frozenset({"change", "move"})
_ZONES = {
    word: zone
    for zone, words in {
        "America/New_York": "eastern est edt",
        "America/Chicago": "central cst cdt",
        "America/Denver": "mountain mst mdt",
        "America/Los_Angeles": "pacific pst pdt",
        "Europe/London": "uk bst",
        "UTC": "utc gmt",
    }.items()
    for word in words.split()
}
_ONWARD = {*_DATES, *_ZONES, "next", "sharp", "available", "free", "open"}


def find_clocks(speech: Speech, context: Context) -> list[Mention]:
    """Mentions whose data is a `Clock`."""
    said = [_in_our_zone(mention.copy(), speech, context) for mention in speech.once(_clocks)]
    mentions = without_overlaps([*from_now(speech, context), *said])
    for earlier, later in pairwise(mentions):
        # The 5 in "9 till 5" is as sure as the 9, and "from 9 to 5" is a stretch of the day.
        if later.start - earlier.end == 1 and speech.at(earlier.end) in ("to", "till", "until", "-", "and", "or"):
            ranged = (
                speech.at(earlier.end) != "and" and speech.at(earlier.end) != "or" and _MOVES.isdisjoint(speech.words)
            )
            earlier.sure = later.sure = max(earlier.sure, later.sure, Sure.LIKELY if ranged else Sure.BARE)
    return mentions


def _clocks(speech: Speech) -> list[Mention]:
    return [
        mention
        for index, figure in enumerate(speech.figures)
        if (figure[0].isdigit() or figure in ("quarter", "half", "noon", "midday", "midnight"))
        and (mention := _clock_at(speech, index))
    ]


def _in_our_zone(mention: Mention, speech: Speech, context: Context) -> Mention:
    """ "3 pacific" is 6 for a business in New York."""
    if zone := _ZONES.get(speech.at(mention.end)):
        ours, theirs = context.now.utcoffset(), context.now.astimezone(ZoneInfo(zone)).utcoffset()
        minutes = int((ours - theirs).total_seconds() // 60) if ours is not None and theirs is not None else 0
        mention.data, mention.end = tuple(_shift(time, minutes) for time in mention.data), mention.end + 1
    return mention


def _clock_at(speech: Speech, index: int) -> Mention | None:
    match = speech.match(_TIME, index)
    if match is None:
        return None
    if not match["offset"] and match["period"] == "noon" and match["hour"] != "12":
        return None  # "for 2 at noon"
    offset = _offset(match, speech)
    if offset is None:
        # "From 3 to 4" is two times, not three minutes to four.
        match = speech.match(_HOUR_ALONE, index)
        if match is None:
            return None
    if match["named"]:
        hour, minute, period = 12, 0, "night" if match["named"] == "midnight" else "pm"
    else:
        hour, minute = divmod(int(match["packed"]), 100) if match["packed"] else (int(match["hour"]), 0)
        minute += int(match["minute"] or 0)
        period = match["meridiem"].replace(" ", "") or match["period"]
    leading = re.search(rf"(?<!good )\b({_PERIOD})(?: at| around| about)?$", speech.before(index, 3))
    period = period or (leading[1] if leading else "")
    sure = _sureness(match, speech, marked=bool(period or offset or match["oclock"] or match["ish"]))
    padded = (match["hour"] or match["packed"][:-2]).startswith("0") and hour > 0
    period = period or ("am" if padded else _hint(speech, index))
    if hour == 12 and offset and offset < 0 and period == "morning":
        period = "pm"  # A quarter to twelve in the morning is just before noon.
    readings = _readings(hour, minute, period)
    if speech.words[match.end - 1].endswith("ty one") and speech.at(index - 1) in ("the", "that"):
        readings = (*_readings(hour, minute - 1, period), *readings) if minute else readings  # "the nine thirty one"
    clock = tuple(_shift(time, offset or 0) for time in readings)
    return Mention(match.start, match.end, clock, sure) if sure else None


_HOUR_ALONE = Pattern(r"(?P<hour>[01]?\d|2[0-4])")


def _offset(match: Match, speech: Speech) -> int | None:
    """Minutes past or to the hour, or None when the words are no such thing."""
    said = match["offset"]
    if not said:
        return 30 if match["half"] else 0
    if said.isdigit():
        earlier = speech.words[max(match.start - 5, 0) : match.start]
        ranged = speech.at(match.start - 1) in ("from", "between") or not _MOVES.isdisjoint(earlier)
        on_the_dial = int(said) in (5, 10, 15, 20, 25) and not ranged and not speech.noun_at(match.end)
        if int(said) > 59 or not (match["minutes"] or match["way"] == "past" or on_the_dial):
            return None
    minutes = int(said) if said.isdigit() else 30 if said == "half" else 15
    return minutes if match["way"] in ("past", "after") else -minutes


def _sureness(match: Match, speech: Speech, *, marked: bool) -> Sure | None:
    before, after = speech.before(match.start, 3), speech.at(match.end)
    if speech.at(match.start - 1) in ("$", "£", "€") or after in ("$", "£", "€", "%"):
        return None
    if match.end - match.start == 1 and is_pronoun(speech, match.start):
        return None
    if marked or match["mark"] == ":":
        return Sure.CERTAIN
    if speech.noun_at(match.end) and after not in _ONWARD and not (match["minute"] and _LEADS.search(before)):
        return Sure.BARE if match["minute"] and match["mark"] != "." else None
    if after == "of":
        return None
    if _LEADS.search(before):
        return Sure.CERTAIN
    if speech.words[match.start] == "one" and after in ("for", "more", "each") and not _HINTS_AT.search(before):
        return None  # "and one for my sister"
    dated = speech.at(match.start - 1) in _DATES or (after in _DATES and speech.at(match.start - 1) != "for")
    spoken = match["minute"] and match["mark"] != "." and int(match["minute"]) % 5 == 0
    dotted = match["mark"] == "." and match["minute"] in ("00", "15", "30", "45")
    if match["packed"] and int(match["packed"]) % 5:
        return None
    if match["packed"]:
        dated = dated and not match["packed"].startswith(("19", "20"))
    return Sure.LIKELY if _HINTS_AT.search(before) or dated or spoken or dotted else Sure.BARE


def _hint(speech: Speech, index: int) -> str:
    """The part of the day that the words nearby are about, as in "tomorrow evening, say 7"."""
    nearby = range(max(index - 20, 0), min(index + 20, len(speech)))
    hints = [
        at for at in nearby if speech.stems[at] in _HINTS and speech.words[at] != "even" and speech.at(at - 1) != "good"
    ]
    return _HINTS[speech.stems[min(hints, key=lambda at: abs(at - index))]] if hints else ""


def _readings(hour: int, minute: int, period: str) -> Clock:
    if hour > 12 or (hour == 0 and period not in ("pm", "afternoon")):
        return (dt.time(hour % 24, minute),)
    early, late = dt.time(hour % 12, minute), dt.time(hour % 12 + 12, minute)
    if period in ("night", "tonight"):
        return (early,) if hour % 12 < 5 else (late,)
    if period == "noon":
        return (early,) if 10 <= hour < 12 else (late,)
    return (early, late) if not period else (early,) if period in ("am", "morning") else (late,)


def _shift(time: dt.time, minutes: int) -> dt.time:
    return dt.time(*divmod((time.hour * 60 + time.minute + minutes) % 1440, 60))


class Soon(tuple[dt.time, ...]):
    """A clock time counted from now, which also fixes the day."""

    day: dt.date


def from_now(speech: Speech, context: Context) -> Iterator[Mention]:
    for match in speech.find(_NOW) if context.asked and len(speech) <= 4 else ():
        yield _in_minutes(match, 0, context)
    for match in speech.find(_FROM_NOW):
        if match["lead"] or match["tail"]:
            count = int(match["count"]) if match["count"].isdigit() else {"h": 0.5, "a": 1}[match["count"][0]]
            count += 0.5 * bool(match["half"]) + ("couple" in match["count"])
            minutes = count * (60 if match["unit"][0] == "h" else 1) * (-1 if match["tail"] == "ago" else 1)
            yield _in_minutes(match, minutes, context)


def _in_minutes(match: Match, minutes: float, context: Context) -> Mention:
    then = (context.now.astimezone(dt.UTC) + dt.timedelta(minutes=minutes)).astimezone(context.now.tzinfo)
    clock = Soon((dt.time(then.hour, then.minute),))
    clock.day = then.date()
    return Mention(match.start, match.end, clock)


def narrow(clock: Clock, *stretches: Hours | None) -> Clock:
    """Drop the readings outside each stretch in turn, but never the last one left."""
    for hours in stretches:
        clock = tuple(time for time in clock if hours is None or hours.holds(time)) or clock
    return clock


def say_time(time: dt.time) -> str:
    minutes = f":{time.minute:02}" if time.minute else ""
    return f"{time.hour % 12 or 12}{minutes} {'AM' if time.hour < 12 else 'PM'}"
