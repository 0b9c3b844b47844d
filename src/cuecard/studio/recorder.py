"""What history does not keep of recent turns: timings, model calls, jobs and refusals. It is held in memory only."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from cuecard.engine.commands import sets_in
from cuecard.engine.effects import RunJob
from cuecard.engine.secrets import masked
from cuecard.graph.lines import QUESTIONS
from cuecard.runtime.agent import Agent
from cuecard.runtime.hooks import Hooks, JobUpdate, ModelCall
from cuecard.runtime.machine import Machine
from cuecard.runtime.reply import Reply
from cuecard.understanding.extraction import parse_answer

MOST_CONVERSATIONS = 50
MOST_EACH = 1000  # replies, and jobs, of one conversation
CHARACTERS_PER_TOKEN = 4


@dataclass
class Span:
    name: str
    start: float  # seconds since 1970
    seconds: float


@dataclass
class Job:
    number: int  # the checkpoint that began it
    task: str
    arguments: dict[str, Any]
    commit: bool
    start: float
    status: str = "started"
    seconds: float = 0


@dataclass
class Said:
    number: int
    message: str
    spans: list[Span]
    calls: list[dict[str, Any]]
    rejected: list[dict[str, str]]


@dataclass
class Notes:
    replies: deque[Said] = field(default_factory=lambda: deque(maxlen=MOST_EACH))
    jobs: deque[Job] = field(default_factory=lambda: deque(maxlen=MOST_EACH))
    calls: deque[ModelCall] = field(default_factory=lambda: deque(maxlen=20))  # since the last reply


class Notebook:
    """It outlasts an agent, so that a reload loses nothing."""

    def __init__(self) -> None:
        self._notes: LRUCache[tuple[str, str], Notes] = LRUCache(MOST_CONVERSATIONS)

    def read(self, machine: Machine) -> Notes:
        return self._notes.get(_key(machine)) or Notes()

    def write(self, machine: Machine) -> Notes:
        return self._notes.setdefault(_key(machine), Notes())


class Recorder(Hooks):
    def __init__(self, agent: Agent, notebook: Notebook) -> None:
        self._agent, self._notebook = agent, notebook

    def on_model(self, conversation: str, call: ModelCall) -> None:
        self._notebook.write(self._agent.machine(conversation)).calls.append(call)

    def on_job(self, conversation: str, update: JobUpdate) -> None:
        machine = self._agent.machine(conversation)
        jobs, running = self._notebook.write(machine).jobs, _own_job(machine)
        arguments = masked(running.arguments, machine.journal.secrets) if running else {}
        if update.status == "started":
            jobs.append(
                Job(machine.state.number, update.task, arguments, bool(running and running.commit), time.time())
            )
        elif alike := [job for job in jobs if (job.task, job.status) == (update.task, "started")]:
            job = next((job for job in alike if job.arguments == arguments), alike[0])
            job.status, job.seconds = update.status, time.time() - job.start

    def on_turn(self, conversation: str, reply: Reply) -> None:
        machine = self._agent.machine(conversation)
        notes = self._notebook.write(machine)
        shown = [reply.message, [*map(_call, notes.calls)], _rejected(machine, reply)]
        message, calls, rejected = masked(shown, machine.journal.secrets)
        notes.replies.append(Said(reply.number, message, _spans(reply), calls, rejected))
        notes.calls.clear()


def _key(machine: Machine) -> tuple[str, str]:
    return machine.id, machine.state.nonce  # An id can be used again after a deletion.


def _own_job(machine: Machine) -> RunJob | None:
    return next((job for job, task in machine.running.values() if task is asyncio.current_task()), None)


def _spans(reply: Reply) -> list[Span]:
    """A trace has only durations. Its stages follow one another, but for the wording, which comes after any jobs."""
    spans, start, timings = [], reply.trace.started, reply.trace.timings
    for stage in ("understand", "model", "engine", "store"):
        if stage in timings:
            spans.append(Span(stage, start, timings[stage]))
            start += timings[stage]
    if wording := timings.get("wording"):
        spans.append(Span("wording", time.time() - wording, wording))
    return spans


def _call(call: ModelCall) -> dict[str, Any]:
    return {
        "purpose": "reading" if call.prompt.schema else "wording",
        "messages": call.prompt.messages,
        "response": call.response,
        "tokens_in": round(len(call.prompt) / CHARACTERS_PER_TOKEN),
        "tokens_out": round(len(call.response or "") / CHARACTERS_PER_TOKEN),
    }


def _rejected(machine: Machine, reply: Reply) -> list[dict[str, str]]:
    """What was not believed of the model's answer, and what the form turned down of the caller's."""
    rejected = []
    for line in reply.trace.rejected:
        name, _, reason = line.rpartition(": ")
        offered = parse_answer(reply.trace.response).values if name else None  # With no name, it could not be parsed.
        quote = next((value.quote for value in offered or [] if value.field == name), "")
        rejected.append({"field": name, "quote": quote, "reason": f"From the model, but {reason}."})
    quotes = {one.field: one.quote for one in sets_in(reply.trace.commands)}
    for flow in machine.state.stack:
        for name, doubt in flow.reopened.items():
            if name in quotes and doubt.problem and doubt.problem not in QUESTIONS:
                reason = machine.agent.graph.lines(doubt.problem, reply.number, **doubt.detail)
                rejected.append({"field": name, "quote": quotes[name], "reason": reason})
    return rejected
