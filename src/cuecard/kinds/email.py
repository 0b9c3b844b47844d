"""Email addresses, typed, spoken or spelled, whole or in pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .kind import Context, Kind, Mention, Reading, Sure
from .language.lexicon import GLUE, lexicon
from .language.speech import Pattern, Speech
from .language.spelling import by_character, letters_at, like, symbols_at

_ADDRESS = re.compile(r"[a-z0-9_%+'-]+(?:\.[a-z0-9_%+'-]+)*@(?:[a-z0-9]+(?:-+[a-z0-9]+)*\.)+[a-z]{2,}")
_MARKS = {
    "at": "@",
    "@": "@",
    "dot": ".",
    "point": ".",
    "period": ".",
    "underscore": "_",
    "dash": "-",
    "hyphen": "-",
    "plus": "+",
    "+": "+",
}
_INTRO = Pattern(
    r"(?:e )?(?:e?mail|address)(?: address)?(?: is| to| should be| its| me at)?|(?:reach|contact) me (?:at|on)"
)
_ASIDE = Pattern(
    r"all (?:one word|lower case|lowercase)|no spaces?|thats|spelled|spelt|um|uh|er|the (?:number|letter)",
    figures=False,
)
_FAMILIAR = ("gmail", "yahoo", "outlook", "hotmail", "icloud", "com", "org", "net", "edu")


@dataclass(frozen=True, kw_only=True)
class EmailKind(Kind):
    open_ended = True
    echoed = True
    nouns = frozenset({"email", "address"})
    hint = "hint_spell"

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        typed = [index for index, word in enumerate(speech.words) if _ADDRESS.fullmatch(word)]
        for index in typed:
            yield Mention(index, index + 1, speech.words[index])
        if not typed and context.current and (mended := _mended(context.current, speech)):
            yield Mention(0, len(speech), mended)
            return
        if typed or not (context.asked or "at" in speech.words or "@" in speech.words):
            return
        for heard in (speech, *context.alternatives):
            start, end, text = _spoken(heard, context.asked)
            if _ADDRESS.fullmatch(text):
                yield Mention(*((start, end) if heard is speech else (0, len(speech))), text)
                return
        start, end, text = _spoken(speech, context.asked)
        if (
            text
            and context.asked
            and (context.parts or re.search("[@._]", text) or letters_at(speech, start)[1] == end)
        ):
            yield Mention(start, end, text, Sure.LIKELY)

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        reading = super().resolve(mentions, speech, context)
        if reading is None or reading.value is None or _ADDRESS.fullmatch(reading.value):
            return reading
        joined = (context.parts or "") + reading.value
        if _ADDRESS.fullmatch(joined):
            return Reading(joined)
        if joined.count("@") > 1 or joined.startswith("@") or len(joined) > 254:
            return Reading(problem="not_an_email")
        return Reading(problem="go_on", detail={"heard": self.say(joined, context)}, parts=joined)

    def say(self, value: str, context: Context) -> str:
        return _aloud(value, spelled=False)

    def spell(self, value: str, context: Context) -> str:
        return _aloud(value, spelled=True)

    def example(self, context: Context) -> str:
        return "j dot smith at example dot com"


def _mended(address: str, speech: Speech) -> str | None:
    """ "Gmail, not gmial", or just the domain again."""
    pieces, (user, _, domain) = re.split(r"([@._+-])", address), address.partition("@")
    for said in (
        re.findall(r"[a-z0-9-]+(?:\.[a-z]+)+", speech.text.lower().replace(" dot ", "."))
        if "at" not in speech.words
        else ()
    ):
        if like(said, domain) >= 0.75:
            return f"{user}@{said}"
    for index, word in enumerate(speech.words[1:-1], 1):
        if (
            word == "not"
            and (wrong := speech.words[index + 1]) in pieces
            and like(wrong, speech.words[index - 1]) > 0.5
        ):
            return "".join(speech.words[index - 1] if piece == wrong else piece for piece in pieces)
    return None


def _aloud(address: str, *, spelled: bool) -> str:
    marks = {"@": "at", ".": "dot", "_": "underscore", "-": "dash", "+": "plus"}
    pieces = [piece for piece in re.split(r"([@._+-])", address) if piece]
    return " ".join(marks.get(p) or (by_character(p) if spelled and p not in _FAMILIAR else p) for p in pieces)


def _spoken(speech: Speech, asked: bool) -> tuple[int, int, str]:
    """The tokens that make up an address, and its text so far."""
    start = max(
        (match.end for match in speech.find(_INTRO) if speech.at(match.start - 1) not in ("at", "g", "hot")), default=0
    )
    if not (start or asked) and "dot" in speech.words:
        # Unannounced, the address reaches back only as far as its pieces are joined.
        start = max(i for i, word in enumerate(speech.words) if word in ("at", "@")) - 1
        while speech.at(start - 1) in _MARKS and speech.at(start - 1) != "at" and start > 1:
            start -= 2
        while start > 0 and not speech.pauses_at(start) and _leads_into(speech.at(start - 1), speech.at(start)):
            start -= 1
    while 0 <= start < len(speech) and speech.words[start] in GLUE - {"at", "a", "i"}:
        start += 1
    pieces: list[str] = []
    index = start = max(start, 0)
    while index < len(speech):
        word, token = speech.words[index], speech.tokens[index]
        gap = speech.text[speech.tokens[index - 1].end : token.start] if index > start else ""
        if gap in (".", "_", "-") and not (gap == "-" and len(word) == 1):
            pieces.append(gap)
        if _ADDRESS.fullmatch("".join(pieces)) and word not in ("dot", "dash", "hyphen"):
            break
        letters, end = letters_at(speech, index)
        if aside := speech.match(_ASIDE, index):
            index = aside.end
        elif word in _MARKS:
            pieces.append(_MARKS[word])
            index += 1
        elif len(letters) > 2:
            _respell(pieces, letters)
            index = end
        else:
            symbol = next((one for one in symbols_at(speech, index) if one.end > index + 1 or word[0].isdigit()), None)
            pieces.append(symbol.text if symbol else speech.figures[index] if speech.figures[index].isdigit() else word)
            index = symbol.end if symbol else index + 1
    return start, index, "".join(pieces)


def _leads_into(word: str, piece: str) -> bool:
    """Initials and a first name are part of an address, and so is whatever a number follows."""
    if not word.isalpha() or word in GLUE - {"a", "i"}:
        return False
    return len(word) == 1 or piece.isdigit() or (word in lexicon().given and word != piece)


def _respell(pieces: list[str], letters: str) -> None:
    """In "smith, S M Y T H" the spelling replaces the word."""
    if pieces and like(pieces[-1], letters) >= 0.6:
        pieces.pop()
    pieces.append(letters)
