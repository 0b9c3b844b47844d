"""The built-in repairs: what the agent does when the caller steps outside the question."""

from collections.abc import Callable

from cuecard.graph.fields import Field
from cuecard.kinds import Kind

from . import flows, trail, values
from .checkpoint import Line, Question, Step
from .commands import Repair, Set
from .executor import CONVERSE
from .turn import Turn

MOST_MISSES = 3
_REPAIRS: dict[str, Callable[[Turn], None]] = {}


def repair(turn: Turn, name: str) -> None:
    state, replacement = turn.state, turn.graph.plan.repairs.get(name)
    busy = any(flow.entry == replacement or flow.committing for flow in state.stack)
    if replacement and name != "person" and not busy:
        flows.push(turn, replacement)
    else:
        _REPAIRS[name](turn)


def _built_in(function: Callable[[Turn], None]) -> Callable[[Turn], None]:
    _REPAIRS[function.__name__.lstrip("_")] = function
    return function


def _asked(turn: Turn) -> Field | None:
    question, flow = turn.state.question, turn.state.flow
    return turn.field(flow, question.field) if flow and question and question.field else None


@_built_in
def _repeat(turn: Turn) -> None:
    turn.lines += turn.state.told


@_built_in
def _hold(turn: Turn) -> None:
    turn.tell("hold")
    turn.quiet = True


@_built_in
def _one_more_thing(turn: Turn) -> None:
    turn.state.idle = "how_can_i_help"
    if turn.state.stack:
        turn.tell("how_can_i_help")
        turn.quiet = True


@_built_in
def _hello(turn: Turn) -> None:
    turn.tell("here" if turn.state.stack else "hello")


@_built_in
def _thanks(turn: Turn) -> None:
    if not turn.state.stack and turn.state.idle == "anything_else":
        turn.tell("welcome")


@_built_in
def _carry_on(turn: Turn) -> None:
    """Nothing to do but ask again."""


@_built_in
def _dont_know(turn: Turn) -> None:
    field, flow = _asked(turn), turn.state.flow
    if field and flow and field.name in flow.reopened and (field.name in flow.values or not field.required):
        _never_mind(turn)
    elif field and field.nullable:
        values.hear(turn, Set(field.name, "", None))
        turn.tell("skipped")
    elif turn.state.misses and flows.has_person(turn):
        turn.tell("dont_know")
        turn.aside = flows.offer_person(turn)
    else:
        turn.tell("dont_know")
        turn.state.misses += 1
        _offer_help(turn, first=True)


@_built_in
def _help(turn: Turn) -> None:
    _offer_help(turn, first=True)


def _offer_help(turn: Turn, *, first: bool) -> None:
    """Ask differently: with an example the first time, and then by spelling or keypad."""
    question, field = turn.state.question, _asked(turn)
    kind = question.kind if question else "open"
    if kind == "open":
        titles = [node.title for node in turn.graph.plan.intents if node.titled][:5]
        examples = [node.intent[0] for node in turn.graph.plan.intents]
        if titles and first:
            turn.tell("i_can", tasks=turn.listed(titles, "or"))
        elif examples:
            turn.hint = turn.text("example", example=examples[(not first) % len(examples)].rstrip(".?!"))
    elif kind in ("consent", "offer") or (question and kind == "which" and len(question.options) == 1):
        turn.hint = turn.text("say_yes_or_no" if first and kind == "consent" else "hint_yes_no")
    elif kind in ("choice", "which"):
        turn.hint = turn.text("hint_pick")
    elif field and field.kind:
        examples = [*field.kind.about.examples, field.kind.example(turn.context)]
        if first and examples[0]:
            turn.hint = turn.text("example", example=examples[0].rstrip(".?!"))
        else:
            turn.hint = _hint_of(turn, field.kind)


def choices_hint(turn: Turn, question: Question) -> str:
    """After "with sausage", say which toppings there are."""
    field = turn.field(turn.state.flow, question.field) if turn.state.flow and question.field else None
    if not (field and field.kind and field.kind.element.hint == "hint_choices"):
        return ""
    return _hint_of(turn, field.kind)


def _hint_of(turn: Turn, kind: Kind) -> str:
    return turn.text(kind.element.hint, options=turn.listed(kind.suggestions(turn.context)[:12], "or"))


@_built_in
def _why(turn: Turn) -> None:
    field = _asked(turn)
    if field and field.declared.why:
        turn.say(field.declared.why)
    else:
        turn.tell(
            "why" if field and field.called not in _NOT_NOUNS else "why_in_general", field=field.called if field else ""
        )


_NOT_NOUNS = ("what", "born", "more")


@_built_in
def _robot(turn: Turn) -> None:
    turn.tell("robot", exact=True)


@_built_in
def _question(turn: Turn) -> None:
    turn.tell("no_answer")


@_built_in
def _missed_part(turn: Turn) -> None:
    turn.tell("missed_part")


@_built_in
def _one_at_a_time(turn: Turn) -> None:
    turn.tell("one_at_a_time")


