"""Which of the offered options the caller means: by place, by day and time, or by its words."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from cuecard.engine.checkpoint import Question
from cuecard.engine.commands import Choose, Set
from cuecard.kinds import Context, Pattern, Speech, Sure
from cuecard.kinds.clock import part_name
from cuecard.kinds.language.calendar import Days
from cuecard.kinds.language.days import Outlook, find_days
from cuecard.kinds.language.lexicon import GLUE, is_ordinary
from cuecard.kinds.language.times import DAY_PART, DAY_PARTS, find_clocks
from cuecard.kinds.matching import CLOSE, likeness
from cuecard.kinds.when import SAME_TIME, Draft, WhenKind

from .mentions import cue_words, is_rejected
from .phrases import phrase
from .sheet import Sheet, Span
from .situation import Situation, stems_of

_PLACE = Pattern(
    r"(?:(?P<nth>\d)(?:st|nd|rd|th)|(?P<end>last|final|middle|former|latter))(?: (?:1|option|choice|slot))?"
    r"(?! (?:name|thing|week|available|of [^t]))"
    r"|(?:number|option|choice) (?P<number>\d)"
)
_ORDER = phrase(
    r"as (?:late|early) as (?:you can|possible)|(?:the )?(?P<most>earliest|soonest|latest)"
    r"|(?:the (?P<the>earlier|sooner|later|early|late)|(?P<one>earlier|later)(?= one))"
)
_ANY = phrase(
    r"(?:any|either)(?: one| of (?:them|those|these))?(?! (?:other|day|time|chance|\w+ (?:on|in|at)))|whichever"
    r"|whatever|(?:dont|doesnt) (?:mind|care|matter)|you (?:pick|choose)|surprise me"
)
_NONE = phrase(
    r"(?:none|neither)(?: of (?:them|those|these|that))?(?: (?:works?|suits?))?"
    r"|(?:those|they|these) (?:dont|wont|do not) (?:work|suit)",
    r"(?:cant|cannot) (?:do|make) (?:any|either|those|them)(?: of (?:them|those|these))?"
    r"|not (?:those|them|any of those)",
)
_MORE = phrase(
    r"(?:what|anything|something) else|(?:any )?others?(?: options| times| ones)?(?! one| day)|more(?: options| times)?"
)
_VACANT = ("free", "available", "open", "ok", "okay", "possible")
_RELATIVE = phrase(r"earlier|later|sooner")
_FROM_IT = phrase(r"same (?:time|day)|that day|earlier|later|the (?:day|week) (?:after|before)|the following")
_PRICE = Pattern(r"[$£€₹]~(?P<sum>\d+(?:\.\d+)?)")
_BY_PRICE = phrase(r"(?P<least>cheap(?:est|er)?|least expensive|lowest price)|dearest|priciest|most expensive")
_DECIDES = phrase(r"(?:ill|well|we will|i will|lets|so) (?:just )?(?:take|have|go (?:with|for))|id (?:rather|prefer)")
_MINE = phrase(r"(?<!of )(?<!after )(?<!before )mine|my own|the one for me")
_THE_OTHER = phrase(r"the other(?: one)?")
_MERIDIEM = phrase(r"(?<!i )(?P<half>[ap]m)")


class Label(NamedTuple):
    words: frozenset[str]
    day: dt.date | None
    time: dt.time | None
    price: Decimal | None


@lru_cache(maxsize=1024)
def read_label(text: str, today: dt.date, locale: str) -> Label:
    """Options are heard with the same grammar as callers, so any record whose `str()` a person can read will do."""
    speech, context = Speech(text), Context(dt.datetime.combine(today, dt.time()), locale)
    days = [m for m in find_days(speech, Outlook(context)) if isinstance(m.data, Days) and m.sure > Sure.BARE]
    taken = {index for mention in days for index in range(mention.start, mention.end)}
    clocks = [m for m in find_clocks(speech, context) if m.sure == Sure.CERTAIN and m.start not in taken]
    taken.update(index for mention in clocks for index in range(mention.start, mention.end))
    words = frozenset(
        word
        for index, word in enumerate(speech.stems)
        if index not in taken and speech.words[index] not in GLUE - _PLACES
    )
    prices = [Decimal(match["sum"]) for match in speech.find(_PRICE)]
    day, time = days[0].data.first if days else None, clocks[0].data[0] if clocks else None
    return Label(words, day, time, prices[0] if len(prices) == 1 else None)


_PLACES = frozenset({"before", "after"})


def labels_of(question: Question, context: Context) -> list[Label]:
    return [read_label(option, context.today, context.locale) for option in question.options]


def read_pick(heard: Situation) -> Choose | None:
    """A pick among the open options, or a change to the last one that was made."""
    question, speech = heard.question, heard.speech
    revising = question.kind in ("consent", "change") or heard.sheet.signals_change
    if not question.options:
        return None
    context = Context(heard.scene.now, heard.scene.graph.locale)
    labels = labels_of(question, context)
    if question.picked is not None and (_counts_from(heard, labels[question.picked]) or not revising):
        return None
    if question.kind == "which" and (choice := _by_field(heard)):
        return choice
    if question.kind == "choice" and (choice := _own(heard, labels)):
        return choice
    if choice := _pick(heard.sheet, question, context):
        return choice
    # "At 2" and "an hour later" are about the day and times that were just offered.
    labels = labels if question.picked is None else [labels[question.picked]]
    day, times = labels[0].day, sorted(label.time for label in labels if label.time)
    if question.kind != "which" and day and times and all(label.day == day for label in labels):
        names_a_day = bool(find_days(speech, Outlook(context)))
        for listener in heard.listeners:
            if isinstance(listener.field.kind, WhenKind) and listener.context.current and not names_a_day:
                draft = Draft.of(listener.context.current)
                if speech.has(_RELATIVE):
                    draft = Draft(clock=(times[-1] if "later" in speech.words else times[0],))
                listener.context.parts = Draft(Days(day, day), draft.clock, draft.daily).dump()
    return None


def _counts_from(heard: Situation, record: Label) -> bool:
    """Asked when to move a booking to, "same time on Friday" and "a week later" are counted from that booking."""
    asked = heard.asked
    if not (asked and isinstance(heard.asked_kind, WhenKind) and record.day and record.time):
        return False
    if asked.context.current or asked.context.parts or not heard.speech.has(_FROM_IT):
        return False
    keeps_time = heard.speech.has(SAME_TIME) or not find_days(heard.speech, Outlook(asked.context))
    asked.context.parts = Draft(Days(record.day, record.day), (record.time,) if keeps_time else None).dump()
    return True


def _own(heard: Situation, labels: list[Label]) -> Choose | None:
    """ "Mine" is the option that bears the `name` in the flow's values, or in a record among them."""
    if not (matches := heard.speech.find(_MINE)) or is_rejected(heard.speech, matches[0].start, matches[0].end):
        return None
    data = heard.scene.flow.data if heard.scene.flow else {}
    records = [one for one in (data, *data.values()) if isinstance(one, dict) and isinstance(one.get("name"), str)]
    names = [name for one in records if (name := stems_of(one["name"]))]
    # A possessive leaves its mark on a word's stem.
    own = [i for i, label in enumerate(labels) for name in names if all({w, w + "s"} & label.words for w in name)]
    if not own:
        return None
    heard.sheet.mark(*heard.whole)
    return Choose(sorted(set(own)))


