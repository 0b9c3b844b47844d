"""A written reply as a person would say it, clause by clause."""

from collections.abc import Callable

import regex
from num2words import num2words

from cuecard.kinds.language.lexicon import MONTHS

SHORTEST = 30  # characters of a clause in mid-sentence; any shorter and the speech is choppy
Match = regex.Match[str]

_TITLES = {"Dr": "Doctor", "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "St": "Saint"}
_ROADS = {"Dr": "Drive", "St": "Street", "Rd": "Road", "Ave": "Avenue"}
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_MONTH = rf"(?P<month>{'|'.join(month.title() for month in MONTHS)})"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_SENTENCE = regex.compile(rf"(?<=[.?!;])(?<!\b(?:{'|'.join(_TITLES | _ROADS)}|\p{{L}})\.)\s+")
_COMMA = regex.compile(r"(?<=[,:])\s+(?!\d{4}\b)")  # A year stays with its date.
_MARKUP = regex.compile(r"[<>\[\]\p{Cc}]")  # which synthesisers would act on


def clauses(text: str) -> list[str]:
    """Pieces to synthesise one at a time. The first of each sentence is short, so that it is ready soon."""
    found: list[str] = []
    for sentence in filter(None, _SENTENCE.split(" ".join(text.split()))):
        first, *rest = _COMMA.split(sentence)
        found.append(first)
        for place, piece in enumerate(rest):
            if place and len(found[-1]) < SHORTEST:
                found[-1] += f" {piece}"
            else:
                found.append(piece)
    return found


def aloud(text: str, locale: str = "en") -> str:
    """English dates, times, sums and digits in words. Other languages are left to their synthesiser."""
    text = _MARKUP.sub(" ", text)
    for pattern, say in _RULES if locale.lower().startswith("en") else ():
        text = pattern.sub(say, text)
    return " ".join(text.split())


def _words(number: str | int, to: str = "cardinal") -> str:
    return str(num2words(int(number), to=to)).replace(",", "")


def _digits(match: Match) -> str:
    groups = regex.findall(r"\+1?|\d{1,4}(?!\d)|\d{3}", match[0])
    return ", ".join(" ".join("plus" if digit == "+" else _words(digit) for digit in group) for group in groups)


def _date(match: Match) -> str:
    month = MONTHS[int(match["month"]) - 1].title() if match["month"].isdigit() else match["month"]
    day, day_first = _words(match["day"], "ordinal"), match.start("day") < match.start("month")
    year = f", {_words(match['year'], 'year')}" if match["year"] else ""
    return (f"the {day} of {month}" if day_first else f"{month} {day}") + year


def _time(match: Match) -> str:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower()
    if not half and not 0 < hour <= 12:
        hour, half = hour % 12 or 12, "p" if hour else "a"
    if (hour, minute) == (12, 0) and half:
        return "noon" if half == "p" else "midnight"
    minutes = f" {'oh ' * (minute < 10)}{_words(minute)}" if minute else "" if half else " o'clock"
    return _words(hour) + minutes + (f" {half}.m." if half else "")


def _sum(match: Match) -> str:
    one, many, small_one, small_many = _CURRENCIES[match["symbol"]]
    whole, part = int(match["whole"].replace(",", "")), int((match["part"] or "").ljust(2, "0"))
    if match["scale"]:
        return f"{match[0][1:]} {many}"
    said = [f"{_words(whole)} {one if whole == 1 else many}"] * bool(whole or not part)
    return " and ".join(said + [f"{_words(part)} {small_one if part == 1 else small_many}"] * bool(part))


_RULES: list[tuple[regex.Pattern[str], Callable[[Match], str] | str]] = [
    (regex.compile(pattern), say)
    for pattern, say in (
        (rf"(?<=\d (?:\p{{Lu}}\w* ){{1,3}})({'|'.join(_ROADS)})\b(?:\.(?=,| \p{{Ll}}))?", lambda m: _ROADS[m[1]]),
        (rf"\b({'|'.join(_TITLES)})\.? (?=\p{{Lu}})", lambda m: f"{_TITLES[m[1]]} "),
        (r"\b(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d)\b", _date),
        (rf"\b{_MONTH} (?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?!:){_YEAR}", _date),
        (rf"(?:\bthe )?(?<![\d:])\b(?P<day>[0-3]?\d)(?:st|nd|rd|th)? (?:of )?{_MONTH}\b{_YEAR}", _date),
        (
            rf"(?P<symbol>[{''.join(_CURRENCIES)}])(?P<whole>\d{{1,3}}(?:,\d{{3}}){{1,4}}|\d{{1,15}})"
            r"(?:\.(?P<part>\d\d?))?(?![\w]|\.\d)(?P<scale> (?:thousand|[mb]illion))?",
            _sum,
        ),
        (
            r"(?i)(?<!\d\.)\b(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])(?:m\b|\.m\b\.?)"
            r"|\b(?P<hour>2[0-3]|[01]?\d):(?P<minute>[0-5]\d)\b(?!:\d)",
            _time,
        ),
        (r"\.\.(?!\.)(?<=\.m\.\.)", "."),
        (r"(?<![\w.,])(?:\+\d[\d -]{5,18}\d|(?:\(\d{3}\) ?|(?:1-)?\d{3}[-. ])\d{3}[-.]\d{4})\b", _digits),
        (r"(?<![\w.,])(?:0\d+|\d{5,}(?<!00))\b(?!\.\d)", _digits),  # A long number is a code, unless it is round.
        # Without its comma, the letter A is read as the word.
        (r"(?<=(?<![\w'’])[\p{Lu}\d]) (?=\p{Lu}(?![\w'’]))|(?<=\bA) (?=\d(?!\w)|for \p{Lu})", ", "),
    )
]
