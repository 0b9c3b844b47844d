"""What a socket or an event stream is sent: what it missed, and then every reply."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from cuecard.runtime.following import Following
from cuecard.runtime.reply import Reply

from .site import Site, Visit


@dataclass
class Replies:
    site: Site
    visit: Visit
    missed: Reply | None
    following: Following

    async def __aiter__(self) -> AsyncIterator[dict[str, Any]]:
        if self.missed:
            yield self.site.shown(self.missed, operator=self.visit.operator)
        if not (self.missed and self.missed.ended):
            async for reply in self.following:
                yield self.site.shown(reply, operator=self.visit.operator)


@asynccontextmanager
async def follow(site: Site, visit: Visit, after: int | None) -> AsyncIterator[Replies]:
    conversation = visit.conversation
    site.stay_up()
    with site.meter.seat(conversation.id):
        await conversation.open()
        journal = conversation.machine.journal
        delivered, over = journal.delivered, conversation.machine.state.ended and not journal.unsaid
        site.streams.add(following := conversation.events())
        try:
            missed = await conversation.replay(after, delivered) if after is not None else None
            yield Replies(site, visit, missed or (await conversation.current() if over else None), following)
        finally:
            site.streams.discard(following)
            following.close()
