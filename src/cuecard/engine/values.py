"""Taking what the caller said into a flow: validation, corrections and late changes."""

import re
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from cuecard.graph.fields import Field, FormSpec
from cuecard.graph.lines import QUESTIONS
from cuecard.graph.node import Node

from . import flows
from .checkpoint import Checkpoint, Flow, Line, Slot
from .commands import Set
from .effects import Fault
from .trail import is_sealed, put, reader_of, rewind
from .turn import Turn

_LIMITS = {
    "greater_than_equal": "at_least",
    "less_than_equal": "at_most",
    "greater_than": "more_than",
    "less_than": "less_than",
}


def owner(turn: Turn, name: str) -> Flow | None:
    """The nearest flow that has this field."""
    return next((flow for flow in listening(turn.state) if name in turn.graph.plan.fields[flow.entry]), None)


def listening(state: Checkpoint) -> list[Flow]:
    waiting = [flow for flow in reversed(state.stack) if flow.status != "queued"]
    return waiting + ([state.finished] if state.finished else [])


def changes(flow: Flow | None, command: Set) -> bool:
    slot = flow.values.get(command.field) if flow else None
    return not (command.complete and slot and slot.value == command.value)


def hear(turn: Turn, command: Set, flow: Flow | None = None) -> None:
    flow = flow or owner(turn, command.field)
    if flow is None:
        return _keep(turn, command)
    field = turn.field(flow, command.field)
    if field is None or field.kind is None:
        return None  # No reader or model can write a fact.
    if not changes(flow, command):
        flow.reopened.pop(field.name, None)
        flow.values[field.name].by = "caller"
        return None
    if not may_change(turn, flow, command):
        return None
    command = checked(turn, field, command, flow.data)
    if not command.complete:
        return reopen(turn, flow, command)
    before = flow.values.get(field.name)
    turn.heard.setdefault((flow.id, field.name), before and before.value)
    if reader := reader_of(flow, field.name):
        rewind(turn, flow, reader)
    if before and field.kind.echoed and field.name in turn.state.echoed and field.name not in flow.rejected:
        flow.rejected.append(field.name)
    slot = Slot(command.value, "caller", turn.state.next_serial(), before and replace(before, before=None))
    put(turn, flow, field.name, slot, command.by, command.quote)
    flow.reopened.pop(field.name, None)
    flow.cleared.pop(field.name, None)
    flow.visit.halt = None
    return None


def _keep(turn: Turn, command: Set) -> None:
    """A name given before any flow has begun."""
    field = turn.graph.plan.kept.get(command.field)
    if field and field.kind and checked(turn, field, command, {}).complete:
        before = turn.state.kept.get(field.name)
        turn.state.kept[field.name] = Slot(command.value)
        turn.changed(field.name, before and before.value, command.value, command.by, command.quote)
        turn.heard[0, field.name] = before and before.value


def may_change(turn: Turn, flow: Flow, command: Set) -> bool:
    """Whether a field can change in place. If not, the change goes to wherever late ones go."""
    state, reader = turn.state, reader_of(flow, command.field)
    if not is_sealed(flow, reader):
        if flow is state.finished:
            if flow.commits and not reader:
                return False
            state.finished = None
            state.stack.append(flow)
        if flow is state.flow:
            flow.status = "active"
        return True
    if flow is not state.finished and (flow.committing or flow is not state.flow):
        flow.held.append(command)
        turn.tell("going_through" if flow.committing else "later_request")
    else:
        _amend(turn, flow, command)
    return False


def _amend(turn: Turn, flow: Flow, command: Set) -> None:
    """A change after consent goes to the node that amends the commit, or to a person. Never to a second commit."""
    plan, state = turn.graph.plan, turn.state
    nodes = [commit.node for commit in reversed(flow.commits)]
    entry = next((plan.amenders[node] for node in nodes if node in plan.amenders), flow.entry if flow.amends else None)
    if entry is None or command.field not in plan.fields[entry] or any(c.status == "unknown" for c in flow.commits):
        too_late(turn, insists=command.correction)
        return
    amending = state.flow if state.flow and state.flow.amends == flow.id else None
    if amending is None:
        amending = flows.push(turn, entry)
        amending.amends, amending.amended_entry = flow.id, flow.origin
        for name, slot in flow.values.items():
            theirs = plan.fields[entry].get(name)
            if theirs and theirs.type[0] == plan.fields[flow.entry].get(name, theirs).type[0]:
                amending.values[name] = Slot(slot.value, slot.by)
    hear(turn, command, amending)


