"""A conversation as the page shows it: its history in turns, with what the recorder saw of each."""

import re
from contextlib import suppress
from itertools import groupby, pairwise
from typing import Any

import msgspec

from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.secrets import masked, secrets_in
from cuecard.engine.turn import HIDDEN
from cuecard.graph.graph import Graph
from cuecard.runtime.agent import Agent
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.reply import Moment

from .recorder import Notes

OPENING = 5  # checkpoints in which to look for a caller's first words
_CONSEQUENCES = ("finished", "waited", "resumed")  # events that belong to the turn before them


def fork_id(agent: Agent, at: int) -> str:
    """A fork's history begins at the fork, so its id tells how much of the original's came before."""
    return f"fork-{at}-{agent.new_id()[:8]}"


def turns(history: list[Moment], notes: Notes) -> list[dict[str, Any]]:
    groups: list[list[Moment]] = []
    for moment in history:
        if not groups or moment.event not in _CONSEQUENCES:
            groups.append([])
        groups[-1].append(moment)
    spoken = {reply.number: reply.message for reply in notes.replies}
    return [
        {
            "first": group[0].number,
            "last": group[-1].number,
            "event": group[0].event,
            "heard": group[0].heard,
            "reader": group[0].reader,
            "said": _said(group, spoken),
        }
        for group in groups
    ]


def _said(moments: list[Moment], spoken: dict[int, str]) -> list[str]:
    """Replies as the caller got them, and where those were not recorded, the author's words from history."""
    said, unrecorded = [], list[str]()
    for moment in moments:
        unrecorded.append(moment.message)
        if moment.number in spoken:
            said.append(spoken[moment.number])
            unrecorded.clear()
    return [text for text in (*said, *unrecorded) if text]


async def origins(conversation: Conversation) -> list[tuple[str, int]]:
    """What a fork came from, oldest first and as far as it is still stored: each id, and the checkpoint forked at."""
    found: list[tuple[str, int]] = []
    machine, id = conversation.machine, conversation.id
    await machine.load()
    for origin in reversed(machine.state.forked_from):
        if not ((at := re.match(r"fork-(\d+)-", id)) and await machine.agent.store.head(origin)):
            break
        found.insert(0, (id := origin, int(at[1])))
    return found


async def before_fork(conversation: Conversation) -> list[dict[str, Any]]:
    """The turns that a fork shares with its originals."""
    agent = conversation.machine.agent
    histories = [await agent.conversation(id).history(0, at) for id, at in await origins(conversation)]
    return [turn for history in histories for turn in turns(history, Notes())]


async def detail(conversation: Conversation, history: list[Moment], notes: Notes) -> dict[str, Any]:
    """All about the turn that `history` holds."""
    machine, numbers = conversation.machine, range(history[0].number, history[-1].number + 1)
    graph, state = machine.agent.graph, await conversation.checkpoint(numbers[-1])
    replies = [reply for reply in notes.replies if reply.number in numbers]
    flow, visits = state.flow or state.finished, [visit for one in state.flows for visit in one.visits]
    shown = {
        "changes": [change for moment in history for change in moment.changes],
        "state": _fields(graph, state),
        "visited": [visit.node for visit in visits],
        "taken": [*((visit.node, visit.went) for visit in visits), *await _moves(conversation, history)],
        "path": [node for node, _ in groupby(visit.node for visit in flow.visits)] if flow else [],
        "active": state.flow is not None and not state.ended,
        "recorded": bool(replies),
        "spans": [span for reply in replies for span in reply.spans],
        "calls": [call for reply in replies for call in reply.calls],
        "rejected": [one for reply in replies for one in reply.rejected],
        "jobs": [job for job in notes.jobs if job.number in numbers],
        "card": _card(conversation) if state.number == machine.state.number else None,
    }
    return dict(masked(msgspec.to_builtins(shown), secrets_in(graph, machine.state)))


async def _moves(conversation: Conversation, history: list[Moment]) -> list[tuple[str, str]]:
    """From node to node in this turn. A checkpoint forgets the way back round a loop."""
    flow = (await conversation.checkpoint(first - 1)).flow if (first := history[0].number) else None
    start = [flow.visit.node] if flow else []
    return list(pairwise([*start, *(node for moment in history for node in moment.nodes)]))


def _card(conversation: Conversation) -> str | None:
    machine = conversation.machine
    fits = machine.state.graph == machine.agent.graph.plan.fingerprint and not machine.state.ended
    return conversation.card() if fits else None


def _fields(graph: Graph, state: Checkpoint) -> list[dict[str, Any]]:
    """History holds no sensitive value, and does not even tell whether there was one."""
    flow = state.flow or state.finished
    values = flow.data if flow else {name: slot.value for name, slot in state.kept.items()}
    fields = graph.plan.fields.get(flow.entry, {}) if flow else {}
    return [
        {
            "name": name,
            "value": HIDDEN if name in graph.plan.sensitive else values.get(name),
            "asked": state.question is not None and state.question.field == name,
            "editable": name in fields and not (fields[name].declared.fact or name in graph.plan.sensitive),
        }
        for name in {**fields, **values}
    ]


async def opening(agent: Agent, id: str) -> str | None:
    moments = (msgspec.json.decode(moment, type=Moment) for moment in await agent.store.moments(id, 0, OPENING))
    with suppress(msgspec.DecodeError):  # One damaged conversation must not hide the rest of a list.
        return next((moment.heard for moment in moments if moment.heard), None)
    return None
