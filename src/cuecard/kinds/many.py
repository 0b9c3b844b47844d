"""Lists, which the caller edits: "add a whitening", "drop the x-ray"."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from .choice import ChoiceKind
from .kind import Context, Kind, Mention, Reading, Sure, listed
from .language.lexicon import GLUE
from .language.speech import Pattern, Speech, fold
from .text import TextKind

_VERB = re.compile(
    r"\b(?:(?P<remove>drop|remove|delete|scrap|cancel|skip|forget|lose|scratch|hold|minus|without"
    r"|take (?:off|out|away)|no more)"
    r"|(?P<add>add|also|plus|extra|include|throw in|put)|(?P<only>just|only|make (?:it|that)))\b"
)
_TAKEN_BACK = re.compile(r"(?:no )?(?:wait|sorry|i mean|i meant|actually)(?: no| i mean| make (?:it|that))?")
_ADDS = Pattern(r"too|as well|also")
_ALL_BUT = Pattern(r"(?:everything|all(?: of)?(?: them| those| the \w+)?|the lot) (?:except|but|apart from)")
_NONE = Pattern(r"none|nothing|no thanks|plain")
_EDIT = Pattern(r"add|drop|remove|delete|also")


@dataclass(frozen=True, kw_only=True)
class ListKind(Kind):
    item: Kind = field(default_factory=TextKind)

    nouns = frozenset({"add", "drop", "remov", "extra", "swap"})

    @property
    def element(self) -> Kind:
        return self.item

    def find(self, speech: Speech, context: Context) -> Iterable[Mention]:
        if isinstance(self.item, TextKind):
            mentions = [*_phrases(speech, context)]
        else:
            mentions = [*self.item.find(speech, replace(context, current=None, cleared=None, parts=None))]
        if (
            context.asked
            and not any(mention.sure > Sure.BARE for mention in mentions)
            and len(speech) <= 4
            and speech.has(_NONE)
        ):
            return [Mention(0, len(speech), None, Sure.LIKELY)]
        return mentions

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        if mentions[0].data is None:
            return Reading([])
        everything = speech.has(_ALL_BUT) and isinstance(self.item, ChoiceKind)
        items = list(self.item.choices if everything and isinstance(self.item, ChoiceKind) else context.current or [])
        alone = replace(context, current=None, cleared=None, parts=None)
        verb, last, replaced = "", 0, False
        for mention, following in zip_longest(mentions, mentions[1:]):
            if following and _TAKEN_BACK.fullmatch(" ".join(speech.words[mention.end : following.start])):
                continue  # "onions, no wait, olives"
            for found in _VERB.finditer(" ".join(speech.words[last : mention.start])):
                verb = found.lastgroup or ""
            if verb == "remove" and {"for", "with", "but"} & set(speech.words[last : mention.start]) and last:
                verb = "add"
            last = mention.end
            reading = self._item(mention, speech, alone)
            if reading is None or reading.value is None:
                return reading and replace(reading, options=[[*items, option] for option in reading.options])
            taken_off = speech.at(mention.end) in ("off", "out") and "take" in speech.words
            if verb == "remove" or mention.rejected or taken_off or everything:
                items = [item for item in items if not _same(item, reading.value)]
                continue
            swaps = any(other.rejected for other in mentions)
            if not replaced and not swaps and not speech.has(_ADDS) and (verb == "only" or "instead" in speech.words):
                items, replaced = [], True
            if not any(_same(item, reading.value) for item in items):
                items.append(reading.value)
        return Reading(items, refines=True) if items or context.current else None

    def _item(self, mention: Mention, speech: Speech, context: Context) -> Reading | None:
        if isinstance(self.item, TextKind):
            return Reading(mention.data)
        return self.item.resolve([replace(mention, rejected=False)], speech, context)

    def say(self, value: list[Any], context: Context) -> str:
        return listed([self.item.say(item, context) for item in value]) or "none"

    def suggestions(self, context: Context) -> list[str]:
        return self.item.suggestions(context)


def _same(a: Any, b: Any) -> bool:
    return fold(a) == fold(b) if isinstance(a, str) and isinstance(b, str) else bool(a == b)


def _phrases(speech: Speech, context: Context) -> Iterator[Mention]:
    """Free-text items, parted by commas and "and"."""
    if not context.asked and not (context.current and speech.has(_EDIT)):
        return
    start = 0
    for end in range(1, len(speech) + 1):
        if speech.pauses_at(end) or speech.words[end] in ("and", "plus"):
            first, last = start, end
            while first < last and (speech.words[first] in GLUE or _VERB.fullmatch(speech.words[first])):
                first += 1
            while first < last and speech.words[last - 1] in GLUE:
                last -= 1
            if first < last:
                yield Mention(first, last, speech.quote(first, last), Sure.BARE if context.asked else Sure.LIKELY)
            start = end
