"""An utterance together with the moment that it was said in: what the readers share."""

from collections.abc import Sequence
from functools import lru_cache

from cuecard.engine.commands import Command, No, Set, Yes
from cuecard.engine.scene import Listener, Scene
from cuecard.graph.plan import Plan
from cuecard.kinds import Kind, Speech
from cuecard.kinds.language.speech import word_stems
from cuecard.kinds.text import TextKind
from cuecard.kinds.yes_no import YesNoKind

from .sheet import Sheet, Span

stems_of = lru_cache(maxsize=1024)(word_stems)


@lru_cache(maxsize=1024)
def vocabulary(plan: Plan, entry: str) -> frozenset[str]:
    """The words that a flow itself uses for its task, which need no explaining while it runs."""
    node = plan.nodes[entry]
    kinds = [field.kind for field in plan.fields[entry].values() if field.kind]
    return stems_of(" . ".join([*node.intent, node.title])).union(*(kind.about.words | kind.nouns for kind in kinds))


class Situation:
    def __init__(self, speech: Speech, scene: Scene, alternatives: Sequence[str]) -> None:
        self.speech, self.scene, self.question = speech, scene, scene.question
        self.active = scene.state.flow is not None
        self.whole = Span(0, len(speech))
        self.asked_words = stems_of(self.question.line.text) if self.question.kind != "open" else frozenset()
        familiar = vocabulary(scene.graph.plan, scene.state.flow.entry) if scene.state.flow else frozenset()
        self.sheet = Sheet(speech, familiar | self.asked_words)
        self.listeners = scene.listeners()
        others = [Speech(alternative) for alternative in alternatives]
        for listener in self.listeners:
            listener.context.alternatives = others
        self.asked = next((listener for listener in self.listeners if listener.context.asked), None)
        self.asked_kind: Kind | None = self.asked.field.kind if self.asked else None
        self.free_text = isinstance(self.asked_kind, TextKind) and self.question.kind == "field"
        self.asks_a_bool = isinstance(self.asked_kind, YesNoKind) and self.question.kind == "field"
        self.wants_yes_or_no = self.asks_a_bool or self.question.kind in ("consent", "offer", "which")

    def listener(self, name: str) -> Listener | None:
        return next((listener for listener in self.listeners if listener.field.name == name), None)

    def plain_answer(self, yes: bool) -> Command:
        if self.asks_a_bool and self.asked:
            return Set(self.asked.field.name, self.speech.text[:80], yes)
        return Yes() if yes else No()
