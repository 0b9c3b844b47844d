"""The grammar of spoken days. Each rule is a pattern and the days that it means."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ..kind import Context, Mention, Reading, Sure, one_of, without_overlaps
from .calendar import (
    Days,
    add_months,
    date_or_none,
    in_locale_order,
    monday_of,
    month_number,
    next_weekday,
    weekday_number,
    whole_month,
)
from .lexicon import MONTHS, WEEKDAYS
from .speech import Match, Pattern, Speech

Tense = Literal["past", "future", "any"]


@dataclass(frozen=True)
class Outlook:
    """Where days are counted from."""

    context: Context
    tense: Tense = "any"
    near: Days | None = None  # the days under discussion: "Thursday" then means that week's
    after: dt.date | None = None  # an earlier day of the same stay or trip

    @property
    def today(self) -> dt.date:
        return self.context.today

    @property
    def past(self) -> bool:
        return self.tense == "past"


Meaning = dt.date | Days | Reading | None
Rule = Callable[[Match, Speech, Outlook], Meaning]
_RULES: dict[str, list[tuple[Pattern, Rule]]] = {}  # by the sign in _SIGNS that they need

FULL_WEEKDAY = "|".join(WEEKDAYS)
ANY_WEEKDAY = rf"(?:{FULL_WEEKDAY})s?|mon|tues?|weds?|thur?s?|fri|sat|sun"
WEEKDAY = rf"(?P<weekday>{ANY_WEEKDAY})"
LEAD = rf"(?:(?:this |next |coming )?{WEEKDAY} (?:on )?)?(?:the )?"
MONTH = rf"(?P<month>{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
NOT_A_TIME = r"(?! (?:am|pm|oclock|people|persons|guests|adults|of us)\b)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th| th)?"
# Recognisers write "nineteen seventy three" as "1973", "19 73" or "1970 3".
YEAR = rf"(?: (?:of |in )?(?P<year>(?:19|20)\d0~(?:and~)?[1-9]|(?:19|20)(?:~?\d\d|~(?:oh|o)~\d)|\d\d){NOT_A_TIME})?"
TRAILING = rf"(?: (?:on |a )?(?P<trailing>{FULL_WEEKDAY}))?"
COUNT = r"(?P<count>\d{1,3}|an?|a couple(?: of)?) (?P<unit>day|week|fortnight|month|year)s?"
HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas": (12, 25),
    "boxing day": (12, 26),
    "new years eve": (12, 31),
    "new years": (1, 1),
    "valentines": (2, 14),
    "independence day": (7, 4),
    "halloween": (10, 31),
}
# Most utterances have no month in them, say, so the rules that need one are not tried.
_SIGNS = {
    "month": re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"),
    "weekday": re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)"),
    "number": re.compile(r"\d"),
    "word": re.compile(
        r"day|tom|ton|week|month|night|this|soon|asap|earl|avail|when|next|away|quick|1st|christ|year|valen|hallo"
    ),
}
_LEADS_TO = re.compile(r"\b(?:to|until|till|through|thru|and|out|leaving|leave|returning|back)(?: on| the)*$|-$")
_COUNTED = re.compile(
    r"(?:1|one|time|floor|name|option|choice|thing|visit|birthday|anniversary|street|avenue|degree|thoughts?)"
)


def rule(sign: str, source: str) -> Callable[[Rule], Rule]:
    def register(meaning: Rule) -> Rule:
        _RULES.setdefault(sign, []).append((Pattern(source), meaning))
        return meaning

    return register


def find_days(speech: Speech, outlook: Outlook) -> list[Mention]:
    """Mentions whose data is `Days`, or a `Reading` when there is something to ask."""
    found = [
        Mention(match.start, match.end, (match, meaning, days), _sureness(match, speech))
        for match, meaning in speech.once(_matching_rules)
        if (days := _apply(meaning, match, speech, outlook))
    ]
    mentions, previous = without_overlaps(found), None
    for mention in mentions:
        match, meaning, mention.data = mention.data
        if isinstance(previous, Days) and _LEADS_TO.search(speech.before(mention.start, 3)):
            # "Friday to Monday" ends on the Monday after that Friday. "From Friday" alone may be a change.
            mention.data = _apply(meaning, match, speech, replace(outlook, after=previous.first)) or mention.data
        elif isinstance(previous, Days) and meaning is _weekday and speech.at(mention.start - 1) == "or":
            mention.data = _apply(meaning, match, speech, replace(outlook, near=previous))  # "next Monday or Tuesday"
        previous = None if _is_change(speech, mention) else mention.data
    return mentions


def _matching_rules(speech: Speech) -> list[tuple[Match, Rule]]:
    line = " ".join(speech.figures)
    return [
        (match, meaning)
        for sign, rules in _RULES.items()
        if _SIGNS[sign].search(line)
        for pattern, meaning in rules
        for match in speech.find(pattern)
    ]


def _is_change(speech: Speech, mention: Mention) -> bool:
    return not {"move", "change", "switch", "reschedule"}.isdisjoint(
        speech.words[max(mention.start - 6, 0) : mention.start]
    )


def _apply(meaning: Rule, match: Match, speech: Speech, outlook: Outlook) -> Days | Reading | None:
    days = meaning(match, speech, outlook)
    return Days(days, days) if isinstance(days, dt.date) else days


def _sureness(match: Match, speech: Speech) -> Sure:
    said = match.found[0]
    if said in ("sat", "sun", "wed", "mon") and not speech.at(match.end)[:1].isdigit():
        return Sure.LIKELY if speech.at(match.start - 1) == "on" else Sure.BARE
    if match["bare"] or (said[0].isdigit() and match.end - match.start == 1 and " " not in said and said[-1].isalpha()):
        return Sure.LIKELY if speech.at(match.start - 1) in ("on", "for") and not match["bare"] else Sure.BARE
    return Sure.CERTAIN


@rule("month", rf"{LEAD}{DAY} (?:day )?(?:of (?:the )?)?{MONTH}{YEAR}{TRAILING}")
@rule("month", rf"{LEAD}{MONTH} (?:the )?{DAY}{NOT_A_TIME}{YEAR}{TRAILING}")
def _day_and_month(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if match["month"] == "may" and speech.at(match.end) in ("i", "we", "be") and match.found[0].endswith("may"):
        return None
    if (
        re.search(r"\d \w+$", match.found[0])
        and match.found[0].endswith(match["month"])
        and re.fullmatch(r"\d\d?(?:st|nd|rd|th)", speech.at(match.end))
    ):
        return None  # "At 3 March 5th" is the 5th.
    year = _year(match["year"], outlook)
    if match["year"] and year is None:
        return None
    return _calendar_day(match, outlook, int(match["day"]), month_number(match["month"]), year)


@rule("month", rf"{LEAD}{DAY} (?:of )?{MONTH}")
@rule("month", rf"{LEAD}{MONTH} (?:the )?{DAY}{NOT_A_TIME}")
def _day_and_month_before_a_time(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    """In "March 5th 10 30" the 10 is no year."""
    return _day_and_month(match, speech, outlook)


@rule("number", rf"{LEAD}(?P<day>\d\d?)(?:st|nd|rd|th)(?: (?:day )?(?:of )?(?P<which>this|next|the) month)?")
@rule("weekday", rf"{WEEKDAY} the (?P<day>\d\d?){NOT_A_TIME}")
def _day_of_month(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if outlook.past or (not speech.pauses_at(match.end) and _COUNTED.fullmatch(speech.at(match.end))):
        return None
    answers = outlook.context.asked and (len(speech) <= 3 or speech.at(match.start - 1) == "on")
    if speech.words[match.end - 1] in ("first", "second") and (
        speech.noun_at(match.end) or not (answers or match.end - match.start > 1)
    ):
        return None
    day, today = int(match["day"]), outlook.today
    if match["which"] in ("this", "next"):
        month = add_months(today, match["which"] == "next")
    elif later := speech.match(_RANGE_END, match.end):
        return _calendar_day(match, outlook, day, month_number(later["month"]), _year(later["year"], outlook))
    else:
        start = outlook.after or today
        if outlook.near and not outlook.after:
            start = max(today, outlook.near.first.replace(day=1))
        month = add_months(start, day < start.day)
        if whole_month(month).last.day < day <= 31 and day < start.day:
            month = add_months(month, 1)
    return _calendar_day(match, outlook, day, month.month, month.year)


TO = r"(?:to|until|till|through|-)"
_RANGE_END = Pattern(rf"(?:{TO}|and|or) (?:the )?{DAY} (?:of )?{MONTH}{YEAR}")
_RANGE_START = re.compile(rf"{MONTH} (?:the )?{DAY} {TO}(?: the)?$")


@rule("month", rf"(?P<day>\d\d?)(?= {TO} (?:the )?\d\d?(?:st|nd|rd|th)? (?:of )?[adfjmnos])")
@rule("month", rf"(?:(?<=to.)|(?<=-.)|(?<=til.)|(?<=till.))(?P<day>\d\d?){NOT_A_TIME}")
def _end_of_a_range(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    """The bare number in "3 to 5 March" and "March 3-5" borrows the other end's month."""
    other = speech.match(_RANGE_END, match.end) or _RANGE_START.search(speech.before(match.start, 5))
    return _calendar_day(match, outlook, int(match["day"]), month_number(other["month"]), None) if other else None


