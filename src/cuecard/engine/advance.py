"""Running the graph forward until it has something to ask."""

from itertools import count

from pydantic import ValidationError

from cuecard.graph.actions import Action, Done, End, Interrupt, Route, Transfer, names
from cuecard.graph.errors import GraphError, JobFailed
from cuecard.graph.fields import Field
from cuecard.graph.lines import QUESTIONS
from cuecard.graph.node import Node
from cuecard.graph.plan import undeclared_target, unknown_field

from . import flows, trail, values
from .checkpoint import Flow, Line, Question
from .commands import Repair, Set
from .effects import Fault
from .executor import Run, Stop
from .turn import Turn, line_of

MOST_REVISITS = 25  # without a word from the caller


def advance(turn: Turn) -> Question | None:
    """The question that the conversation comes to rest on, or None when it has ended."""
    state = turn.state
    for moves in count():
        flow = state.flow
        if state.ended:
            break
        if moves > MOST_REVISITS * (len(turn.graph.nodes) + flows.DEEPEST):
            # One conversation must never hold the event loop, whatever its graph does.
            turn.effects.append(Fault("The graph never came to rest, so the conversation was ended"))
            turn.lines = [Line(turn.text("broken"))]
            flows.end(turn, turn.graph.person)
            break
        if flow is None:
            return Question("open", turn.greeting or Line(turn.text(state.idle)))
        spoken = len(turn.lines)
        try:
            question = _visit(turn, flow)
        except Exception as error:
            del turn.lines[spoken:]
            question = _broken(turn, flow, error)
        if question is None:
            continue
        if flow.held and question.kind != "job" and not flow.committing:
            _release(turn, flow)
            continue
        _forget_undone(turn, flow)
        if (choice := flow.choice) and question.kind in ("field", "consent", "change") and flow is state.flow:
            # "No, the later one" still refers to what was offered.
            question.key, question.options, question.positions = choice.key, choice.options, choice.positions
            question.picked, question.again = choice.picked, choice.again
        return question
    return None


def _visit(turn: Turn, flow: Flow) -> Question | None:
    """Take the current visit as far as it goes. None means that the graph moved."""
    node, visit = turn.graph.nodes[flow.visit.node], flow.visit
    if any(commit.status == "unknown" for commit in flow.commits):
        flows.give_up(turn, "unknown_outcome")
        return None
    if flow.status == "paused":
        return flows.offer(turn, "go_back", Repair("go_back"), Repair("drop"))
    if flow.hops > MOST_REVISITS + len(turn.graph.plan.flows[flow.entry]):
        turn.lines = [line for index, line in enumerate(turn.lines) if line not in turn.lines[:index]]
        raise GraphError(
            f"The routes loop through the node {node.name} without asking anything. Clear a field with again=."
        )
    if not flow.committing:  # Nothing is asked until the caller has heard what became of it.
        values.retry_refused(turn, flow, node)
        if flow.visit is not visit:
            return None
        if question := _collect(turn, flow, node):
            return question
    if visit.halt:
        return Question("halt", visit.halt)
    try:
        form = node.form.build(flow.data) if node.form else None
    except ValidationError as error:
        if node.form and values.blame(turn, flow, error, node.form):
            return None
        problem = error.errors()[0]
        raise GraphError(
            f"The form of the node {node.name} is not valid at {problem['loc']}: {problem['msg']}. "
            "Set facts with Route(update=...) before the node that needs them, or give them a default."
        ) from None
    visit.reads = list(node.form.asked) if node.form else []
    run, spoken = Run(turn, flow), len(turn.lines)
    try:
        outcome: Question | Action | None = _returned(node, node.run(form, run))
        if isinstance(outcome, Route) and outcome.say:
            run.say(outcome.say)
    except Stop as stop:
        outcome = stop.outcome
    except JobFailed:
        outcome = _failed(turn, flow)
    _drop_unreached(turn, flow, run)
    if flow.choice and not any(flow.choice.key in one.steps for one in flow.visits):
        flow.choice = None
    if isinstance(outcome, Question):
        if outcome.kind == "consent" and flow.status == "revising":
            outcome.kind, outcome.line, outcome.consent = "change", Line(turn.text("what_to_change")), None
        return outcome
    if outcome is None or (run.recorded and not run.committed):
        del turn.lines[spoken:]
        turn.effects.append(Fault(f"The node {node.name} stopped: a recorded commit is unsettled or no longer matches"))
        flows.give_up(turn, "needs_checking")
        return None
    if flow.held and not isinstance(outcome, Route | Interrupt) and not run.committed:
        del turn.lines[spoken:]
        _release(turn, flow)
        return None
    _act(turn, flow, node, outcome, run)
    return None


def _collect(turn: Turn, flow: Flow, node: Node) -> Question | None:
    """The next thing to ask about a field, if there is one."""
    for name, doubt in flow.reopened.items():
        field = turn.field(flow, name)
        assert field
        if doubt.options and not field.declared.sensitive:
            labels = [field.say(option, turn.context) for option in doubt.options]
            picks = [Set(name, "", option, by=doubt.by, correction=doubt.correction) for option in doubt.options]
            line = Line(turn.text("which", options=turn.listed(labels, "or")), exact=True)
            return Question("which", line, name, options=labels, then=[*picks])
        if doubt.problem in QUESTIONS:
            asks = "go_on_quietly" if field.declared.sensitive and doubt.problem == "go_on" else doubt.problem or ""
            return Question("field", Line(turn.text(asks, **doubt.detail), exact=True), name)
        return _ask(turn, flow, field)
    missing = [name for name in node.form.required if name not in flow.values] if node.form else []
    if not missing or not node.form:
        return None
    asked_again = [name for name in missing if name in flow.cleared] if flow.visit.halt else []
    picked = [name for name in missing if name == turn.state.next_field and node.lead == "model"]
    return _ask(turn, flow, node.form.fields[(asked_again or picked or missing)[0]])


