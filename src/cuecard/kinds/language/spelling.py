"""Letters and digits as recognisers write them: "B for Bravo", "double four", "oh", "5:06"."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from .lexicon import GLUE
from .speech import Speech

NATO = {
    word: word[0]
    for word in """alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november
    oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu""".split()
}
DIGIT_WORDS = {"oh": "0", "o": "0", "nought": "0", "nil": "0", "niner": "9"}
DIGIT_SOUNDS = {
    "to": "2",
    "too": "2",
    "for": "4",
    "fore": "4",
    "ate": "8",
    "won": "1",
    "free": "3",
    "tree": "3",
    "full": "4",
    "sex": "6",
}
LETTER_SOUNDS = {
    sound: letters
    for entry in """
    a:ay,eh,hey b:be,bee c:see,sea d:dee,day e:ee,he f:eff,if g:gee h:aitch,haitch,age,hitch,hatch,page,heat,heights
    i:eye,aye,hi j:jay k:kay,ok,okay l:el,ell,al,hell,all m:em,am,um n:en,and,an,in,+ o:oh,owe p:pee,pea
    q:queue,cue,cube,cute r:are,ar,our,or s:ess,es,as,yes,is,its t:tee,tea u:you,view v:vee x:ex,ax y:why
    z:zed,zee,said,dead,that,zag ez:easy ng:angie le:ellie kt:katie rt:artie lg:algae
    """.split()
    for letters, sounds in [entry.split(":")]
    for sound in sounds.split(",")
}
LONGEST_RUN = 64  # letters
REPEATS = {"double": 2, "triple": 3, "treble": 3}
_OPENERS = frozenset({*NATO, *REPEATS})
_LINKS = frozenset({"for", "4", "as", "like"})  # "B for Bravo"


class Symbol(NamedTuple):
    """One way to read the tokens from some position up to `end`. `doubt` is 0 when that is plainly what was said."""

    text: str
    end: int
    doubt: float = 0


def symbols_at(speech: Speech, index: int) -> list[Symbol]:
    """Every reading of the tokens at `index` as letters or digits, plainest first."""
    word, figure, end = speech.words[index], speech.figures[index], index + 1
    if word in REPEATS and end < len(speech):
        repeated = symbols_at(speech, end) if speech.words[end] not in REPEATS else []
        doubled = [one._replace(text=one.text[0] * REPEATS[word] + one.text[1:]) for one in repeated]
        return [Symbol("w", end + 1, 0.3), *doubled] if speech.words[end] in ("you", "u") else doubled
    if cued := _cued_letter(speech, index):
        return [cued]
    if figure[0].isdigit():
        digits = re.sub(r"\D", "", figure)
        return [Symbol(digits, end, 0 if figure[-1].isdigit() else 1)]
    found = [Symbol(word, end)] if len(word) == 1 and word.isalpha() else []
    for table, doubt in ((NATO, 0), (DIGIT_WORDS, 0.1), (DIGIT_SOUNDS, 0.4), (LETTER_SOUNDS, 0.5)):
        if word in table:
            found.append(Symbol(table[word], end, doubt))
    return found


def _cued_letter(speech: Speech, index: int) -> Symbol | None:
    """The letter in "B for Bravo" or "S as in Sam". The whole word is the better heard of the two."""
    link = 2 if speech.at(index + 1) == "as" and speech.at(index + 2) == "in" else 1
    if link == 1 and speech.at(index + 1) not in ("for", "4", "like"):
        return None
    letter, word = speech.words[index], speech.at(index + link + 1)
    if not (letter.isalpha() and word.isalpha() and len(word) > 2) or letter in NATO:
        return None
    agrees = LETTER_SOUNDS.get(letter, letter) == word[0]
    misheard = (
        len(letter) <= 3 and word not in GLUE and speech.at(index + 1) != "4" and (len(letter) == 1 or word in NATO)
    )
    return Symbol(word[0], index + link + 2) if agrees or misheard else None


def digits_at(speech: Speech, index: int) -> tuple[str, int]:
    """The run of digits that starts at `index`, and where it ends."""
    digits = ""
    while index < len(speech):
        symbol = next((one for one in symbols_at(speech, index) if one.text.isdigit() and one.doubt < 1), None)
        inside = bool(digits) and speech.at(index + 1)[:1].isdigit()
        if symbol and (symbol.doubt < 0.4 or (inside and len(speech.at(index + 1)) == 1)):
            digits, index = digits + symbol.text, symbol.end
        elif inside and speech.words[index] in ("um", "uh", "er", "dash", "then", "-"):
            index += 1
        else:
            break
    return digits, index


def letters_at(speech: Speech, index: int, most: int = LONGEST_RUN) -> tuple[str, int]:
    """The word that is spelled out from `index`, and where it ends."""
    letters, (word, then, *_) = "", (*speech.figures[index : index + 2], "", "")
    if len(word) > 1 and word not in _OPENERS and then not in _LINKS:
        return letters, index
    while index < len(speech) and len(letters) < most:
        symbol = next((one for one in symbols_at(speech, index) if one.text.isalpha() and one.doubt < 0.5), None)
        if symbol is None or (symbol.text == "i" and speech.at(index + 1) in _AFTER_I):
            break
        letters, index = letters + symbol.text, symbol.end
    return letters, index


def may_spell(speech: Speech) -> bool:
    """False when `letters_at` would find nothing anywhere, as in most sentences."""
    words = speech.figures
    return 1 in map(len, words) or not (_OPENERS.isdisjoint(words) and _LINKS.isdisjoint(words))


def spells_at(speech: Speech, index: int) -> bool:
    return len(letters_at(speech, index, 3)[0]) > 2


_AFTER_I = ("need", "want", "would", "am", "have", "think", "was", "said", "mean")


def by_character(text: str) -> str:
    return " ".join(text.upper())


def like(a: str, b: str) -> float:
    return SequenceMatcher(None, a, b).ratio()