def too_late(turn: Turn, *, insists: bool) -> None:
    turn.tell("too_late")
    if flows.has_person(turn) and insists:
        flows.hand_over(turn)
    elif flows.has_person(turn):
        turn.aside = flows.offer_person(turn)


def retry_refused(turn: Turn, flow: Flow, node: Node) -> None:
    """A new arrival that fell after the departure fits once the departure has moved too."""
    for name, doubt in list(flow.reopened.items()):
        if node.form and doubt.problem and doubt.value is not None and any(other != name for _, other in turn.heard):
            try:
                node.form.build({**flow.data, name: doubt.value})
            except ValidationError:
                continue
            hear(turn, Set(name, "", doubt.value), flow)


def checked(turn: Turn, field: Field, command: Set, values: dict[str, Any]) -> Set:
    """Run the field's validators now, so that a bad value is never stored and a bad reading never offered."""
    if command.problem:
        return command
    good, refusal = [], command
    for value in command.options or [command.value]:
        try:
            field.form.check(field.name, {**values, field.name: value})
            good.append(value)
        except ValidationError as error:
            refusal = refused(field.name, error, command.quote)
        except Exception as error:
            turn.effects.append(Fault(f"A validator of {field.form.model.__name__}.{field.name} raised", error))
            refusal = Set(field.name, command.quote, problem="invalid")
    if not good:
        return refusal
    if len(good) == 1 and len(command.options) > 1 and command.by == "parser":
        return replace(command, value=good[0], options=[], parts=None)
    return replace(command, options=good) if command.options else command


def refused(name: str, error: ValidationError, quote: str = "") -> Set:
    """A validation error in words for a caller."""
    problems = error.errors()
    problem = next((one for one in problems if one["loc"][:1] == (name,)), problems[0])
    kind, context = problem["type"], problem.get("ctx", {})
    if kind in _LIMITS:
        limit = next(iter(context.values()))
        return Set(
            name, quote, problem=_LIMITS[kind], detail={"limit": f"{limit:,}" if isinstance(limit, int) else str(limit)}
        )
    if kind.endswith(("too_short", "too_long")):
        return Set(name, quote, problem="too_short" if kind.endswith("short") else "too_long")
    cause = context.get("error")
    reason = str(cause).splitlines()[0].strip() if type(cause) in (ValueError, AssertionError) and str(cause) else ""
    # Python's own messages, and bare assertions, are not for callers.
    if not reason or re.search(r"^assert |\w\(|[_=<>{}\[\]]|invalid literal|could not convert|out of range", reason):
        return Set(name, quote, problem="invalid")
    return Set(name, quote, problem=reason[0].upper() + reason[1:] + ("" if reason[-1] in ".!?" else "."))


def reopen(turn: Turn, flow: Flow, command: Set) -> None:
    """Ask about a field before going on. A good value that it already has stays until a better one comes."""
    flow.reopened[command.field] = replace(command, quote="")
    if command.problem and command.problem not in QUESTIONS:
        turn.lines.append(Line(turn.text(command.problem, **command.detail), exact=True))
        turn.state.misses += 1


def blame(turn: Turn, flow: Flow, error: ValidationError, form: FormSpec) -> bool:
    """A complete form failed: take back the latest change. False when the caller set none of it."""
    named = [str(problem["loc"][0]) for problem in error.errors() if problem["loc"]]
    involved = [] if named else form.involved(flow.data)
    names = [name for name in form.asked if name in involved] or form.asked
    suspects = [name for name in named or names if name in names and name in flow.values]
    if not suspects:
        return False
    # One utterance may have changed both ends of a stay, so the latest of all is blamed even for another's error.
    recent = [name for name in names if (flow.id, name) in turn.heard and name in flow.values]
    name = max(recent or suspects, key=lambda suspect: flow.values[suspect].order)
    if is_sealed(flow, reader := reader_of(flow, name)):
        return False
    if reader:
        rewind(turn, flow, reader)
    slot = flow.values.get(name)
    put(turn, flow, name, slot and slot.before, "the form turned it down")
    reopen(turn, flow, replace(refused(suspects[0] if named else name, error), field=name, value=slot and slot.value))
    return True
