"""Whether a model's wording states only what it was given. It catches figures, dates, names and claims of action."""

import re

from cuecard.kinds import Speech
from cuecard.kinds.language.lexicon import GLUE, MONTHS, WEEKDAYS, is_ordinary, stem

from .phrases import is_filler

_DATES = frozenset([*WEEKDAYS, *MONTHS, "today", "tomorrow", "tonight", "noon", "midnight", "pm"]) - {"may"}
_CLAIMS = frozenset(
    """
    booked confirmed cancelled canceled reserved scheduled rescheduled moved changed updated verified approved
    refunded charged paid ordered placed sent submitted transferred covered guaranteed free discount available
    unavailable closed open sold
    """.split()
)
_NEGATIONS = frozenset(
    "no not nothing never cant cannot couldnt dont doesnt isnt wont havent nobody none unable".split()
)
_MARKUP = re.compile(r"[<>{}\[\]`]|https?:|www\.")


def facts_in(text: str) -> set[str]:
    speech = Speech(text)
    facts = set()
    for index, (word, figure) in enumerate(zip(speech.words, speech.figures, strict=True)):
        opens = index == 0 or speech.pauses_at(index)
        proper = speech.quote(index, index + 1)[0].isupper() and word not in GLUE and not (opens and is_ordinary(word))
        if figure[0].isdigit() and word not in ("one", "first", "second"):
            facts.add(re.sub(r"(?:st|nd|rd|th|[:.]00)$", "", figure))
        elif word in _DATES or word in _CLAIMS or "@" in word or word in "$£€%" or proper:
            facts.add(word)
    return facts


def is_grounded(wording: str, source: str, *, claims_only: bool = False) -> bool:
    """Whether every fact in `wording` is in `source`."""
    if _MARKUP.search(wording) and not set(_MARKUP.findall(wording)) <= set(_MARKUP.findall(source)):
        return False
    if claims_only:
        return not _MARKUP.search(wording)
    return facts_in(wording) <= facts_in(source) | set(Speech(source).figures)


def is_faithful(wording: str, line: str, source: str = "", *, free: bool = False) -> bool:
    """Whether `wording` may stand in for the author's line. `free` is for a `Cue`, which need not keep its words."""
    if not wording.strip() or len(wording) > 2 * len(line) + 200 or not is_grounded(wording, f"{line}\n{source}"):
        return False
    if line.rstrip().endswith("?") != ("?" in wording) and (not free or "?" not in wording):
        return False
    said, meant = Speech(wording), Speech(line)
    known = {*meant.stems, *Speech(source).stems}
    new = {word for word in said.stems if word not in known and not is_filler(word) and word not in _COURTESIES}
    if free:
        # New words are what a cue asks for, but a statement full of them is the model's own idea.
        statements = Speech(" ".join(re.findall(r"[^.!?]*[.!]", wording)))
        return len(new.intersection(statements.stems)) <= 4
    agrees = _NEGATIONS.isdisjoint(said.words) == _NEGATIONS.isdisjoint(meant.words)
    return agrees and len(new) <= 3 and facts_in(line) <= facts_in(wording) | set(said.figures)


_COURTESIES = frozenset(
    map(stem, "may assist welcome share bring afraid unfortunately apologies moment ask full".split())
)