def _by_field(heard: Situation) -> Choose | None:
    """The answer to "Do you mean the check in or the check out?"."""
    listeners = [heard.listener(one.field) for one in heard.question.then if isinstance(one, Set)]
    cues = [cue_words(one.field) for one in listeners if one] if len(set(listeners)) > 1 else []
    for word in heard.speech.stems if len(heard.speech) < 8 else ():
        holders = [
            i
            for i, own in enumerate(cues)
            if any(word == cue or (len(cue) > 3 and word.startswith(cue)) for cue in own)
        ]
        if len(holders) == 1 and not any(figure[0].isdigit() and figure != "1" for figure in heard.speech.figures):
            heard.sheet.mark(*heard.whole)
            return Choose(holders)
    return None


def _pick(sheet: Sheet, question: Question, context: Context) -> Choose | None:
    """The options that fit all that was said. Words that fit none are left for the fields: "make it Friday"."""
    speech, labels = sheet.speech, labels_of(question, context)
    everything, choosing = set(range(len(labels))), question.picked is None
    for match in speech.find(_NONE):
        if choosing or len(labels) > 1:
            sheet.mark(match.start, match.end)
            return None if _names_a_time(sheet, context) else Choose([])
    clues = [*_by_time(sheet, labels, context)]
    taken = {index for start, end, _ in clues for index in range(start, end)}
    clues += [clue for clue in _by_words(sheet, labels) if clue[0] not in taken]
    for match in speech.find(_DECIDES)[-1:] if len(clues) > 1 and choosing else ():
        # "The suite is a bit steep, I'll take the double"
        if (decided := [clue for clue in clues if clue[0] >= match.end]) and not _fitting(speech, clues, everything):
            sheet.mark(0, match.end)
            clues = decided
    fitting = _fitting(speech, clues, everything)
    ordered = sorted(fitting, key=lambda i: (labels[i].day or dt.date.min, labels[i].time or dt.time.min, i))
    places = [*_by_place(sheet, len(labels), ordered, question.picked), *_by_price(speech, labels, fitting)]
    # "The 2nd" and "2" are a date and a time only when an option has them.
    dated = {index for start, end, fit in clues if fit for index in range(start, end)}
    places = [clue for clue in places if clue[0] not in dated or speech.words[clue[1] - 1] == "one"]
    if places:
        clues = [
            clue for clue in clues if not any(clue[0] < end and start < clue[1] for start, end, _ in places)
        ] + places[-1:]
        fitting = _fitting(speech, clues, everything)
    if not clues:
        return _without_clues(sheet, question) if choosing else None
    rest = Sheet(speech, sheet.familiar)
    for start, end, _ in clues:
        rest.mark(start, end)
    if not fitting or any(_only_asks(rest, span) for span in sheet.questions if span.holds(clues[0][0])):
        return None
    for start, end, _ in clues:
        sheet.mark(start, end)
    return Choose([question.picked] if question.picked in fitting and question.picked is not None else sorted(fitting))


