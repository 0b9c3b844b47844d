"""Keeps one conversation moving: applies events in order, runs its jobs and timers, and says what comes of them."""

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.effects import CancelJob, Changed, Effect, Entered, Fault, RunJob
from cuecard.engine.events import Event, Finished, Opened, Resumed, Waited
from cuecard.engine.executor import CONVERSE
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.stores import Conflict, StoreError
from cuecard.understanding.reader import InputError

from .hooks import JobUpdate, log, notify
from .journal import Journal
from .proposal import Proposal
from .reply import Reply, Trace
from .runner import report
from .wording import in_pieces

if TYPE_CHECKING:
    from .agent import Agent

HOLD_AGAIN = 8.0  # seconds between holding lines
TALK_GRACE = 3.0  # an open conversation's answer may take this long without a holding line
POLL = 1.0  # seconds between looks at the store for another process's news


class Machine:
    def __init__(self, agent: "Agent", id: str) -> None:
        self.agent, self.id = agent, id
        self.journal = Journal(id, agent.graph, agent.store)
        self.writing = asyncio.Lock()
        self.speaking = asyncio.Lock()  # held from a caller's words to their reply, so that news is folded into it
        self.followers: set[asyncio.Queue[Reply | None]] = set()
        self.running: dict[str, tuple[RunJob, asyncio.Task[None]]] = {}
        self.stopped = False
        self.resumed = False  # this process has taken the conversation up
        self._model_calls: list[None] = []
        self._moved = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._hold_at: float | None = None

    @property
    def state(self) -> Checkpoint:
        assert self.journal.state
        return self.journal.state

    def scene(self) -> Scene:
        return Scene(self.agent.graph, self.state, self.agent.now())

    async def load(self) -> None:
        """Catch up with the store, without taking up any job."""
        async with self.writing:
            await self.journal.load()
        if self.journal.state is None:
            raise InputError(f"There is no conversation {self.id!r} in the store.")

    async def open(self, caller: str | None = None, *, reask: bool = False) -> None:
        """Begin the conversation, or take it up from the store along with any jobs that a dead process left."""
        agent, graph = self.agent, self.agent.graph
        if agent.closed:
            raise InputError("The agent has been closed.")
        if self.resumed and not reask:
            return
        async with self.writing:
            await self.journal.load()
        state = self.journal.state
        deployed = state is not None and state.graph != graph.plan.fingerprint
        if state and deployed and state.agent != graph.name and not any(f.entry in graph.nodes for f in state.stack):
            raise InputError(f"The conversation {self.id!r} belongs to the agent {state.agent!r}. Use another id.")
        orphaned = bool(state and jobs.wanted(state)) and not (self.resumed or self.running)
        if state is None:
            await self.apply(Opened(agent.now(), agent.new_id(), caller))
        elif orphaned or deployed or (reask and not state.ended):
            await self.apply(Resumed(agent.now(), orphaned))
        self.resumed = True
        self.set_timer()

    async def apply(self, event: Event) -> None:
        async with self.writing:
            while True:
                state, effects = step(self.agent.graph, self.journal.state, event)
                try:
                    return await self.keep(event, state, effects)
                except Conflict:
                    await self.journal.load()

    async def keep(self, event: Event, state: Checkpoint, effects: list[Effect], **about: Any) -> None:
        """Store a step and then carry out its effects. The caller holds `writing`."""
        before = self.journal.state
        await self.journal.append(event, state, effects, **about)
        hooks = self.agent.hooks
        for effect in effects:
            match effect:
                case RunJob():
                    self._launch(effect)
                case CancelJob() if effect.id in self.running:
                    job, task = self.running.pop(effect.id)
                    task.cancel()
                    notify(hooks, "on_job", self.id, JobUpdate(job.task, "cancelled"))
                case Fault():
                    report(effect.message, effect.error, self.journal.secrets)
                case Entered():
                    notify(hooks, "on_node", self.id, effect.node)
                case Changed():
                    notify(hooks, "on_change", self.id, effect)
        if isinstance(event, Waited) or not (
            before and before.question and before.question.kind == "job" and not before.holds
        ):
            self._hold_at = None
        self.set_timer()
        self._moved.set()

    async def _work(self, job: RunJob, scene: Scene) -> None:
        hooks, started = self.agent.hooks, time.perf_counter()
        notify(hooks, "on_job", self.id, JobUpdate(job.task, "started"))
        try:
            status, result = await self.agent.runner.outcome(self.id, job, scene, self._model_calls)
            notify(hooks, "on_job", self.id, JobUpdate(job.task, status, time.perf_counter() - started))
            await self._apply_patiently(lambda: Finished(self.agent.now(), job.id, status, result))
        finally:
            if job.id in self.running and self.running[job.id][1] is asyncio.current_task():
                del self.running[job.id]
            self._moved.set()
        await self.publish()

    def _launch(self, job: RunJob) -> None:
        self.running[job.id] = (job, self.agent.spawn(self._work(job, self.scene())))

    async def _apply_patiently(self, event: Callable[[], Event]) -> None:
        """A result has no sender to try again, so it outwaits a store that is briefly away."""
        for pause in (1, 2, 4, 8, 15, None):
            try:
                return await self.apply(event())
            except StoreError as error:
                log.error(
                    "%s%s",
                    error,
                    " Trying again." if pause else " The job is taken up again when the conversation resumes.",
                )
                await asyncio.sleep(pause or 0)
        return None

    def set_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        loop, state, self._timer = asyncio.get_running_loop(), self.state, None
        for job in jobs.wanted(state).values() if self.resumed and not self.agent.closed else ():
            if job.id not in self.running and not job.commit:
                self._launch(job)  # Another process began it and may be gone. A look-up is safe to make twice.
        waits = jobs.waits(state)
        delays = [(wait.step.deadline - self.agent.now()).total_seconds() for wait in waits if wait.step.deadline]
        if (question := state.question) and question.kind == "job" and question.key in self.running:
            first = TALK_GRACE if question.key.startswith(CONVERSE) else self.agent.grace
            self._hold_at = self._hold_at or loop.time() + (HOLD_AGAIN if state.holds else first)
            delays.append(self._hold_at - loop.time())
        elsewhere = waits or (question and question.kind == "job" and question.key not in self.running)
        polls = bool(self.followers and elsewhere) and min(delays, default=POLL + 1) > POLL
        if (delays or polls) and not self.agent.closed:
            self._timer = loop.call_later(
                POLL if polls else min(delays), lambda: self.agent.spawn(self._wake(state.number, polls))
            )

    async def _wake(self, number: int, polls: bool) -> None:
        if polls:
            async with self.writing:
                await self.journal.load()
            self.set_timer()
        elif number == self.state.number:
            await self._apply_patiently(lambda: Waited(self.agent.now()))
        await self.publish()

    async def until(self, done: Callable[[], bool]) -> None:
        while not (done() or self.stopped):
            self._moved.clear()
            await self._moved.wait()

    def has_something_to_say(self) -> bool:
        """False only in the moment that a quick job is given before a holding line."""
        question = self.state.question
        return not (question and question.kind == "job" and question.key in self.running and not self.state.holds)

    async def publish(self) -> None:
        """Give unprompted words to the followers. With none, they wait for the next reply."""
        if self.followers and self.journal.unsaid:
            async with self.speaking:
                if self.followers and self.journal.unsaid and self.has_something_to_say():
                    await self.reply(prompted=False)

    async def reply(
        self, proposal: Proposal | None = None, *, prompted: bool = True, each: Callable[[str], None] | None = None
    ) -> Reply:
        """All that has not been said yet, as one reply. The caller holds `speaking`."""
        says, scene, fast = [say for say, _ in self.journal.unsaid], self.scene(), self.agent.fast
        trace = proposal.utterance.trace if proposal else Trace()
        calls, self._model_calls[:] = int(trace.prompt is not None) + len(self._model_calls), []
        pieces = []
        for line in in_pieces(says, scene, proposal):
            if fast and not line.exact:
                started, calls = time.perf_counter(), calls + 1
                pieces.append(await fast.word(self.id, scene, line))
                trace.timings["wording"] = trace.timings.get("wording", 0) + time.perf_counter() - started
            else:
                pieces.append(line.text)
            if each:
                each(pieces[-1])
        # Only now are they said: a turn that was cancelled while the model worded it leaves them for the next.
        self.journal.unsaid = [one for one in self.journal.unsaid if not any(one[0] is say for say in says)]
        reply = Reply.of(scene, " ".join(pieces), model_calls=calls, prompted=prompted, trace=trace)
        request = proposal and proposal.utterance.id
        await self.journal.mark_delivered(scene.state.number, (request, reply.as_dict()) if request else None)
        notify(self.agent.hooks, "on_turn", self.id, reply)
        for follower in self.followers:
            follower.put_nowait(reply)
        return reply

    def release(self) -> None:
        """The agent has closed, so nobody is left waiting."""
        self.stopped = True
        self._moved.set()
        for follower in self.followers:
            follower.put_nowait(None)

    def stop(self) -> list[asyncio.Task[None]]:
        """Cancel the timer, and give the commits, which must be left to finish."""
        if self._timer:
            self._timer.cancel()
        return [task for job, task in self.running.values() if job.commit]
