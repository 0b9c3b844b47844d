"""One conversation on the pure core, with no store, loop or model. It writes its own script as it goes."""

import datetime as dt
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Literal

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.effects import Entered, Fault, RunJob, Say
from cuecard.engine.events import Event, Finished, Heard, HungUp, Opened, Signalled, Waited
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.graph.graph import Graph
from cuecard.testing.runaway import ENDLESS_JOBS, MOST_JOBS
from cuecard.testing.scripts.script import Act, Caller, Comment, Expect, HangUp, Script, Signal, Step, Stub, Wait
from cuecard.testing.scripts.stubs import UNSETTLED, Stubs
from cuecard.understanding.meaning import Meanings
from cuecard.understanding.reader import read

from .findings import Finding, of_fault
from .progress import Progress

Supply = Callable[[RunJob, Scene, int], Stub | None]
_STATUS: dict[str, Literal["done", "failed", "unavailable"]] = {
    "returns": "done",
    "fails": "failed",
    "is unavailable": "unavailable",
}
GRACE = 0.3  # seconds before a holding line


class Simulation:
    """`supply` says what becomes of each job, given the number of the turn."""

    def __init__(self, graph: Graph, meanings: Meanings | None, blank: Script, supply: Supply) -> None:
        self.graph, self.supply, self._meanings, self._blank = graph, supply, meanings, blank
        self.state: Checkpoint
        self.steps: list[Step] = []
        self.progress = Progress()
        self.finding: Finding | None = None
        self.turns = 0
        self.well_answered = False
        self._lost = False  # a job had no stub, or a step made no sense
        self._start, self._clock = graph.local(blank.now).astimezone(dt.UTC), 0.0
        self._due: dict[str, tuple[float, Stub]] = {}
        self._stubs_at = self._jobs = 0
        self._said: list[str] = []

    def fork(self, supply: Supply) -> "Simulation":
        fork = copy(self)
        fork.supply, fork.steps, fork.progress, fork._due = supply, [*self.steps], self.progress.copy(), {**self._due}
        return fork

    @property
    def scene(self) -> Scene:
        return Scene(self.graph, self.state, self._now)

    @property
    def over(self) -> bool:
        return self._lost or self.finding is not None or (self.state.ended and not self._due)

    @property
    def script(self) -> Script:
        wanted = [Expect("not said", self.finding.question)] if self.finding and self.finding.question else []
        return replace(self._blank, steps=[*self.steps, *wanted])

    @property
    def _now(self) -> dt.datetime:
        return self.graph.local(self._start + dt.timedelta(seconds=int(self._clock)))

    def do(self, act: Act | None) -> None:
        """None opens the conversation."""
        # The stubs at the top of a script serve both the opening and the first turn.
        self._stubs_at = len(self.steps) if self.turns > 1 else self._stubs_at
        self.steps += [act] if act else []
        self.turns, self._jobs, self._said = self.turns + 1, 0, []
        match act:
            case None:
                self._apply(Opened(self._now, "check", self._blank.caller))
            case Caller():
                self._hear(act.text)
            case Signal():
                self._signal(act)
            case HangUp():
                self._apply(HungUp(self._now))
        self._pass(act.seconds if isinstance(act, Wait) else 0)
        if not self.over and self.scene.question.kind == "job" and not self.state.holds:
            self._clock += GRACE
            self._apply(Waited(self._now))
        self.steps += [Comment(f"agent: {' '.join(self._said)}")] if self._said else []
        self.finding = self.finding or self.progress.repeated(self.scene)

    def _hear(self, text: str) -> None:
        before, commands = self.state, read(text, self.scene, self._meanings).commands
        self.progress.explained = False
        self._apply(Heard(self._now, commands))
        self.well_answered = self.progress.heard(before, commands, self.state)

    def _signal(self, signal: Signal) -> None:
        waits = [wait for wait in jobs.waits(self.state) if wait.name == signal.name]
        try:
            self._apply(Signalled(self._now, waits[-1].id, signal.value))
        except (IndexError, jobs.BadSignal):
            self._lost = True

    def _pass(self, seconds: float) -> None:
        """Let time go by, finishing jobs and running out waits in their order."""
        end = self._clock + seconds
        while not self.over:
            deadlines = [wait.step.deadline for wait in jobs.waits(self.state) if wait.step.deadline]
            times: dict[str | None, float] = {key: due for key, (due, _) in self._due.items()}
            times |= {None: -((self._start - min(deadlines)).total_seconds() // 1)} if deadlines else {}
            key = min(times, key=times.__getitem__, default=None)
            if not times or times[key] > end:
                break
            self._clock = max(self._clock, times[key])
            if key is None:
                self._apply(Waited(self._now))
                self._count_job()
            else:
                stub = self._due.pop(key)[1]
                self._apply(Finished(self._now, key, _STATUS[stub.outcome], stub.result))
        self._clock = end

    def _apply(self, event: Event) -> None:
        before = None if isinstance(event, Opened) else self.state
        self.state, effects = step(self.graph, before, event)
        wanted = jobs.wanted(self.state) if self._due else {}
        self._due = {key: due for key, due in self._due.items() if key in wanted}
        for effect in effects:
            match effect:
                case Say():
                    self._said.append(effect.line.text)
                    self.progress.explained |= not (effect.asks or effect.line.passing)
                case RunJob():
                    self._launch(effect)
                case Fault() if not (self.state.doubts and UNSETTLED in effect.message):
                    entered = [one.node for one in effects if isinstance(one, Entered)]
                    self.finding = self.finding or of_fault(
                        effect, self.graph, before.flow if before else None, entered
                    )

    def _launch(self, job: RunJob) -> None:
        if job.task not in self.graph.tasks:  # Open conversation, which needs a model.
            self._due[job.id] = (self._clock, Stub(job.task, "is unavailable"))
        elif stub := self.supply(job, self.scene, self.turns):
            self.steps.insert(self._stubs_at, stub)
            self._stubs_at += 1
            self._due[job.id] = (self._clock + stub.delay, stub)
        else:
            self._lost = True
        self._count_job()

    def _count_job(self) -> None:
        self._jobs += 1
        if self._jobs > MOST_JOBS and (flow := self.state.flow):
            self.finding = self.finding or Finding("endless loop", flow.visit.node, "jobs", f"{ENDLESS_JOBS}.")


def replay(script: Script, graph: Graph, meanings: Meanings | None) -> Simulation:
    """Play a script until it ends or shows something. A job with no stub ends it."""
    stubs = Stubs()
    simulation = Simulation(graph, meanings, script, lambda job, scene, turn: stubs.take(job.task))
    for one in script.in_order():
        if isinstance(one, Stub):
            stubs.add(one)
        elif not isinstance(one, Expect):
            if one and (simulation.over or (simulation.state.ended and not isinstance(one, Wait))):
                break
            stubs.acted()
            simulation.do(one)
    # A stub that went on answering is written once.
    simulation.steps = list({id(one): one for one in simulation.steps}.values())
    return simulation
