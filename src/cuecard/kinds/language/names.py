"""Where a person's name is in a sentence. Capitals are a hint and never needed."""

from collections.abc import Iterator

from ..kind import Context, Sure
from .lexicon import GLUE, MONTHS, WEEKDAYS, is_ordinary, lexicon
from .speech import Pattern, Speech, fold
from .spelling import letters_at, like, spells_at

LONGEST = 5
NAMED = Pattern(
    r"(?:(?P<part>first|last|given|family|sur|full) )?(?:sur)?names?(?: is| was| of| will be| would be| should be| to"
    r"| as"
    r"| its| it is| under| on (?:it|the \w+) is| for the \w+ is)*(?: actually| just| um| uh)?"
    r"|call me(?! back| at| on| later)|named me|i go by|im called|i am called",
    figures=False,
)
_INTRODUCED = Pattern(r"this is|it is|its|i am|im|under|for|by|my (?:son|daughter|wife|husband|partner|mother|father)")
_I_AM = ("this", "it", "its", "i", "im")
_SIGNS_OFF = ("here", "speaking", "calling")
_TITLES = frozenset("mr mrs ms miss mx mister sir madam".split())
_NOT_THE_CALLER = frozenset(
    "dr doctor with see at in near the named called of to visit restaurant wife husband".split()
)
_OTHERS_NAMES = frozenset("your their restaurant restaurants company business street dentists doctors salons".split())
RELATIONS = ("son", "daughter", "wife", "husband", "partner", "mother", "father")
_PARTICLES = frozenset("van von der den de del della di da dos du la le al el bin ibn st mac mc o".split())
_NEVER = frozenset(
    """
    name names surname first last full spelled spelt spell today tomorrow tonight booking reservation appointment
    table people person time date number phone email myself yourself someone nobody nothing none wait hold stop help
    called cancel change book booked make next pardon repeat know said mean pm asap online website app wifi ok nah
    yea huh oof ugh phew gonna wanna dunno lol whatever thx ya yah hiya howdy vegan halal typo misspelled misspelt
    """.split()
)
_ALSO_NAMES = frozenset("will may april june august best good so he do".split())
_LEAD_IN = GLUE | _NEVER
_NO_NAMES = _LEAD_IN.union(MONTHS) - _ALSO_NAMES


def _may_be_name(speech: Speech, index: int) -> bool:
    word = speech.words[index] if index < len(speech.words) else ""
    if word in _NO_NAMES:
        return False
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
    if word in RELATIONS and speech.at(index - 1) in ("my", "our", "his", "her"):
        return False
    if not word.isalpha() or word != speech.figures[index] or word in WEEKDAYS:
        return False
    if word in _ALSO_NAMES:
        after = speech.at(index + 1)
        return not after[:1].isdigit() and (speech.pauses_at(index + 1) or after not in GLUE or after == "and")
    return True


def _unusual(word: str) -> bool:
    return len(word) > 1 and not is_ordinary(word)


def looks_like_name(word: str) -> bool:
    return _unusual(word) or word in lexicon().given or word in lexicon().surnames


def _capitalised(speech: Speech, index: int) -> bool:
    return speech.quote(index, index + 1).istitle() and index > 0


def name_end(speech: Speech, start: int, *, lenient: bool = False) -> int:
    """Where the name that starts at `start` ends. `lenient` lets its second word be an ordinary one."""
    end = start
    while (
        end < start + LONGEST and _may_be_name(speech, end) and (end == start or _goes_on(speech, start, end, lenient))
    ):
        end += 1
    return end


def _goes_on(speech: Speech, start: int, index: int, lenient: bool) -> bool:
    word, previous, closes = speech.words[index], speech.words[index - 1], speech.pauses_at(index + 1)
    after_initial = len(previous) == 1 or previous in _TITLES or previous == "dr"
    stray_comma = lenient and len(speech) == 2 and _unusual(word)
    if (speech.pauses_at(index) and not (after_initial or stray_comma)) or spells_at(speech, index):
        return False
    if word in _ALSO_NAMES and not closes:
        return False
    hyphenated = speech.text[speech.tokens[index].start - 1] == "-"
    in_the_middle = (len(word) == 1 or word in _PARTICLES) and _may_be_name(speech, index + 1)
    if (
        hyphenated
        or in_the_middle
        or _capitalised(speech, index)
        or (lenient and start + 2 == index + 1 == len(speech))
    ):
        return True
    # Past two words, only something that can be nothing else still belongs to the name.
    return _unusual(word) or (looks_like_name(word) and (index == start + 1 or after_initial or closes))


