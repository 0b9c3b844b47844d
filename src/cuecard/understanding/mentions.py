"""Giving each mention to one field: the surest kind, then the words around it, then the order of asking."""

import re
from dataclasses import dataclass
from functools import cache

from cuecard.engine.scene import Listener
from cuecard.graph.fields import Field
from cuecard.kinds import Mention, Reading, Speech, Sure
from cuecard.kinds.clock import ClockKind
from cuecard.kinds.day import DayKind
from cuecard.kinds.language.lexicon import GLUE, stem
from cuecard.kinds.many import ListKind
from cuecard.kinds.text import TextKind
from cuecard.kinds.when import WhenKind

from .phrases import is_filler, phrase
from .sheet import Sheet

_REJECTS = re.compile(
    r"\b(?:not|instead of|rather than|except|other than|apart from|besides|without|any(?:\w+| \w+){0,2} but"
    r"|(?:cant|cannot|can not|dont|do not|wont|couldnt|didnt) (?:say|do|make|come|want|need|have|like|go)(?: it| in)?"
    r"|not (?:free|available|around)|busy)"
    r"(?: (?:on|at|for|in|the|an?|with|dr|doctor|before|after|until|till))*$"
)
_REJECTED = phrase(
    r"(?:doesnt|does not|wont|will not|dont|isnt going to) (?:really )?(?:work|suit|do)"
    r"|(?:is|s|are) (?:no good|not good|bad|out|wrong|too \w+)|isnt (?:good|right|possible)"
)
MOVES = phrase(r"change|changed|move|moved|switch|swap|push|shift|bump|reschedule|replace")
_OTHERWISE = phrase(r"otherwise|or else|failing that|if (?:\w+ ){0,2}not")
_SPANS = (DayKind, ClockKind, WhenKind)  # two of these are a start and an end
NEARBY = 8  # claims on either side that can bear on one
_TAKES_BACK = phrase(r"sorry|i meant?|make (?:it|that)|change (?:it|that)|instead")
_CORRECTS = phrase(r"i meant|(?:make|change) that")  # which, unlike "make it 5", answers no question
_RETRACTS = frozenset("no not wait sorry mean meant actually or rather instead make say".split())
_LATER_END = frozenset(map(stem, "until till through out leave leaving return back end ending checkout to -".split()))
_EARLIER_END = frozenset(map(stem, "from arrive arrival start begin checkin".split()))
_LINKS = frozenset("at or nor on in the".split())
_CUE_GLUE = frozenset({"in", "out", "from", "to", "until"})


@dataclass(slots=True)
class Claim:
    """A mention, and the fields that could equally have it, each with its own reading of the words."""

    start: int
    end: int
    sure: int
    rivals: list[tuple[Listener, Mention]]
    undecided: bool = False


def is_rejected(speech: Speech, start: int, end: int) -> bool:
    before = speech.before(start, 7)
    if (
        not speech.pauses_at(start)
        and speech.at(start - 1) == "no"
        and start > 1
        and speech.at(start - 2) in ("with", "but", "and")
    ):
        return True
    return bool(_REJECTS.search(before) or (not speech.pauses_at(end) and speech.match(_REJECTED, end)))


def claims(sheet: Sheet, listeners: list[Listener], *, correcting: bool) -> list[Claim]:
    """The mentions that win their words, in the order said, each with its field first among `rivals`."""
    speech = sheet.speech
    by_span: dict[tuple[int, int, int, bool], Claim] = {}
    for listener in listeners:
        assert listener.field.kind
        for mention in listener.field.kind.find(speech, listener.context):
            if sure := _standing(sheet, listener, mention, correcting):
                claim = by_span.setdefault(
                    (mention.start, mention.end, sure, mention.shares), Claim(mention.start, mention.end, sure, [])
                )
                if all(listener is not rival for rival, _ in claim.rivals):
                    claim.rivals.append((listener, mention))
    if not by_span:
        return []
    won = _without_overlaps(sorted(by_span.values(), key=lambda claim: (-claim.sure, claim.start - claim.end)))
    _mark_rejections(speech, won)
    for index, claim in enumerate(won):
        if len(claim.rivals) > 1:
            _decide(speech, claim, won[max(index - NEARBY, 0) : index], won[index + 1 : index + NEARBY])
    _mark_moves(speech, won)
    _drop_fallbacks(speech, won)
    return won


