"""A checkpoint as the rest of the program reads it: what is being listened for, and what is known."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cuecard.graph.fields import Field
from cuecard.graph.graph import Graph
from cuecard.graph.node import Node
from cuecard.kinds import Context

from .checkpoint import Checkpoint, Flow, Line, Question
from .trail import sealed_fields
from .values import listening


@dataclass(slots=True, eq=False)
class Listener:
    """A field that is being listened for."""

    field: Field
    context: Context
    data: Any = None  # its value as JSON
    active: bool = True  # it belongs to the active flow
    sealed: bool = False
    echoed: bool = False  # the last reply said it back
    order: int = 0  # in the flow's forms


@dataclass
class Scene:
    graph: Graph
    state: Checkpoint
    now: dt.datetime
    also_asked: tuple[str, ...] = ()

    @property
    def question(self) -> Question:
        return self.state.question or Question("open", Line(""))

    @property
    def flow(self) -> Flow | None:
        """The active flow, or the one that just finished."""
        return self.state.flow or self.state.finished

    @property
    def node(self) -> Node | None:
        return self.graph.nodes[self.state.flow.visit.node] if self.state.flow else None

    @property
    def missing(self) -> list[str]:
        node, flow = self.node, self.state.flow
        return [name for name in node.form.required if name not in flow.values] if node and node.form and flow else []

    @property
    def is_ready(self) -> bool:
        return self.flow is not None and not self.missing and not self.flow.reopened

    def listeners(self) -> list[Listener]:
        """The field that was asked for, then the active flow's, then those of the flows under it."""
        found: dict[str, Listener] = {}
        for flow in listening(self.state):
            for listener in self._listeners_of(flow):
                if flow is self.state.flow or listener.data is not None or flow is not self.state.finished:
                    found.setdefault(listener.field.name, listener)
        if self.state.flow is None:
            for field in self.graph.plan.kept.values():
                if field.kind and field.name not in found:
                    found[field.name] = self._listener(field, self._kept(field.name))
        return sorted(found.values(), key=lambda listener: not listener.context.asked)

    def listeners_for(self, entry: str) -> list[Listener]:
        """For a flow that is about to begin."""
        plan = self.graph.plan
        fields = [field for field in plan.fields[entry].values() if field.kind]
        listeners = [self._listener(f, self._kept(f.name) if f.name in plan.keeps[entry] else None) for f in fields]
        for order, listener in enumerate(listeners):
            listener.order = order
        return listeners

    def _kept(self, name: str) -> Any:
        return self.state.kept[name].value if name in self.state.kept else None

    def _listener(self, field: Field, data: Any) -> Listener:
        current = None if data is None else field.codec.load(data)
        return Listener(field, Context(self.now, self.graph.locale, current=current), data)

    def _listeners_of(self, flow: Flow) -> list[Listener]:
        plan, listeners = self.graph.plan, list[Listener]()
        form, question = plan.nodes[flow.visit.node].form, self.question
        active, sealed = flow is self.state.flow, sealed_fields(flow)
        latest: dict[type, Context] = {}
        for name, field in {**plan.fields[flow.entry], **(form.fields if form else {})}.items():
            if field.kind is None:
                continue
            listener = self._listener(field, flow.values[name].value if name in flow.values else None)
            context, listener.echoed = listener.context, name in self.state.echoed
            listener.active, listener.sealed = active, name in sealed
            beneath = name == question.beneath and (question.kind == "which" or not field.kind.open_ended)
            context.asked = active and (name == question.field or name in self.also_asked or beneath)
            context.parts = flow.reopened[name].parts if name in flow.reopened else None
            context.cleared = None if flow.cleared.get(name) is None else field.codec.load(flow.cleared[name])
            if earlier := latest.get(type(field.kind)):
                context.after, earlier.before = earlier.current, context.current
            if getattr(field.kind, "tense", "") != "past":  # A birth date is no start or end of anything.
                latest[type(field.kind)] = context
            listener.order = len(listeners)
            listeners.append(listener)
        return listeners

    @cached_property
    def values(self) -> dict[str, Any]:
        """Every field of the flow as JSON, None when unset, as its validators leave it."""
        flow, plan = self.flow, self.graph.plan
        if flow is None:
            return {name: slot.value for name, slot in self.state.kept.items()}
        data, fields = flow.data, plan.fields[flow.entry]
        given = [field for name, field in fields.items() if data.get(name) is not None]
        forms = {form: form.transformed(data) for form in {field.form for field in given}}
        return dict.fromkeys(fields) | {one.name: forms[one.form].get(one.name, data[one.name]) for one in given}

    @property
    def suggestions(self) -> list[str]:
        question, flow = self.question, self.state.flow
        if self.state.ended:
            return []
        if question.kind in ("consent", "offer") or (question.kind == "which" and len(question.options) == 1):
            return ["Yes", "No"]
        if question.kind in ("choice", "which"):
            return question.options
        if question.kind == "open":
            return [node.intent[0] for node in self.graph.plan.intents[:4]]
        field = self.graph.plan.field(flow.entry, flow.visit.node, question.field) if flow and question.field else None
        if field is None or field.kind is None or field.declared.sensitive:
            return []
        if self.state.suggestions and self.state.next_field == field.name:
            return self.state.suggestions
        return field.kind.suggestions(Context(self.now, self.graph.locale))[:8]
