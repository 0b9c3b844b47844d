"""Carrying out one job: its time limit, its retries, and what its failure means."""

import asyncio
import traceback
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.effects import RunJob
from cuecard.engine.executor import CONVERSE
from cuecard.engine.scene import Scene
from cuecard.engine.secrets import job_name, masked, secrets_in
from cuecard.engine.turn import HIDDEN
from cuecard.graph.errors import Unavailable
from cuecard.graph.graph import Graph
from cuecard.graph.producer import Producer
from cuecard.graph.task import Task, current_key
from cuecard.stores import Store, StoreError, Write
from cuecard.understanding.grounding import is_grounded
from cuecard.understanding.prompt import talk_prompt

from .fast_model import FastModel
from .hooks import log
from .task_loop import TaskLoop

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Provided

FIRST_BACKOFF = 0.1  # seconds, doubled each time
TALK_TIMEOUT = 15.0
LONGEST_TALK = 700  # characters
Outcome = tuple[Literal["done", "failed", "unavailable"], Any]


class Runner:
    def __init__(self, graph: Graph, store: Store, fast: FastModel | None, slow_model: Any, *, isolated: bool) -> None:
        self._graph, self._store, self._fast = graph, store, fast
        self._loop = TaskLoop() if isolated else None
        self._slow: Provided | None = None
        self._talker: Provided | None = None
        talks_with_tools = fast is not None and any(node.tools for node in graph.nodes.values())
        if slow_model is not None or talks_with_tools:
            from cuecard.models import native, tool_loop

            self._tool_loop = tool_loop
            self._slow = None if slow_model is None else native.provided(slow_model)
            self._talker = native.provided(fast.model) if fast and talks_with_tools else None

    async def outcome(self, conversation: str, job: RunJob, scene: Scene, calls: list[None], *, again: bool) -> Outcome:
        """Never raises, except when cancelled. `calls` gains an item for each call to the fast model.

        `again` says that a process which is taken for dead had begun this write.
        """
        if again and not ((known := self._graph.tasks.get(job.task)) and known.idempotent):
            log.error("The process died during %s, so its outcome is unknown", job.task)
            return "failed", None
        try:
            if job.id.startswith(CONVERSE):
                return "done", await self._talk(conversation, job, scene, calls)
            if job.commit and (earlier := await self._inherited(job, scene.state)):
                return earlier
            return "done", await self._with_retries(job, job.id if job.commit else f"{scene.state.nonce}-{job.id}")
        except Unavailable as error:
            log.info(
                "The task %s is unavailable: %s", job.task, masked(str(error), secrets_in(self._graph, scene.state))
            )
            return "failed" if again else "unavailable", None
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                raise
            report(
                f"The task {job.task} {'timed out' if isinstance(error, TimeoutError) else 'failed'}",
                error,
                secrets_in(self._graph, scene.state),
            )
            return "failed", None

    async def _inherited(self, job: RunJob, state: Checkpoint) -> Outcome | None:
        """A write that may already have happened is not made again. A fork gets the outcome that its original had."""
        name = job_name(job.task, job.arguments, secrets_in(self._graph, state))
        if not state.forked_from and any(write.job == name for write in await self._writes(status="unknown")):
            raise Unavailable("the same write has an unknown outcome in another conversation. Settle that first")
        for origin in state.forked_from:
            for write in reversed(await self._writes(conversation=origin)):
                if (write.job != name and write.key != job.id) or write.status == "not_done":
                    continue
                if write.key != job.id and int(write.key.rpartition("-")[2]) <= state.forked_at:
                    raise Unavailable("the original made this very write before the fork")
                return ("done", write.result) if write.status == "done" else ("failed", None)
        if state.rehearsal or (state.forked_from and HIDDEN in str(job.arguments)):
            raise Unavailable("this conversation is a fork, which writes only with fork(..., writes=True)")
        return None

    async def _writes(self, **filters: str) -> list[Write]:
        """Nothing has been written yet, so a store that is away is no reason to doubt the outcome."""
        for pause in (0.5, 1, 2, 4):
            with suppress(StoreError):
                return await self._store.writes(**filters)
            await asyncio.sleep(pause)
        raise Unavailable("the store cannot be read")

    async def _with_retries(self, job: RunJob, key: str) -> Any:
        task = self._graph.tasks.get(job.task)
        if task is None:
            raise LookupError(f"The graph has no task {job.task}. Define it with this graph's @graph.task.")
        retries = task.retries if task.idempotent or not job.commit else 0
        async with asyncio.timeout(task.timeout):
            for attempt in range(retries + 1):
                try:
                    return await self._isolated(self._perform(task, job, key))
                except Unavailable as error:
                    if attempt and job.commit:  # An earlier try may have written.
                        raise RuntimeError(str(error)) from error
                    raise
                except Exception as error:
                    if attempt == retries:
                        raise
                    log.info("The task %s raised %s, and will be tried again", job.task, type(error).__name__)
                    await asyncio.sleep(FIRST_BACKOFF * 2**attempt)
        raise ValueError(f"retries={retries} of the task {job.task} must not be negative")

    async def _perform(self, task: Any, job: RunJob, key: str) -> Any:
        current_key.set(key)
        if isinstance(task, Task):
            return await task.perform(job.arguments)
        assert isinstance(task, Producer)
        if self._slow is None:
            raise Unavailable("it is a producer, and the agent has no slow model")
        return await self._tool_loop.produce(self._slow, task, job.arguments, key, may_write=job.commit)

    async def _isolated(self, work: Coroutine[Any, Any, Any]) -> Any:
        return await (self._loop.run(work) if self._loop else work)

    async def _talk(self, conversation: str, job: RunJob, scene: Scene, calls: list[None]) -> str:
        if self._fast is None:
            raise Unavailable("open conversation needs a model")
        node, text = self._graph.nodes[job.arguments["node"]], job.arguments["text"]
        prompt, looked_up = talk_prompt(scene, node.name, text, job.arguments["memory"]), ""
        calls.append(None)
        if node.tools:
            async with asyncio.timeout(TALK_TIMEOUT):
                talk = self._tool_loop.talk_with_tools(
                    self._talker, prompt, node.tools, job.arguments["values"], job.id
                )
                answer, looked_up, count = await self._isolated(talk)
            calls += [None] * (count - 1)
        else:
            answer = await self._fast.ask(conversation, prompt, max(self._fast.deadline, TALK_TIMEOUT / 2)) or ""
        # The caller's own words are no source: "it's $5, right?" does not make it so.
        source = "\n".join([prompt.messages[0]["content"], looked_up, *(said for _, said in job.arguments["memory"])])
        if not answer.strip() or len(answer) > LONGEST_TALK or not is_grounded(answer, source):
            raise Unavailable("the model's answer was empty, too long, or stated something that its card does not")
        return " ".join(answer.split())

    def close(self) -> None:
        if self._loop:
            self._loop.close()


def report(message: str, error: BaseException | None, secrets: list[Any]) -> None:
    """Log a failure with its traceback, less any sensitive value."""
    if error and secrets:
        log.error("%s\n%s", message, masked("".join(traceback.format_exception(error)), secrets))
    else:
        log.error("%s", message, exc_info=error)
