"""A conversation as a stream of replies."""

import asyncio

from .machine import Machine
from .reply import Reply


class Following:
    """Follows from the moment that it is made, so that nothing is missed before the loop begins."""

    def __init__(self, machine: Machine, *, past_the_end: bool = False) -> None:
        self._past_the_end = past_the_end
        self._machine, self._replies, self._over = machine, asyncio.Queue[Reply | None](), False
        machine.followers.add(self._replies)
        machine.agent.crew.start()
        if machine.journal.state:
            machine.agent.spawn(machine.patiently(machine.refresh))

    def __aiter__(self) -> "Following":
        return self

    async def __anext__(self) -> Reply:
        if self._over:
            raise StopAsyncIteration
        reply = await self._replies.get()
        if reply is None or (reply.ended and not self._past_the_end):
            self.close()
        if reply is None:
            raise StopAsyncIteration
        return reply

    def repeat(self, reply: Reply) -> None:
        """For this follower alone, after the replies that have already come."""
        self._replies.put_nowait(reply)

    def end(self) -> None:
        """Stop after the replies that have already come."""
        self._machine.followers.discard(self._replies)
        self._replies.put_nowait(None)

    def close(self) -> None:
        """Stop now, and wake whoever is waiting for a reply."""
        self._over = True
        self.end()

    def __del__(self) -> None:
        self._machine.followers.discard(self._replies)
