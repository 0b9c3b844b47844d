"""Letting turns in, so that in a rush those already under way finish first.

A turn with a job takes several rounds of the event loop. If each round also served all who had just arrived, that
turn would wait out the whole rush, and not only the queue ahead of it.
"""

import asyncio

ROUNDS = 12  # of the event loop between two groups, which is enough for a quick job
GROUP = 16


class Door:
    def __init__(self) -> None:
        self._shut_on: asyncio.AbstractEventLoop | None = None  # A test may use a new loop for each request.
        self._waiting: list[asyncio.Future[None]] = []

    async def enter(self) -> None:
        """In order of arrival, and at once if nobody has just gone in."""
        if (loop := asyncio.get_running_loop()) is self._shut_on:
            self._waiting.append(called := loop.create_future())
            await called
        else:
            self._shut_on, self._waiting = loop, []
            self._count_down(ROUNDS)

    def _count_down(self, rounds: int) -> None:
        if not rounds:
            group, self._waiting = self._waiting[:GROUP], self._waiting[GROUP:]
            for called in group:
                if not called.cancelled():
                    called.set_result(None)
            self._shut_on, rounds = self._shut_on if group else None, ROUNDS
        if self._shut_on:
            self._shut_on.call_soon(self._count_down, rounds - 1)
