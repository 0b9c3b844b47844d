"""What may be believed of a model's answer. It points at the caller's words; the kinds make the values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from cuecard.engine.commands import Answer, Choose, Command, Either, No, Repair, Set, Start
from cuecard.engine.scene import Listener, Scene
from cuecard.kinds import Mention, Reading, Speech
from cuecard.kinds.kind import without_overlaps
from cuecard.kinds.language.lexicon import is_ordinary
from cuecard.kinds.name import NameKind
from cuecard.kinds.text import TextKind
from cuecard.kinds.yes_no import YesNoKind

from .assent import yes_or_no
from .grounding import is_grounded
from .phrases import is_filler
from .prompt import intents
from .reader import GUESSES, Understood
from .sheet import Sheet
from .topics import UNRELATED
from .values import to_set

LONGEST_ANSWER = 20_000  # characters
LONGEST_RESTATED = 6  # words


class _Value(msgspec.Struct):
    field: str = ""
    quote: str = ""
    plain: str | None = ""


class _Answer(msgspec.Struct):
    values: list[_Value] | None = None
    intent: str | None = ""
    next: str | None = ""
    suggestions: list[str] | None = None
    reply: str | None = ""


@dataclass
class Decision:
    commands: list[Command]
    next_field: str | None = None
    suggestions: list[str] = field(default_factory=list)
    reply: str = ""
    rejected: list[str] = field(default_factory=list)  # what was not believed, and why


def decide(response: str | Mapping[str, Any] | None, scene: Scene, understood: Understood) -> Decision:
    """Add what holds up in a model's answer to what the parsers are sure of. Anything else is ignored."""
    try:
        answer = parse_answer(response)
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        return Decision(understood.commands, rejected=["the answer is not the JSON that was asked for"])
    decision = Decision([], reply=answer.reply or "")
    added = _values(answer.values or [], scene, understood, decision.rejected)
    sure = [command for command in understood.commands if command not in GUESSES]
    named = {command.field for command in added}
    sure = [command for command in sure if not (isinstance(command, Set) and command.field in named)]
    meant = (
        None
        if added or any(not isinstance(c, Set) for c in sure)
        else _intent(answer.intent or "", scene, understood, bool(sure))
    )
    decision.commands = [*sure, *added, *filter(None, [meant])] if added or meant else understood.commands
    if answer.next in scene.missing:
        decision.next_field = answer.next
        if scene.node and scene.node.lead == "model":
            short = [" ".join(one.split()) for one in answer.suggestions or () if 0 < len(one.strip()) <= 60]
            decision.suggestions = [one for one in dict.fromkeys(short) if is_grounded(one, one, claims_only=True)][:4]
    return decision


def parse_answer(response: str | Mapping[str, Any] | None) -> _Answer:
    if not isinstance(response, str):
        return msgspec.convert(response, _Answer)
    # Endpoints that ignore the schema tend to wrap the JSON in prose or a code fence.
    text = response[:LONGEST_ANSWER]
    return msgspec.json.decode(text[max(text.find("{"), 0) : text.rfind("}") + 1], type=_Answer)


def _values(values: list[_Value], scene: Scene, understood: Understood, rejected: list[str]) -> list[Set]:
    listeners = {listener.field.name: listener for listener in understood.listeners}
    parsed = {command.field for command in understood.commands if isinstance(command, Set)}
    sheet, added = understood.sheet, dict[str, Set]()
    claimed: set[int] = set()
    splitting = any(isinstance(listeners[name].field.kind, TextKind) for name in parsed if name in listeners)
    for value in values[:12]:
        listener, quote = listeners.get(value.field), Speech(value.quote[:1000])
        start = sheet.speech.locate(quote.figures)
        span = range(start or 0, (start or 0) + len(quote))
        outcome: Set | str
        if listener is None:
            outcome = "no such field is open"
        elif start is None:
            outcome = "the caller did not say that"
        elif value.field in added or value.field in understood.known:
            outcome = "it is already known"
        elif not claimed.isdisjoint(span) or not (splitting or sheet.leftover(span.start, span.stop)):
            outcome = "those words are already accounted for"
        elif listener.data is not None and not (
            listener.context.asked or sheet.signals_change or scene.question.kind != "field"
        ):
            outcome = "there is no sign of a correction"
        else:
            outcome = _value(
                listener, Speech(sheet.speech.quote(span.start, span.stop)), value.plain or "", len(sheet.speech)
            )
        if isinstance(outcome, str):
            rejected.append(f"{value.field[:40]}: {outcome}")
        else:
            added[value.field] = outcome
            claimed.update(span)
    # A lone piece of a free-text answer is no better than the whole of it.
    if splitting and len(added.keys() | parsed) == 1:
        return []
    return list(added.values())


