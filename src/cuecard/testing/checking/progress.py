"""Whether the caller's answers get them anywhere."""

from collections import Counter
from dataclasses import dataclass, field, replace

from cuecard.engine.checkpoint import Checkpoint, Question
from cuecard.engine.commands import Choose, Command, Set, Yes
from cuecard.engine.jobs import LONG_PAUSE
from cuecard.engine.scene import Scene
from cuecard.graph.codec import digest

from .findings import Finding

Spot = tuple[int, str, str, str | None]  # a flow, its node, and the kind and field of a question there
_GRAPHS_OWN = ("field", "choice", "consent", "halt")


def spot_of(state: Checkpoint) -> Spot | None:
    flow, question = state.flow, state.question
    if state.ended or not (flow and question and question.kind in _GRAPHS_OWN) or question.aside:
        return None
    return flow.id, flow.visit.node, question.kind, question.field


@dataclass
class Progress:
    answered: Counter[Spot] = field(default_factory=Counter)  # how often a good answer was given at each
    asked: frozenset[str] = (
        frozenset()
    )  # each question with the values then, while answers were good and nothing was explained
    last: tuple[Question, bool] | None = None  # the one just answered well, and whether by yes or no
    explained: bool = False  # the graph has said something of its own since

    def copy(self) -> "Progress":
        return replace(self, answered=self.answered.copy())

    def heard(self, before: Checkpoint, commands: list[Command], after: Checkpoint) -> bool:
        """Note what the caller said. True if it was a good answer to the question."""
        spot, question = spot_of(before), before.question
        answers = [command for command in commands if question and _answers(command, question, after)]
        # After a long pause the engine looks everything up again, and rightly asks afresh.
        if not (spot and question and answers) or after.at - before.at >= LONG_PAUSE:
            self.asked, self.last = frozenset(), None
            return False
        self.answered[spot] += 1
        self.asked |= {_asking(before)}
        self.last = question, any(isinstance(one, Yes) or type(getattr(one, "value", 0)) is bool for one in answers)
        return True

    def repeated(self, scene: Scene) -> Finding | None:
        """An answer was thrown away and asked for again, with no word of why."""
        state, question, spot = scene.state, scene.question, spot_of(scene.state)
        if self.explained or (state.flow and state.flow.visit.halt):
            self.asked = frozenset()
        if not (spot and self.last) or _asking(state) not in self.asked:
            return None
        last, yes_or_no = self.last
        if yes_or_no and last.line != question.line:
            return None  # After "Is that right?" or "Another one?", the caller knows why.
        detail = "The caller answers, and is asked the same again with no reason given."
        return Finding("repeated question", spot[1], question.field or question.kind, detail, question.line.text)


def _asking(state: Checkpoint) -> str:
    assert state.flow and state.question
    return digest(spot_of(state), state.question.line.text, state.flow.data)


def _answers(command: Command, question: Question, after: Checkpoint) -> bool:
    if question.kind == "halt":
        return True
    if question.kind == "consent":
        return isinstance(command, Yes)
    if question.kind == "choice":
        return isinstance(command, Choose) and len(command.positions) == 1 and command.sure
    doubt = after.flow.reopened.get(question.field or "") if after.flow else None
    refused = doubt is not None and doubt != Set(doubt.field, "")
    return isinstance(command, Set) and command.field == question.field and command.complete and not refused
