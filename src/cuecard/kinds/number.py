"""Whole numbers, head counts and decimals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from .kind import Context, Kind, Mention, Reading, Sure
from .language.lexicon import MONTHS, WEEKDAYS, stem
from .language.speech import Match, Pattern, Speech, is_pronoun

AMOUNT = (
    r"(?P<minus>minus |negative )?(?P<number>\d{1,15}(?:\.\d{1,9})?|half an?|an?(?= (?:dozen|grand|100|million)))"
    r"(?P<half> and a half)?(?:~(?P<scale>k|m|grand|dozen|thousand|hundred|million|1000000|1000|100))?"
)
_NUMBER = Pattern(AMOUNT)
_NONE = Pattern(r"none|no|nobody|nothing|(?:a )?couple of|a couple|a pair(?: of)?|a single|an?")
_STREET = Pattern(r"(?:\w+ ){1,2}(?:street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|court|crescent|terrace)")
_NOT_GOODS = ("days", "utes", "ours", "mins", "weeks", "questions", "things")
_THEM = ("them", "those", "these")
_MORE = Pattern(r"(?:(?P<count>\d\d?)|an?) (?:more|extra|additional|(?P<fewer>less|fewer))|another")
_SCALES = {"k": 1000, "grand": 1000, "thousand": 1000, "m": 10**6, "million": 10**6, "dozen": 12, "hundred": 100}
_DATES = {*WEEKDAYS, *MONTHS, "today", "tomorrow", "tonight", "next"}

_CONVERSIONS = ({"year": 12, "month": 1}, {"fortnight": 14, "week": 7, "day": 1, "night": 1}, {"hour": 60, "minut": 1})
_PEOPLE = frozenset(map(stem, "people person guests party diners passengers travellers attendees seats".split()))
_ONE = (
    r"(?:parent|wife|husband|partner|spouse|girlfriend|boyfriend|fiancee?|date|friend|son|daughter|child|kid|baby|toddler|mom"
    r"|mum|mother|dad|father|sister|brother|boss|colleague|coworker|guest|man|woman|adult|person|cousin|aunt|uncle"
    r"|grandma|grandpa|grandmother|grandfather|niece|nephew|other|infant|teenager|lady|boy|girl|senior)"
)
_MANY = (
    rf"(?:{_ONE}s|people|ppl|persons|children|men|women|babies|ladies|members"
    r"|diners|couples?|pax|seats|grown ups|folks|guys)"
)
_GROUP = (
    rf"(?:(?:my |our |his |her |the )?\d{{1,3}}(?: more| other| little| small| young| of my)? (?:{_MANY}|{_ONE})"
    rf"|(?:my|our|his|her|a|an) (?:best |little |young )?(?:parents|{_ONE}|couple(?! of))|me|myself|i)"
)
_PARTY = Pattern(rf"{_GROUP}(?:(?:,| and | plus | with | & | \+ |~(?=my ))(?:{_GROUP}|{_ONE}|\d\d?(?= |$)(?! [ap]m)))*")
_PARTY_OF = re.compile(
    r"\b(?:(?:party|group|table|family|total|size) (?:of|is|to|for|will be)|for(?: the| us| just| only| about)?"
    r"|we(?: are|re| have| will be)|there(?: are|s| is| will be|ll be)|seats?|us|fit)(?: now| only| just)?$"
)
_ALONE = Pattern(
    r"(?:just|only)(?: for| be)? (?:me|myself)|(?<=going.to.be.)me(?! and| plus| with)|(?:by|table for) myself"
    r"|on my own"
    r"|alone|solo"
)


def amount(match: Match) -> Decimal:
    said = match["number"]
    number = Decimal(said) if said[0].isdigit() else Decimal("0.5") if said.startswith("half") else Decimal(1)
    number += Decimal("0.5") if match["half"] else 0
    number *= _SCALES.get(match["scale"]) or int(match["scale"] or 1)
    number = number.quantize(1) if match["scale"] and number == int(number) else number
    return -number if match["minus"] else number


@dataclass(frozen=True, kw_only=True)
class NumberKind(Kind):
    """A number is this field's when it was asked for, or by the words beside it: "3 nights", "a table for 4"."""

    whole: bool = True

    hint = "hint_number"

    @cached_property
    def counts_people(self) -> bool:
        return self.whole and not _PEOPLE.isdisjoint(self.about.words) and not {"adult", "child"} & self.about.words

    @cached_property
    def _lead_ins(self) -> set[str]:
        """The words that come before the number in the author's examples."""
        examples = [Speech(example) for example in self.about.examples]
        return {e.before(match.start, 2) for e in examples for match in e.find(_NUMBER)} - {""}

    @cached_property
    def units(self) -> frozenset[str]:
        counted = re.search(r"how many (\w+)", self.about.question.lower())
        return self.about.words | ({stem(counted[1])} if counted else set())

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        if self.counts_people:
            yield from _head_counts(speech, context)
        for match in speech.find(_MORE) if context.current is not None and not self.counts_people else ():
            if self._unit_at(speech, match.end):  # "an extra night"
                change = int(match["count"] or 1) * (-1 if match["fewer"] else 1)
                yield Mention(match.start, match.end + 1, context.current + change)
        for match in speech.find(_NUMBER):
            number = amount(match)
            if speech.text[: speech.tokens[match.start].start][-2:] in ("-", " -"):
                number = -number
            if mention := self._place(speech, match, number, context):
                yield mention
        for match in speech.find(_NONE):
            said = match.found[0]
            number = Decimal(0 if said.startswith("n") else 2 if re.search("couple|pair", said) else 1)
            rate = (
                said in ("a", "an")
                and speech.stems[match.end : match.end + 1] in (["year"], ["month"])
                and not context.asked
            )
            lasts = self.whole and (context.asked or speech.at(match.start - 1) == "for")  # "a week", for nights
            unit = speech.at(match.end)
            if lasts and not self._unit_at(speech, match.end) and (own := self._converted(number, unit)):
                yield Mention(match.start, match.end + 1, own, Sure.LIKELY)
            if self._unit_at(speech, match.end) and not self.counts_people and not rate:
                yield Mention(match.start, match.end + 1, self._value(number), Sure.LIKELY)
            elif "quantity" in self.about.words and number == 2 and speech.noun_at(match.end):
                if not speech.at(match.end).endswith(_NOT_GOODS):
                    yield Mention(match.start, match.end, self._value(number), Sure.LIKELY)
            elif said not in ("no", "a", "an") and not speech.noun_at(match.end):
                yield Mention(match.start, match.end, self._value(number), Sure.BARE)

    def _unit_at(self, speech: Speech, index: int) -> bool:
        return not speech.pauses_at(index) and speech.stems[index] in self.units

    def _place(self, speech: Speech, match: Match, number: Decimal, context: Context) -> Mention | None:
        start, end, value = match.start, match.end, self._value(number)
        before = speech.before(start, 4)
        answers = context.asked and before in ("just the", "only the")
        if is_pronoun(speech, start) and not (answers or self._unit_at(speech, end)):
            return None
        if speech.match(_STREET, end) and not context.asked:
            return None
        if "quantity" in self.about.words and speech.at(end) == "of" and speech.at(end + 1) in _THEM:
            return Mention(start, end + 2, value, Sure.LIKELY)
        aged = speech.at(end + 1) == "old" or re.search(r"\b(?:shes|hes|theyre|s?he is|aged?|ages)$", before)
        if aged and not {"age", "old"} & self.units:
            return None
        if self.whole and not self._unit_at(speech, end) and (converted := self._converted(number, speech.at(end))):
            return Mention(start, end + 1, converted, Sure.LIKELY if speech.at(start - 1) != "in" else Sure.BARE)
        if (
            "quantity" in self.about.words
            and speech.noun_at(end)
            and number <= 50
            and not speech.at(end).endswith(_NOT_GOODS)
        ):
            return Mention(start, end, value, Sure.LIKELY)  # "two large cheese"
        if speech.words[start] == "one" and speech.at(end) == "of" and speech.at(end + 1) != "us":
            return None
        if self._unit_at(speech, end) and not (self.counts_people and speech.stems[end] not in _PEOPLE):
            return Mention(start, end + 1, value)
        if self.counts_people and speech.figures[end : end + 2] in (["of", "us"], ["of", "them"]):
            some = speech.at(end + 2) in ("is", "has", "needs") or speech.at(end + 1) == "them"  # "one of us is vegan"
            return Mention(start - (speech.at(start - 1) == "the"), end, value, Sure.BARE if some else Sure.CERTAIN)
        timed = speech.at(end) == "at" and before.endswith("for")  # "for 2 at noon"
        if (
            speech.noun_at(end)
            and speech.at(end) not in _DATES
            and speech.at(end) not in ("total", "outside", "inside", "ish")
        ):
            # "18 months" may answer "How many years?", but it is not 18 of them.
            return Mention(start, end, value, Sure.BARE) if speech.at(end)[-1] != "s" else None
        named = re.search(r"(\w+)(?: is| of| to| at| are)?(?: about| around| now)?$", before)
        led = speech.before(start, 2) in self._lead_ins or (named and stem(named[1]) in self.about.words)
        if self.counts_people and re.search(r"\b(?:party|table|group) (?:of|for)$", before) and number < 100:
            return Mention(start, end, value)
        if led or (self.counts_people and number < 100 and _PARTY_OF.search(before)):
            return Mention(
                start,
                end,
                value,
                Sure.BARE if before.endswith("for") and not (led or timed or _booked(speech)) else Sure.LIKELY,
            )
        return Mention(start, end, value, Sure.BARE)

    def _converted(self, number: Decimal, unit: str) -> Decimal | int | Reading | None:
        """ "36 months" for a field that counts years."""
        for sizes in _CONVERSIONS:
            if stem(unit) in sizes and (own := next((name for name in sizes if name in self.units), None)):
                return self._value(number * sizes[stem(unit)] / sizes[own])
        return None

    def _value(self, number: Decimal) -> Decimal | int | Reading:
        if not self.whole:
            return number
        return int(number) if number == int(number) else Reading(problem="whole_number")

    def example(self, context: Context) -> str:
        return "4" if self.whole else "2.5"