def _standing(sheet: Sheet, listener: Listener, mention: Mention, correcting: bool) -> int:
    """How strong a field's claim on some words is: 0 for none. Twice its sureness, to leave room between."""
    speech, kind, asked = sheet.speech, listener.field.kind, listener.context.asked
    assert kind
    if isinstance(kind, TextKind):
        retracts = speech.at(0) in _RETRACTS and len(speech) <= 12
        return 9 if mention.sure > Sure.BARE else 0 if all(sheet.used) else 1 if retracts else 7
    if not sheet.is_free(mention.start, mention.end):
        return 0
    if asked and not sheet.signals_change:
        rest = [*range(mention.start), *range(mention.end, len(speech))]
        problem = mention.data.problem if isinstance(mention.data, Reading) else None
        if (kind.open_ended or problem == "which_year") and all(is_filler(speech.stems[index]) for index in rest):
            return 7  # Asked for a name, "Olive Green" is no topping. Asked for a birth date, "May 3" is no visit.
        if not (rest or problem):
            return max(5, 2 * mention.sure)
    if mention.sure > Sure.BARE or asked:
        return 2 * mention.sure + (mention.sure == Sure.BARE)
    if kind.open_ended or speech.noun_at(mention.end):
        return 0
    if listener.echoed and not kind.echoed and not kind.asked_only and speech.has(_CORRECTS):
        return 3
    if is_named(speech, listener, mention):
        return 4
    if kind.echoed or kind.asked_only:
        return 0  # A stray number is no piece of a phone number, and no birth date.
    correcting = sheet.signals_change or (correcting and listener.active and not listener.sealed)
    refining = isinstance(kind, WhenKind) and len(speech) <= 3 and not listener.sealed
    return 2 if (listener.data is not None or listener.context.parts) and (correcting or refining) else 0


def is_named(speech: Speech, listener: Listener, mention: Mention) -> bool:
    """Whether the caller says which field they mean: "my income is...", "I'll leave on..."."""
    assert listener.field.kind
    before = {word for word in speech.stems[max(mention.start - 4, 0) : mention.start] if not is_filler(word)}
    return not before.isdisjoint(
        listener.field.kind.about.words | (cue_words(listener.field) if mention.sure > Sure.BARE else set())
    )


def _without_overlaps(ranked: list[Claim]) -> list[Claim]:
    won: list[Claim] = []
    taken: set[int] = set()
    # Free text runs until the next field is named.
    texts = [claim for claim in ranked if isinstance(claim.rivals[0][0].field.kind, TextKind)]
    for claim in texts:
        claim.end = min([other.start for other in texts if other.start > claim.start] + [claim.end])
        for _, mention in claim.rivals:
            mention.end = claim.end
    prose = {index for claim in texts if claim.sure > 1 for index in range(claim.start, claim.end)}
    for claim in ranked:
        span = range(claim.start, claim.end)
        if claim.rivals[0][1].shares and not any(index in prose for index in span):
            won.append(claim)
        elif taken.isdisjoint(span):
            taken.update(span)
            won.append(claim)
    return sorted(won, key=lambda claim: claim.start)


def _mark_rejections(speech: Speech, won: list[Claim]) -> None:
    previous: Claim | None = None
    for claim in won:
        listener, mention = claim.rivals[0]
        if isinstance(listener.field.kind, TextKind) or isinstance(mention.data, bool):
            continue
        rejected = is_rejected(speech, claim.start, claim.end)
        rejected |= (
            isinstance(listener.field.kind, ListKind) and speech.before(claim.start, 1) == "no" and claim.start > 0
        )
        gap = speech.words[previous.end : claim.start] if previous else []
        rejected |= gap[-1:] == ["was"] and claim.end == len(speech)  # "45 since my raise, was 41"
        bounds = previous and speech.at(previous.start - 1) in (
            "before",
            "after",
            "until",
            "till",
        )  # "not before 2 on Friday"
        if previous and previous.rivals[0][1].rejected and gap and _LINKS.issuperset(gap) and not bounds:
            rejected |= not any(speech.pauses_at(index) for index in range(previous.end, claim.start + 1))
        for _, reading in claim.rivals:
            reading.rejected = rejected
        previous = claim


def _drop_fallbacks(speech: Speech, won: list[Claim]) -> None:
    """In "Wednesday if she's in, otherwise Thursday", try Wednesday first."""
    for fallback in speech.find(_OTHERWISE):
        first = {
            claim.rivals[0][0]
            for claim in won
            if claim.rivals and claim.end <= fallback.start and not claim.rivals[0][1].rejected
        }
        for claim in won:
            if claim.start >= fallback.end and claim.rivals and claim.rivals[0][0] in first:
                claim.rivals = []


def _mark_moves(speech: Speech, won: list[Claim]) -> None:
    """In "move it from 3 to 4" the 3 is the old value, unless another field has it."""
    move = next(iter(speech.find(MOVES)), None)
    if move is None:
        return
    owners = [claim.rivals[0][0] for claim in won]
    for claim in won[: 2 * NEARBY]:
        listener, mention = claim.rivals[0]
        lead = speech.words[move.end : claim.start]
        if claim.start < move.end or "to" in lead or isinstance(listener.field.kind, TextKind):
            continue
        later = [
            other for other, owner in zip(won, owners, strict=True) if other.start > claim.start and owner is listener
        ]
        replaced = any({"to", "for", "with"}.intersection(speech.words[claim.end : other.start]) for other in later)
        if isinstance(listener.field.kind, WhenKind) and (replaced or {"my", "our", "from"}.intersection(lead)):
            claim.rivals = []  # "Move my Tuesday visit" says nothing about the new day.
        elif replaced:
            mention.rejected = True


