"""People's names: written properly, mended by their spelling, and chosen among a recogniser's guesses."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .kind import Context, Kind, Mention, Reading, Sure, one_of, without_overlaps
from .language.lexicon import is_ordinary, lexicon
from .language.names import NAMED, RELATIONS, cued_names, looks_like_name, name_end, uncued_names
from .language.speech import Pattern, Speech, fold
from .language.spelling import LONGEST_RUN, by_character, letters_at, like, may_spell, spells_at

LATER_GUESS = 2.0  # how much likelier a name must be to outrank the recogniser's first choice
_SPELLING_CUES = frozenset("thats spelled spelt spell spelling its is it that you which as with no".split())
_WITH_A = Pattern(r"with an? (?P<letter>p h|[a-z])")
_SOMEONE_ELSE = Pattern(
    rf"(?P<for>for )?(?:(?:my|our) (?:\w+ )?(?:{'|'.join(RELATIONS)}|kid|child|boy|girl|mum|mom|dad|brother|sister"
    r"|friend)|some(?:one|body) else)",
    figures=False,
)
_SOUND_ALIKE = ("ck", "cs", "iy", "sz", "fv", "gj", "ae")


@dataclass(frozen=True, kw_only=True)
class NameKind(Kind):
    open_ended = True
    echoed = True
    nouns = frozenset({"nam", "spell", "person"})
    hint = "hint_spell"

    @cached_property
    def _is_whom_it_is_for(self) -> bool:
        """If so, "for my son" rules out the caller's own name."""
        return re.search(r"\bwho\b.*\bfor\b", self.about.question.lower()) is not None

    def find(self, speech: Speech, context: Context) -> list[Mention]:
        mentions = [*_names_in(speech, context)]
        named = any(mention.sure > Sure.BARE or context.asked for mention in mentions)
        # "Yes, it's for my wife" explains the name that was read back, and "yes, but for my wife" changes it.
        explains = speech.at(0) in ("yes", "yeah", "yep") and context.current and "but" not in speech.words
        for match in speech.find(_SOMEONE_ELSE) if self._is_whom_it_is_for and not (named or explains) else ():
            if context.asked or match["for"]:
                return [*mentions, Mention(match.start, match.end, Reading(problem="whose_name"), Sure.LIKELY)]
        if not (context.asked and context.alternatives) or any(spells_at(speech, i) for i in range(len(speech))):
            return mentions
        # Of the recogniser's guesses, take the likeliest name: "Claire Green" over "clear green".
        heard = [
            without_overlaps(mentions),
            *(without_overlaps(_names_in(other, context)) for other in context.alternatives),
        ]
        ranked = [
            (_oddness(found[-1].data) + LATER_GUESS * min(rank, 1) + 0.3 * rank, rank)
            for rank, found in enumerate(heard)
            if found
        ]
        best = min(ranked)[1] if ranked else 0
        return [Mention(0, len(speech), heard[best][-1].data, Sure.BARE)] if best else mentions

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        wanted = [mention for mention in mentions if not mention.rejected]
        if not wanted:
            return None
        if unnamed := [mention.data for mention in wanted if isinstance(mention.data, Reading)]:
            return unnamed[0]
        people = len(wanted) == 2 and (" " in wanted[1].data or fold(wanted[1].data) in lexicon().given)
        if people and speech.words[wanted[0].end : wanted[1].start] in (["and"], ["&"]):
            return one_of(mention.data for mention in wanted)
        relatives = [m for m in wanted if speech.at(m.start - 1) in RELATIONS and speech.at(m.start - 2) == "my"]
        if relatives and len(wanted) > 1:
            return one_of(
                mention.data for mention in wanted if mention.sure > Sure.BARE
            )  # The caller's, or their son's?
        best = max(mention.sure for mention in wanted)
        parts = {_part(speech, mention): mention.data for mention in wanted if mention.sure == best}
        if context.parts and " " not in (surname := parts.get("last") or parts.get("", " ")):
            return Reading(f"{context.parts} {surname}" if surname != context.parts else surname)
        if "first" not in parts and "last" not in parts:
            if " " not in parts[""] and context.asked and "full name" in self.about.question.lower():
                return Reading(problem="which_surname", parts=parts[""])
            return Reading(_within(context.current, parts[""]))
        known = str(context.current or "").split()
        first = parts.get("first") or parts.get("") or " ".join(known[:-1] or known)
        last = parts.get("last") or " ".join(known[1:])
        return Reading(f"{first} {last}".strip() if first != last else first)

    def spell(self, value: str, context: Context) -> str:
        return f"{value}, " + ", ".join(by_character(re.sub(r"\W", "", word)) for word in value.split())


def _within(known: str | None, name: str) -> str:
    """One word that sounds like part of the known name mends that part and keeps the rest."""
    mends = (
        known
        and " " in known
        and " " not in name
        and any(like(fold(name), fold(word)) >= 0.6 for word in known.split())
    )
    return _merge(known, re.sub(r"\W", "", fold(name))) if known and mends else name


