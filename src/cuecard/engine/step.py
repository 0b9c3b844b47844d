"""Every transition: `step(graph, checkpoint, event) -> (checkpoint, effects)`.

The checkpoint that is passed in is never changed, so a turn can be tried and thrown away.
"""

from msgspec.structs import replace

from cuecard.graph.graph import Graph

from . import flows, jobs, overlaps, values
from .acknowledge import acknowledgement
from .advance import advance
from .checkpoint import FORMAT, Checkpoint, Line, Question, copy
from .commands import Answer, Repair, Set
from .deploy import adapt
from .effects import Effect, Fault, Say
from .events import (
    Event,
    Finished,
    Forked,
    Heard,
    HungUp,
    Opened,
    Reopened,
    Resumed,
    Retracted,
    Settled,
    Signalled,
    Silence,
    Waited,
)
from .hearing import hear
from .repairs import choices_hint
from .secrets import erase, masked, secrets_of_step
from .turn import Turn, line_of


def step(graph: Graph, checkpoint: Checkpoint | None, event: Event) -> tuple[Checkpoint, list[Effect]]:
    now = event.now.astimezone(graph.zone)
    if checkpoint is None:
        assert isinstance(event, Opened), "a conversation begins with Opened"
        state = Checkpoint(
            format=FORMAT,
            number=0,
            agent=graph.name,
            graph=graph.plan.fingerprint,
            nonce=event.nonce,
            at=now,
            caller=event.caller,
        )
    else:
        state = overlaps.retract(checkpoint, event.to) if isinstance(event, Retracted) else copy(checkpoint)
        state.number = checkpoint.number + 1
    turn, running = Turn(graph, state, now), jobs.wanted(checkpoint or state)
    unheard = overlaps.unsay(state, event.hearing.unheard) if isinstance(event, Heard) else []
    if state.graph != graph.plan.fingerprint:
        adapt(turn)
    for flow in state.stack if isinstance(event, Heard | Signalled) or jobs.waits(state) else ():
        flow.hops = 0
    match event:
        case Opened():
            _open(turn)
        case Heard() if not state.ended:
            jobs.expire(turn)
            state.at, state.silences = now, 0
            hear(turn, event)
            turn.lines = [replace(line, passing=True) for line in turn.lines]
            state.next_field, state.suggestions = event.next_field, event.suggestions
        case Finished():
            jobs.finish(turn, event)
        case Waited():
            for wait in jobs.waits(state):
                if wait.step.deadline and wait.step.deadline <= now:
                    wait.step.status = "failed"
        case Signalled():
            jobs.signal(turn, event)
        case Settled():
            jobs.settle(turn, event.key, event.happened)
        case Resumed():
            jobs.expire(turn)
            state.at = now
            if event.orphaned:
                jobs.orphan(turn)
                running = {}
        case Forked():
            state.nonce, state.rehearsal = event.nonce, event.rehearsal
            state.forked_from, state.forked_at = [*state.forked_from, event.origin], state.serial
            for name, value in event.values.items():
                values.hear(turn, Set(name, "", value, correction=True, by="fork"))
            running = {}
        case HungUp():
            flows.end(turn)
        case Silence() if not state.ended:
            overlaps.silence(turn)
        case Reopened():
            overlaps.reopen(turn, event)
            if event.afresh and graph.plan.start:
                flows.push(turn, graph.plan.start.name)
    reached = advance(turn)
    if turn.consent and turn.expired and reached and reached.kind in ("job", "consent"):
        turn.consent = None  # It was a yes to what may no longer hold.
        turn.tell("been_a_while")
    overlaps.say_again(turn, unheard)
    _speak(turn, event, reached)
    if isinstance(event, Retracted) or (isinstance(event, Reopened) and not event.unanswered):
        turn.effects = [effect for effect in turn.effects if not isinstance(effect, Say)]  # The caller speaks next.
    if graph.plan.sensitive:
        secrets = secrets_of_step(graph, checkpoint, event, state)
        state.told = [Line(masked(line.text, secrets), passing=line.passing) for line in state.told]
    wanted = jobs.wanted(state)
    if state.ended and not wanted:
        erase(graph, state)
    turn.effects += [job for key, job in wanted.items() if key not in running or _ends(event, key)]
    return state, turn.effects


def _ends(event: Event, job: str) -> bool:
    return isinstance(event, Finished) and event.job == job


def _open(turn: Turn) -> None:
    graph = turn.graph
    if graph.plan.start:
        turn.say(graph.greeting)
        flows.push(turn, graph.plan.start.name)
    elif graph.greeting:
        turn.greeting = line_of(graph.greeting)


def _speak(turn: Turn, event: Event, reached: Question | None) -> None:
    """Put the reply together: what was heard, news, statements, and then the one open question."""
    state, before = turn.state, turn.state.question
    prompted = isinstance(event, Opened | Heard | Resumed | Forked | Silence | Reopened)
    if turn.aside:
        turn.aside.aside, turn.aside.beneath = True, reached.field if reached and reached.kind == "field" else None
    elif before and before.aside and (_leaves_open(event) if isinstance(event, Heard) else not turn.lines):
        turn.aside = before
    question = reached and (turn.aside or reached)
    if question and isinstance(event, Heard) and Repair("missed_part") in event.commands:
        turn.hint = turn.hint or choices_hint(turn, question)
    same = question is not None and before is not None and _same(before, question)
    if isinstance(event, Heard) and Repair("repeat") not in event.commands:
        state.echoed = []
    heard = acknowledgement(turn, question, defer=not (isinstance(event, Waited) or turn.lines or (same and prompted)))
    heard = [replace(line, passing=True) for line in heard]
    statements = [line for line in (*([] if state.ended else heard), *turn.lines) if line.text]
    # News never comes between a read-back and its answer, nor into the middle of another topic.
    gap = state.flow is None or (state.flow.id == turn.news_from and not (question and question.kind == "consent"))
    if prompted or (gap and not state.ended) or not same:
        statements[len(heard) : len(heard)] = [line for key, line in state.notices if not key or key in state.started]
        state.notices = []
    asked: list[Line] = []
    if question and question.kind == "job":
        state.holds = state.holds if same else 0
        if isinstance(event, Waited) or (isinstance(event, Heard) and same and not turn.quiet):
            asked = [Line(turn.graph.lines("still_working", state.holds - 1)) if state.holds else question.line]
            state.holds += 1
    elif question and not (turn.quiet and same) and (prompted or statements or not same):
        follows_up = question.kind == "talk" and statements and statements[-1].text.endswith("?")
        asked = [] if follows_up else [question.line, *([Line(turn.hint, passing=True)] if turn.hint else [])]
    if turn.consent and question and question.kind == "consent" and not turn.heard:
        turn.effects.append(Fault("A yes was not taken, because the read-back or its job changed. Is the node pure?"))
    if question:
        question.since = before.since if before and same else state.number
        question.paused = not asked and (turn.quiet or bool(before and same and before.paused))
    if statements or asked:
        state.told = statements[-4:]
    state.question = question
    turn.effects += [Say(line) for line in statements] + [
        Say(line, True, bool(question and question.kind == "job")) for line in asked
    ]


def _leaves_open(event: Heard) -> bool:
    """Whether the engine's own question still waits for its answer after these words."""
    passing = [Repair(name) for name in ("unknown", "repeat", "question", "hold", "hello", "robot", "why", "help")]
    return all(isinstance(command, Answer) or command in passing for command in event.commands)


def _same(before: Question, now: Question) -> bool:
    parts = ("kind", "field", "key", "consent", "options", "then")
    return all(getattr(before, part) == getattr(now, part) for part in parts)
