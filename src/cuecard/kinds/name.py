"""People's names: after a cue, as a whole answer, or spelled. Capitals are a hint and never needed."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from .kind import Context, Kind, Mention, Reading, Sure, one_of, without_overlaps
from .language.lexicon import GLUE, MONTHS, WEEKDAYS, is_ordinary, lexicon
from .language.speech import Pattern, Speech, fold
from .language.spelling import LONGEST_RUN, by_character, letters_at, spells_at

LONGEST = 5
LATER_GUESS = 2.0  # how much likelier a name must be to outrank the recogniser's first choice
_NAMED = Pattern(
    r"(?:(?P<part>first|last|given|family|sur|full) )?(?:sur)?names?(?: is| was| of| will be| would be| should be| to"
    r"| as"
    r"| its| it is| under| on (?:it|the \w+) is| for the \w+ is)*(?: actually| just| um| uh)?"
    r"|call me(?! back| at| on| later)|named me|i go by|im called|i am called",
    figures=False,
)
_INTRODUCED = Pattern(r"this is|it is|its|i am|im|under|for|by|my (?:son|daughter|wife|husband|partner|mother|father)")
_SIGNS_OFF = ("here", "speaking", "calling")
_TITLES = frozenset("mr mrs ms miss mx mister sir madam".split())
_NOT_THE_CALLER = frozenset(
    "dr doctor with see at in near the named called of to visit restaurant wife husband".split()
)
_OTHERS_NAMES = frozenset("your their restaurant restaurants company business street dentists doctors salons".split())
_RELATIONS = ("son", "daughter", "wife", "husband", "partner", "mother", "father")
_PARTICLES = frozenset("van von der den de del della di da dos du la le al el bin ibn st mac mc o".split())
_NEVER = frozenset(
    """
    name names surname first last full spelled spelt spell today tomorrow tonight booking reservation appointment
    table people person time date number phone email myself yourself someone nobody nothing none wait hold stop help
    called cancel change book booked make next pardon repeat know said mean pm asap online website app wifi ok nah
    yea huh oof ugh phew gonna wanna dunno lol whatever thx ya yah hiya howdy vegan halal
    """.split()
)
_ALSO_NAMES = frozenset("will may april june august best good so he do".split())
_SPELLING_CUES = frozenset("thats spelled spelt spell spelling its is it that you which as with no".split())
_WITH_A = Pattern(r"with an? (?P<letter>p h|[a-z])")
_SOUND_ALIKE = ("ck", "cs", "iy", "sz", "fv", "gj", "ae")


@dataclass(frozen=True, kw_only=True)
class NameKind(Kind):
    open_ended = True
    echoed = True
    nouns = frozenset({"nam", "spell", "person"})
    hint = "hint_spell"

    def find(self, speech: Speech, context: Context) -> list[Mention]:
        mentions = [*_names_in(speech, context)]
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
        relatives = [m for m in wanted if speech.at(m.start - 1) in _RELATIONS and speech.at(m.start - 2) == "my"]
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
    for start, end, sure in [*_cued(speech), *_uncued(speech, context)]:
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


def _may_be_name(speech: Speech, index: int) -> bool:
    word = speech.words[index] if index < len(speech) else ""
    if word in WEEKDAYS and len(speech) == 2:  # Christian Friday, Tuesday Weld
        other = speech.words[1 - index]
        return (
            other in lexicon().given
            if index
            else _capitalised(speech, 1)
            and other in lexicon().surnames
            and other not in GLUE
            and not speech.text.isupper()
            and other not in ("night", "week", "noon")
        )
    if word in _RELATIONS and speech.at(index - 1) in ("my", "our", "his", "her"):
        return False
    if not word.isalpha() or word != speech.figures[index] or word in _NEVER or word in WEEKDAYS:
        return False
    if word in _ALSO_NAMES:
        after = speech.at(index + 1)
        return not after[:1].isdigit() and (speech.pauses_at(index + 1) or after not in GLUE or after == "and")
    return word not in GLUE and word not in MONTHS


def _unusual(word: str) -> bool:
    return len(word) > 1 and not is_ordinary(word)


def _looks_like_name(word: str) -> bool:
    return _unusual(word) or word in lexicon().given or word in lexicon().surnames


def _capitalised(speech: Speech, index: int) -> bool:
    return speech.quote(index, index + 1).istitle() and index > 0


def _run(speech: Speech, start: int, *, lenient: bool = False) -> int:
    """Where the name that starts at `start` ends. `lenient` lets it end in an ordinary word."""
    end = start
    while end < start + LONGEST and _may_be_name(speech, end):
        word, token = speech.words[end], speech.tokens[end]
        if end > start:
            initial = (
                len(speech.words[end - 1]) == 1 or speech.words[end - 1] in _TITLES or speech.words[end - 1] == "dr"
            )
            joined = speech.text[token.start - 1] == "-"
            last = end + 1 == len(speech) and lenient and end == start + 1
            if (token.pause and not initial and not (lenient and len(speech) == 2 and _unusual(word))) or len(
                letters_at(speech, end)[0]
            ) > 2:
                break
            middle = (len(word) == 1 or word in _PARTICLES) and _may_be_name(speech, end + 1)
            # Past two words, only something that can be nothing else still belongs to the name.
            fits = (
                _looks_like_name(word)
                if end - start < 2 or initial
                else _unusual(word) or (speech.pauses_at(end + 1) and _looks_like_name(word))
            )
            if not (joined or last or middle or fits or _capitalised(speech, end)):
                break
            if word in _ALSO_NAMES and not speech.pauses_at(end + 1):
                break
        end += 1
    return end


def _cued(speech: Speech) -> Iterator[tuple[int, int, Sure]]:
    for match in speech.find(_NAMED):
        start = match.end
        other = speech.at(match.start - 1) in _OTHERS_NAMES or speech.at(match.start - 3) in _OTHERS_NAMES - {"your"}
        if not other and (end := _run(speech, start, lenient=True)) > start and not spells_at(speech, start):
            stated = speech.at(match.end - 1) in ("is", "names") and not speech.noun_at(end)
            if stated or _looks_like_name(speech.words[start]) or _capitalised(speech, start):
                yield start, end, Sure.CERTAIN
    for match in speech.find(_INTRODUCED):
        end = _run(speech, match.end)
        words = speech.words[match.end : end]
        if words and not speech.pauses_at(match.end) and _convincing(words, cue=match.found[0]):
            yield match.end, end, Sure.LIKELY


def _convincing(words: list[str], cue: str = "") -> bool:
    """Whether words are a name without the caller having said so."""
    given = words[0] in lexicon().given and words[0] not in MONTHS
    if words[0] in _TITLES:
        return len(words) > 1
    if len(words) == 1:
        return given if cue.startswith("my ") else bool(cue) and _unusual(words[0]) and (given or cue == "under")
    if given and len(words[0]) > 2:
        return _unusual(words[0]) or _unusual(words[-1]) or (bool(cue) and words[-1] in lexicon().surnames)
    return cue not in ("", "for", "by") and _unusual(words[0]) and _looks_like_name(words[-1])


def _uncued(speech: Speech, context: Context) -> Iterator[tuple[int, int, Sure]]:
    start = 0
    while start < len(speech):
        if len(speech.words[start]) > 1 and not _may_be_name(speech, start):
            start += 1
            continue
        letters, spelled_to = letters_at(speech, start)
        end = start if len(letters) > 2 else _run(speech, start, lenient=context.asked)
        words = speech.words[start:end]
        if not words:
            start = max(start + 1, spelled_to)
            continue
        alone = all(word in GLUE or word in _NEVER for word in speech.words[:start]) and (
            speech.pauses_at(end) or not speech.noun_at(end) or bool(letters_at(speech, end)[0])
        )
        whole = alone and all(word in GLUE for word in speech.words[end:])
        if speech.at(start - 1) in _NOT_THE_CALLER or words[0] in ("dr", "doctor"):
            if context.asked and whole and words[0] in ("dr", "doctor") and start == 0:
                yield start, end, Sure.BARE
        elif _convincing(words, cue="here" if speech.at(end) in _SIGNS_OFF or _set_apart(speech, start, end) else ""):
            yield start, end, Sure.LIKELY
        elif _answers(speech, start, end, whole) and (alone or _unusual(words[0])):
            only = end - start == len(speech) and all(map(_unusual, words)) and words[0] in lexicon().given
            mends = whole and context.current and like(" ".join(words), fold(context.current)) >= 0.6
            yield start, end, Sure.LIKELY if only or mends else Sure.BARE
        elif not _looks_like_name(words[0]):
            end = start + 1
        start = end


def _set_apart(speech: Speech, start: int, end: int) -> bool:
    """Two capitalised words between punctuation, as in "Friday at 10. Priya Raman, 555 0177"."""
    return end - start == 2 and speech.pauses_at(start) and speech.pauses_at(end) and _capitalised(speech, start)


def _answers(speech: Speech, start: int, end: int, whole: bool) -> bool:
    """Whether words could be the answer to "What's your name?". "Blue banana" and "I'm running late" are not."""
    words = speech.words[start:end]
    if speech.at(start - 1) in ("my", "our", "i", "a", "the", "we"):
        return False
    if words[0] in lexicon().given:
        return (
            whole or len(words) > 1 or _unusual(words[0]) or speech.pauses_at(end) or bool(letters_at(speech, end)[0])
        )
    if any(map(_unusual, words)):
        return (
            whole
            or speech.pauses_at(end)
            or (len(words) > 1 and all(map(_unusual, words)))
            or bool(letters_at(speech, end)[0])
        )
    return (
        whole
        and start == 0
        and end == len(speech)
        and all(word in lexicon().surnames for word in words[-1:])
        and (len(words) == 1 or words[0] in lexicon().surnames or words[0] in _TITLES)
    )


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
        if (after := _run(speech, end)) > end and _looks_like_name(speech.words[end]):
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


def like(a: str, b: str) -> float:
    return SequenceMatcher(None, a, b).ratio()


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
    index = 0
    while index < len(speech):
        letters, end = letters_at(speech, index)
        if len(letters) > 2 and sum(len(word) == 1 for word in speech.words[index:end]) + len(letters) > 3:
            mends = known and max(like(letters, fold(word)) for word in [*known.split(), known]) >= 0.6
            name, end = _respelled(speech, _merge(known, letters) if mends else _cased(letters), end)
            yield Mention(index, end, name, Sure.LIKELY if mends or speech.has(_NAMED) else Sure.BARE)
        elif len(letters) == len(speech) == 2:
            yield Mention(0, 2, letters.upper(), Sure.BARE)
        index = max(end, index + 1)