def cued_names(speech: Speech) -> Iterator[tuple[int, int, Sure]]:
    for match in speech.find(NAMED):
        start = match.end
        other = speech.at(match.start - 1) in _OTHERS_NAMES or speech.at(match.start - 3) in _OTHERS_NAMES - {"your"}
        if not other and (end := name_end(speech, start, lenient=True)) > start and not spells_at(speech, start):
            stated = speech.at(match.end - 1) in ("is", "names") and not speech.noun_at(end)
            if stated or looks_like_name(speech.words[start]) or _capitalised(speech, start):
                yield start, end, Sure.CERTAIN
    for match in speech.find(_INTRODUCED):
        end = name_end(speech, match.end)
        words = speech.words[match.end : end]
        cue = match.found[0]
        if not words or (speech.pauses_at(match.end) and not (cue.startswith("my") and speech.pauses_at(end))):
            continue
        if _convincing(words, cue=cue) or _greets_as(speech, match.start, end):
            yield match.end, end, Sure.LIKELY


def _greets_as(speech: Speech, start: int, end: int) -> bool:
    """After a greeting, "it's Rose" is a name, though a rose is also a thing."""
    greets = speech.at(start - 1) in ("hi", "hello", "hey", "hiya", "there") and speech.at(start) in _I_AM
    given = speech.words[end - 1] in lexicon().given and speech.words[end - 1] not in _ALSO_NAMES
    return greets and given and end - start <= 3 and not speech.noun_at(end)


def _convincing(words: list[str], cue: str = "") -> bool:
    """Whether words are a name without the caller having said so."""
    given = words[0] in lexicon().given and words[0] not in MONTHS
    if words[0] in _TITLES:
        return len(words) > 1
    if len(words) == 1:
        return given if cue.startswith("my ") else bool(cue) and _unusual(words[0]) and (given or cue == "under")
    if given and len(words[0]) > 2:
        return _unusual(words[0]) or _unusual(words[-1]) or (bool(cue) and words[-1] in lexicon().surnames)
    if cue == "for":
        return len(words) == 2 and all(map(_unusual, words))
    return cue not in ("", "by") and _unusual(words[0]) and looks_like_name(words[-1])


def uncued_names(speech: Speech, context: Context) -> Iterator[tuple[int, int, Sure]]:
    reached = 0
    for start, first in enumerate(speech.words):
        if start < reached or (len(first) > 1 and (first in _NO_NAMES or not _may_be_name(speech, start))):
            continue
        letters, spelled_to = letters_at(speech, start)
        end = start if len(letters) > 2 else name_end(speech, start, lenient=context.asked)
        words = speech.words[start:end]
        if not words:
            reached = spelled_to
            continue
        alone = _LEAD_IN.issuperset(speech.words[:start]) and (
            speech.pauses_at(end) or not speech.noun_at(end) or bool(letters_at(speech, end)[0])
        )
        whole = alone and GLUE.issuperset(speech.words[end:])
        if speech.at(start - 1) in _NOT_THE_CALLER or words[0] in ("dr", "doctor"):
            if context.asked and whole and words[0] in ("dr", "doctor") and start == 0:
                yield start, end, Sure.BARE
        elif not _is_an_object(speech, start) and _convincing(
            words, cue="here" if speech.at(end) in _SIGNS_OFF or _set_apart(speech, start, end) else ""
        ):
            yield start, end, Sure.LIKELY
        elif _answers(speech, start, end, whole) and (alone or _unusual(words[0])):
            only = (
                end - start == len(speech)
                and all(map(_unusual, words))
                and len(words[0]) > 2
                and words[0] in lexicon().given
            )
            mends = whole and context.current and like(" ".join(words), fold(context.current)) >= 0.6
            yield start, end, Sure.LIKELY if only or mends else Sure.BARE
        elif not looks_like_name(words[0]):
            end = start + 1
        reached = end


def _is_an_object(speech: Speech, start: int) -> bool:
    """In "do you take Delta Dental", what follows the verb is a thing."""
    return not speech.pauses_at(start) and speech.at(start - 1) in ("take", "accept", "use", "sell", "serve", "stock")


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