def _only_asks(sheet: Sheet, span: Span) -> bool:
    """ "Does the suite have a balcony?" does not pick the suite."""
    requests = sheet.speech.words[span.start] in ("can", "could", "may", "give", "get")
    return sheet.inquires(span) or (
        not requests and len(sheet.leftover(*span)) > 0 and sheet.speech.at(span.end - 1) not in _VACANT
    )


def _without_clues(sheet: Sheet, question: Question) -> Choose | None:
    count = len(question.options)
    for pattern, positions in ((_MORE, range(count, count + len(question.more))), (_ANY, [0])):
        for match in sheet.speech.find(pattern):
            if (question.kind == "choice" or (pattern is _ANY and question.field)) and not sheet.leftover(match.end):
                sheet.mark(match.start, match.end)
                return Choose(list(positions))
    return None


def _names_a_time(sheet: Sheet, context: Context) -> bool:
    return bool(
        find_days(sheet.speech, Outlook(context)) or find_clocks(sheet.speech, context) or sheet.speech.has(DAY_PART)
    )


Clue = tuple[int, int, set[int]]


def _fitting(speech: Speech, clues: list[Clue], everything: set[int]) -> set[int]:
    return everything.intersection(
        *(everything - fit if is_rejected(speech, start, end) else fit for start, end, fit in clues)
    )


def _by_price(speech: Speech, labels: list[Label], fitting: set[int]) -> Iterator[Clue]:
    prices = {index: price for index in fitting if (price := labels[index].price) is not None}
    for match in speech.find(_BY_PRICE) if prices and len(prices) == len(fitting) else ():
        wanted = (min if match["least"] else max)(prices.values())
        yield match.start, match.end, {index for index, price in prices.items() if price == wanted}


