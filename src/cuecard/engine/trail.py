"""A flow's trail of visits: who read what, how a correction goes back, and what can be forgotten."""

from collections.abc import Iterable
from typing import Any

from .checkpoint import Flow, Slot, Visit
from .effects import Entered
from .turn import Turn


def new_visit(turn: Turn, node: str) -> Visit:
    turn.effects.append(Entered(node))
    return Visit(turn.state.next_serial(), node, turn.now)


def enter(turn: Turn, flow: Flow, node: str) -> None:
    """Move on to a node. After a correction it gets back its steps, so nothing is asked or fetched twice."""
    flow.visit.went = node
    earlier = flow.undone.pop(node, None)
    while earlier and earlier.spent and earlier.went:
        flow.visits.append(earlier)
        node = earlier.went
        earlier = flow.undone.pop(node, None)
    visit = new_visit(turn, node)
    if earlier:
        visit.steps, visit.now, visit.redone = earlier.steps, earlier.now, True
    flow.visits.append(visit)
    _compact(flow)


def reader_of(flow: Flow, name: str) -> Visit | None:
    """The earliest visit that read a field since `again` last cleared it."""
    return next((visit for visit in flow.visits if name in visit.reads), None)


def is_sealed(flow: Flow, visit: Visit | None) -> bool:
    """From consent on, the visit that commits and all before it are fixed."""
    return visit is not None and any(visit.id <= commit.visit for commit in flow.commits)


def sealed_fields(flow: Flow) -> set[str]:
    """Those that a sealed visit read."""
    return {name for visit in flow.visits if is_sealed(flow, visit) for name in visit.reads} if flow.commits else set()


def rewind(turn: Turn, flow: Flow, target: Visit) -> None:
    """Go back to a visit: undo what it and later ones set, and keep what the caller said."""
    while True:
        visit = flow.visit
        for name, slot in visit.undo.items():
            if name not in flow.values or flow.values[name].by == "node":
                put(turn, flow, name, slot, f"undoing {visit.node}")
        visit.undo, visit.halt = {}, None
        if visit is target:
            visit.redone |= visit.went is not None
            visit.went = None
            return
        flow.undone.setdefault(visit.node, flow.visits.pop())


def put(turn: Turn, flow: Flow, name: str, slot: Slot | None, why: str, quote: str | None = None) -> None:
    """The one place where a value changes."""
    before = flow.values.pop(name, None) if slot is None else flow.values.get(name)
    if slot:
        flow.values[name] = slot
    if name in turn.graph.plan.keeps[flow.entry]:
        turn.state.kept.pop(name, None)
        turn.state.kept.update({name: Slot(slot.value, slot.by)} if slot else {})
    turn.changed(name, before and before.value, slot and slot.value, why, quote)


def set_by_node(turn: Turn, flow: Flow, name: str, value: Any) -> None:
    visit, form = flow.visit, turn.graph.nodes[flow.visit.node].form
    if name in flow.banked and visit.redone and not (form and name in form.fields):
        return  # The node that first emptied the basket does not empty it again on the way back.
    visit.undo.setdefault(name, flow.values.get(name))
    put(turn, flow, name, Slot(value, "node", turn.state.next_serial()), f"node {visit.node}")


def clear(turn: Turn, flow: Flow, names: Iterable[str]) -> None:
    """`again`: forget values, and that any visit read them."""
    for name in names:
        if name in flow.values:
            flow.cleared[name] = flow.values[name].value
        put(turn, flow, name, None, f"node {flow.visit.node} asked again")
        flow.reopened.pop(name, None)
        turn.cleared.add(name)
        for visit in flow.visits:
            visit.undo.pop(name, None)
            if name in visit.reads:
                visit.reads.remove(name)
                _bank(turn, flow, visit)


def _bank(turn: Turn, flow: Flow, visit: Visit) -> None:
    """A running total, such as a basket, is the only record of values that are now cleared. Never undo it."""
    form = turn.graph.nodes[visit.node].form
    for name in [name for name in visit.undo if form and name in form.fields and name in flow.values]:
        value = flow.values[name].value
        if type(value) in (list, int):
            for other in flow.visits[: flow.visits.index(visit) + 1]:
                other.undo.pop(name, None)
            flow.banked += [name] * (name not in flow.banked)
            if isinstance(value, list) and turn.graph.plan.loops(visit.node):
                visit.spent, visit.reads, visit.steps = True, [], {}


def _compact(flow: Flow) -> None:
    """Keep the first visit, each field's earliest reader and each node's latest visit, so that loops stay flat."""
    latest = {visit.node: visit for visit in flow.visits}
    if len(latest) == len(flow.visits):
        return
    kept: list[Visit] = []
    read: set[str] = set()
    for visit in flow.visits:
        if not kept or latest[visit.node] is visit or not read.issuperset(visit.reads):
            kept.append(visit)
            read.update(visit.reads)
        else:
            kept[-1].undo = {**visit.undo, **kept[-1].undo}
    flow.visits = kept
    last = {commit.node: commit for commit in flow.commits}  # The store keeps a record of every one.
    flow.commits = [commit for commit in flow.commits if last[commit.node] is commit or commit.status != "done"]
