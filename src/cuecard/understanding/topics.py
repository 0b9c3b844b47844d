"""What the words are about, when they do more than answer: another task, a side question, a repair."""

from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from cuecard.engine.commands import Answer, Command, Either, Repair, Set, Start
from cuecard.engine.scene import Scene
from cuecard.graph.plan import Plan
from cuecard.kinds import Speech
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.text import TextKind

from .meaning import Meanings, Sense
from .phrases import ANOTHER
from .sheet import Sheet, Span
from .values import read_values

# Cosine likeness under all-MiniLM-L6-v2.
OPENS = 0.36  # starts a flow when none is active
SURE = 0.5  # starts one without a doubt, or answers a question
INTERRUPTS = 0.55  # starts one in the middle of another, or answers a statement
OVER_FREE_TEXT = 0.75  # outranks taking the words as a free-text answer
PLAINLY = 0.65  # outranks a flow that explains more of the words
REPAIRS = 0.72
UNRELATED = 0.3
TOO_CLOSE = 0.015
MOST_CLAUSES = 3


@dataclass
class Topics:
    commands: list[Command] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # the words that they explain
    candidates: list[Sense] = field(default_factory=list)  # near misses, for the model's card
    sure: bool = True


@cache
def vocabulary(plan: Plan, entry: str) -> frozenset[str]:
    """The words that a flow itself uses for its task, which need no explaining while it runs."""
    node = plan.nodes[entry]
    words = {word for text in (*node.intent, node.title) for word in Speech(text).stems if word.isalpha()}
    return frozenset(words.union(*(one.kind.about.words for one in plan.fields[entry].values() if one.kind)))


def read_topics(sheet: Sheet, scene: Scene, meanings: Meanings, spans: list[Span], *, free_text: bool) -> Topics:
    """Try each clause, and the whole when no two of them differ."""
    whole, topics = Span(0, len(sheet.speech)), Topics()
    if len(spans) > 1 or spans != [whole]:
        for span in spans[:MOST_CLAUSES]:
            _read(
                sheet,
                scene,
                meanings,
                span,
                topics,
                free_text=free_text,
                part=len(spans) > 1 and scene.state.flow is None,
            )
        starts = [command for command in topics.commands if isinstance(command, Start)]
        if scene.state.flow or len(topics.commands) > 1 or (topics.commands and not starts and len(spans) == 1):
            return topics
        if topics.commands and not starts:
            # One part was a side question. The rest may still be a request.
            rest = [span for span in spans if span not in topics.spans]
            _read(
                sheet,
                scene,
                meanings,
                Span(rest[0].start, rest[0].end if rest[-1].start > topics.spans[0].start else rest[-1].end),
                topics,
            )
            return topics
        topics = Topics()
    _read(sheet, scene, meanings, whole, topics, free_text=free_text)
    return topics


def _read(
    sheet: Sheet,
    scene: Scene,
    meanings: Meanings,
    span: Span,
    topics: Topics,
    *,
    free_text: bool = False,
    part: bool = False,
) -> None:
    ranked = meanings.rank(sheet.text(span))
    topics.candidates += [sense for sense in ranked if sense.kind != "repair"]
    asks = any(sheet.in_question(index) for index in range(span.start, span.end)) or sheet.speech.text.endswith("?")
    terse = span.end - span.start <= 3
    active = scene.state.flow is not None
    least = {
        "answer": OVER_FREE_TEXT + 0.1
        if free_text and not asks
        else SURE
        if asks or terse or not active
        else INTERRUPTS + 0.05,
        "repair": OVER_FREE_TEXT + 0.1 if free_text else REPAIRS,
        "intent": OVER_FREE_TEXT if free_text else INTERRUPTS if active or part else OPENS,
    }
    best = next((sense for sense in ranked if sense.score >= least[sense.kind]), None)
    command: Command | None = None
    if best and best.kind == "repair":
        command = Repair(best.name)
    elif best and best.kind == "answer":
        command = Answer(scene.graph.answers[best.name])
    if not free_text and (command is None or (best and best.kind == "answer" and best.score < OVER_FREE_TEXT)):
        command = (
            _task(sheet, scene, meanings, span, ranked, least["intent"], topics, rival=best if command else None) or command
        )
    elif best and best.kind == "intent":
        command = start_of(sheet, scene, best.name, span)[0]
    if command is None:
        topics.sure &= not any(sense.score >= UNRELATED for sense in ranked if sense.kind != "repair")
    elif not any(_same(command, other) for other in topics.commands):
        topics.commands.append(command)
    if command:
        topics.spans.append(span)


