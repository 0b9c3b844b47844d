"""The stack of flows: starting, finishing, dropping, and handing over."""

from msgspec.structs import replace

from .checkpoint import Flow, Line, Question, Slot, task_of
from .commands import Command, Repair
from .trail import new_visit
from .turn import Turn

DEEPEST = 8


def push(turn: Turn, entry: str, *, queued: bool = False) -> Flow:
    """Begin a flow with only the kept values. A queued one waits under the active flow."""
    state = turn.state
    flow = Flow(state.next_serial(), entry, [new_visit(turn, entry)], status="queued" if queued else "active")
    take_kept(turn, flow)
    place = len(state.stack) - queued
    while queued and place and state.stack[place - 1].status == "queued":
        place -= 1
    state.stack.insert(place, flow)
    idle = [other for other in state.stack[:-1] if not other.commits]
    if len(state.stack) > DEEPEST and idle:
        drop(turn, idle[0])
    return flow


def drop(turn: Turn, flow: Flow) -> None:
    """Forget a flow and its jobs, without a word."""
    turn.state.stack.remove(flow)
    turn.state.started = {key: one for key, one in turn.state.started.items() if one.flow != flow.id}


def take_kept(turn: Turn, flow: Flow) -> None:
    for name in sorted(turn.graph.plan.keeps[flow.entry] - flow.values.keys() - flow.cleared.keys()):
        if slot := turn.state.kept.get(name):
            flow.values[name] = Slot(slot.value, slot.by)


def finish(turn: Turn, *, completed: bool) -> None:
    """End the active flow and turn to the one under it."""
    state = turn.state
    flow, state.last_round = state.stack.pop(), None
    if completed:
        state.notices = [("" if key in state.started else key, line) for key, line in state.notices]
    state.started = {
        key: started
        for key, started in state.started.items()
        if started.flow != flow.id or (completed and started.visit)
    }
    if completed and flow.commits:
        for amended in state.stack:
            if amended.id == flow.amends:
                amended.values.update({name: slot for name, slot in flow.values.items() if name in amended.values})
    # A flow that changed nothing does not hide an earlier booking from a late correction.
    if flow.commits or (completed and flow.values and not (state.finished and state.finished.commits)):
        state.finished = _remains(turn, flow)
    state.idle = "anything_else"
    if under := state.flow:
        take_kept(turn, under)
        if under.status == "queued":
            under.status = "active"
            turn.tell("next_request")
        elif not under.committing:
            under.status = "paused"


def _remains(turn: Turn, flow: Flow) -> Flow:
    secrets = turn.graph.plan.sensitive
    flow.values = {name: Slot(slot.value, slot.by) for name, slot in flow.values.items() if name not in secrets}
    flow.cleared, flow.reopened, flow.undone, flow.held, flow.hints, flow.choice = {}, {}, {}, [], [], None
    for visit in flow.visits:
        visit.steps, visit.memory = {}, []
        visit.undo = {name: slot for name, slot in visit.undo.items() if name not in secrets}
    flow.commits = [
        c if c.status == "running" else replace(c, job=f"{task_of(c.job)}:", arguments={}, result=None)
        for c in flow.commits
    ]
    return flow


def end(turn: Turn, transfer: str | None = None) -> None:
    turn.state.ended, turn.state.transfer = True, transfer


def hand_over(turn: Turn) -> None:
    """Go to a person, by the author's own node if there is one."""
    replacement = turn.graph.plan.repairs.get("person")
    if replacement and not any(flow.entry == replacement for flow in turn.state.stack):
        push(turn, replacement)
    elif turn.graph.person:
        turn.tell("transfer")
        end(turn, turn.graph.person)
    else:
        turn.tell("nobody")


def has_person(turn: Turn) -> bool:
    return bool(turn.graph.person or "person" in turn.graph.plan.repairs)


def give_up(turn: Turn, line: str) -> None:
    """Stop the active flow for a reason that only a person can sort out."""
    turn.tell(line, exact=True)
    graph = turn.graph
    own_node = graph.plan.repairs.get("person") not in (None, turn.state.stack[-1].entry)
    if graph.person and not own_node:
        turn.tell("transfer")
        end(turn, graph.person)
        return
    finish(turn, completed=False)
    if own_node:
        hand_over(turn)


def offer(turn: Turn, line: str, yes: Command, no: Command | None = None) -> Question:
    return Question("offer", Line(turn.text(line)), then=[yes, no or Repair("carry_on")])


def offer_person(turn: Turn, no: Command | None = None) -> Question:
    return offer(turn, "offer_person", Repair("person"), no)
