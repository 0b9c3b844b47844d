"""What sort of word a word is: glue, an ordinary word, or something that looks like a name."""

import gzip
import json
from functools import cache, lru_cache
from importlib.resources import files
from itertools import count
from typing import NamedTuple

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
MONTHS = "january february march april may june july august september october november december".split()
_CALENDAR = [*WEEKDAYS, *MONTHS, "tomorrow", "tonight", "morning", "afternoon", "evening", "quarter"]
_ENDINGS = ("able", "ible", "tion", "ment", "ness", "ally", "ious", "ized", "ated")
_SHORTHAND = dict(
    pair.split(":")
    for pair in """tmrw:tomorrow tmr:tomorrow tomoz:tomorrow tonite:tonight nxt:next wensday:wednesday arvo:afternoon
    yr:year yrs:years mos:months mths:months wk:week wks:weeks""".split()
)

# Words that hold a sentence together. None is a name, or a thing that a number counts.
GLUE = frozenset(
    """
    a about across actually after again ah all alright already also although am an and any anything anyway are around
    as at be because been before being best better both but by bye can cant cheers could couldnt did didnt do does
    doesnt dont eh either else er erm even fine for from get go going gonna good got great had has have having he
    hello her here hers hes hey hi him his hm hmm how however i id ideally if ill im in instead into is ish isnt it
    itd itll its ive just let lets like maybe me might mine mm much must my need no nope not now of off oh ok okay on
    only or our out over perfect perhaps please pls plz possible possibly preferably probably rather really right
    seems she shes should since so some something sorry sound sounds still suit suits sure than thank thanks thankyou
    that thatd thatll thats the their them then there theres these they this those though thx till to too uh uhh um
    umm under until up us very want was we well were weve what whats when where which while who why will with wont
    work works would yeah yep yes yet you youd youll youre youve your yup theyre theyve
    """.split()
)


class Lexicon(NamedTuple):
    words: frozenset[str]
    given: dict[str, int]  # by rank, commonest first
    surnames: dict[str, int]


@cache
def lexicon() -> Lexicon:
    lists = json.loads(gzip.decompress((files(__package__) / "lexicon.json.gz").read_bytes()))
    given, surnames = (dict(zip(lists[name].split(), count(1))) for name in ("given", "surnames"))
    return Lexicon(frozenset(lists["words"].split()), given, surnames)


def is_ordinary(word: str) -> bool:
    if word in GLUE or word in lexicon().words or word in WEEKDAYS or word in MONTHS:
        return True
    # The list is short, so "refundable" is known by its ending.
    return len(word) > 6 and word.endswith(_ENDINGS) and word not in lexicon().surnames and word not in lexicon().given


@lru_cache(maxsize=4096)
def respell(word: str) -> str:
    """Mend a mistyped day or month: "thrusday" is "thursday", but "Frida" stays."""
    if len(word) < 6 or word in _SHORTHAND or is_ordinary(word) or word in lexicon().given:
        return _SHORTHAND.get(word, word)
    return (
        nearest(
            word, [known for known in _CALENDAR if known[0] == word[0] and (word[-1] == known[-1] or len(known) > 6)]
        )
        or word
    )


def nearest(word: str, candidates: list[str]) -> str | None:
    """The candidate that `word` is a slip of the finger away from."""
    from rapidfuzz import distance, process

    slips = 1 if len(word) < 8 else 2
    found = process.extractOne(word, candidates, scorer=distance.OSA.distance, score_cutoff=slips)
    return found[0] if found else None


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a word to match "cleaned" with "cleaning" and "olives" with "olive"."""
    if word in ("children", "kids", "kid"):
        return "child"
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith("ss") and len(word) > 3:
        word = word[:-1]
    for ending in ("ing", "ed", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word[: -len(ending)]
    return word
