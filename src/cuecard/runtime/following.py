"""A conversation as a stream of replies."""

import asyncio

from .machine import Machine
from .reply import Reply


class Following:
    """Follows from the moment that it is made, so that nothing is missed before the loop begins."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._replies, self._over = machine, asyncio.Queue[Reply | None](), False
        machine.followers.add(self._replies)
        if machine.journal.state:
            machine.set_timer()
            machine.agent.spawn(machine.publish())

    def __aiter__(self) -> "Following":
        return self

    async def __anext__(self) -> Reply:
        if self._over:
            raise StopAsyncIteration
        reply = await self._replies.get()
        if reply is None or reply.ended:
            self.close()
        if reply is None:
            raise StopAsyncIteration
        return reply

    def close(self) -> None:
        self._over = True
        self._machine.followers.discard(self._replies)

    __del__ = close
