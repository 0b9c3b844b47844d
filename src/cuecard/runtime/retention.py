"""Deleting conversations, and not holding on to what nobody needs."""

import asyncio
import datetime as dt
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from cuecard.engine.checkpoint import CheckpointError
from cuecard.engine.events import HungUp
from cuecard.stores import Conflict, Summary
from cuecard.understanding.reader import InputError

from .errors import NotNow, UnknownConversation
from .hooks import log

if TYPE_CHECKING:
    from .agent import Agent

ABANDONED = dt.timedelta(days=1)  # after which a conversation that holds a sensitive value is ended


async def delete(agent: "Agent", id: str, number: int | None = None) -> None:
    """It never opens the checkpoint, so a damaged one can be deleted too. With `number`, only if that is its latest."""
    if (head := await agent.store.head(id)) is None:
        raise UnknownConversation(id)
    for write in await agent.store.writes(conversation=id):
        if write.status in ("running", "unknown"):
            raise NotNow(f"The outcome of its {write.task} (key {write.key}) is not known yet. Wait, or settle it.")
    try:
        await agent.store.delete(id, head.number if number is None else number)
    except Conflict:
        raise NotNow("The conversation moved on while it was being deleted. Try again.") from None
    if machine := agent.machines.get(id):
        agent.forget(machine)


async def sweep(agent: "Agent", retention: dt.timedelta | None) -> int:
    deleted = 0
    if retention is not None:
        async for old in each(agent, idle_since=(agent.now() - retention).timestamp()):
            try:
                await delete(agent, old.id, old.number)
                deleted += 1
            except InputError as error:
                log.warning("The conversation %s is kept past its time: %s", old.id, error)
    async for old in each(agent, idle_since=(agent.now() - ABANDONED).timestamp(), private=True, busy=False):
        machine = agent.machine(old.id)
        try:
            await machine.load()
            await machine.apply(HungUp(agent.now()), after=old.number)
        except (InputError, CheckpointError) as error:
            log.error("%s", error)
    await agent.store.scrub()
    return deleted


async def each(agent: "Agent", **filters: Any) -> AsyncIterator[Summary]:
    page: list[Summary] = []
    while page := await agent.store.summaries(agent.graph.name, after=page[-1] if page else None, **filters):
        for summary in page:
            yield summary
            await asyncio.sleep(0)  # SQLite never yields by itself, and callers must not wait for a long sweep.
