"""Calendar dates, and birth dates."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .kind import Context, Kind, Mention, Reading, Sure, one_of
from .language.calendar import Days, date_or_none, in_locale_order, month_number, say_day
from .language.days import MONTH, YEAR, Outlook, Tense, find_days, spoken_year
from .language.speech import Pattern, Speech
from .language.spelling import digits_at
from .language.times import from_now

_YEAR_ALONE = Pattern(YEAR.removeprefix("(?: ").removesuffix(")?"))
_MONTH_AND_YEAR = Pattern(MONTH + YEAR)
_BORN = Pattern(r"born|birth|birthday|birthdate|dob")
_BIRTH = {"born", "birth", "dob", "birthday", "birthdat"}
OLDEST = 125


@dataclass(frozen=True, kw_only=True)
class DayKind(Kind):
    tense: Tense = "any"

    nouns = frozenset({"day", "dat"})
    hint = "hint_date"

    @property
    def asked_only(self) -> bool:
        return self.tense == "past"

    def find(self, speech: Speech, context: Context) -> list[Mention]:
        if self.tense != "past":
            return self._find_coming(speech, context)
        # A recogniser's first choice often garbles a date that its second has whole.
        first = self._find_past(speech, context)
        if not context.alternatives or _is_clean(first, speech):
            return first
        for heard in context.alternatives:
            if _is_clean(mentions := self._find_past(heard, context), heard):
                return [Mention(0, len(speech), mentions[-1].data)]
        return [Mention(0, len(speech), Reading(problem="unclear_date"))] if _has_day(first) else first

    def _find_coming(self, speech: Speech, context: Context) -> list[Mention]:
        mentions = find_days(speech, self._outlook(context))
        for mention in mentions:
            if speech.figures[mention.start] in ("tonight", "this") and mention.end - mention.start == 1:
                mention.shares, mention.end = True, mention.end + (speech.figures[mention.start] == "this")
        soon = [] if mentions else from_now(speech, context)
        return mentions + [Mention(one.start, one.end, Days(one.data.day, one.data.day), shares=True) for one in soon]

    def _outlook(self, context: Context) -> Outlook:
        day = context.current or context.before
        near = Days(day, day) if day else None
        if context.parts and "first" in context.parts:
            near = Days(*(dt.date.fromisoformat(context.parts[end]) for end in ("first", "last")))
        return Outlook(context, self.tense, near, context.after if self.tense != "past" else None)

    def _find_past(self, speech: Speech, context: Context) -> list[Mention]:
        asked = context.asked or speech.has(_BORN)
        outlook = self._outlook(replace(context, asked=asked))
        mentions = find_days(speech, outlook)
        for mention in mentions:
            # Unasked, "Tuesday" belongs to the appointment and not to the birth date.
            dated = isinstance(mention.data, Days) and (context.today - mention.data.last).days > (31 if asked else 366)
            mention.sure = Sure.CERTAIN if dated else min(mention.sure, Sure.LIKELY) if asked else Sure.BARE
        if asked and not any(isinstance(mention.data, Days) for mention in mentions):
            return [*self._in_pieces(speech, outlook)] or mentions
        return mentions

    def _in_pieces(self, speech: Speech, outlook: Outlook) -> Iterator[Mention]:
        """A date as bare digits, or the piece that the last turn lacked."""
        parts = outlook.context.parts or {}
        index = 0
        while index < len(speech):
            digits, end = digits_at(speech, index)
            pieces = re.findall(r"\d+", " ".join(speech.figures[index:end]))
            if days := _from_digits(digits, pieces, outlook):
                yield Mention(index, end, days)
                return
            index = max(end, index + 1)
        if "day" in parts:
            for match in speech.find(_YEAR_ALONE):
                if days := _exact(spoken_year(match["year"], outlook), parts["month"], parts["day"]):
                    yield Mention(match.start, match.end, days)
        elif "year" in parts:
            for index, figure in enumerate(speech.figures):
                number = re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)?", figure)
                if number and (days := _exact(parts["year"], parts["month"], int(number[1]))):
                    yield Mention(index, index + 1, days, Sure.LIKELY)
        else:
            for match in speech.find(_MONTH_AND_YEAR):
                if len(match["year"]) > 2 and not speech.at(match.start - 1)[:1].isdigit():
                    month = month_number(match["month"])
                    known = {"year": spoken_year(match["year"], outlook), "month": month}
                    yield Mention(match.start, match.end, Reading(problem="which_day", parts=known))

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        # "Next week" matters only until a day in it is named.
        exact = [m for m in mentions if not (isinstance(m.data, Days) and m.data.first != m.data.last)]
        if all(mention.rejected for mention in exact):
            exact = mentions
        reading = super().resolve([replace(m, data=_single(m.data)) for m in exact], speech, context)
        if reading is None or reading.value is None:
            return reading
        if self.tense == "past" and context.today.year - reading.value.year > OLDEST and self.about.words & _BIRTH:
            return Reading(problem="unclear_date")
        if self.tense == "future" and reading.value < context.today:
            return Reading(problem="in_the_past")
        if self.tense == "past" and reading.value >= context.today:
            return Reading(problem="in_the_future")
        return reading

    def say(self, value: dt.date, context: Context) -> str:
        return say_day(value, month_first=context.month_first, today=context.today)

    def example(self, context: Context) -> str:
        day = dt.date(1985, 3, 14) if self.tense == "past" else context.today + dt.timedelta(8)
        return self.say(day, context)

    def suggestions(self, context: Context) -> list[str]:
        return [] if self.tense == "past" or context.after else ["Today", "Tomorrow"]


def _has_day(mentions: list[Mention]) -> bool:
    return any(isinstance(mention.data, Days) for mention in mentions)


def _is_clean(mentions: list[Mention], speech: Speech) -> bool:
    """A date with no stray number beside it."""
    if not _has_day(mentions[-1:]):
        return False
    last, earlier = mentions[-1], {mention.end - 1 for mention in mentions if isinstance(mention.data, Days)}
    return not any(speech.at(index)[:1].isdigit() for index in {last.start - 1, last.end} - earlier)


def _single(days: Days | Reading) -> dt.date | Reading:
    if isinstance(days, Reading):
        return days
    if days.first == days.last:
        return days.first
    if (days.last - days.first).days == 1:
        return one_of(days)
    return Reading(problem="which_day", parts={"first": days.first.isoformat(), "last": days.last.isoformat()})


def _from_digits(digits: str, pieces: list[str], outlook: Outlook) -> Days | None:
    if len(pieces) > 1 and len(pieces[-1]) == 1 and re.search(r"(?:19|20)\d0$", pieces[-2]):
        digits = digits[:-2] + digits[-1]  # "1970 7"
    if len(pieces) >= 3 and len(pieces[0]) <= 2 and len(pieces[1]) <= 2 and len(digits) in (4, 5, 6, 7):
        rest = digits[len(pieces[0] + pieces[1]) :]
        digits = pieces[0].zfill(2) + pieces[1].zfill(2) + rest if len(rest) in (2, 4) else digits
    if len(digits) not in (6, 8):
        return None
    day, month = in_locale_order(int(digits[:2]), int(digits[2:4]), outlook.context)
    year = spoken_year(digits[4:], outlook)
    return _exact(year, month, day) if year and 0 <= outlook.today.year - year <= OLDEST else None


def _exact(year: int | None, month: int, day: int) -> Days | None:
    date = date_or_none(year or 0, month, day)
    return Days(date, date) if date else None
