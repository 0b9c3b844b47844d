"""A form that asks for a first day and a number of nights, and a caller who gives the last day instead."""

import re

from cuecard.engine.scene import Listener
from cuecard.kinds import Mention
from cuecard.kinds.day import DayKind
from cuecard.kinds.language.calendar import Days
from cuecard.kinds.language.days import Outlook, find_days
from cuecard.kinds.number import NumberKind

from .mentions import MOVES, cue_words
from .sheet import Sheet

_LEAVES = re.compile(r"\b(?:until|till?|through|thru|leave|leaving|depart(?:ing)?|check(?:ing)? ?out)(?: on| the)*$")
_BEGINS = frozenset({"arriv", "arrival", "start", "begin", "checkin", "in"})


def read_last_day(sheet: Sheet, listeners: list[Listener], grouped: dict[Listener, list[Mention]]) -> None:
    """Take it from the first day's mentions, where as the later one it would win, and count the nights to it."""
    speech = sheet.speech
    days = [one for one in listeners if isinstance(kind := one.field.kind, DayKind) and kind.tense != "past"]
    if len(days) != 1 or days[0] not in grouped or speech.has(MOVES):
        return
    arrival, (*earlier, last) = days[0], grouped[days[0]]
    nights = next(filter(_counts_nights, listeners), None)
    if not (nights or _BEGINS & cue_words(arrival.field)) or last.rejected:
        return
    joint = speech.words[earlier[-1].end : last.start] if earlier else []
    slept = joint == ["and"] and speech.stems[last.end : last.end + 1] == ["night"]  # "Friday and Saturday night"
    leaves = _LEAVES.search(speech.before(last.start, 4))
    if not (leaves or slept or joint in (["to"], ["-"])):
        return
    del grouped[arrival]
    first = arrival.context.current
    if earlier:
        grouped[arrival], first = earlier, earlier[-1].data.first if isinstance(earlier[-1].data, Days) else None
    elif first:  # "Until Monday" is the Monday after they arrive.
        again = find_days(speech, Outlook(arrival.context, "future", after=first))
        last = next((mention for mention in again if mention.end == last.end), last)
    end = last.data.first if isinstance(last.data, Days) and last.data.first == last.data.last else None
    if nights and nights not in grouped and first and end and end > first:
        start = last.start - (len(leaves[0].split()) if leaves else 0)
        grouped[nights] = [Mention(start, last.end + slept, (end - first).days + slept)]


def _counts_nights(listener: Listener) -> bool:
    return isinstance(listener.field.kind, NumberKind) and "night" in listener.field.kind.units
