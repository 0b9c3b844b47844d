"""Fitting a checkpoint to a graph that has changed since it was written."""

from pydantic import ValidationError

from cuecard.graph.fields import Field

from . import flows, trail
from .checkpoint import Flow, Slot
from .effects import Fault, Record
from .turn import Turn


def adapt(turn: Turn) -> None:
    """Keep every value that still fits, and go back to the last node that still exists."""
    state, plan = turn.state, turn.graph.plan
    state.agent, state.graph, state.question, state.echoed = turn.graph.name, plan.fingerprint, None, []
    state.last_round = None
    state.kept = _fitting(state.kept, plan.kept)
    state.started = {key: one for key, one in state.started.items() if one.node in plan.nodes}
    if state.finished and not _refit(turn, state.finished):
        state.finished = None
    lost = [flow for flow in state.stack if not _refit(turn, flow)]
    for flow in lost:
        turn.effects.append(Fault(f"A deploy removed the node {flow.visit.node}, so its flow cannot go on"))
        state.stack.remove(flow)
        for commit in flow.commits:
            if commit.status == "running":
                commit.status = "unknown"
                state.doubts.append(commit)
                turn.effects.append(Record(commit))
    if any(flow.commits for flow in lost) and not state.ended:
        turn.tell("needs_checking", exact=True)
        if flows.has_person(turn):
            flows.hand_over(turn)
    elif lost and not state.stack and plan.start:
        flows.push(turn, plan.start.name)


def _refit(turn: Turn, flow: Flow) -> bool:
    plan = turn.graph.plan
    if flow.entry not in plan.flows:
        visited = {visit.node for visit in flow.visits}
        overlap = {
            entry: (
                len(visited.intersection(nodes)),
                len(flow.values.keys() & plan.fields[entry].keys()),
                -len(plan.fields[entry]),
            )
            for entry, nodes in plan.flows.items()
        }
        entry = max(overlap, key=overlap.__getitem__)
        if overlap[entry][:2] == (0, 0):
            return False
        flow.entry = entry
    fields, nodes = plan.fields[flow.entry], plan.flows[flow.entry]
    if flow.visit.node not in nodes and flow.commits and flow is not turn.state.finished:
        return False
    fitting = _fitting(flow.values, fields)
    dropped = [name for name in flow.values if name not in fitting]
    flow.values, flow.cleared, flow.reopened, flow.held, flow.undone = fitting, {}, {}, [], {}
    setters = [visit for visit in flow.visits if any(name in visit.undo for name in dropped if name in fields)]
    for visit in flow.visits:
        visit.undo = {
            name: slot
            for name, slot in visit.undo.items()
            if name in fields and (not slot or _fitting({name: slot}, fields))
        }
    gone = flow.visit.node not in nodes and not flow.commits
    readers = [reader for name in dropped if name in fields and (reader := trail.reader_of(flow, name))]
    readers += setters
    flow.visits, earlier = [visit for visit in flow.visits if visit.node in nodes], flow.visits
    if not flow.visits or (gone and earlier[0].node not in nodes):
        flow.visits = [trail.new_visit(turn, flow.entry)]
        flow.visit.id, flow.visit.reads = (0, list(fields)) if flow.commits else (flow.visit.id, [])
    elif gone or readers:
        target = next((visit for visit in flow.visits if visit in readers), flow.visit)
        if not trail.is_sealed(flow, target):
            trail.rewind(turn, flow, target)
    if flow.commits:  # What a removed node read stays sealed.
        flow.visits[0].reads += [name for visit in earlier if visit.node not in nodes for name in visit.reads]
    return True


def _fitting(slots: dict[str, Slot], fields: dict[str, Field]) -> dict[str, Slot]:
    fitting = {}
    for name, slot in slots.items():
        # What a caller once said does not become a fact because a deploy reused its name.
        if name in fields and (fields[name].kind or slot.by == "node"):
            try:
                fitting[name] = Slot(fields[name].codec.dump(fields[name].codec.load(slot.value)), slot.by, slot.order)
            except ValidationError:
                continue
    return fitting
