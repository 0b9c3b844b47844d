"""A turn that has been understood and stepped, but not kept."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.effects import Effect, Say
from cuecard.engine.events import Heard, Hearing
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.understanding.extraction import Decision, decide
from cuecard.understanding.meaning import Meanings
from cuecard.understanding.reader import Parsed, Understood, check_size

from .reply import Reply, Trace

Response = str | Mapping[str, Any] | None


@dataclass
class Utterance:
    text: str
    alternatives: Sequence[str] = ()
    id: str | None = None
    hearing: Hearing | None = None  # by default, all that had been said when it arrived
    keyed: bool = False  # typed on a keypad, which no model can read better
    after: int | None = None  # these three are as in Conversation.turn
    wait: bool | float = False
    before_reply: Callable[[], Awaitable[None]] | None = None
    trace: Trace = field(default_factory=Trace)
    _begun: float = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        check_size(self.text, self.alternatives)
        # Half of a surrogate pair is valid JSON, but no store can hold it.
        self.text, *self.alternatives = (
            one.encode(errors="replace").decode() for one in (self.text, *self.alternatives)
        )

    def read(self, scene: Scene, meanings: Meanings | None, *, can_talk: bool) -> Understood:
        return self.understand(self.parse(scene), meanings, can_talk=can_talk)

    def parse(self, scene: Scene) -> Parsed:
        self._begun = time.perf_counter()
        return Parsed(self.text, scene, self.alternatives)

    def understand(self, parsed: Parsed, meanings: Meanings | None, *, can_talk: bool) -> Understood:
        understood = parsed.understood(meanings, can_talk=can_talk)
        understood.settled |= self.keyed
        self.trace.timings["understand"] = time.perf_counter() - self._begun
        return understood


class Proposal:
    """Nothing has been stored, said or run. `reply` shows what would be said, in the author's words."""

    def __init__(self, utterance: Utterance, scene: Scene, understood: Understood) -> None:
        started, trace = time.perf_counter(), utterance.trace
        self.utterance, self.scene, self.private = utterance, scene, understood.private
        consulted = trace.prompt is not None and trace.response is not None and not understood.settled
        self.decision = decide(trace.response, scene, understood) if consulted else Decision(understood.commands)
        self.event = Heard(
            scene.now,
            self.decision.commands,
            utterance.hearing or Hearing(),
            self.decision.next_field,
            self.decision.suggestions,
        )
        self.state: Checkpoint
        self.effects: list[Effect]
        self.state, self.effects = step(scene.graph, scene.state, self.event)
        self.after = Scene(scene.graph, self.state, scene.now)
        trace.reader = "model" if consulted else "encoder" if understood.candidates else "parser"
        trace.commands, trace.rejected = [] if self.private else self.decision.commands, self.decision.rejected
        trace.timings["engine"] = time.perf_counter() - started

    @property
    def reply(self) -> Reply:
        message = " ".join(effect.line.text for effect in self.effects if isinstance(effect, Say))
        trace = self.utterance.trace
        return Reply.of(self.after, message, model_calls=int(trace.prompt is not None), trace=trace)
