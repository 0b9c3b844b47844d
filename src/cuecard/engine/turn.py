"""The working copy of one step: the checkpoint being changed, and the effects so far."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Any

from cuecard.graph.actions import Words
from cuecard.graph.fields import Field
from cuecard.graph.graph import Graph
from cuecard.kinds import Context
from cuecard.kinds.kind import listed

from .checkpoint import Checkpoint, Flow, Line, Question
from .effects import Changed, Effect

HIDDEN = "[hidden]"


@dataclass
class Turn:
    graph: Graph
    state: Checkpoint
    now: dt.datetime
    lines: list[Line] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    heard: dict[tuple[int, str], Any] = field(default_factory=dict)  # by flow and field, the value before this step
    consent: str | None = None  # what the caller just said yes to
    expired: bool = False  # it came after a long pause, so look-ups are made again
    aside: Question | None = None  # asked in place of the graph's question, for one turn
    greeting: Line | None = None
    bad_signal: str = ""  # why a signal's value was turned down
    picked: str = ""  # the option that the caller just chose
    hint: str = ""  # said after the question
    quiet: bool = False  # leave the question unasked
    opening: str = ""  # the words that started the flow in this step
    news_from: int | None = None  # the flow whose background job just finished
    cleared: set[str] = field(default_factory=set)
    ran: set[str] = field(default_factory=set)  # nodes

    def say(self, words: Words | None) -> None:
        if words:
            self.lines.append(line_of(words))

    def text(self, name: str, /, **values: str) -> str:
        return self.graph.lines(name, self.state.number, **values)

    def tell(self, name: str, /, *, exact: bool = False, **values: str) -> None:
        """Say a built-in line, unless this reply has it already."""
        if (line := Line(self.text(name, **values), exact=exact)).text and line not in self.lines:
            self.lines.append(line)

    def listed(self, words: list[str], joiner: str = "and") -> str:
        return listed(words, self.text(joiner))

    def field(self, flow: Flow, name: str) -> Field | None:
        return self.graph.plan.field(flow.entry, flow.visit.node, name)

    @property
    def context(self) -> Context:
        return Context(self.now, self.graph.locale)

    def changed(self, name: str, before: Any, value: Any, why: str, quote: str | None = None) -> None:
        if before == value:
            return
        if name in self.graph.plan.sensitive:
            before, value, quote = (None if one is None else HIDDEN for one in (before, value, quote))
        self.effects.append(Changed(name, value, why, before, quote))


def line_of(words: Words) -> Line:
    return Line(words) if isinstance(words, str) else Line(words.fallback, cue=words.instruction)