def _ask(turn: Turn, flow: Flow, field: Field) -> Question:
    line = flow.visit.halt or line_of(field.declared.question or turn.text("ask", field=field.called))
    return Question("field", line, field.name)


def _returned(node: Node, action: object) -> Action:
    if not isinstance(action, Action):
        raise GraphError(f"The node {node.name} returned {action!r}. Return Route, Interrupt, Done, Transfer or END.")
    return action


def _act(turn: Turn, flow: Flow, node: Node, action: Action, run: Run) -> None:
    match action:
        case End():
            flows.end(turn)
        case Route(target=End()):
            _update(turn, flow, node, action)
            flows.end(turn)
        case Route(target=str(target)):
            if target not in node.to:
                raise undeclared_target(node, target, turn.graph.nodes)
            _update(turn, flow, node, action)
            _again(turn, flow, node, names(action.again))
            flow.hops += 1
            trail.enter(turn, flow, target)
            _release(turn, flow, names(action.again))
        case Interrupt():
            if run.recorded:
                flow.commits.remove(run.recorded)
            interrupt(turn, flow, line_of(action.say), names(action.again))
        case Done():
            _update(turn, flow, node, action)
            turn.say(action.say)
            late, flow.held = flow.held, []
            flows.finish(turn, completed=True)
            for command in late:
                values.hear(turn, command, flow)
            if flow.regretted and not late:
                values.too_late(turn, insists=False)
        case Transfer():
            turn.say(action.say or turn.text("transfer"))
            flows.end(turn, action.to)


def interrupt(turn: Turn, flow: Flow, line: Line | None, again: list[str]) -> None:
    node, visit = turn.graph.nodes[flow.visit.node], flow.visit
    required = node.form.required if node.form else []
    outside = [name for name in again if not (node.form and name in node.form.fields)]
    _again(turn, flow, node, [name for name in again if name not in outside], also_known=outside)
    for name in again:
        field = turn.field(flow, name)
        if name not in required and field and field.kind:
            # No form would ask for it by itself. An earlier node's field goes back there once it is answered.
            flow.reopened[name] = Set(name, "")
    visit.steps, visit.halt, visit.now = {}, line, turn.now
    turn.state.started = {
        key: one for key, one in turn.state.started.items() if (one.flow, one.node) != (flow.id, node.name)
    }


def _again(turn: Turn, flow: Flow, node: Node, again: list[str], also_known: list[str] | None = None) -> None:
    known = turn.graph.plan.fields[flow.entry]
    if unknown := [name for name in again + (also_known or []) if name not in known]:
        raise unknown_field(node, unknown[0], known)
    trail.clear(turn, flow, again)


def _update(turn: Turn, flow: Flow, node: Node, action: Route | Done) -> None:
    plan = turn.graph.plan
    assumed = action.assume if isinstance(action, Route) else {}
    dumped = {}
    for name, value in {**assumed, **action.update}.items():
        # A node may serve several flows, and leave a value for the one that amends it.
        field = turn.field(flow, name) or plan.shared_field(node.name, name)
        if field is None:
            raise unknown_field(node, name, plan.fields[flow.entry])
        said = name in flow.values and flow.values[name].by == "caller"
        if name in action.update or not (said or value is None):
            dumped[name] = field.codec.dump(value)
    for name, data in dumped.items():
        trail.set_by_node(turn, flow, name, data)


def _release(turn: Turn, flow: Flow, only: list[str] | None = None) -> None:
    ready = [command for command in flow.held if only is None or command.field in only]
    flow.held = [command for command in flow.held if command not in ready]
    for command in ready:
        values.hear(turn, command, flow)


def _drop_unreached(turn: Turn, flow: Flow, run: Run) -> None:
    visit, state = flow.visit, turn.state
    visit.steps = {key: step for key, step in visit.steps.items() if key in run.reached}
    state.started = {
        key: one
        for key, one in state.started.items()
        if (one.flow, one.node) != (flow.id, visit.node) or key in run.reached
    }


def _forget_undone(turn: Turn, flow: Flow) -> None:
    """What a correction left behind is not announced, and its jobs do not run on."""
    state = turn.state
    state.started = {
        key: one for key, one in state.started.items() if one.flow != flow.id or one.node not in flow.undone
    }
    for visit in flow.undone.values():
        visit.steps = {key: step for key, step in visit.steps.items() if step.status == "done"}


def _failed(turn: Turn, flow: Flow) -> Question:
    if not (turn.state.question and turn.state.question.then[:1] in ([Repair("retry")], [Repair("person")])):
        turn.tell("job_failed")
    if flow.failures and flows.has_person(turn):
        return flows.offer_person(turn, Repair("drop"))
    return flows.offer(turn, "try_again", Repair("retry"), Repair("drop"))


def _broken(turn: Turn, flow: Flow, error: Exception) -> Question | None:
    """A node raised. The flow keeps its values for whoever takes over."""
    turn.effects.append(Fault(f"The node {flow.visit.node} failed", error))
    if any(commit.visit == flow.visit.id for commit in flow.commits):
        flows.give_up(turn, "needs_checking")
        return None
    turn.tell("broken")
    if flows.has_person(turn) and flow.entry != turn.graph.plan.repairs.get("person"):
        return flows.offer_person(turn, Repair("drop"))
    flows.finish(turn, completed=False)
    return None