def _names_in(speech: Speech, context: Context) -> Iterator[Mention]:
    for start, end, sure in [*cued_names(speech), *uncued_names(speech, context)]:
        name, end = _respelled(speech, _written(speech, start, end), end)
        yield Mention(start, end, name, sure)
    yield from _only_spelled(speech, context)


def _oddness(name: str) -> float:
    """How unlike a person's name this is, on a log scale."""
    first, *rest = (re.sub(r"\W", "", fold(word)) for word in name.split())
    ranks = [lexicon().given.get(first), lexicon().surnames.get(rest[-1]) if rest else None]
    unlisted = [13 if word is None or is_ordinary(word) else 10.5 for word in (first, rest[-1] if rest else None)]
    return sum(math.log(rank + 100) if rank else odd for rank, odd in zip(ranks, unlisted, strict=True)) + 2 * (
        len(rest) > 1
    )


def _part(speech: Speech, mention: Mention) -> str:
    before = " ".join(speech.words[max(mention.start - 4, 0) : mention.start])
    found = re.findall(r"\b(first|given|last|family|sur) ?names?(?: is| to| should be)?$", before)
    return "" if not found else "first" if found[-1] in ("first", "given") else "last"


def _written(speech: Speech, start: int, end: int) -> str:
    return " ".join(map(_cased, speech.quote(start, end).split()))


def _cased(word: str) -> str:
    """Keep "McDonald" as typed, and give "o'brien" and "JOSÉ" their capitals."""
    if not (word.islower() or word.isupper()):
        return word
    if re.fullmatch(r"(?i)[^\W\daeiouy]{2}", word) and word.lower() not in ("mr", "ms", "dr", "st", "jr", "ng"):
        return word.upper()
    return re.sub(r"^Mc([a-z])", lambda found: "Mc" + found[1].upper(), word.title())


def _respelled(speech: Speech, name: str, end: int) -> tuple[str, int]:
    """Apply any spelling that follows the name: it outranks the spoken word."""
    while True:
        index = end
        while speech.at(index) in _SPELLING_CUES and not speech.match(_WITH_A, index):
            index += 1
        if match := speech.match(_WITH_A, index):
            name, end = _with_letter(name, match["letter"].replace(" ", "")), match.end
        elif len((spelled := letters_at(speech, index))[0]) > 2 and len(name) < LONGEST_RUN:
            name, end = _merge(name, spelled[0]), spelled[1]
        else:
            return name, end
        if (after := name_end(speech, end)) > end and looks_like_name(speech.words[end]):
            name, end = f"{name} {_written(speech, end, after)}", after


def _merge(name: str, letters: str) -> str:
    """Put a spelling in place of the word, or of all the words, that it is most like."""
    words = name.split()
    plain = [re.sub(r"\W", "", fold(word)) for word in words]
    options = [
        (like(letters, word), [*words[:i], _restyled(words[i], letters), *words[i + 1 :]])
        for i, word in enumerate(plain)
    ]
    if len(words) == 2:
        for cut in range(2, len(letters) - 1):
            score = (like(letters[:cut], plain[0]) + like(letters[cut:], plain[1])) / 2
            options.append((score, [_restyled(words[0], letters[:cut]), _restyled(words[1], letters[cut:])]))
    score, merged = max(options, key=lambda option: option[0])
    return " ".join(merged if score >= 0.4 else [*words, _cased(letters)])


def _restyled(word: str, letters: str) -> str:
    return word if re.sub(r"\W", "", fold(word)) == letters else _cased(letters)


def _with_letter(name: str, letter: str) -> str:
    """ "Catherine with a K", "Sara with an H"."""
    first, *rest = name.split()
    word = first.lower()
    if letter == "ph":
        word = re.sub("[vf]", letter, word, count=1) if letter not in word else word
    elif letter not in word:
        rivals = "".join(pair.replace(letter, "") for pair in _SOUND_ALIKE if letter in pair)
        swapped = re.sub(f"[{rivals}]", letter, word, count=1) if rivals and letter != "e" else word
        word = swapped if swapped != word else word + letter if letter in "eh" else word
    return " ".join([_cased(word), *rest])


def _only_spelled(speech: Speech, context: Context) -> Iterator[Mention]:
    """A spelling on its own is the name, or mends the one that was misheard."""
    known = context.current or context.cleared
    index, count = 0, len(speech) if may_spell(speech) else 0
    while index < count:
        letters, end = letters_at(speech, index)
        if len(letters) > 2 and sum(len(word) == 1 for word in speech.words[index:end]) + len(letters) > 3:
            mends = known and max(like(letters, fold(word)) for word in [*known.split(), known]) >= 0.6
            name, end = _respelled(speech, _merge(known, letters) if mends else _cased(letters), end)
            yield Mention(index, end, name, Sure.LIKELY if mends or speech.has(NAMED) else Sure.BARE)
        elif len(letters) == count == 2:
            yield Mention(0, 2, letters.upper(), Sure.BARE)
        index = max(end, index + 1)