@cache
def cue_words(field: Field) -> frozenset[str]:
    assert field.kind
    about = field.kind.about
    said = Speech(" . ".join([about.label, about.question, field.info.description or "", *about.examples]))
    return frozenset(
        word
        for word, plain in zip(said.stems, said.words, strict=True)
        if word.isalpha() and (plain not in GLUE or plain in _CUE_GLUE)
    )


def _decide(speech: Speech, claim: Claim, earlier: list[Claim], later: list[Claim]) -> None:
    """Put the likeliest field first. `undecided` is set when only the caller can say."""
    fields = [listener for listener, _ in claim.rivals]
    previous = next((other for other in reversed(earlier) if other.rivals[0][0] in fields), None)
    gap = range(max(earlier[-1].end if earlier else 0, claim.start - 7), claim.start)
    after = range(claim.end, min(later[0].start if later else len(speech), claim.end + 3))
    stop = next((i for i in after if speech.pauses_at(i) or speech.words[i] in ("and", "to", "until")), after.stop)
    choice = _by_cue(speech, fields, [*range(claim.start, claim.end), *reversed(gap), *range(claim.end, stop)])
    if choice is None and previous:
        first, mention = previous.rivals[0]
        retracted = not _RETRACTS.isdisjoint(speech.words[previous.end : claim.start]) or mention.rejected
        named = is_named(speech, first, mention) or not cue_words(first.field).isdisjoint(
            speech.stems[previous.start : previous.end + 1]
        )
        moved = speech.has(MOVES) and first.data is not None
        # Two dates are a stay, but two sums with nothing to tell them apart are one caller thinking aloud.
        if retracted or moved or not (named or isinstance(first.field.kind, _SPANS)):
            choice = first
    if choice is None and not previous and speech.has(_TAKES_BACK):
        echoed = [listener for listener in fields if listener.echoed and listener.data is not None]
        corrects = speech.has(_CORRECTS)
        meant = echoed or [listener for listener in fields if corrects and listener.data is not None]
        choice = meant[0] if len(meant) == 1 and (corrects or any(one.context.asked for one in fields)) else None
    if choice is None and not any(listener.context.asked for listener in fields if not claim.rivals[0][1].rejected):
        choice = _by_value(claim)
    choice = choice or _by_order(speech, claim, gap, earlier, later, follows=previous is not None)
    claim.rivals.sort(key=lambda rival: rival[0] is not choice)


def _by_order(
    speech: Speech, claim: Claim, gap: range, earlier: list[Claim], later: list[Claim], *, follows: bool
) -> Listener:
    fields = sorted((listener for listener, _ in claim.rivals), key=lambda listener: listener.order)
    words = {speech.stems[index] for index in gap[-3:]} - (set() if follows else {"to"})
    alike = len({type(listener.field.kind) for listener in fields}) == 1 and isinstance(fields[0].field.kind, _SPANS)
    ends = alike and not _LATER_END.isdisjoint(words)
    begins = alike and (not _EARLIER_END.isdisjoint(words) or any(other.rivals[0][0] in fields for other in later))
    if ends:
        fields.reverse()
    elif not begins:
        fields.sort(key=lambda listener: (not listener.context.asked, listener.data is not None))
    taken = [other.rivals[0][0] for other in earlier if not other.rivals[0][1].rejected]
    choice = next((listener for listener in fields if listener not in taken), fields[0])
    claim.undecided = not (follows or ends or begins or choice.context.asked) and choice.data is not None
    return choice


def _by_cue(speech: Speech, fields: list[Listener], nearest_first: list[int]) -> Listener | None:
    for index in nearest_first:
        word = speech.stems[index]
        holders = [listener for listener in fields if word in cue_words(listener.field)]
        if len(holders) == 1:
            # Filler counts only as the field's own name, or as a verb: "I make" is about an income.
            telling = (
                word in holders[0].field.label.split()
                or word in ("arriv", "start")
                or (speech.at(index - 1), word) == ("i", "mak")
            )
            if telling or not is_filler(word):
                return holders[0]
    return None


def _by_value(claim: Claim) -> Listener | None:
    """The field whose current value these words are: "not 3 but 4", "see you on the 3rd"."""
    for listener, mention in claim.rivals:
        current = listener.context.current
        if isinstance(listener.field.kind, WhenKind) and current:
            current = current.start.time()
        if current is not None and (
            mention.data == current or (isinstance(mention.data, tuple) and current in mention.data)
        ):
            return listener
    return None