@rule("month", rf"(?:the )?(?:(?P<nth>[1-4])(?:st|nd|rd|th)|last) week (?:of|in) {MONTH}")
def _week_of_month(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    month = whole_month(add_months(outlook.today, (month_number(match["month"]) - outlook.today.month) % 12))
    first = month.first + dt.timedelta(weeks=int(match["nth"]) - 1) if match["nth"] else month.last - dt.timedelta(6)
    return Days(first, first + dt.timedelta(6))


@rule("weekday", rf"{WEEKDAY}~(?P<unit>week|fortnight)(?! after)")
def _weekday_week(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    """British: "Tuesday week" is a week after the coming Tuesday."""
    return next_weekday(weekday_number(match["weekday"]), outlook.today) + dt.timedelta(
        weeks=1 + (match["unit"] != "week")
    )


@rule("number", r"(?:the )?(?P<bare>\d\d?)")
def _bare_number(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if not outlook.context.asked or outlook.past or len(speech) > 3 or not 12 < int(match["bare"]) <= 31:
        return None
    month = add_months(outlook.today, int(match["bare"]) < outlook.today.day)
    return _calendar_day(match, outlook, int(match["bare"]), month.month, month.year)


@rule("number", rf"{LEAD}(?P<year>\d{{4}})[/.-](?P<b>\d\d?)[/.-](?P<a>\d\d?)")
def _year_first(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    return _calendar_day(match, outlook, int(match["a"]), int(match["b"]), int(match["year"]))


@rule("number", rf"{LEAD}(?P<a>\d\d?)[/.-](?P<b>\d\d?)[/.-](?P<year>\d{{4}}|\d\d)")
@rule("number", rf"{LEAD}(?P<a>\d\d?)/(?P<b>\d\d?){YEAR}")
def _in_digits(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if match.found[0] == "24/7" or speech.at(match.end) in ("am", "pm"):
        return None
    day, month = in_locale_order(int(match["a"]), int(match["b"]), outlook.context)
    return _calendar_day(match, outlook, day, month, _year(match["year"], outlook, written=True))


@rule("number", rf"(?:the )?(?P<a>\d\d?)(?:st|nd|rd|th)? (?:o[fr] (?:the )?)?(?P<b>\d\d?)(?:st|nd|rd|th){YEAR}")
def _day_of_numbered_month(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if int(match["b"]) > 12 or not (match["year"] or " of " in match.found[0]):
        return None
    return _calendar_day(match, outlook, int(match["a"]), int(match["b"]), _year(match["year"], outlook))


@rule("number", rf"(?:the )?(?P<a>\d\d?)(?:st|nd|rd|th) (?:of (?:the )?)?(?:oh?~)?(?P<b>\d\d?){YEAR}")
def _day_then_digits(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    return _day_of_numbered_month(match, speech, outlook) if outlook.past and match["year"] else None


@rule(
    "weekday",
    rf"(?:(?P<which>this coming|this|next|coming|last|following|upcoming)~(?:weeks? (?:on )?)?)?{WEEKDAY}"
    r"(?: (?:of |in )?(?:the )?(?P<week>this|next|last|following)~week| (?P<after>after next))?",
)
def _weekday(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    today, weekday = outlook.today, weekday_number(match["weekday"])
    which = match["week"] or match["which"]
    this_week = monday_of(today) + dt.timedelta(weekday)
    if match["after"]:
        return this_week + dt.timedelta(weeks=2)
    if which == "following":
        return monday_of(outlook.near.first if outlook.near else today) + dt.timedelta(weekday + 7)
    if which == "next":
        return this_week + dt.timedelta(weeks=1)
    if "week" in match.found[0] and which in ("this", "last"):
        return this_week - dt.timedelta(weeks=which == "last")
    if which == "last" or outlook.past:
        return this_week - dt.timedelta(weeks=this_week >= today)
    if outlook.near and not which and not outlook.after:
        nearby = monday_of(outlook.near.first) + dt.timedelta(weekday)
        if nearby > today or nearby == outlook.near.first == today:
            return nearby
    return next_weekday(weekday, outlook.after or today)


@rule("word", r"(?:the )?day (?P<way>after|before) (?:tomorrow|yesterday)")
@rule("word", r"todays?|tonights?|tomorrows?|yesterdays?|last night|this(?= (?:morning|afternoon|evening|noon)\b)")
def _named_day(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    said = match.found[0]
    shift = ("tomorrow" in said) - ("yesterday" in said or "last" in said)
    return outlook.today + dt.timedelta(shift + {"after": 1, "before": -1, "": 0}[match["way"]])


@rule("word", r"(?:the )?(?:(?P<same>same|that)|next|following) day|the (?:day|night) (?:after|(?P<before>before))")
def _relative_to_the_last(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    known = outlook.after or (outlook.near.first if outlook.near else None)
    return known and known + dt.timedelta(0 if match["same"] else -1 if match["before"] else 1)


@rule("word", rf"(?:{WEEKDAY} )?(?:in|after) (?:about |exactly )?{COUNT}(?: time)?(?: from (?:now|today))?")
@rule(
    "word",
    rf"(?:in )?{COUNT} (?:(?P<ago>ago)|time|later"
    rf"|(?:(?:from|after|on) |(?<=week.))(?:this |next )?(?P<base>now|today|tomorrow|{ANY_WEEKDAY}))",
)
def _counted(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    base = outlook.today
    if match["base"] == "tomorrow":
        base += dt.timedelta(1)
    elif match["base"] not in ("", "now", "today"):
        base = next_weekday(weekday_number(match["base"]), base)
    elif match.found[0].endswith("later"):
        base = outlook.after or (outlook.near.first if outlook.near else base)
    count = int(match["count"]) if match["count"].isdigit() else 2 if "couple" in match["count"] else 1
    count *= -1 if match["ago"] else 1
    if match["unit"] in ("month", "year"):
        return add_months(base, count * (12 if match["unit"] == "year" else 1))
    day = base + dt.timedelta(count * {"day": 1, "week": 7, "fortnight": 14}[match["unit"]])
    return monday_of(day) + dt.timedelta(weekday_number(match["weekday"])) if match["weekday"] else day


@rule("weekday", rf"(?P<count>\d) (?P<weekday>{FULL_WEEKDAY})s? from (?:now|today)")
def _counted_weekdays(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    return next_weekday(weekday_number(match["weekday"]), outlook.today) + dt.timedelta(weeks=int(match["count"]) - 1)


@rule("word", r"(?:for )?(?P<count>\d\d?|an)(?P<more> more| extra)? nights?(?: later)?")
def _nights(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    start = outlook.context.current if match["more"] and outlook.after else outlook.after
    return start + dt.timedelta(int(match["count"].replace("an", "1"))) if isinstance(start, dt.date) else None


@rule("word", rf"(?P<name>{'|'.join(HOLIDAYS)})(?: day)?")
def _holiday(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    month, day = HOLIDAYS[match["name"].replace(",", " ")]
    return _calendar_day(match, outlook, day, month, None)


@rule("word", r"same (?:time|day)(?: but)? (?:next week|the (?:following|next) week|the week after)")
def _a_week_on(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    return outlook.near.first + dt.timedelta(7) if outlook.near and outlook.near.first == outlook.near.last else None


PART = r"(?:(?P<part>early|start|beginning|mid|middle|later?|end) (?:of |in )?)?"


@rule(
    "word",
    rf"(?:the )?{PART}(?:(?P<which>this|next|the following|the) (?P<unit>weekend|week"
    r"|month)(?P<after> after(?: next)?)?)",
)
def _period(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    if outlook.past or (
        match["which"] == "the" and not (match["part"] or match["after"] or match["unit"] == "weekend")
    ):
        return None
    base, ahead = outlook.today, int(match["which"] in ("next", "the following") or bool(match["after"]))
    if match["after"].endswith("next"):
        ahead = 2
    elif outlook.near and (match["after"] or match["which"] in ("the", "the following")):
        base = outlook.near.first
    if match["unit"] == "month":
        return _part_of(whole_month(add_months(base, ahead)), match["part"], outlook)
    monday = monday_of(base) + dt.timedelta(weeks=ahead)
    first = monday + dt.timedelta(5 if match["unit"] == "weekend" else 0)
    return _part_of(Days(first, monday + dt.timedelta(6)), match["part"], outlook)


@rule(
    "month",
    rf"(?:in|during|for|sometime|(?P<part>early|start|beginning|mid|middle|late|end)(?: of| in)?) {MONTH}"
    r"(?! (?:the )?\d)",
)
def _month_alone(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    ahead = (month_number(match["month"]) - outlook.today.month) % 12
    if outlook.past or (speech.at(match.start) == "for" and match["month"] in ("april", "may", "june", "jan")):
        return None
    return _part_of(whole_month(add_months(outlook.today, ahead)), match["part"], outlook)


@rule(
    "word",
    r"asap|as (?:soon|early|quickly) as (?:possible|you can|i can)|(?:the )?(?:soonest|earliest)(?: possible)?"
    r"|(?:the |your )?(?:1st|next) (?:available|opening|free)|right away|whenever|any day|anyday"
    r"|(?:in |within )?the next (?P<count>few|couple(?: of)?|\d\d?) (?P<unit>day|week)s",
)
def _soon(match: Match, speech: Speech, outlook: Outlook) -> Meaning:
    days = 14
    if match["count"]:
        days = (int(match["count"]) if match["count"].isdigit() else 3) * (7 if match["unit"] == "week" else 1)
    return None if outlook.past else Days(outlook.today, outlook.today + dt.timedelta(days))


def _calendar_day(match: Match, outlook: Outlook, day: int, month: int, year: int | None) -> dt.date | Reading:
    """The date, unless there is no such day or it is not the weekday that the caller said."""
    if year is None and outlook.past and outlook.context.asked and date_or_none(2000, month, day):
        return Reading(problem="which_year", parts={"month": month, "day": day})
    start, way = outlook.today, -1 if outlook.past else 1
    if outlook.after and (month - outlook.after.month) % 12 in (1, 2, 3):
        start = outlook.after
    years = [year] if year else [start.year, start.year + way]
    dates = [date for y in years if (date := date_or_none(y, month, day)) and (year or (date - start).days * way >= 0)]
    if not dates or (not year and abs((dates[0] - start).days) > 366):
        return Reading(problem="no_such_day")
    said = match["weekday"] or match["trailing"]
    if said and (gap := (weekday_number(said) - dates[0].weekday() + 3) % 7 - 3):
        named = dates[0] + dt.timedelta(gap)
        return one_of([named + dt.timedelta(weeks=named < outlook.today <= dates[0]), dates[0]])
    return dates[0]


def _year(said: str, outlook: Outlook, *, written: bool = False) -> int | None:
    pieces = re.findall(r"\d+", said.replace("oh ", "0").replace("o ", "0"))
    if not pieces:
        return None
    year = int(pieces[0]) + int(pieces[1]) if len(pieces[0]) == 4 and pieces[1:] else int("".join(pieces))
    this_year = outlook.today.year
    if year < 100:
        if not (outlook.past or written or year > 59):
            return None
        return year + (2000 if 2000 + year <= this_year + (0 if outlook.past else 20) else 1900)
    if len(pieces) > 1 and not outlook.past and (len(pieces[0]) == 4 or this_year + 2 < year < 2060):
        return None
    return year


def spoken_year(said: str, outlook: Outlook) -> int | None:
    return _year(said, outlook, written=True)


def _part_of(days: Days, part: str, outlook: Outlook) -> Days:
    size = (days.last - days.first).days
    if part and size > 1:
        third = 0 if part in ("early", "start", "beginning") else 1 if part.startswith("mid") else 2
        start, end = ((0, 2), (1, 3), (3, 6))[third] if size == 6 else ((0, 9), (10, 19), (20, size))[third]
        days = Days(days.first + dt.timedelta(start), days.first + dt.timedelta(end))
    return Days(min(max(days.first, outlook.today), days.last), days.last)
