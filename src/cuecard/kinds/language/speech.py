"""An utterance as tokens, so that capitals, accents, punctuation and spelled numbers do not matter."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import Any, TypeVar

from text_to_num import find_numbers

from .lexicon import GLUE, respell, stem

T = TypeVar("T")
_TOKEN = re.compile(
    r"""[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+
      | [ap]\.\s?m\b\.?
      | \d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)
      | \d+(?:st|nd|rd|th)\b
      | (?<![\d:./-])\d\d?(?::\d\d)?(?=-\d\d?(?::\d\d)?(?![\d:./-]\d|\d))
      | (?:(?<=\d)|(?<=\d[snrt][tdh]))-(?=\d)
      | \d+(?:[:./-]\d+)*
      | [^\W\d_]+(?:['"][^\W\d_]+)*
      | [$£€₹%#@+&]""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_MARKS = str.maketrans("‘’ʼ`´“”‐‑–—", "'''''\"\"----")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b-\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]")
_PAUSE = re.compile(r"[,.;!?\n]| - ")
_POINTING = re.compile(
    r"(?:^| )(?:this|that|the|which|no|another|other|any|each|last|\d+[a-z]+|(?:the|a) (?!for|at|is|to)\w+)$"
)
_DESCRIBED = re.compile(
    r"(?:\b(?:the|that) (?:\S+ ){0,3}(?:[\d:.]+|[ap]m|oclock|noon|midday|\w+day|morning|afternoon|evening|lunchtime)"
    r"|^(?:morning|afternoon|evening|lunchtime)|\b(?:the|that) (?:\S+ ){1,2}(?:pound|dollar|euro|quid)s?"
    r"|\b(?:cheap|earli|lat|bigg|small|larg|near|dear)e(?:r|st))$"
)
_SOUNDS_LIKE = {"won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
_LEADS = frozenset({"at", "it", "about", "around", "after", "before", "by", "say"})  # and not "looking for a clock"
_NUMBER_WORD = re.compile(r"zero|one|two|thre|thir|fou?r|fi[vf]|six|seven|eigh|nin|ten|eleven|twe|first|second|hundred")


@dataclass(slots=True)
class Token:
    word: str  # as said, in lower case without accents or apostrophes: "twenty first"
    figure: str  # with numbers in digits and typos mended: "21st"
    start: int
    end: int
    pause: bool  # punctuation comes before it

    # These three are what text2num asks of a token.
    def text(self) -> str:
        return self.word

    def nt_separated(self, previous: "Token") -> bool:
        return self.pause

    def not_a_number_part(self) -> bool:
        return self.word in ("o", "nought")


_word, _figure = attrgetter("word"), attrgetter("figure")


class Pattern:
    """A regular expression over whole tokens. A space matches any gap, and `~` a gap without punctuation.

    It sees numbers as digits ("the 2nd 1"), or as they were said with `figures=False`.
    """

    def __init__(self, source: str, *, figures: bool = True) -> None:
        self.source, self.figures = source, figures

    @cached_property
    def regex(self) -> re.Pattern[str]:
        source = self.source.replace(" ", "[ ,]").replace("~", " ")
        return re.compile(rf"(?<![^ ,])(?:{source})(?![^ ,])")


@dataclass(slots=True)
class Match:
    start: int
    end: int
    found: re.Match[str]

    def __getitem__(self, group: str) -> str:
        """A named group's text; empty when the pattern lacks it or it did not take part."""
        return (self.found[group] or "") if group in self.found.re.groupindex else ""


class Speech:
    """What the caller said. Positions count tokens, and `end` is exclusive."""

    def __init__(self, text: str) -> None:
        self.text = _plain(text)
        self.tokens = _with_numbers(_tokens(self.text))
        self.words: list[str] = [*map(_word, self.tokens)]
        self.figures: list[str] = [*map(_figure, self.tokens)]
        self.stems = [*map(stem, self.figures)]
        plain = self._view(self.words)
        self._views = (plain, plain if self.figures == self.words else self._view(self.figures))
        self._searched: dict[object, Any] = {}

    def once(self, search: Callable[["Speech"], T]) -> T:
        """For a search that rests on the words alone, and that several fields and tasks would each make."""
        if search not in self._searched:
            self._searched[search] = search(self)
        found: T = self._searched[search]
        return found

    def __len__(self) -> int:
        return len(self.tokens)

    def _view(self, words: list[str]) -> tuple[str, list[int]]:
        pieces = [("," if token.pause else " ") + word for token, word in zip(self.tokens, words, strict=True)]
        return "".join(pieces), [*accumulate(map(len, pieces), initial=1)]

    def at(self, index: int) -> str:
        """The token at `index` as a figure, or "" outside the utterance."""
        return self.figures[index] if 0 <= index < len(self.figures) else ""

    def before(self, index: int, count: int) -> str:
        """Up to `count` tokens that lead up to `index` without a pause."""
        start, first, tokens = index, max(index - count, 0), self.tokens
        while first < start < len(tokens) and not tokens[start].pause:
            start -= 1
        return " ".join(self.figures[start:index])

    def pauses_at(self, index: int) -> bool:
        return index >= len(self.tokens) or self.tokens[index].pause

    def noun_at(self, index: int) -> bool:
        """Whether a word that means something runs on here, as "people" does in "at 4 people"."""
        return not self.pauses_at(index) and (word := self.at(index)).isalpha() and word not in GLUE

    def quote(self, start: int, end: int) -> str:
        return self.text[self.tokens[start].start : self.tokens[end - 1].end] if start < end else ""

    def find(self, pattern: Pattern) -> list[Match]:
        line, starts = self._views[pattern.figures]
        if not (first := pattern.regex.search(line)):  # Most find nothing, which a search does sooner.
            return []
        found = pattern.regex.finditer(line, first.start())
        return [Match(bisect_left(starts, one.start()), bisect_left(starts, one.end()), one) for one in found]

    def has(self, pattern: Pattern) -> bool:
        return pattern.regex.search(self._views[pattern.figures][0]) is not None

    def match(self, pattern: Pattern, index: int) -> Match | None:
        """The pattern, if it starts at token `index`."""
        line, starts = self._views[pattern.figures]
        found = pattern.regex.match(line, starts[index]) if 0 <= index < len(self.tokens) else None
        return Match(index, bisect_left(starts, found.end()), found) if found else None

    def locate(self, words: list[str]) -> int | None:
        """Where a run of figures first occurs."""
        size = len(words)
        return next((i for i in range(len(self) - size + 1) if size and self.figures[i : i + size] == words), None)


def word_stems(text: str) -> frozenset[str]:
    """The stems of an author's words, which need none of the care that a caller's get."""
    return frozenset(map(stem, filter(str.isalpha, [_forms(word)[1] for word in _TOKEN.findall(_plain(text))])))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_PLAIN_MARKS)).strip()


def is_pronoun(speech: Speech, index: int) -> bool:
    """Whether this is the "one" of "another one" or "the 9:30 one", which counts nothing."""
    return speech.words[index] == "one" and bool(
        _POINTING.search(speech.before(index, 2)) or _DESCRIBED.search(speech.before(index, 5))
    )


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=4096)
def _forms(written: str) -> tuple[str, str]:
    """A token's word and figure."""
    word = fold(written)
    if word.isalpha():
        return word, respell(word)
    if "@" not in word:
        word = word.replace(",", "") if word[0].isdigit() else re.sub(r"""['".\s]""", "", word)
    return word, word


def _tokens(text: str) -> list[Token]:
    tokens, last = [], 0
    for found in _TOKEN.finditer(text):
        (word, figure), (start, end) = _forms(found[0]), found.span()
        pause = text[last:start] not in " " and _PAUSE.search(text, last, start) is not None
        tokens.append(Token(word, figure, start, last := end, pause))
        if word.endswith("clock"):
            _mend_hour(tokens)
    return tokens


def _mend_hour(tokens: list[Token]) -> None:
    """Recognisers write "two o'clock" as "to o'clock", and even as "to a clock"."""
    *_, lead, hour, a, clock = ["", "", "", *(token.word for token in tokens[-4:])]
    if (a, clock) == ("a", "clock") and (_NUMBER_WORD.match(hour) or (hour in _SOUNDS_LIKE and lead in _LEADS)):
        tokens[-2:] = [Token("oclock", "oclock", tokens[-2].start, tokens[-1].end, False)]
    if tokens[-1].word == "oclock" and len(tokens) > 1:
        tokens[-2].figure = _SOUNDS_LIKE.get(tokens[-2].word, tokens[-2].figure)


def _with_numbers(tokens: list[Token]) -> list[Token]:
    """Join each run of number words into one token."""
    if not any(map(_NUMBER_WORD.match, map(_word, tokens))):
        return tokens
    for number in reversed(find_numbers(tokens, "en", 0)):
        run = tokens[number.start : number.end]
        if not number.text.endswith("s"):
            word = " ".join(token.word for token in run)
            tokens[number.start : number.end] = [Token(word, number.text, run[0].start, run[-1].end, run[0].pause)]
    return tokens
