"""Stopping a node that never returns, so that it fails like any other and does not hang the run."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from cuecard.graph.node import Node

PATIENCE = 0.5  # seconds of CPU; a node normally takes microseconds
MOST_JOBS = 100  # without a word from the caller
ENDLESS_JOBS = f"More than {MOST_JOBS} jobs ran without a word from the caller"


class Runaway(Exception):
    pass


@contextmanager
def nodes_must_return() -> Iterator[None]:
    """Signals reach only the main thread, and Windows has no timer for them. There this does nothing."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    last: FrameType | None = None

    def look(_: int, frame: FrameType | None) -> None:
        nonlocal last
        while frame and frame.f_code is not Node.run.__code__:
            frame = frame.f_back
        if frame and frame is last:
            raise Runaway("the node does not return")
        last = frame

    handler = signal.signal(signal.SIGVTALRM, look)
    timer = signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *timer)
        signal.signal(signal.SIGVTALRM, handler)
