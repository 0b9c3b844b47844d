"""What every kind of value does: find itself in speech, resolve the words, and say the value back."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar

from .language.speech import Speech


class Sure(IntEnum):
    """How clearly some words are a value of a kind."""

    BARE = 1  # only as the answer to its question: "3"
    LIKELY = 2  # the words around it say so: "for 3"
    CERTAIN = 3  # it could be nothing else: "3 pm"


@dataclass(slots=True)
class Mention:
    """Tokens `start` to `end` of an utterance, and what the kind made of them."""

    start: int
    end: int
    data: Any
    sure: Sure = Sure.CERTAIN
    shares: bool = False  # another field may read the same words: "7 tonight" is a time and a day
    rejected: bool = False  # set by the reader for "not Tuesday" and "instead of Tuesday"

    def copy(self) -> "Mention":
        """For a reader that may change it."""
        return Mention(self.start, self.end, self.data, self.sure, self.shares, self.rejected)


@dataclass(slots=True)
class Reading:
    """What words came to: a value, readings to ask about, or a problem, which names a built-in line."""

    value: Any = None
    options: Sequence[Any] = ()
    problem: str | None = None
    detail: Mapping[str, str] = field(default_factory=dict)  # fills the problem's line
    parts: Any = None  # JSON for an unfinished value, handed back with the next words
    refines: bool = False  # it adds to the current value and does not contradict it


@dataclass(slots=True)
class Context:
    """What a kind may know besides the words."""

    now: dt.datetime
    locale: str = "en-US"
    asked: bool = False
    current: Any = None  # the field's value
    cleared: Any = None  # its value before a node asked for it again
    parts: Any = None  # see Reading.parts
    after: Any = None  # the value of the field of this kind before it, as check-in is to check-out
    before: Any = None  # and of the one after it
    alternatives: Sequence[Speech] = ()  # the recogniser's other transcripts

    @property
    def today(self) -> dt.date:
        return self.now.date()

    @property
    def region(self) -> str:
        return self.locale[-2:].upper()

    @property
    def month_first(self) -> bool:
        return self.region in ("US", "PH", "CA")


@dataclass(frozen=True)
class About:
    """How an author described a field."""

    label: str = ""
    words: frozenset[str] = frozenset()  # stems from its name, description and examples
    question: str = ""
    examples: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class Kind:
    """Subclass this and put an instance in `Annotated[...]`. Its dataclass fields become options of `Ask`."""

    about: About = field(default=About(), compare=False)

    open_ended: ClassVar[bool] = False  # almost any words could be a value
    echoed: ClassVar[bool] = False  # easily misheard, so said back to the caller
    nouns: ClassVar[frozenset[str]] = frozenset()  # stems of what callers call such a value
    hint: ClassVar[str] = ""  # the built-in line that helps after repeated misses

    @property
    def element(self) -> "Kind":
        """The kind of one value: for a list, its items'."""
        return self

    @property
    def asked_only(self) -> bool:
        """Whether unsure words count only as an answer, and never as a correction."""
        return False

    def find(self, speech: Speech, context: Context) -> Iterable[Mention]:
        """Every place where a value may have been said. Overlaps are fine: the surest and longest wins."""
        raise NotImplementedError

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        """Make one value of this field's mentions. By default the last that was not rejected wins."""
        wanted = [mention for mention in mentions if not mention.rejected]
        if not wanted:
            return None
        if len(wanted) > 1 and "or" in speech.words[wanted[-2].end : wanted[-1].start]:
            return one_of([mention.data for mention in wanted[-2:]])
        return wanted[-1].data if isinstance(wanted[-1].data, Reading) else Reading(wanted[-1].data)

    def say(self, value: Any, context: Context) -> str:
        return str(value)

    def spell(self, value: Any, context: Context) -> str:
        """The value for a caller who has rejected it once."""
        return self.say(value, context)

    def example(self, context: Context) -> str:
        return ""

    def suggestions(self, context: Context) -> list[str]:
        return []


def one_of(values: Iterable[Any]) -> Reading:
    """The value if only one is left, or else the options."""
    unique = []
    for value in values:
        if isinstance(value, Reading):
            return value
        if value not in unique:
            unique.append(value)
    return Reading(unique[0]) if len(unique) == 1 else Reading(options=unique)


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """The surest and longest mentions that share no token, in the order said."""
    if len(mentions := list(mentions)) < 2:
        return mentions
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in sorted(mentions, key=lambda m: (-m.sure, m.start - m.end)):
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            taken.update(span)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def listed(words: Sequence[str], joiner: str = "and") -> str:
    if len(words) < 3 and not any("," in word for word in words):
        return f" {joiner} ".join(words)
    gap = "; " if any("," in word for word in words) else ", "
    return gap.join([*words[:-1], f"{joiner} {words[-1]}"]) if len(words) > 1 else words[0]
