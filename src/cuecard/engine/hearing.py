"""Obeying the commands of one utterance, in the order that keeps values and consent safe."""

import datetime as dt

from msgspec.structs import replace

from cuecard.graph.graph import Graph
from cuecard.kinds import Speech

from . import flows, values
from .advance import advance, interrupt
from .checkpoint import Checkpoint, Flow, Line, Question, Step, copy
from .commands import Answer, Change, Choose, Command, Either, No, Repair, Set, Start, Talk, Yes
from .events import Heard
from .executor import talk
from .repairs import MOST_MISSES, repair
from .trail import is_sealed, rewind
from .turn import Turn


def hear(turn: Turn, event: Heard) -> None:
    state = turn.state
    question = state.question or Question("open", Line(""))
    commands = list(event.commands)
    if event.hearing.partly:
        commands = [command for command in commands if not isinstance(command, Yes)]
    if event.hearing.seen is not None and event.hearing.seen < question.since:
        # These words were said before the question was heard, so they do not answer it.
        commands = [command for command in commands if not isinstance(command, Yes | No | Choose)]
    commands = _meaning(question, commands)
    misses = state.misses
    if _takes_back_a_round(turn, commands):
        return
    if _consents(turn, question, commands):
        turn.consent = question.consent
    _set_all(turn, question, [command for command in commands if isinstance(command, Set)])
    alone = not any(isinstance(c, Set | Change | Choose | Start | Either) for c in commands)
    started = False
    for command in commands:
        if state.ended:
            break
        match command:
            case Yes() if alone:
                _yes(turn, question)
            case No() if alone and not any(isinstance(other, Repair) for other in commands):
                _no(turn, question)
            case Choose():
                _choose(turn, question, command.positions, sure=command.sure)
            case Change():
                _change(turn, command.field)
            case Start(sure=False) if _ends_the_call(turn, command):
                turn.aside = _which(turn, Either([replace(command, sure=True)]))
            case Start():
                _start(turn, command, queued=started or turn.consent is not None)
                started = True
            case Answer():
                turn.say(command.text)
            case Talk() if state.flow:
                talk(state.flow, command.text)
            case Either():
                turn.aside = _which(turn, command)
            case Repair():
                repair(turn, command.name)
    if state.last_round and (turn.consent or question.kind != "field"):
        state.last_round = None
    if state.misses == misses and not all(isinstance(command, Answer | Repair) for command in commands):
        state.misses = 0
    elif state.misses > misses and state.misses >= MOST_MISSES and not turn.aside:
        repair(turn, "stuck")


def _takes_back_a_round(turn: Turn, commands: list[Command]) -> bool:
    """ "Yes, another... actually no, that's all": back to the loop's question, with the other answer."""
    state, last_round = turn.state, turn.state.last_round
    if any(isinstance(command, Set | Start | Choose) for command in commands):
        state.last_round = None
    elif last_round and state.flow and state.flow.id == last_round[0].id and any(c in _ENOUGH for c in commands):
        state.stack[-1], state.last_round = last_round[0], None
        values.hear(turn, Set(last_round[1], "", False))
        return True
    return False


_ENOUGH = (No(), Repair("that_is_all"), Repair("never_mind"))


def _meaning(question: Question, commands: list[Command]) -> list[Command]:
    """Turn answers to the engine's own questions into the commands that they stand for."""
    meant: list[Command] = []
    others = any(isinstance(command, Set | Start | Change) for command in commands)
    for command in commands:
        if question.kind == "offer" and isinstance(command, Yes | No):
            wanted = question.then[isinstance(command, No)]
            meant += [wanted] if not others or wanted in (Repair("go_back"), Repair("retry")) else []
        elif question.kind == "which" and isinstance(command, Choose) and len(command.positions) == 1:
            meant.append(question.then[command.positions[0]])
        elif question.kind == "which" and isinstance(command, Yes) and len(question.then) == 1:
            meant += [] if any(isinstance(c, Set) and c.field == question.field for c in commands) else question.then
        else:
            meant.append(command)
    return meant


