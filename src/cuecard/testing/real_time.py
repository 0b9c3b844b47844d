"""Real I/O from inside a virtual or simulated clock, which stands still meanwhile."""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, as in production, so that tasks can share clients and pools."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="cuecard-real-time", daemon=True).start()
    return loop


def in_real_time(work: Coroutine[Any, Any, T], timeout: float) -> T:
    running = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return running.result(timeout)
    finally:
        running.cancel()