@_built_in
def _cannot(turn: Turn) -> None:
    if turn.state.finished and turn.state.finished.commits:
        values.too_late(turn, insists=False)
    else:
        turn.tell("cannot")
        _maybe_person(turn)


@_built_in
def _earlier_item(turn: Turn) -> None:
    turn.tell("earlier_item")


@_built_in
def _not_yet(turn: Turn) -> None:
    turn.tell("no_rush")
    turn.quiet = True


@_built_in
def _person(turn: Turn) -> None:
    flows.hand_over(turn)


@_built_in
def _maybe_person(turn: Turn) -> None:
    if flows.has_person(turn):
        turn.aside = flows.offer_person(turn)
    else:
        turn.tell("nobody")


@_built_in
def _maybe_cancel(turn: Turn) -> None:
    if turn.state.flow:
        turn.aside = flows.offer(turn, "offer_cancel", Repair("drop"))


@_built_in
def _unsure(turn: Turn) -> None:
    """Something like a yes, with strings attached."""
    turn.tell("not_yet")
    turn.state.misses += 1
    turn.hint = turn.text("say_yes_or_no")


@_built_in
def _goodbye(turn: Turn) -> None:
    if turn.state.flow and turn.state.flow.committing:
        turn.tell("going_through")
        return
    turn.tell("goodbye")
    flows.end(turn)


@_built_in
def _that_is_all(turn: Turn) -> None:
    question, flow = turn.state.question, turn.state.flow
    if flow and question and question.kind == "talk":
        flow.visit.steps[CONVERSE] = Step()
    elif not flow:
        repair(turn, "goodbye")


@_built_in
def _never_mind(turn: Turn) -> None:
    """Take back the change under way, or the one just made, or failing that the whole task."""
    flow, question = turn.state.flow, turn.state.question
    if question and question.aside:
        return
    if flow is None or flow.amends or flow.committing:
        repair(turn, "cancel")
        return
    settled = [name for name in flow.reopened if name in flow.values or not _required(turn, name)]
    earlier = {name: slot.before for name in turn.state.echoed if (slot := flow.values.get(name)) and slot.before}
    if settled or flow.status == "revising":
        flow.reopened = {name: doubt for name, doubt in flow.reopened.items() if name not in settled}
        flow.status, flow.visit.halt = "active", None
        turn.tell("kept")
    elif earlier:
        for name, slot in earlier.items():
            values.hear(turn, Set(name, "never mind", slot.value), flow)
    elif any(Line(turn.text(name), passing=True) in turn.state.told for name in ("no_answer", "missed_part")):
        turn.tell("kept")  # It is about what could not be done.
    else:
        repair(turn, "cancel")


def _required(turn: Turn, name: str) -> bool:
    field = turn.field(turn.state.stack[-1], name)
    return bool(field and field.required)


@_built_in
def _cancel(turn: Turn) -> None:
    flow = turn.state.flow
    if flow is None:
        if turn.state.finished and turn.state.finished.commits:
            values.too_late(turn, insists=False)
        turn.state.idle = "anything_else"
    elif flow.committing:
        turn.tell("going_through")
        flow.regretted = True
    else:
        turn.tell("already_confirmed" if flow.commits or flow.amends else "cancelled")
        flows.finish(turn, completed=False)


@_built_in
def _drop(turn: Turn) -> None:
    """A no to the engine's own offer, which an author's `cancel` node does not take over."""
    _cancel(turn)


@_built_in
def _restart(turn: Turn) -> None:
    state, flow = turn.state, turn.state.flow
    if flow and (flow.commits or flow.amends):
        return _cancel(turn)
    turn.tell("restarted")
    if flow:
        for name in [name for name, slot in flow.values.items() if slot.order]:
            trail.put(turn, flow, name, None, "started over")
        flows.drop(turn, flow)
    if entry := flow.entry if flow else turn.graph.plan.start and turn.graph.plan.start.name:
        flows.push(turn, entry)
    state.idle = "how_can_i_help"
    return None


@_built_in
def _go_back(turn: Turn) -> None:
    if flow := turn.state.flow:
        flow.status = "active"


@_built_in
def _retry(turn: Turn) -> None:
    if flow := turn.state.flow:
        flow.failures += 1
        flow.visit.steps = {key: step for key, step in flow.visit.steps.items() if step.status == "done"}


@_built_in
def _unknown(turn: Turn) -> None:
    state = turn.state
    if state.question and state.question.kind in ("job", "signal"):
        return
    if state.flow and state.question and state.question.kind == "halt":
        state.flow.visit.halt = None
        return
    state.misses += 1
    if state.misses < MOST_MISSES:
        turn.tell("missed" if state.misses == 1 else "missed_again")
        _offer_help(turn, first=state.misses == 1)


@_built_in
def _stuck(turn: Turn) -> None:
    turn.tell("stuck")
    if flows.has_person(turn):
        turn.aside = flows.offer_person(turn)
    else:
        turn.tell("nobody")
        _offer_help(turn, first=turn.state.misses % 2 == 1)