def _consents(turn: Turn, question: Question, commands: list[Command]) -> bool:
    """A yes to the read-back, with nothing beside it that changes, doubts or withdraws it."""
    if question.kind != "consent" or Yes() not in commands:
        return False
    return all(
        isinstance(command, Yes | Answer)
        or (
            isinstance(command, Start)
            and command.node not in (flow.entry for flow in turn.state.stack[-1:] if not command.another)
        )
        or (isinstance(command, Set) and not values.changes(values.owner(turn, command.field), command))
        or (isinstance(command, Choose) and command.positions == [question.picked])
        or (
            isinstance(command, Repair)
            and command.name in ("question", "thanks", "robot", "hello", "goodbye", "that_is_all")
        )
        for command in commands
    )


def _set_all(turn: Turn, question: Question, sets: list[Set]) -> None:
    """The open question is answered first. A value that the next nodes would clear waits for them."""
    # A yes that reopens a loop leads, as if its question were open.
    leading = sets[0].field if sets and sets[0].value is True else question.field
    answers = [command for command in sets if command.field == leading]
    others = [command for command in sets if command.field != leading]
    flow = turn.state.flow
    if flow and answers and answers[0].value is True and not others and turn.graph.plan.loops(flow.visit.node):
        turn.state.last_round = (copy(turn.state).stack[-1], answers[0].field)
    for command in answers:
        values.hear(turn, command)
    flow = turn.state.flow
    waiting = _about_to_clear(turn) if flow and answers and others else set()
    for command in others:
        if flow and command.field in waiting and not command.correction:
            flow.held.append(command)
        else:
            values.hear(turn, command)


def cleared_by(graph: Graph, state: Checkpoint, now: dt.datetime, answer: Set) -> set[str]:
    """The fields that an answer would clear, as "yes, another" clears the last pizza's."""
    trial = Turn(graph, copy(state), now)
    values.hear(trial, answer)
    return _about_to_clear(trial)


def _about_to_clear(turn: Turn) -> set[str]:
    """Try the answer on a copy, which costs nothing because the core is pure."""
    plan, flow = turn.graph.plan, turn.state.stack[-1]
    if not plan.nodes[flow.visit.node].to:
        return set()
    trial = Turn(turn.graph, copy(turn.state), turn.now)
    question = advance(trial)
    if question and question.kind == "job" and plan.loops(flow.visit.node):
        return set(flow.values)
    return trial.cleared


def _ends_the_call(turn: Turn, command: Start) -> bool:
    trial = Turn(turn.graph, copy(turn.state), turn.now)
    _start(trial, command, queued=False)
    return advance(trial) is None


def _yes(turn: Turn, question: Question) -> None:
    state, plan = turn.state, turn.graph.plan
    if question.kind == "open":
        state.idle = "how_can_i_help"
        if plan.start and not plan.intents:
            flows.push(turn, plan.start.name)
    elif question.kind == "halt" and state.flow:
        state.flow.visit.halt = None
    elif question.kind == "choice" and len(question.options) == 1:
        _choose(turn, question, [0])


def _no(turn: Turn, question: Question) -> None:
    state, flow = turn.state, turn.state.flow
    if flow is None or question.kind == "talk":
        if question.kind != "which":
            repair(turn, "that_is_all")
    elif question.kind == "consent":
        flow.status = "revising"
    elif question.kind == "change":
        repair(turn, "never_mind")
    elif question.kind in ("choice", "which"):
        _choose(turn, question, [])
    elif question.kind == "halt":
        repair(turn, "cancel")
    elif state.echoed:
        # "No" to what was just said back: ask for it again, by letter if it is that kind of value.
        turn.tell("misheard")
        fields = [field for name in state.echoed if (field := turn.field(flow, name)) and field.kind]
        for field in sorted(fields, key=lambda field: not (field.kind and field.kind.echoed))[:1]:
            _change(turn, field.name)
            if field.kind and field.kind.echoed:
                flow.rejected += [field.name] * (field.name not in flow.rejected)
                turn.hint = turn.text(field.kind.hint)
    elif question.field in flow.reopened and flow.reopened[question.field].parts:
        flow.reopened[question.field] = Set(question.field or "", "")
    elif question.kind == "field":
        repair(turn, "dont_know")


