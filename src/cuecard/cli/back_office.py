"""Commands for the people behind an agent."""

import json
from argparse import Namespace
from typing import Any

from cuecard.runtime.agent import Agent
from cuecard.understanding.reader import InputError

from .options import shown, with_agent


@with_agent
async def history(agent: Agent, options: Namespace) -> None:
    """List a conversation's checkpoints, with what changed and why."""
    for moment in await agent.conversation(options.id).history():
        heard = f" {shown(moment.heard)}" if moment.heard else ""
        print(f"{moment.number:>3}  {moment.at:%Y-%m-%d %H:%M:%S}  {moment.event}{heard}")
        for change in moment.changes:
            evidence = f", from {shown(change.quote)}" if change.quote else ""
            print(f"     {change.field}: {shown(change.before)} -> {shown(change.value)} ({change.why}{evidence})")
        if moment.message:
            print(f"     said {shown(moment.message)}")


@with_agent
async def fork(agent: Agent, options: Namespace) -> None:
    """Copy a conversation from one of its checkpoints, and print the copy's id."""
    if bad := [change for change in options.set if "=" not in change]:
        raise InputError(f"--set needs FIELD=VALUE, not {bad[0]!r}.")
    values = {name: _value(text) for name, _, text in (change.partition("=") for change in options.set)}
    copy = await agent.conversation(options.id).fork(
        options.at, values=values, id=options.new_id, writes=options.writes
    )
    await copy.idle()
    print(copy.id)


@with_agent
async def pending(agent: Agent, options: Namespace) -> None:
    """List what needs a person: waits for a signal, and commits whose outcome is unknown."""
    waits, writes = await agent.waits(), await agent.unsettled()
    for wait in waits:
        until = f" until {wait.deadline.astimezone(agent.graph.zone):%Y-%m-%d %H:%M}" if wait.deadline else ""
        print(f"{wait.conversation}  waits for {wait.name}{until}  wait-id {wait.id}  {shown(wait.state)}")
    for write in writes:
        print(
            f"{write.conversation}  unknown outcome of {write.task} at {write.at[:16]}  key {write.key}  "
            f"{shown(write.arguments)}"
        )
    running = [
        write for write in await agent.store.writes(status="running", agent=agent.graph.name) if write not in writes
    ]
    for write in running:
        print(
            f"{write.conversation}  {write.task} has been running since {write.at[:19]}; if its process died, resume it"
        )
    if not (waits or writes or running):
        print("Nothing is pending.")


@with_agent
async def signal(agent: Agent, options: Namespace) -> None:
    """Answer a conversation that waits for an approval or another event."""
    conversation = agent.conversation(options.id)
    await conversation.signal(options.name, _value(options.value), wait_id=options.wait_id)
    await conversation.idle()


@with_agent
async def settle(agent: Agent, options: Namespace) -> None:
    """Record what became of a commit whose outcome was unknown."""
    await agent.settle(options.key, happened=options.outcome == "done")


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
