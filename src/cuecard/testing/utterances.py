"""What an agent makes of single utterances, through the same code as a conversation."""

import datetime as dt
from typing import Any

from pydantic import ValidationError

from cuecard.engine import values
from cuecard.engine.checkpoint import FORMAT, Checkpoint, Flow, Line, Question, Slot, Visit
from cuecard.engine.commands import Command, Either, No, Set, Start, Yes
from cuecard.engine.scene import Scene
from cuecard.engine.turn import Turn
from cuecard.graph.graph import Graph
from cuecard.graph.plan import suggest
from cuecard.runtime.agent import Agent
from cuecard.understanding.extraction import decide
from cuecard.understanding.prompt import reading_prompt
from cuecard.understanding.reader import InputError, read


async def understand(agent: Agent, case: dict[str, Any]) -> dict[str, Any]:
    """`case` has `text`, and may have `asked`, `confirming`, `alternatives` and `now`."""
    scene = _scene(agent.graph, case, _now(agent, case.get("now")))
    understood = read(case["text"], scene, agent.meanings, case.get("alternatives") or ())
    commands = understood.commands
    if agent.fast and not understood.settled:
        response = await agent.fast.ask("understand", reading_prompt(scene, understood))
        commands = decide(response, scene, understood).commands
    starts = [command for command in commands if isinstance(command, Start)]
    answer = "yes" if Yes() in commands else "no" if No() in commands else None
    heard: dict[str, Any] = {"values": {}, "unclear": {}, "quotes": {}}
    for entry, command in _sets(commands, scene):
        field = agent.graph.plan.fields[entry][command.field] if entry else agent.graph.plan.kept[command.field]
        command = values.checked(Turn(agent.graph, scene.state, scene.now), field, command, {})
        heard["quotes"][field.name] = command.quote
        if command.complete:
            heard["values"][field.name] = command.value
            answer = answer or ({True: "yes", False: "no"}[command.value] if isinstance(command.value, bool) else None)
        elif command.options:
            heard["unclear"][field.name] = [_short(option) for option in command.options]
    return {**heard, "intent": starts[0].node if starts else None, "answer": answer, "settled": understood.settled}


def _short(value: Any) -> Any:
    """A time without its seconds."""
    return value[:5] if isinstance(value, str) and len(value) == 8 and value[2] == value[5] == ":" else value


def _sets(commands: list[Command], scene: Scene) -> list[tuple[str | None, Set]]:
    entry = scene.flow.entry if scene.flow else None
    found: list[tuple[str | None, Set]] = []
    for command in commands:
        if isinstance(command, Start):
            found += [(command.node, value) for value in command.values]
        elif isinstance(command, Set):
            found.append((entry, command))
        elif isinstance(command, Either):
            found += [
                (entry, Set(one.field, one.quote, options=one.options or [one.value]))
                for one in command.commands
                if isinstance(one, Set)
            ]
    return found


def _now(agent: Agent, text: Any) -> dt.datetime:
    try:
        now = agent.now() if text is None else dt.datetime.fromisoformat(text)
    except (ValueError, TypeError):
        raise InputError(f'"now" must be an ISO time such as 2027-01-04T09:00, not {text!r}.') from None
    return agent.graph.local(now)


def _scene(graph: Graph, case: dict[str, Any], now: dt.datetime) -> Scene:
    """A checkpoint at which the agent has just asked for these fields, or read these values back."""
    plan, asked, confirming = graph.plan, case.get("asked") or [], case.get("confirming")
    asked = [asked] if isinstance(asked, str) else asked
    if not (
        isinstance(asked, list) and all(isinstance(name, str) for name in asked) and isinstance(confirming or {}, dict)
    ):
        raise InputError('"asked" must be a list of field names, and "confirming" an object of values.')
    named = [*asked, *(confirming or {})]
    state = Checkpoint(format=FORMAT, number=0, agent=graph.name, graph=plan.fingerprint, nonce="", at=now)
    entries = sorted(plan.flows, key=lambda entry: not plan.nodes[entry].start)
    entry = next((entry for entry in entries if plan.fields[entry].keys() >= set(named)), None)
    if entry is None:
        known = sorted({name for fields in plan.fields.values() for name in fields})
        unknown = next((name for name in named if name not in known), None)
        raise InputError(
            f"The agent has no field {unknown!r}. {suggest(unknown, known)}"
            if unknown
            else "No one flow has all those fields."
        )
    if not named and confirming is None and plan.start is None:
        return Scene(graph, state, now)
    node = next(
        (name for name in plan.flows[entry] if (form := plan.nodes[name].form) and named and named[0] in form.fields),
        entry,
    )
    state.stack.append(flow := Flow(1, entry, [Visit(1, node, now)]))
    for name, value in (confirming or {}).items():
        try:
            flow.values[name] = Slot(plan.fields[entry][name].codec.dump(value))
        except ValidationError as error:
            raise InputError(
                f'"confirming" has a value for {name} that does not fit: {error.errors()[0]["msg"]}.'
            ) from None
    kind = plan.fields[entry][asked[0]].kind if asked else None
    if confirming is not None:
        state.question = Question("consent", Line(""))
    else:
        state.question = Question("field", Line(kind.about.question if kind else ""), asked[0] if asked else None)
    return Scene(graph, state, now, tuple(asked))
