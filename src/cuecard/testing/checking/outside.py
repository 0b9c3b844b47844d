"""The world outside the agent, as the simulation invents it: tasks that answer, dawdle and fail, and signals."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from random import Random
from typing import Any

from cuecard.engine.checkpoint import copy
from cuecard.engine.effects import RunJob
from cuecard.engine.executor import Run, Stop, codec_of
from cuecard.engine.scene import Scene
from cuecard.engine.turn import Turn
from cuecard.graph.errors import Unavailable
from cuecard.graph.graph import Graph
from cuecard.graph.task import Task, current_key
from cuecard.testing.real_time import in_real_time
from cuecard.testing.scripts.script import Signal, Stub
from cuecard.testing.source import constants_of

from .made_up import Maker, TooVague

SLOW = 5  # seconds


@dataclass
class Setting:
    """What all the conversations of one check share."""

    graph: Graph
    real: Collection[str]  # the look-ups that really run
    looked_up: dict[str, Stub] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.constants: Mapping[str, list[Any]] = {
            name: constants_of(node.function) for name, node in self.graph.nodes.items()
        }


class Outside:
    """For one conversation. `trouble` is how often a job is slow or fails."""

    def __init__(self, setting: Setting, random: Random, trouble: float) -> None:
        self._setting, self._random, self._trouble = setting, random, trouble
        self._known: dict[str, Stub] = {}
        self._this_turn: dict[str, Stub] = {}
        self._turn = -1

    def stub(self, job: RunJob, scene: Scene, turn: int) -> Stub | None:
        """None when there is no telling what the task would give."""
        if turn != self._turn:
            self._known |= {key: stub for key, stub in self._this_turn.items() if stub.outcome == "returns"}
            self._turn, self._this_turn = turn, {}
        # A record stays as it was until something is written, and an outage lasts the turn. Polling sees news.
        self._known = {} if job.commit else self._known
        down = [one for one in self._this_turn.values() if one.task == job.task and one.outcome != "returns"]
        stub = down[0] if down else self._troubled(job, self._known.pop(job.id, None) or self._result(job, scene))
        if stub:
            self._this_turn[job.id] = stub
        return stub

    def _troubled(self, job: RunJob, stub: Stub | None) -> Stub | None:
        if stub is None or self._random.random() >= self._trouble:
            return stub
        slow = Stub(job.task, stub.outcome, stub.result, min(SLOW, self._setting.graph.tasks[job.task].timeout / 2))
        return self._random.choice([slow, slow, Stub(job.task, "fails"), Stub(job.task, "is unavailable")])

    def _result(self, job: RunJob, scene: Scene) -> Stub | None:
        setting, task = self._setting, self._setting.graph.tasks[job.task]
        if job.task in setting.real and isinstance(task, Task) and not job.commit:
            if job.id not in setting.looked_up:
                setting.looked_up[job.id] = copy_context().run(self._really, task, job)
            return setting.looked_up[job.id]
        try:
            return Stub(job.task, "returns", self._maker(scene, job.arguments).make(task.result))
        except TooVague:
            real = "" if job.commit else f", or run it with --real {job.task}"
            setting.notes[job.task] = (
                f"Calls stopped at the task {job.task}, whose result cannot be made up. "
                f"Give it a precise return type{real}."
            )
            return None

    def _really(self, task: Task[..., Any], job: RunJob) -> Stub:
        current_key.set(f"check-{job.id}")
        try:
            return Stub(job.task, "returns", in_real_time(task.perform(job.arguments), task.timeout))
        except Unavailable:
            return Stub(job.task, "is unavailable")
        except Exception as error:
            self._setting.notes[job.task] = f"The real task {job.task} raised {error!r}."
            return Stub(job.task, "fails")

    def signal(self, scene: Scene) -> Signal | None:
        """Only the node knows what type it waits for, so it runs again to tell."""
        state, node = copy(scene.state), scene.node
        assert node and state.flow
        spy = _Spy(Turn(scene.graph, state, scene.now), state.flow)
        with suppress(Stop):
            node.run(node.form.build(state.flow.data) if node.form else None, spy)
        name, annotation = spy.awaited
        try:
            return Signal(name, self._maker(scene, {}).make(codec_of(annotation)))
        except TooVague:
            self._setting.notes[name] = f"The signal {name} was never sent, because its type is too vague to make up."
            return None

    def _maker(self, scene: Scene, echo: Mapping[str, Any]) -> Maker:
        return Maker(self._random, scene.now, self._setting.constants[scene.node.name] if scene.node else (), echo)


class _Spy(Run):
    def wait_for(self, name: str, type: Any, **options: Any) -> Any:
        self.awaited = name, type
        return super().wait_for(name, type, **options)
