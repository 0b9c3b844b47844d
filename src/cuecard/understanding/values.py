"""From mentions to `Set` commands. Overwriting a field that was not asked for needs a sign of correction."""

from dataclasses import dataclass

import msgspec

from cuecard.engine.commands import Change, Either, Set
from cuecard.engine.scene import Listener
from cuecard.graph.codec import plain
from cuecard.kinds import Mention, Reading, Speech, Sure
from cuecard.kinds.language.lexicon import GLUE
from cuecard.kinds.name import NameKind
from cuecard.kinds.when import SAME_TIME, WhenKind

from .mentions import Claim, claims, is_named
from .phrases import NEGATION, WANTS_CHANGE
from .sheet import Sheet, Span
from .stays import read_last_day


@dataclass(slots=True)
class Found:
    command: Set | Either | Change
    spans: list[Span]
    listener: Listener


def read_values(sheet: Sheet, listeners: list[Listener], *, open_to_change: bool) -> list[Found]:
    """`open_to_change` is for moments when no field is being asked for, so that a value can only be a correction."""
    grouped: dict[Listener, list[Mention]] = {}
    found: list[Found | None] = []
    for claim in claims(sheet, listeners, correcting=open_to_change):
        if not claim.rivals:
            sheet.mark(claim.start, claim.end)
        elif claim.undecided and not claim.rivals[0][1].rejected:
            found.append(_either(claim, sheet.speech))
        else:
            grouped.setdefault(claim.rivals[0][0], []).append(claim.rivals[0][1])
    read_last_day(sheet, listeners, grouped)
    asked = next((listener for listener in listeners if listener.context.asked), None)
    # A garbled email can sound like a name.
    garbled = bool(asked and asked.field.kind and asked.field.kind.echoed and asked not in grouped)
    found += [_value(sheet, listener, mentions, open_to_change, garbled) for listener, mentions in grouped.items()]
    for one in filter(None, found):
        if isinstance(one.listener.field.kind, WhenKind):
            for match in sheet.speech.find(SAME_TIME):
                sheet.mark(match.start, match.end)
        for span in one.spans:
            _mark(sheet, span)
    return [*filter(None, found)]


def _either(claim: Claim, speech: Speech) -> Found | None:
    readings = [(listener, mention, _resolve(listener, [mention], speech)) for listener, mention in claim.rivals]
    sets = [to_set(listener, one, speech, [mention]) for listener, mention, one in readings if one and not one.problem]
    sets = [msgspec.structs.replace(one, correction=True) for one in sets]
    if not sets:
        return None
    return Found(Either([*sets]) if len(sets) > 1 else sets[0], [Span(claim.start, claim.end)], claim.rivals[0][0])


def _value(
    sheet: Sheet, listener: Listener, mentions: list[Mention], open_to_change: bool, garbled: bool
) -> Found | None:
    speech, kind, asked = sheet.speech, listener.field.kind, listener.context.asked
    assert kind
    surest = max(mention.sure for mention in mentions)
    if not isinstance(kind, WhenKind) and not sheet.signals_change:
        # "At 7:30, for 6" has one time. A bare number beside a sure value counts only as a correction of it.
        mentions = [mention for mention in mentions if mention.sure > Sure.BARE or surest == Sure.BARE]
    spans = [Span(mention.start, mention.end) for mention in mentions]
    reading = _resolve(listener, mentions, speech)
    if reading is None:
        rejected = listener.data is not None and all(mention.rejected for mention in mentions)
        return Found(Change(listener.field.name), spans, listener) if rejected else None
    command = msgspec.structs.replace(
        to_set(listener, reading, speech, mentions), correction=sheet.signals_change and listener.data is not None
    )
    meant = asked or sheet.signals_change or is_named(speech, listener, mentions[-1])
    if isinstance(kind, NameKind) and surest < Sure.CERTAIN and not meant:
        return (
            None if garbled or (listener.data is not None and not open_to_change) else Found(command, spans, listener)
        )
    if listener.data not in (None, command.value) and not (
        meant or reading.refines or open_to_change or kind.open_ended
    ):
        if (
            not command.complete
            or listener.field.declared.sensitive
            or len(sheet.leftover()) > mentions[-1].end - mentions[0].start + 1
        ):
            return None
        command = msgspec.structs.replace(command, value=None, options=[command.value])
    return Found(command, spans, listener)


def _resolve(listener: Listener, mentions: list[Mention], speech: Speech) -> Reading | None:
    assert listener.field.kind
    return listener.field.kind.resolve([mention.copy() for mention in mentions], speech, listener.context)


def _mark(sheet: Sheet, span: Span) -> None:
    """Account for a mention, and for the "not" that it was read with."""
    sheet.mark(*span)
    for index in (*range(max(span.start - 4, 0), span.start), span.end):
        if sheet.speech.at(index) in NEGATION and not sheet.leftover(index + 1, span.start):
            sheet.mark(index, index + 1)


def to_set(listener: Listener, reading: Reading, speech: Speech, mentions: list[Mention], by: str = "parser") -> Set:
    wanted = [mention for mention in mentions if not mention.rejected] or mentions
    # One value may be in parts ("Tuesday ... at 3"). Otherwise the evidence is the mention that won.
    whole = (
        isinstance(listener.field.kind, WhenKind)
        or isinstance(reading.value, list)
        or isinstance(listener.field.kind, NameKind)
    )
    winner = next(
        (
            m
            for m in reversed(wanted)
            if m.data == reading.value or (isinstance(m.data, tuple) and reading.value in m.data)
        ),
        wanted[-1],
    )
    quote = " ".join(
        speech.quote(mention.start, mention.end)
        for mention in (wanted if whole and winner.data != reading.value else [winner])
    )
    options = [plain(option) for option in reading.options]
    return Set(
        listener.field.name,
        quote,
        plain(reading.value),
        options,
        reading.problem,
        dict(reading.detail),
        reading.parts,
        by=by,
    )


def _is_fine(speech: Speech, index: int) -> bool:
    """In "the name is right, the time is wrong", the name is not what to change."""
    fine = ("right", "correct", "fine", "ok", "okay", "good")
    praised = speech.at(index - 1) in fine and speech.at(index - 2) not in ("the", "not")
    return praised or speech.at(index + 1 + (speech.at(index + 1) in ("is", "was"))) in fine


def read_change(sheet: Sheet, listeners: list[Listener], *, invited: bool) -> Change | None:
    """ "The time is wrong", or just "the time" when asked what to change."""
    speech = sheet.speech
    if not (invited or speech.has(WANTS_CHANGE)):
        return None
    for by_label in (True, False):
        for listener in listeners:
            kind = listener.field.kind
            assert kind
            names = kind.about.words - GLUE if by_label else kind.nouns
            named = [
                index
                for index, word in enumerate(speech.stems)
                if word in names and not sheet.used[index] and not _is_fine(speech, index)
            ]
            if named and listener.data is not None and not listener.context.asked:
                for index in named:
                    sheet.mark(index, index + 1)
                for match in speech.find(WANTS_CHANGE):
                    sheet.mark(match.start, match.end)
                return Change(listener.field.name)
    return None
