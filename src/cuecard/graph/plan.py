"""What follows from a graph's declarations: its flows, their fields, and the mistakes in them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property

from .codec import digest
from .errors import GraphError
from .fields import Field
from .node import Node


class Plan:
    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes = dict(nodes)
        for node in nodes.values():
            self._check_declarations(node)
        entries = [node for node in nodes.values() if node.opens_a_flow]
        starts = [node for node in entries if node.start]
        if len(starts) > 1:
            raise GraphError(f"{starts[0].name} and {starts[1].name} both have start=True. Keep it on one.")
        if not any(node.start or node.intent for node in entries):
            raise GraphError("Nothing opens the conversation. Give a node start=True or intent=[...].")
        self.start = starts[0] if starts else None
        self.intents = [node for node in entries if node.intent]
        self.repairs: dict[str, str] = {node.replaces: node.name for node in entries if node.replaces}
        self.amenders = {amended: node.name for node in entries for amended in node.amends}
        self.flows = {node.name: self.reach([node.name]) for node in entries}
        reached = {name for flow in self.flows.values() for name in flow}
        if lost := [name for name in nodes if name not in reached]:
            raise GraphError(
                f"No path leads to the node {lost[0]}. Add it to another node's to=[...], or give it intent=."
            )
        declared = {entry: self._fields_of(flow) for entry, flow in self.flows.items()}
        self.fields = {entry: _merged(fields, f"the flow {entry}") for entry, fields in declared.items()}
        kept = [field for field in self._fields_of(nodes) if field.declared.keep]
        self.kept = _merged(kept, "the fields with keep=True")
        self.keeps = {entry: {one.name for one in fields if one.declared.keep} for entry, fields in declared.items()}
        self.sensitive = {field.name for field in self._fields_of(nodes) if field.declared.sensitive}

    def _check_declarations(self, node: Node) -> None:
        for target in (*node.to, *node.amends):
            if target not in self.nodes:
                raise GraphError(
                    f"The node {node.name} names {target!r}, which is not a node. {suggest(target, self.nodes)}"
                )
        if writers := [tool for tool in node.tools if tool.writes]:
            name = getattr(writers[0], "name", "An MCP tool")
            raise GraphError(f"{name} writes, so it cannot be in tools= of the node {node.name}. Use call.commit(...).")

    def reach(self, names: Iterable[str]) -> list[str]:
        """The nodes that `to=` leads to from these, nearest first."""
        queue = list(dict.fromkeys(names))
        found = set(queue)
        for name in queue:
            for target in self.nodes[name].to:
                if target not in found:
                    found.add(target)
                    queue.append(target)
        return queue

    def _fields_of(self, names: Iterable[str]) -> list[Field]:
        forms = dict.fromkeys(self.nodes[name].form for name in names)
        return [field for form in forms if form for field in form.fields.values()]

    def loops(self, name: str) -> bool:
        return name in self.reach(self.nodes[name].to)

    def field(self, entry: str, node: str, name: str) -> Field | None:
        """A flow's field, as the current node declares it if it does."""
        form = self.nodes[node].form
        return (form.fields.get(name) if form else None) or self.fields[entry].get(name)

    def shared_field(self, node: str, name: str) -> Field | None:
        """A field of another flow that this node is in, or of the flow that amends it."""
        entries = [entry for entry, flow in self.flows.items() if node in flow or entry == self.amenders.get(node)]
        return next((self.fields[entry][name] for entry in entries if name in self.fields[entry]), None)

    @cached_property
    def fingerprint(self) -> str:
        """Changes when a deploy changes what a checkpoint refers to."""
        shapes = [
            (name, node.to, node.opens_a_flow, node.form and list(node.form.fields))
            for name, node in self.nodes.items()
        ]
        types = [(f.name, _shape(f), f.declared.fact) for f in self._fields_of(self.nodes)]
        return digest(shapes, types)[:8]


def _shape(field: Field) -> str:
    annotation = field.type[0]
    inside = getattr(annotation, "__members__", None) or getattr(annotation, "__annotations__", None) or ()
    return f"{annotation}{list(inside)}{getattr(getattr(field.kind, 'item', None), 'choices', '')}"


def _merged(fields: list[Field], where: str) -> dict[str, Field]:
    merged: dict[str, Field] = {}
    for field in fields:
        first = merged.setdefault(field.name, field)
        forms = f"{first.form.model.__name__} and {field.form.model.__name__}"
        if first.type[0] != field.type[0] or (first.kind and field.kind and first.type != field.type):
            raise GraphError(
                f"In {where}, the field {field.name!r} has two types, in {forms}. Give them one type, or rename one."
            )
        if first.declared.fact != field.declared.fact:
            raise GraphError(
                f"In {where}, {field.name!r} is a Fact() in only one of {forms}. Make it one in both, or rename one."
            )
    return merged


def suggest(name: str, known: Iterable[str]) -> str:
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known[:20]) or 'none'}."


def undeclared_target(node: Node, target: str, nodes: Mapping[str, Node]) -> GraphError:
    if target not in nodes:
        return GraphError(f"The node {node.name} routes to {target!r}, which is not a node. {suggest(target, nodes)}")
    return GraphError(f"The node {node.name} routes to {target!r} without declaring it. Add to={[*node.to, target]}.")


def write_outside_commit(node: Node, task: str) -> GraphError:
    return GraphError(f"The node {node.name} runs {task}, which writes. Use call.commit({task}(...), confirm=...).")


def unknown_field(node: Node, name: str, known: Iterable[str]) -> GraphError:
    return GraphError(
        f"The node {node.name} names the field {name!r}, which no form in its flow has. {suggest(name, known)}"
    )
