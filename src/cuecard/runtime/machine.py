"""Keeps one conversation moving: applies events in order, sets its timers, and says what comes of them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint, CheckpointError
from cuecard.engine.effects import Changed, Effect, Entered, Fault, RunJob
from cuecard.engine.events import Event, Finished, Opened, Resumed, Waited
from cuecard.engine.executor import CONVERSE
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.stores import Conflict, Errand, StoreError

from .errors import Closed, NotNow, UnknownConversation
from .hooks import JobUpdate, log, notify
from .journal import Journal
from .proposal import Proposal
from .reply import Part, Reply, Trace
from .runner import report
from .wording import in_pieces

if TYPE_CHECKING:
    from .agent import Agent

HOLD_AGAIN = 8.0  # seconds between holding lines
TALK_GRACE = 3.0  # an open conversation's answer may take this long without a holding line
POLL = 1.0  # seconds between looks at a store that cannot tell of another process's news
LONGEST_PAUSE = 8  # seconds between tries at a store that is away


class Machine:
    """With a store that has a queue, its workers run the jobs. With any other, the machine that began them does."""

    def __init__(self, agent: "Agent", id: str) -> None:
        self.agent, self.id = agent, id
        self.journal = Journal(id, agent.graph, agent.store)
        self.writing = asyncio.Lock()
        self.speaking = asyncio.Lock()  # held from a caller's words to their reply, so that news is folded into it
        self.followers: set[asyncio.Queue[Reply | None]] = set()
        self.running: dict[str, tuple[RunJob, asyncio.Task[None]]] = {}  # in this process
        self.stopped = False
        self.resumed = False  # this process has taken the conversation up
        self._queued = agent.store.queue is not None
        self._model_calls: list[None] = []
        self._waiting: set[asyncio.Future[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._hold_at: float | None = None

    @property
    def state(self) -> Checkpoint:
        assert self.journal.state
        return self.journal.state

    @property
    def working(self) -> bool:
        return bool(jobs.wanted(self.state) if self._queued else self.running)

    def scene(self) -> Scene:
        return Scene(self.agent.graph, self.state, self.agent.now())

    async def catch_up(self, *, attending: bool | None = None) -> bool:
        """Read what other processes have stored. The caller holds `writing`."""
        attending = bool(self.followers or self._waiting) if attending is None else attending
        before = self.journal.state
        try:
            moved = await self.journal.load(attending=attending)
        except UnknownConversation:
            self.agent.forget(self)
            raise
        if moved:
            graph, state = self.agent.graph, self.state
            foreign = state.agent != graph.name and state.graph != graph.plan.fingerprint
            if foreign and not any(flow.entry in graph.nodes for flow in state.stack):
                self.journal.state = None
                raise NotNow(f"The conversation {self.id!r} belongs to the agent {state.agent!r}. Use another id.")
            if before and state.holds != before.holds:
                self._hold_at = None
            self._moved()
            if state.ended and before and not before.ended and not self.journal.unsaid:
                self.tell_of_the_end()
        return moved

    def tell_of_the_end(self) -> None:
        """A hang-up has no words, so followers would not learn of it otherwise."""
        for follower in self.followers:
            follower.put_nowait(Reply.of(self.scene(), "", prompted=False))

    async def load(self) -> None:
        """Catch up with the store, without taking up any job."""
        async with self.writing:
            await self.catch_up()
        if self.journal.state is None:
            raise UnknownConversation(self.id)

    async def open(self, caller: str | None = None, *, reask: bool = False, loaded: bool = False) -> None:
        """Begin the conversation, or take it up from the store along with any jobs that a dead process left."""
        agent = self.agent
        if agent.closed:
            raise Closed
        agent.crew.start()
        if not loaded:
            async with self.writing:
                await self.catch_up()
        if self.resumed and not reask:
            return
        if (state := self.journal.state) is None:
            await self.apply(Opened(agent.now(), agent.new_id(), caller), after=-1)
        else:
            orphaned = not (self._queued or self.resumed or self.running) and bool(jobs.wanted(state))
            if orphaned or state.graph != agent.graph.plan.fingerprint or (reask and not state.ended):
                await self.apply(Resumed(agent.now(), orphaned))
        self.resumed = True
        self.set_timer()

    async def apply(self, event: Event, *, after: int | None = None) -> bool:
        """With `after`, only if that is still the latest checkpoint."""
        async with self.writing:
            while after in (None, self.journal.state.number if self.journal.state else -1):
                try:
                    await self.keep(event, *step(self.agent.graph, self.journal.state, event))
                    return True
                except Conflict:
                    await self.catch_up()
        return False

    async def keep(self, event: Event, state: Checkpoint, effects: list[Effect], **about: Any) -> None:
        """Store a step and then carry out its effects. The caller holds `writing`."""
        before, hooks = self.journal.state, self.agent.hooks
        errands = _errands(self.id, before, state, effects) if self._queued else []
        await self.journal.append(event, state, effects, errands, **about)
        if errands:
            self.agent.crew.start()
        for effect in effects:
            match effect:
                case RunJob() if not self._queued:
                    self.launch(effect)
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
        self._moved()

    def _moved(self) -> None:
        wanted = jobs.wanted(self.state) if self.running else {}
        for job, task in list(self.running.values()):
            if not (job.id in wanted or job.commit or task is asyncio.current_task()):
                del self.running[job.id]
                task.cancel()
                notify(self.agent.hooks, "on_job", self.id, JobUpdate(job.task, "cancelled"))
        self.set_timer()
        self._wake_waiters()

    def launch(self, job: RunJob, *, again: bool = False) -> asyncio.Task[None]:
        """`again` says that a process which may have died has already tried this write."""
        task = self.agent.spawn(self._work(job, self.scene(), again))
        self.running[job.id] = (job, task)
        return task

    async def _work(self, job: RunJob, scene: Scene, again: bool) -> None:
        hooks, started = self.agent.hooks, time.perf_counter()
        notify(hooks, "on_job", self.id, JobUpdate(job.task, "started"))
        try:
            status, result = await self.agent.runner.outcome(self.id, job, scene, self._model_calls, again=again)
            notify(hooks, "on_job", self.id, JobUpdate(job.task, status, time.perf_counter() - started))
            await self.patiently(lambda: self.apply(Finished(self.agent.now(), job.id, status, result)))
        finally:
            if job.id in self.running and self.running[job.id][1] is asyncio.current_task():
                del self.running[job.id]
            self._wake_waiters()
        await self.patiently(self.publish)

    async def patiently(self, work: Callable[[], Awaitable[Any]]) -> None:
        """What has no sender to try again outwaits a store that is away."""
        pause = 0.5
        while True:
            try:
                await work()
                return
            except UnknownConversation:
                return
            except (StoreError, CheckpointError) as error:
                gives_up = self.agent.closed or isinstance(error, CheckpointError)
                log.error("%s %s", error, "It goes on when it is next resumed." if gives_up else "Trying again.")
                if gives_up:
                    return
            await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE))

    def _awaited_job(self) -> str | None:
        """The job that the caller is waiting for, if it is sure to report."""
        question = self.state.question
        return (
            question.key
            if question and question.kind == "job" and (self._queued or question.key in self.running)
            else None
        )

    def set_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        state, self._timer = self.state, None
        if self.agent.closed or self.stopped or not jobs.is_busy(state):
            self._hold_at = None
            return
        loop = asyncio.get_running_loop()
        waits = [] if self._queued else jobs.waits(state)
        for job in jobs.wanted(state).values() if self.resumed and not self._queued else ():
            if job.id not in self.running and not job.commit:
                self.launch(job)  # Another process began it and may be gone. A look-up is safe to make twice.
        delays = [(wait.step.deadline - self.agent.now()).total_seconds() for wait in waits if wait.step.deadline]
        if (key := self._awaited_job()) and (self.resumed or not self._queued):
            first = TALK_GRACE if key.startswith(CONVERSE) else self.agent.grace
            self._hold_at = self._hold_at or loop.time() + (HOLD_AGAIN if state.holds else first)
            delays.append(self._hold_at - loop.time())
        else:
            self._hold_at = None
        elsewhere = waits or (state.question and state.question.kind == "job" and not key)
        polls = bool(self.followers and elsewhere and not self.agent.alone) and min(delays, default=POLL + 1) > POLL
        if delays or polls:
            wake = self.refresh if polls else lambda: self._time_passed(state.number)
            self._timer = loop.call_later(
                POLL if polls else min(delays), lambda: self.agent.spawn(self.patiently(wake))
            )

    async def refresh(self) -> None:
        """Look for another process's news, and pass it on."""
        await self.load()
        self.set_timer()
        await self.publish()

    async def _time_passed(self, number: int) -> None:
        self._hold_at = None
        await self.apply(Waited(self.agent.now()), after=number)
        await self.publish()

    async def until(self, done: Callable[[], bool], limit: float | None = None) -> None:
        if done():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(limit):
                while not (done() or self.stopped):
                    self._waiting.add(moved := asyncio.get_running_loop().create_future())
                    try:
                        await moved
                    finally:
                        self._waiting.discard(moved)

    def _wake_waiters(self) -> None:
        for moved in self._waiting:
            if not moved.done():
                moved.set_result(None)

    def has_something_to_say(self) -> bool:
        """False only in the moment that a quick job is given before a holding line."""
        return bool(self.state.holds or not self._awaited_job())

    async def publish(self) -> None:
        """Give unprompted words to the followers. With none, they wait for the next reply."""
        if self.followers and self.journal.unsaid:
            async with self.speaking:
                if self.followers and self.journal.unsaid and self.has_something_to_say():
                    await self.reply(prompted=False)

    async def reply(
        self,
        proposal: Proposal | None = None,
        *,
        request: str | None = None,
        prompted: bool = True,
        each: Callable[[str], None] | None = None,
    ) -> Reply:
        """All that has not been said yet, as one reply. The caller holds `speaking`."""
        says, fast = [say for say, _ in self.journal.unsaid], self.agent.fast
        scene = proposal.after if proposal and proposal.state is self.state else self.scene()
        trace = proposal.utterance.trace if proposal else Trace()
        calls, self._model_calls[:] = int(trace.prompt is not None) + len(self._model_calls), []
        parts = []
        for line, sources in in_pieces(says, scene, proposal):
            text = line.text
            if fast and not line.exact:
                started, calls = time.perf_counter(), calls + 1
                text = await fast.word(self.id, scene, line)
                trace.timings["wording"] = trace.timings.get("wording", 0) + time.perf_counter() - started
            parts.append(Part(text, sources))
            if each:
                each(text)
        message = " ".join([part.text for part in parts])
        reply = Reply.of(scene, message, model_calls=calls, prompted=prompted, trace=trace, parts=parts)
        # Only now are they said: a turn that was cancelled while the model worded it leaves them for the next.
        await self.journal.mark_delivered(reply, says, request)
        notify(self.agent.hooks, "on_turn", self.id, reply)
        for follower in self.followers:
            follower.put_nowait(reply)
        return reply

    def stop(self) -> list[asyncio.Task[None]]:
        """Cancel the timer and the look-ups, and give the commits, which must be left to finish."""
        if self._timer:
            self._timer.cancel()
        for job, task in self.running.values():
            if not job.commit:
                task.cancel()
        return [task for job, task in self.running.values() if job.commit]

    def release(self) -> None:
        """The agent has closed or the conversation is gone, so nobody is left waiting."""
        self.stopped = True
        self._wake_waiters()
        for follower in self.followers:
            follower.put_nowait(None)


def _errands(id: str, before: Checkpoint | None, state: Checkpoint, effects: list[Effect]) -> list[Errand]:
    known = {wait.step.deadline for wait in jobs.waits(before)} if before and before.nonce == state.nonce else set()
    deadlines = {wait.step.deadline for wait in jobs.waits(state)} - known - {None}
    started = [Errand(id, effect.id) for effect in effects if isinstance(effect, RunJob)]
    return started + [Errand(id, at=deadline) for deadline in deadlines]