def _by_place(sheet: Sheet, count: int, ordered: list[int], picked: int | None) -> Iterator[Clue]:
    speech = sheet.speech
    for match in speech.find(_PLACE):
        named = {"last": count, "final": count, "latter": count, "former": 1, "middle": (count + 1) // 2}
        place = int(match["nth"] or match["number"] or named[match["end"]])
        month = match["nth"] and speech.noun_at(match.end) and speech.at(match.end) not in ("sounds", "looks")
        if 0 < place <= count and sheet.is_free(match.start, match.end) and not month:
            yield match.start, match.end, {place - 1}
    digits = [i for i, figure in enumerate(speech.figures) if figure not in GLUE and figure != "#"]
    if (
        len(digits) == 1
        and picked is None
        and speech.at(digits[0] - 1) in ("", "just")
        and speech.figures[digits[0]] in map(str, range(1, count + 1))
    ):
        yield digits[0], digits[0] + 1, {int(speech.figures[digits[0]]) - 1}
    for match in speech.find(_ORDER):
        if ordered:
            yield match.start, match.end, {ordered[-1 if "lat" in match.found[0] else 0]}
    for match in speech.find(_THE_OTHER):
        if picked is not None:
            yield match.start, match.end, set(range(count)) - {picked}


def _by_time(sheet: Sheet, labels: list[Label], context: Context) -> Iterator[Clue]:
    speech = sheet.speech
    dates = sorted(label.day for label in labels if label.day)
    taken: set[int] = set()
    for mention in find_days(speech, Outlook(context, near=Days(dates[0], dates[-1]) if dates else None)):
        days, said = mention.data, speech.figures[mention.end - 1]
        if not sheet.is_free(mention.start, mention.end) or said in ("earliest", "soonest"):
            continue
        fit = {
            i
            for i, label in enumerate(labels)
            if label.day and isinstance(days, Days) and days.first <= label.day <= days.last
        }
        if mention.end - mention.start == 1:  # A bare weekday is whichever one was offered.
            fit = fit or {
                i
                for i, label in enumerate(labels)
                if label.day
                and isinstance(days, Days)
                and said.endswith("day")
                and said != "today"
                and label.day.weekday() == days.first.weekday()
            }
        taken.update(range(mention.start, mention.end))
        yield mention.start, mention.end, fit
    times = [(i, label.time) for i, label in enumerate(labels) if label.time]
    clocks = [m for m in find_clocks(speech, context) if m.start not in taken and sheet.is_free(m.start, m.end)]
    for mention in clocks:
        bound = speech.at(mention.start - 1) in ("after", "before", "than", "by", "until")
        fit = {i for i, time in times if time in mention.data and not bound}
        if (times or mention.sure > Sure.BARE) and (
            fit or speech.words[mention.start] != "one" or mention.sure > Sure.BARE
        ):
            yield mention.start, mention.end, fit
    if not clocks and times:
        for match in speech.find(DAY_PART):
            yield match.start, match.end, {i for i, time in times if _in_part(time, part_name(match))}
        for match in speech.find(_MERIDIEM):
            yield match.start, match.end, {i for i, time in times if (time.hour < 12) == (match["half"] == "am")}


def _in_part(time: dt.time, part: str) -> bool:
    # Between 5 AM and 5 PM, "morning" is the first, however early that is.
    halves = {
        "morning": time.hour < 12,
        "afternoon": 12 <= time.hour < 19,
        "evening": time.hour >= 16,
        "night": time.hour >= 17,
    }
    return halves.get(part, DAY_PARTS[part].holds(time))


def _by_words(sheet: Sheet, labels: list[Label]) -> Iterator[Clue]:
    speech = sheet.speech
    for index, word in enumerate(speech.stems):
        if sheet.used[index] or speech.words[index] == "one" or (speech.words[index] in GLUE - _PLACES):
            continue
        fit = {i for i, label in enumerate(labels) if word in label.words or (word == "doctor" and "dr" in label.words)}
        named = speech.at(index - 1) in ("dr", "doctor")
        if not fit and len(word) > 2 and (named or not is_ordinary(speech.words[index])):
            scores = [max((likeness(word, known) for known in label.words), default=0) for label in labels]
            fit = {i for i, score in enumerate(scores) if score == max(scores) >= CLOSE - 0.1 * named}
        if len(fit) == len(labels) > 1:
            sheet.mark(index, index + 1)
        elif fit:
            yield index, index + 1, fit