def _value(listener: Listener, quote: Speech, plain: str, said: int) -> Set | str:
    kind, asked = listener.field.kind, listener.context.asked
    if isinstance(kind, TextKind):
        if not asked and (len(quote) == said or not any(not is_filler(word) for word in quote.stems)):
            return "those words do not single out this field"
        return Set(listener.field.name, quote.text, quote.text, by="model", correction=listener.data is not None)
    heard = read_alone(listener, quote)
    if heard is None:
        foreign = any(
            word.isalpha() and not is_ordinary(word) and not quote.quote(i, i + 1).istitle()
            for i, word in enumerate(quote.words)
        )
        if isinstance(kind, NameKind) or len(quote) > LONGEST_RESTATED or not (asked or foreign):
            return "its kind cannot read those words"
        heard = read_alone(listener, Speech(plain[:200]))
    elif not asked and isinstance(kind, NameKind) and len(quote) == 1:
        return "one word is too little for a name that was not asked for"
    if heard is None or (heard.problem and not asked):
        return "its kind cannot read those words"
    # The parsers did not find this by themselves, so the caller hears it before it is used.
    options = heard.options or ([heard.value] if heard.complete else [])
    return msgspec.structs.replace(
        heard, quote=quote.text, value=None, options=options, correction=listener.data is not None
    )


def read_alone(listener: Listener, speech: Speech) -> Set | None:
    """The value in some words, if they hold nothing else."""
    kind, context = listener.field.kind, replace(listener.context, asked=True, alternatives=())
    assert kind
    sheet = Sheet(speech, kind.about.words)
    if isinstance(kind, YesNoKind):
        answer = yes_or_no(sheet)
        return (
            to_set(listener, Reading(answer == "yes"), speech, [Mention(0, len(speech), None)], "model")
            if answer
            else None
        )
    mentions = without_overlaps(kind.find(speech, context))
    for mention in mentions:
        sheet.mark(mention.start, mention.end)
    reading = kind.resolve(mentions, speech, context) if mentions and not sheet.leftover() else None
    return to_set(listener, reading, speech, mentions, "model") if reading else None


def _intent(name: str, scene: Scene, understood: Understood, answered: bool) -> Command | None:
    """A model never consents, hangs up or transfers. Whatever cannot be taken back is put to the caller."""
    name, question = re.sub(r"\s+", " ", name.strip()), scene.question
    about = intents(scene, understood).get(name)
    if about is None:
        return None
    words = understood.sheet.speech.words
    foreign = 2 * sum(not is_ordinary(word) for word in words) >= len(words) > 1
    verb, _, target = name.partition(" ")
    score = max((sense.score for sense in understood.candidates if sense.name in (target, about)), default=0)
    if verb == "question":
        return Answer(scene.graph.answers[about]) if foreign or score >= UNRELATED else None
    if verb == "start":
        nearest = score >= max(sense.score for sense in understood.candidates) and score >= UNRELATED
        if scene.state.flow and (answered or target == scene.state.flow.entry):
            return None
        return Start(target, sure=False) if nearest and not scene.state.flow else Either([Start(target)])
    if answered:
        return None
    if verb == "option":
        return Choose([int(target) - 1], sure=False) if question.kind == "choice" else None
    asked = next((one for one in understood.listeners if one.context.asked), None)
    if verb in ("yes", "no") and asked and isinstance(asked.field.kind, YesNoKind):
        return Set(asked.field.name, understood.sheet.speech.text, options=[verb == "yes"], by="model")
    if verb in ("yes", "no"):
        return None if question.kind != "consent" else No() if verb == "no" else Repair("unsure")
    return Repair({"person": "maybe_person", "stop": "maybe_cancel", "repeat": "repeat"}[verb])
