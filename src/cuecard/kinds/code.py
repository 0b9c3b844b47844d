"""Reference numbers and postcodes: the likeliest reading of the words that fits the pattern."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from .kind import Context, Kind, Mention, Reading, Sure
from .language import postcodes
from .language.lexicon import GLUE, is_ordinary
from .language.speech import Speech
from .language.spelling import NATO, Symbol, by_character, symbols_at

if TYPE_CHECKING:
    import regex

BEAM = 12
MOST_DOUBT = 1.45
MOST_GROUPS = 4
SKIPPED_SYMBOL = 2.0  # more than MOST_DOUBT: a digit that was plainly said is never thrown away
# What a recogniser writes for a character that sounds the same.
_MISHEARD = {"0": "o", "o": "0", "8": "ah", "a": "8", "v": "5", "i": "1"}
_NEVER_LETTERS = frozenset("is it my of to so no do we if me".split())
_GROUP = re.compile(r"[\w-]{1,40}")
_MIXED = re.compile(r"(?!\d+(?:am|pm|st|nd|rd|th|k)$)(?=.*\d)(?=.*[a-z])", re.IGNORECASE)
_SOUNDING = {letter: word.title() for word, letter in reversed(NATO.items())}


class Path(NamedTuple):
    doubt: float
    text: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class CodeKind(Kind):
    pattern: str = r"[A-Z0-9]{3,20}"  # what the code looks like in capitals, without spaces

    echoed = True
    nouns = frozenset({"cod", "number", "referenc"})
    hint = "hint_code"

    @cached_property
    def _regex(self) -> "regex.Pattern[str]":
        import regex  # unlike `re`, it can tell that text is the start of a match

        return regex.compile(self.pattern)

    @cached_property
    def _names(self) -> frozenset[str]:
        """What the field is called. The letters of an example are no name for it."""
        codes = [example for example in self.about.examples if any(map(str.isdigit, example))]
        return self.about.words - ({*Speech(" . ".join(codes)).stems} - {*Speech(self.about.label).stems})

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        named = next((i + 1 for i, word in enumerate(speech.stems) if word in self._names), None)
        typed = [*self._typed(speech, Sure.CERTAIN if named or context.asked else Sure.LIKELY)]
        alone = [(one.start, one.end) for one in typed] == [(0, len(speech))] and not context.alternatives
        if alone and not (context.parts and self._regex.fullmatch(context.parts + typed[0].data)):
            yield from typed
            return
        if not context.asked:
            yield from typed
            if (named := _spelled_from(speech) if named is None else named) is None:
                return
        opening = named if named is not None and named < len(speech) else 0
        opening += speech.at(opening) == "is" and opening > 0
        ranked = []
        for rank, heard in enumerate((speech, *context.alternatives)):
            for earlier in dict.fromkeys(["", context.parts or ""]):
                for path in self._paths(heard, opening if heard is speech else 0, earlier):
                    span = path if heard is speech else path._replace(start=0, end=len(speech))
                    ranked.append(
                        span._replace(doubt=path.doubt + 0.3 * rank + 0.05 * bool(context.parts and not earlier))
                    )
        whole = sorted(path for path in ranked if self._regex.fullmatch(path.text))
        if context.region == "GB" and {"postcod", "post"} & self.about.words:
            # Typed text is never mended, and only a recogniser gives alternatives or single letters.
            spoken = bool(context.alternatives) or (
                sum(len(word) == 1 for word in speech.words) > 3 and " " in speech.text[:3]
            )
            whole = sorted(self._as_postcodes(whole, mend=spoken))
        # A reading that several transcripts lead to is likelier than any one of them makes it.
        support: Counter[str] = Counter()
        for path in whole:
            support[path.text] += math.exp(-3 * path.doubt)  # type: ignore[assignment]
        if best := max(whole, key=lambda path: support[path.text], default=None):
            yield Mention(best.start, best.end, best.text, Sure.CERTAIN if context.asked else Sure.LIKELY)
        elif context.asked and typed:
            yield from typed
        elif context.asked and (
            best := min((path for path in ranked if path.doubt < min(0.6 * len(path.text) - 0.15, 1.1)), default=None)
        ):
            unfinished = Reading(problem="go_on", detail={"heard": by_character(best.text)}, parts=best.text)
            yield Mention(best.start, best.end, unfinished, Sure.LIKELY)
        elif context.asked and any(figure[0].isdigit() for figure in speech.figures):
            yield Mention(0, len(speech), Reading(problem="not_a_code"), Sure.BARE)

    def _as_postcodes(self, paths: list[Path], *, mend: bool) -> Iterator[Path]:
        for path in paths:
            others = [code for code in postcodes.mended(path.text) if self._regex.fullmatch(code)] if mend else []
            for rank, code in enumerate([path.text, *others]):
                yield path._replace(
                    text=code, doubt=path.doubt + (0.35 + 0.05 * rank) * (rank > 0) + postcodes.unlikeliness(code)
                )

    def _typed(self, speech: Speech, sure: Sure) -> Iterator[Mention]:
        """Codes that stand out, with letters and digits run together, in as few groups as fit: "BD51 SMR"."""
        groups, free = [*_GROUP.finditer(speech.text)], 0
        for place in (place for place, group in enumerate(groups) if _MIXED.match(group[0])):
            runs = [
                groups[first : first + size]
                for size in range(1, MOST_GROUPS + 1)
                for first in range(place, max(place - size, free - 1), -1)
            ]
            for run in runs:
                start, end = run[0].start(), run[-1].end()
                text = speech.text[start:end].upper()
                ways = text, text.replace(" ", ""), re.sub("[ -]", "", text), text.replace(" ", "-")
                code = next((way for way in ways if len(way) > 3 and self._regex.fullmatch(way)), None)
                inside = [i for i, token in enumerate(speech.tokens) if start <= token.start < end] if code else []
                # In "bd51 for Friday" the sentence has moved on.
                if inside and not (len(run) > 1 and run[-1][0] in GLUE and speech.noun_at(inside[-1] + 1)):
                    yield Mention(inside[0], inside[-1] + 1, code, sure)
                    free = groups.index(run[-1]) + 1
                    break

    def _paths(self, speech: Speech, opening: int, earlier: str) -> list[Path]:
        """Beam search through the ways to read each token, keeping only starts of the pattern."""
        beams: dict[int, list[Path]] = {opening: [Path(0, earlier, -1, -1)]}
        for index in range(opening, len(speech)):
            paths = sorted(set(beams.pop(index, [])))[:BEAM]
            symbols = _readings(speech, index) if paths else []
            for path in paths:
                for symbol in symbols:
                    for text in self._extended(path.text, symbol.text.upper()):
                        longer = Path(
                            path.doubt + symbol.doubt, text, index if path.start < 0 else path.start, symbol.end
                        )
                        if longer.doubt <= MOST_DOUBT:
                            beams.setdefault(symbol.end, []).append(longer)
                if (doubt := path.doubt + self._skipping(speech, index, path)) <= MOST_DOUBT:
                    beams.setdefault(index + 1, []).append(path._replace(doubt=doubt))
        return [path for path in beams.get(len(speech), []) if path.start >= 0]

    def _extended(self, text: str, more: str) -> list[str]:
        """Nobody says the dash in "AB-123", so the pattern supplies it."""
        return [
            longer for gap in ("", "-", " ", "/") if self._regex.fullmatch(longer := text + gap + more, partial=True)
        ][:1]

    def _skipping(self, speech: Speech, index: int, path: Path) -> float:
        word = speech.words[index]
        finished = path.start >= 0 and self._regex.fullmatch(path.text)
        if finished and path.end < index and path.end + 1 < index:
            return 0  # the sentence has moved on
        if finished and word in ("i", "a") and not _is_character(speech, index + 1) and speech.at(index + 1):
            return 0.05  # "4821, I think"
        if speech.figures[index][0].isdigit() or (len(word) == 1 and word not in "ai"):
            return SKIPPED_SYMBOL
        if word in ("um", "uh", "er", "dash", "hyphen", "space", "slash", "#", "-"):
            return 0
        if path.start < 0 or finished:
            touches = path.end == index if finished else _is_character(speech, index + 1)
            if touches and word not in ("is", "its", "thats", "please", "thanks", "yes", "ok", "okay"):
                return 0.9  # A word right beside the code may well be a misheard part of it.
            return 0.05 if is_ordinary(word) and word not in NATO and len(word) > 1 else 0.5
        return 1.4

    def say(self, value: str, context: Context) -> str:
        groups = re.findall(r"[A-Z]+|\d{1,3}(?!\d(?!\d))|\d+", value) if len(value) > 4 else [value]
        return ", ".join(map(by_character, groups))

    def spell(self, value: str, context: Context) -> str:
        return ", ".join(
            f"{c} for {_SOUNDING[c.lower()]}" if c.lower() in _SOUNDING else c for c in value if c.isalnum()
        )


def _is_character(speech: Speech, index: int) -> bool:
    return len(speech.at(index)) == 1 or speech.at(index).isdigit()


def _spelled_from(speech: Speech) -> int | None:
    """Where letters and digits begin to be said one by one."""
    for is_run, group in groupby(range(len(speech)), partial(_is_character, speech)):
        run = [*group]
        if is_run and 1 < sum(speech.at(index).isalpha() for index in run) < len(run) > 3:
            return run[0]
    return None


def _readings(speech: Speech, index: int) -> list[Symbol]:
    word = speech.words[index]
    # Codes tend to avoid the letter O, because it is so like the digit.
    symbols = [one._replace(doubt=one.doubt + 0.2) if one.text == "o" else one for one in symbols_at(speech, index)]
    if word in ("is", "its", "yes") and not _is_character(speech, index - 1):
        return []
    if word.isalpha() and len(word) > 1 and word not in NATO and not speech.figures[index][0].isdigit():
        # Letters run together, as in "BD 8 FX", unless they make a word.
        shouted = speech.quote(index, index + 1).isupper() and not speech.text.isupper()
        touching = any(
            not speech.text[edge : edge + 1].isalpha() and speech.text[edge : edge + 1].isdigit()
            for edge in (speech.tokens[index].start - 1, speech.tokens[index].end)
        )
        if shouted or touching or (len(word) <= 2 and word not in _NEVER_LETTERS) or not is_ordinary(word):
            doubt = 0 if shouted or touching else 0.6 if word in GLUE else 0.1 if len(word) <= 4 else 0.6
            symbols.append(Symbol(word, index + 1, doubt))
    misheard = [
        Symbol(
            symbol.text[:at] + other + symbol.text[at + 1 :],
            symbol.end,
            symbol.doubt + (0.4 if character in "0ov" else 0.8),
        )
        for symbol in symbols
        for at, character in enumerate(symbol.text[:8])
        for other in _MISHEARD.get(character, "")
    ]
    return symbols + misheard
