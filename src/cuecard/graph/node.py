"""A node: a pure function, and what its decorator and signature declare."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_type_hints

from .actions import Action
from .call import Call
from .errors import GraphError
from .fields import FormSpec, spec_of
from .form import Form
from .producer import Tool

RepairName = Literal[
    "repeat", "hold", "dont_know", "why", "restart", "cancel", "robot", "person", "goodbye", "help", "question", "stuck"
]


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    function: Callable[..., Action]
    start: bool
    intent: Sequence[str]
    to: Sequence[str]
    title: str
    instructions: str
    tools: Sequence[Tool]
    amends: Sequence[str]
    replaces: RepairName | None
    lead: Literal["graph", "model"]

    @property
    def titled(self) -> bool:
        return self.title != self.name.replace("_", " ")

    @property
    def opens_a_flow(self) -> bool:
        return bool(self.start or self.intent or self.amends or self.replaces)

    @cached_property
    def _parameters(self) -> dict[str, type[Form] | None]:
        """Each parameter's form, or None for the call."""
        try:
            hints = get_type_hints(self.function)
        except NameError as error:
            raise GraphError(
                f"The node {self.name} names a type that is not defined at module level: {error}."
            ) from None
        parameters: dict[str, type[Form] | None] = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            hint: Any = hints.get(name, Call if name == "call" else None)
            if isinstance(hint, type) and issubclass(hint, Form | Call):
                parameters[name] = hint if issubclass(hint, Form) else None
            elif parameter.default is parameter.empty:
                raise GraphError(f"Annotate `{name}` of the node {self.name} with a Form subclass or with Call.")
        if sum(form is not None for form in parameters.values()) > 1:
            raise GraphError(f"The node {self.name} takes two forms. Make one form that inherits from both.")
        return parameters

    @cached_property
    def form(self) -> FormSpec | None:
        return next((spec_of(model) for model in self._parameters.values() if model), None)

    def run(self, form: Form | None, call: Call) -> Action:
        return self.function(**{name: form if model else call for name, model in self._parameters.items()})
