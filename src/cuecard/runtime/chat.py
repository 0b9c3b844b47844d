"""One conversation without `async`, for scripts and tests."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, Self, TypeVar

from cuecard.graph.graph import Graph

from .agent import Agent
from .reply import Moment, Reply
from .task_loop import LoopThread

T = TypeVar("T")


class Chat:
    """Takes `Agent`'s options. Each call waits for running jobs, so a reply holds all that was said."""

    def __init__(self, graph: Graph, *, id: str | None = None, caller: str | None = None, **options: Any) -> None:
        self.agent = Agent(graph, **options)
        self.conversation = self.agent.conversation(id, caller=caller)
        self._thread = LoopThread("cuecard-chat")
        try:
            self.opening = self.run(self.conversation.start(wait=True))
        except BaseException:
            self.close()
            raise

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await any other method of `agent` or `conversation`."""
        return asyncio.run_coroutine_threadsafe(work, self._thread.loop).result()

    def turn(self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()) -> Reply:
        return self.run(self.conversation.turn(text, id=id, alternatives=alternatives, wait=True))

    def history(self) -> list[Moment]:
        return self.run(self.conversation.history())

    def close(self) -> None:
        if not self.agent.closed:
            self.run(self.agent.close())
            self._thread.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