def _same(a: Command, b: Command) -> bool:
    return a.node == b.node if isinstance(a, Start) and isinstance(b, Start) else a == b


def _task(
    sheet: Sheet,
    scene: Scene,
    meanings: Meanings,
    span: Span,
    ranked: list[Sense],
    least: float,
    topics: Topics,
    rival: Sense | None,
) -> Start | Either | None:
    intents = [sense for sense in ranked if sense.kind == "intent"]
    if len(scene.graph.plan.intents) <= 4:
        intents += [
            Sense(0, "intent", node.name)
            for node in scene.graph.plan.intents
            if all(node.name != s.name for s in intents)
        ]
    tried = {sense.name: start_of(sheet, scene, sense.name, span) for sense in intents[:4]}
    # Names and dates blur what a sentence asks for, so rank it again without them.
    blurring = {index for _, _, indexes in tried.values() for index in indexes}
    if blurring and (clean := sheet.text(span, without=blurring)):
        again = {sense.name: sense.score for sense in meanings.rank(clean) if sense.kind == "intent"}
        intents = sorted(
            (sense._replace(score=max(sense.score, again.get(sense.name, 0))) for sense in intents[:4]), reverse=True
        )
    asks = any(
        sheet.in_question(index) and sheet.speech.words[index].startswith(("wh", "how")) for index in range(*span)
    )
    # "I need a cleaning on Tuesday" shares no word with "I'd like an appointment", but that flow explains all of it.
    explained = [
        sense for sense in intents[:4] if tried[sense.name][1] and _has_values(tried[sense.name][0], span, sheet)
    ]
    if explained and not (rival and asks) and (scene.state.flow is None or intents[0].score >= least):
        best = max(explained, key=lambda sense: (len(tried[sense.name][0].values), sense.score))
        if best.name == intents[0].name or intents[0].score < PLAINLY:
            return tried[best.name][0]
    if not intents or (rival and rival.score >= intents[0].score):
        return None
    best = intents[0]
    start, whole, _ = tried[best.name]
    named = any(
        isinstance(getattr(k := scene.graph.plan.fields[best.name][v.field].kind, "item", k), ChoiceKind)
        for v in start.values
    )
    if best.score + 0.12 * (named and not asks) < (max(least, SURE) if asks and scene.graph.answers else least):
        return None
    topics.sure &= best.score >= SURE and (whole or not scene.graph.plan.fields[best.name])
    if len(intents) > 1 and best.score - intents[1].score < TOO_CLOSE:
        return Either([start, tried[intents[1].name][0]])
    if (
        scene.state.flow
        and scene.question.kind == "field"
        and best.score < PLAINLY
        and best.name != scene.state.flow.entry
        and not sheet.questions
    ):
        return Either([start])  # It may only be a roundabout answer.
    return replace(start, sure=best.score >= INTERRUPTS)


def _has_values(start: Start, span: Span, sheet: Sheet) -> bool:
    return any(value.value != sheet.speech.quote(*span) or not value.complete for value in start.values)


def start_of(sheet: Sheet, scene: Scene, entry: str, span: Span) -> tuple[Start, bool, set[int]]:
    """The flow with the values that these words give it; whether that explains them all; and where its dates and names are."""
    own = Sheet(sheet.speech, vocabulary(scene.graph.plan, entry))
    own.mark(0, span.start)
    own.mark(span.end, len(sheet.speech))
    listeners = scene.listeners_for(entry)
    found = read_values(own, listeners, open_to_change=True) if listeners else []
    values = [replace(one.command, correction=False) for one in found if isinstance(one.command, Set)]
    said = sheet.speech.quote(*span)
    values += [
        Set(one.field.name, said, said)
        for one in listeners
        if isinstance(one.field.kind, TextKind) and one.field.kind.opening
    ]
    blurring = {
        index
        for one in found
        if not isinstance(getattr(one.listener.field.kind, "item", one.listener.field.kind), ChoiceKind)
        for where in one.spans
        for index in range(*where)
    }
    another = any(span.holds(match.start) for match in sheet.speech.find(ANOTHER))
    leftover = [index for index in own.leftover(*span) if sheet.speech.words[index] not in ("another", "more")]
    return Start(entry, values, another), not leftover, blurring
