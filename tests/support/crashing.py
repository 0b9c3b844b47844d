"""Kills a booking's process with SIGKILL at chosen points, resumes it, and checks what is left.

A point is the Nth line of Cuecard, or of the task, that the process runs. So it may fall inside a transaction,
between a side effect and its checkpoint, or between a checkpoint and its reply.
"""

import asyncio
import datetime as dt
import itertools
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Literal

from cuecard import Agent, Ask, Call, Done, Form, Graph, job_key
from cuecard.kinds import Name

TURNS = ["a cleaning", "Tuesday", "Maria Lopez", "the second one", "yes"]
WATCHED = ("runtime", "stores", "crashing")


class Visit(Form):
    service: Literal["cleaning", "filling"] = Ask("What for?")
    day: dt.date = Ask("Which day?")
    name: Name = Ask("Who for?")


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def append(path, line):
    """One system call, so that a kill cannot leave half a line."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.write(descriptor, f"{line}\n".encode())
    os.close(descriptor)


def booking_graph(folder, idempotent):
    graph = Graph("Crash")

    @graph.task
    async def openings(day: dt.date) -> list[str]:
        return ["9 AM", "2 PM"]

    @graph.task(writes=True, idempotent=idempotent)
    async def reserve(name: str, slot: str) -> None:
        if not (idempotent and job_key() in lines(folder / "booked")):
            append(folder / "booked", job_key())
        if (folder / "die-after-booking").exists():
            (folder / "die-after-booking").unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    @graph.node(start=True)
    def book(visit: Visit, call: Call):
        slot = call.choose(call.run(openings(visit.day)))
        call.commit(reserve(visit.name, slot), confirm=f"{visit.name} at {slot}?")
        return Done("You're booked.")

    return graph


async def converse(folder, idempotent, trace=None):
    """A client that sends each turn until it has the reply."""
    graph = booking_graph(folder, idempotent)
    async with Agent(graph, store=folder / "store.db", clock=lambda: dt.datetime(2027, 1, 4, 9), grace=60) as agent:
        sys.settrace(trace)
        threading.settrace(trace)
        conversation = agent.conversation("call")
        append(folder / "heard", json.dumps((await conversation.start(wait=True)).message))
        for number in range(len(lines(folder / "acknowledged")), len(TURNS)):
            reply = await conversation.turn(TURNS[number], id=str(number), wait=True)
            append(folder / "heard", json.dumps(reply.message))
            append(folder / "acknowledged", number)
        history = [moment.heard for moment in await conversation.history() if moment.heard]
        (folder / "result").write_text(json.dumps({"history": history, "unsettled": len(await agent.unsettled())}))


def run(folder, idempotent, kill_at):
    """In a child process. Gives how many points it passed, or None if it was killed."""
    folder.mkdir(exist_ok=True)
    if pid := os.fork():
        status = os.waitpid(pid, 0)[1]
        assert status in (0, signal.SIGKILL), "the conversation raised"
        return None if status else int((folder / "points").read_text())
    points, code = itertools.count(1), 1

    def trace(frame, event, argument):
        path = Path(frame.f_code.co_filename)
        if event == "call" and path.parent.name not in WATCHED and path.stem not in WATCHED:
            return None
        if event == "line" and next(points) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    try:
        asyncio.run(converse(folder, idempotent, trace))
        (folder / "points").write_text(str(next(points)))
        code = 0
    finally:
        os._exit(code)


def crash_and_check(folder, idempotent, kill_at):
    """Gives "booked" or "unknown", or None if the process finished before the point."""
    if run(folder, idempotent, kill_at) is not None:
        return None
    told_before = "You're booked." in "".join(lines(folder / "heard"))
    assert not told_before or lines(folder / "booked"), "reported as booked, and is not"
    assert run(folder, idempotent, 0)
    result, heard, booked = (
        json.loads((folder / "result").read_text()),
        "".join(lines(folder / "heard")),
        lines(folder / "booked"),
    )
    assert result["history"] == TURNS, "a turn was lost or applied twice"
    assert len(booked) <= 1, "booked twice"
    if "You're booked." in heard:
        assert len(booked) == 1, "reported as booked, and is not"
        return "booked"
    if result["unsettled"]:
        assert not idempotent and "can't tell whether that went through" in heard
        return "unknown"
    raise AssertionError(f"the caller was never told the outcome: {heard}")
