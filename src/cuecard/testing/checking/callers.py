"""A simulated caller: answers, corrects, digresses, mumbles and hangs up."""

import math
from random import Random

from cuecard.engine import jobs
from cuecard.engine.scene import Scene
from cuecard.graph.fields import Field
from cuecard.kinds import Context
from cuecard.testing.scripts.script import Act, Caller, HangUp, Wait

from .answers import an_answer
from .outside import SLOW, Outside, Setting

MUMBLES = ["um", "mmf hrm", "the uh thing with the", "blue banana telescope"]
ASIDES = [
    "sorry?",
    "hold on",
    "I don't know",
    "why do you need that?",
    "are you a robot?",
    "help",
    "hello?",
    "yes",
    "no",
]
EXITS = ["start over", "never mind", "forget it", "let me talk to a person", "goodbye", "what's the weather like?"]
PLACES = ["the first one", "the second one", "the third one", "the fourth one", "the fifth one"]
LONG_PAUSE = 20 * 60


class SimulatedCaller:
    """`mess` is how often they do anything but answer the question."""

    def __init__(self, setting: Setting, outside: Outside, random: Random, mess: float) -> None:
        self._setting, self._outside, self._random, self._mess = setting, outside, random, mess

    def act(self, scene: Scene) -> Act:
        if scene.state.ended:
            return Wait(SLOW)  # for a commit that is still under way
        return self._stray(scene) if self._random.random() < self._mess else self._answer(scene)

    def _answer(self, scene: Scene) -> Act:
        random, question, flow = self._random, scene.question, scene.state.flow
        field = scene.graph.plan.field(flow.entry, flow.visit.node, question.field) if flow and question.field else None
        match question.kind:
            case "job":
                return Wait(SLOW)
            case "signal":
                return self._sit_out(scene)
            case "field" if field:
                return Caller(self._value(field, scene))
            case "choice" | "which" if len(question.options) > 1:
                return Caller(random.choice(PLACES[: len(question.options)]))
            case "consent" | "offer" | "choice" | "which":
                return Caller("no" if random.random() < self._mess / 2 else "yes")
            case "change" | "halt":
                return Caller(self._correction(scene) if random.random() < 0.8 else "okay")
            case "talk":
                return Caller(random.choice(["that's all", "can you tell me more?"]))
        if scene.state.finished and random.random() < 0.3:
            return Caller(self._correction(scene))
        more = scene.graph.plan.intents and (scene.state.idle == "how_can_i_help" or random.random() < 0.3)
        return Caller(self._request(scene) if more else "no, that's all")

    def _stray(self, scene: Scene) -> Act:
        random, graph = self._random, scene.graph
        match random.choices("correct digress ask mumble aside exit pause leave".split(), (9, 3, 2, 3, 5, 2, 1, 1))[0]:
            case "correct":
                return Caller(self._correction(scene))
            case "digress" if graph.plan.intents:
                return Caller(self._request(scene))
            case "ask" if graph.answers:
                return Caller(random.choice(list(graph.answers)[:20]))
            case "aside":
                return Caller(random.choice(ASIDES + ["none of those"] * 9 * (scene.question.kind == "choice")))
            case "exit":
                return Caller(random.choice(EXITS))
            case "pause":
                return Wait(LONG_PAUSE)
            case "leave":
                return HangUp()
        return Caller(random.choice(MUMBLES))

    def _sit_out(self, scene: Scene) -> Act:
        deadlines = [wait.step.deadline for wait in jobs.waits(scene.state) if wait.step.deadline]
        signal = self._outside.signal(scene)
        if deadlines and not (signal and self._random.random() < 0.7):
            return Wait(math.ceil((min(deadlines) - scene.now).total_seconds()) + 1)
        return signal or HangUp()

    def _request(self, scene: Scene) -> str:
        return self._random.choice(self._random.choice(scene.graph.plan.intents).intent)

    def _correction(self, scene: Scene) -> str:
        """Of a field that has a value, or of one that is never asked for and must be volunteered."""
        flow = scene.flow
        fields = [field for field in scene.graph.plan.fields[flow.entry].values() if field.kind] if flow else []
        if not (fields := [field for field in fields if flow and (field.name in flow.values or not field.required)]):
            return "okay"
        field = self._random.choice(fields)
        wording = self._random.choice(["actually, make it {1}", "change the {0} to {1}"])
        return wording.format(field.label, self._value(field, scene))

    def _value(self, field: Field, scene: Scene) -> str:
        readers = [node.name for node in scene.graph.nodes.values() if node.form and field.name in node.form.fields]
        constants = self._setting.constants[self._random.choice(readers)]
        return an_answer(field, Context(scene.now, scene.graph.locale), self._random, constants)
