"""The event loop that tasks run on. It has a thread of its own, so a task that blocks cannot hold up a reply."""

import asyncio
import sys
import threading
import traceback
from collections.abc import Coroutine
from typing import Any, TypeVar

from .hooks import log

T = TypeVar("T")
BLOCKED_AFTER = 0.5  # seconds


class LoopThread:
    def __init__(self, name: str) -> None:
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.get_loop().run_forever()

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join(BLOCKED_AFTER)


class TaskLoop:
    """One loop for all tasks, so that they can share clients and connection pools."""

    def __init__(self) -> None:
        self._worker: LoopThread | None = None
        self._running = 0
        self._watch: asyncio.TimerHandle | None = None
        self._answered, self._reported = True, False

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        self._worker = self._worker or LoopThread("cuecard-tasks")
        self._running += 1
        self._watch = self._watch or asyncio.get_running_loop().call_later(BLOCKED_AFTER / 2, self._check)
        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_contained(work), self._worker.loop))
        finally:
            self._running -= 1

    def _check(self) -> None:
        assert self._worker
        if self._answered:
            self._answered = self._reported = False
            self._worker.loop.call_soon_threadsafe(setattr, self, "_answered", True)
        elif not self._reported and (frame := sys._current_frames().get(self._worker.thread.ident or 0)):
            self._reported = True
            where = "".join(traceback.format_stack(frame, limit=3))
            log.warning("A task is blocking the others. Use an async library or asyncio.to_thread here:\n%s", where)
        self._watch = asyncio.get_running_loop().call_later(BLOCKED_AFTER, self._check) if self._running else None

    def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        if self._worker:
            self._worker.stop()


async def _contained(work: Coroutine[Any, Any, T]) -> T:
    """`sys.exit()` in one task must not stop the loop under all the others."""
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError("The task called sys.exit()") from error
