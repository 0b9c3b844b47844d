"""Keeping `sensitive` values out of everything that outlives their flow."""

from typing import Any

from cuecard.graph.codec import digest
from cuecard.graph.graph import Graph

from .checkpoint import Checkpoint, Line, copy, task_of
from .commands import sets_in
from .events import Event, Heard
from .turn import HIDDEN


def secrets_in(graph: Graph, state: Checkpoint) -> list[Any]:
    """The sensitive values that a checkpoint holds, whole or in part."""
    if not (names := graph.plan.sensitive):
        return []
    found = [slot.value for name, slot in state.kept.items() if name in names]
    for flow in state.flows:
        found += [slot.value for name, slot in flow.values.items() if name in names]
        found += [value for name, value in flow.cleared.items() if name in names]
        found += [
            one.parts or one.value or one.options for one in (*flow.reopened.values(), *flow.held) if one.field in names
        ]
    return [value for value in found if value not in (None, [], "")]


def secrets_of_step(graph: Graph, before: Checkpoint | None, event: Event, after: Checkpoint) -> list[Any]:
    """These include one that was said and whose flow ended in the same step."""
    if not graph.plan.sensitive:
        return []
    commands = event.commands if isinstance(event, Heard) else []
    said = [one.value for one in sets_in(commands) if one.field in graph.plan.sensitive and one.value]
    return said + secrets_in(graph, after) + (secrets_in(graph, before) if before else [])


def job_name(task: str, arguments: dict[str, Any], secrets: list[Any]) -> str:
    """Like a job's key, but no short secret can be guessed from it."""
    return f"{task}:{digest(masked(arguments, secrets))}"


def masked(data: Any, secrets: list[Any]) -> Any:
    """JSON data or text without the secrets in it."""
    if not secrets:
        return data
    if any(data == secret and type(data) is type(secret) for secret in secrets):
        return HIDDEN
    if isinstance(data, dict):
        return {key: masked(value, secrets) for key, value in data.items()}
    if isinstance(data, list):
        return [masked(value, secrets) for value in data]
    for secret in secrets if isinstance(data, str) else ():
        data = data.replace(str(secret), HIDDEN)
    return data


def erase(graph: Graph, state: Checkpoint) -> None:
    names, secrets = graph.plan.sensitive, secrets_in(graph, state)
    if not secrets:
        return

    def without(by_field: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_field.items() if name not in names}

    state.kept, state.told, state.started, state.last_round = without(state.kept), [], {}, None
    for flow in state.flows:
        flow.values, flow.cleared, flow.reopened = without(flow.values), without(flow.cleared), without(flow.reopened)
        flow.held, flow.undone = [one for one in flow.held if one.field not in names], {}
        for visit in flow.visits:
            visit.undo = without(visit.undo)
            # A step's key is a digest of its arguments, and a short secret can be guessed from one.
            form = graph.nodes[visit.node].form if visit.node in graph.nodes else None
            knew = form is not None and not names.isdisjoint(form.fields)
            visit.steps = {key: step for key, step in visit.steps.items() if step.status != "running" and not knew}
    for commit in (*state.doubts, *(commit for flow in state.flows for commit in flow.commits)):
        commit.job = job_name(task_of(commit.job), commit.arguments, secrets)
        commit.arguments, commit.result = masked(commit.arguments, secrets), masked(commit.result, secrets)
    if state.question:
        state.question.consent = state.question.key = None
        state.question.line = Line(masked(state.question.line.text, secrets))
        if state.question.field in names:
            state.question = None


def for_history(graph: Graph, state: Checkpoint) -> Checkpoint:
    """A checkpoint as it is kept once a newer one has replaced it."""
    state = copy(state)
    erase(graph, state)
    return state