def _choose(turn: Turn, question: Question, picks: list[int], *, sure: bool = True) -> None:
    flow = turn.state.flow
    if flow and question.kind == "which" and question.field and not picks:
        flow.reopened[question.field] = Set(question.field, "")
        if question.field in flow.values and len(question.options) == 1:
            repair(turn, "never_mind")
    if not flow or not question.key or question.kind == "which" or picks == [question.picked]:
        return None
    visit = next((visit for visit in flow.visits if question.key in visit.steps), flow.visit)
    if is_sealed(flow, visit):
        return values.too_late(turn, insists=False)
    rewind(turn, flow, visit)
    flow.status, known = "active", [*question.positions, *question.more]
    positions = [known[pick] for pick in picks if 0 <= pick < len(known)]
    if sure and len(positions) == 1 and picks[0] < len(question.positions):
        visit.steps[question.key], turn.picked = Step(result=positions[0]), question.options[picks[0]]
    elif positions:
        visit.steps[question.key] = Step("waiting", positions)
    elif question.again and (len(question.options) > 1 or question.kind != "choice"):
        interrupt(turn, flow, None, question.again)
    elif question.more:
        visit.steps[question.key] = Step("waiting", question.more)
    else:
        visit.steps.pop(question.key, None)
        if len(question.options) > 1:
            turn.tell("no_more_options")
            turn.state.misses += 1
    return None


def _change(turn: Turn, name: str) -> None:
    flow, command = values.owner(turn, name), Set(name, "", problem="", correction=True)
    if flow and values.may_change(turn, flow, command):
        values.reopen(turn, flow, command)


def _start(turn: Turn, command: Start, *, queued: bool) -> None:
    state = turn.state
    active = state.flow
    flow = None if command.another else next((one for one in reversed(state.stack) if one.entry == command.node), None)
    queued = bool(active) and (
        queued or bool(active and (active.committing or (command.another and active.entry == command.node)))
    )
    if command.instead and active and active is not flow and not (queued or active.commits):
        flows.drop(turn, active)
    if flow is None:
        flow = flows.push(turn, command.node, queued=queued)
        # To replace a kept value in a new task is to change nothing that the caller has.
        turn.heard |= {(flow.id, one.field): None for one in command.values if values.changes(flow, one)}
        flow.hints = command.hints + (_picked_words(active) if command.instead and active else [])
        if not queued:
            turn.opening = command.said
        elif turn.consent is None:
            turn.tell("later_request")
    elif not queued:
        state.stack.remove(flow)
        state.stack.append(flow)
        flow.status = "active" if flow.status != "revising" else flow.status
    for value in command.values:
        values.hear(turn, value, flow)


def _picked_words(flow: Flow) -> list[str]:
    """ "Move it instead" is about the record that was chosen for cancelling."""
    choice = flow.choice
    return Speech(choice.options[choice.picked]).stems if choice and choice.picked is not None else []


def _which(turn: Turn, command: Either) -> Question:
    nodes = [turn.graph.nodes[meaning.node] for meaning in command.commands if isinstance(meaning, Start)]
    # A node's own name may be no phrase for a caller, so an untitled one is put as its first example.
    titled = all(node.titled or " " in node.title for node in nodes)
    labels = [node.title if titled else f"“{node.intent[0].rstrip('.?!')}”" for node in nodes]
    for meaning in command.commands:
        if isinstance(meaning, Set) and (flow := values.owner(turn, meaning.field)):
            labels += [f"the {field.called}" for field in filter(None, [turn.field(flow, meaning.field)])]
    name = "which_task" if nodes and titled else "which"
    meanings = [replace(one, said="") if isinstance(one, Start) else one for one in command.commands]
    line = Line(turn.text(name, options=turn.listed(labels, "or")), exact=True)
    return Question("which", line, options=labels, then=[*meanings])