def _booked(speech: Speech) -> bool:
    """In "a booking for 4", unlike "make it for 4", the number is a party."""
    return not {"book", "tabl", "reservation", "reserv", "room", "dinner", "lunch"}.isdisjoint(speech.stems)


def _head_counts(speech: Speech, context: Context) -> Iterator[Mention]:
    """Add up "2 adults and a child" and "my wife and I"."""
    for match in speech.find(_ALONE):
        yield Mention(match.start, match.end, 1, Sure.LIKELY)
    for match in speech.find(_PARTY):
        said = match.found[0]
        members = [m for m in re.split(r",|\b(?:and|plus|with)\b|[&+]|(?<!of) (?=my )", said) if m.strip()]
        if (
            members[-1].strip() == "i"
            and (speech.noun_at(match.end) or speech.at(match.end) in _VERBS)
            and len(members) > 1
        ):
            members.pop()  # "4 people and I would like..."
            match.end -= 1 + (speech.at(match.end - 2) == "and")
            if not any(re.search(r"\d", member) for member in members):
                members.append("i")
        total = sum(
            int((re.findall(r"\d+", m) or [1])[0]) * (2 if re.search("couple|parents", m) else 1) for m in members
        )
        if re.search(r"\d (?:more|other)", said) and len(members) == 1:
            if context.current is not None:
                yield Mention(match.start, match.end, context.current + total)
        elif len(members) > 1 or (
            re.search(r"\d", said) and not re.search(r"\b(?:my|our|kids?|child|children)\b", said)
        ):
            yield Mention(match.start, match.end, total)
        elif said not in ("i", "me") or len(speech) == 1:
            yield Mention(match.start, match.end, total, Sure.BARE)


_VERBS = ("am", "would", "will", "want", "need", "have", "was", "can", "do", "dont", "just")
