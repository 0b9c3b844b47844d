"""What tasks do while a script plays."""

import asyncio
from collections.abc import Awaitable, Callable
from copy import copy
from types import NoneType
from typing import Any

from cuecard.graph.errors import Unavailable
from cuecard.graph.graph import Graph
from cuecard.graph.task import Runnable, Task, job_key
from cuecard.testing.real_time import in_real_time
from cuecard.testing.runaway import ENDLESS_JOBS, MOST_JOBS

from .script import Stub

# In the fault for refusing to write again after a write has failed, which is the engine at work and no bug.
UNSETTLED = "a recorded commit is unsettled"


class Stubs:
    """Stubs written together for one task answer its jobs in order. The last stays until later ones replace it."""

    def __init__(self) -> None:
        self._queues: dict[str, list[Stub]] = {}
        self._together: set[str] = set()

    def add(self, stub: Stub) -> None:
        self._queues[stub.task] = [*(self._queues[stub.task] if stub.task in self._together else []), stub]
        self._together.add(stub.task)

    def acted(self) -> None:
        self._together = set()

    def take(self, task: str) -> Stub | None:
        queue = self._queues.get(task, [])
        return queue.pop(0) if len(queue) > 1 else next(iter(queue), None)


class World:
    """`graph` is a copy whose tasks answer to the stubs. Look-ups with no stub really run, and writes do not."""

    def __init__(self, graph: Graph, is_commit: Callable[[str], Awaitable[bool]]) -> None:
        self.graph, self._is_commit, self._real = copy(graph), is_commit, graph.tasks
        self.graph.tasks = {name: _StandIn(task, self) for name, task in graph.tasks.items()}
        self.stubs, self.problems, self._jobs = Stubs(), list[str](), 0
        self.stubbed: set[str] = set()  # the tasks whose latest job a stub answered

    def add(self, stub: Stub) -> None:
        self.stubs.add(stub)
        # A stub stands for a job's outcome after all its tries.
        self.graph.tasks[stub.task].retries = self._real[stub.task].retries if stub.outcome == "runs" else 0

    def acted(self) -> None:
        self.stubs.acted()
        self._jobs = 0

    async def perform(self, task: Runnable, arguments: dict[str, Any]) -> Any:
        self._jobs += 1
        if self._jobs > MOST_JOBS:
            self.problems.append(ENDLESS_JOBS)
            await asyncio.Event().wait()
        stub = self.stubs.take(task.name) or await self._unstubbed(task)
        self.stubbed = self.stubbed - {task.name} if stub.outcome == "runs" else self.stubbed | {task.name}
        await asyncio.sleep(stub.delay)
        if stub.outcome == "runs" and isinstance(task, Task):
            return in_real_time(task.perform(arguments), task.timeout)
        if stub.outcome == "returns":
            return stub.result
        raise (RuntimeError if stub.outcome == "fails" else Unavailable)("as the script says")

    async def _unstubbed(self, task: Runnable) -> Stub:
        name = task.name
        if not isinstance(task, Task):
            return Stub(name, "is unavailable")
        if not (task.writes or await self._is_commit(job_key())):
            return Stub(name, "runs")
        if task.hints.get("return") is NoneType:
            return Stub(name, "returns")
        self.problems.append(
            f"The task {name} writes, so it was not run. "
            f"Before this, add `stub: {name} returns VALUE`, or to really write, `stub: {name} runs`."
        )
        return Stub(name, "is unavailable")


class _StandIn(Task[..., Any]):
    def __init__(self, real: Runnable, world: World) -> None:
        self.__dict__.update(vars(real))
        self._real, self._world = real, world

    async def perform(self, arguments: dict[str, Any]) -> Any:
        return await self._world.perform(self._real, arguments)
