"""The graph that authors add nodes and tasks to."""

import datetime as dt
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, overload
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .actions import Action, End, Fields, Words, names
from .answers import load_answers
from .codec import digest
from .errors import GraphError
from .lines import Lines
from .node import Node, RepairName
from .plan import Plan
from .producer import Producer, Tool
from .source import check_routes, check_steps, sources_of
from .task import P, Runnable, T, Task

F = TypeVar("F", bound=Callable[..., Action])


class Graph:
    """An agent: its nodes, its tasks, and what it knows about the business.

    `answers` maps questions to answers, or is the path of a Markdown or CSV file. `person` is where
    built-in hand-overs go. `lines` rewords built-in lines, and `wording="natural"` lets the model.
    """

    def __init__(
        self,
        name: str,
        *,
        greeting: Words | None = None,
        timezone: str = "UTC",
        locale: str = "en-US",
        person: str | None = None,
        answers: Mapping[str, str] | str | PathLike[str] | None = None,
        lines: Mapping[str, str | Sequence[str]] | None = None,
        wording: Literal["exact", "natural"] = "exact",
    ) -> None:
        try:
            self.zone = ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise GraphError(f"Unknown time zone {timezone!r}. Use an IANA name such as 'America/New_York'.") from None
        if not re.fullmatch(r"[A-Za-z]{2,3}[-_][A-Za-z]{2}", locale):
            raise GraphError(f"The locale {locale!r} needs a language and a country, such as 'en-US' or 'en-GB'.")
        if wording not in ("exact", "natural"):
            raise GraphError(f"wording={wording!r} must be 'exact' or 'natural'.")
        self.name, self.greeting, self.locale, self.person, self.wording = name, greeting, locale, person, wording
        self.answers = load_answers(Path(answers)) if isinstance(answers, str | PathLike) else dict(answers or {})
        self.lines = Lines(lines or {})
        self.nodes: dict[str, Node] = {}
        self.tasks: dict[str, Runnable] = {}

    @overload
    def node(self, function: F, /) -> F: ...
    @overload
    def node(
        self,
        /,
        *,
        name: str | None = None,
        start: bool = False,
        intent: Fields = (),
        to: str | Sequence[str | End] = (),
        title: str | None = None,
        instructions: str = "",
        tools: Sequence[Tool] = (),
        amends: Fields = (),
        replaces: RepairName | None = None,
        lead: Literal["graph", "model"] = "graph",
    ) -> Callable[[F], F]: ...
    def node(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        start: bool = False,
        intent: Fields = (),
        to: str | Sequence[str | End] = (),
        title: str | None = None,
        instructions: str = "",
        tools: Sequence[Tool] = (),
        amends: Fields = (),
        replaces: RepairName | None = None,
        lead: Literal["graph", "model"] = "graph",
    ) -> F | Callable[[F], F]:
        """Add a node.

        `start` opens the conversation, `intent` phrases start a flow, and `to` declares where it may route.
        `title` finishes "I can help you...". `instructions` and `tools` make up its card. `amends` takes
        corrections after another node's commit, and `replaces` takes over a built-in repair.
        `lead="model"` lets the model pick which missing field to ask for next.
        """

        def add(function: F) -> F:
            called = name or function.__name__
            if inspect.iscoroutinefunction(function):
                raise GraphError(
                    f"The node {called} is async. Nodes are re-run, so they must be plain functions: "
                    "move the I/O to a @graph.task and use call.run(...)."
                )
            if called in self.nodes:
                raise GraphError(f"Two nodes are named {called}. Rename one, or pass name=.")
            if replaces not in (None, *get_args(RepairName)):
                raise GraphError(f"replaces={replaces!r} must be one of {', '.join(get_args(RepairName))}.")
            targets = [target for target in ([to] if isinstance(to, str) else to) if not isinstance(target, End)]
            label = title or called.replace("_", " ")
            self.nodes[called] = Node(
                called,
                function,
                start,
                names(intent),
                targets,
                label,
                instructions,
                tools,
                names(amends),
                replaces,
                lead,
            )
            self.__dict__.pop("plan", None)
            return function

        return add(function) if function else add

    @overload
    def task(self, function: Callable[P, Awaitable[T]], /) -> Task[P, T]: ...
    @overload
    def task(
        self,
        /,
        *,
        name: str | None = None,
        writes: bool = False,
        idempotent: bool = False,
        timeout: float = 30,
        retries: int = 2,
    ) -> Callable[[Callable[P, Awaitable[T]]], Task[P, T]]: ...
    def task(self, function: Any = None, /, *, name: str | None = None, **options: Any) -> Any:
        """Add a task. One that `writes` runs only through `call.commit`, and is retried only if `idempotent`.

        `timeout` is in seconds and covers all its tries.
        """

        def add(function: Callable[P, Awaitable[T]]) -> Task[P, T]:
            task = Task(function, name=name or function.__name__, **options)
            self._add(task)
            return task

        return add(function) if function else add

    def producer(
        self,
        instructions: str,
        *,
        tools: Sequence[Tool] = (),
        returns: type[T],
        bound: Fields = (),
        name: str | None = None,
        steps: int = 12,
        tokens: int = 50_000,
        timeout: float = 120,
    ) -> Producer[T]:
        """Add a task that the slow model carries out, within `steps` model calls, `tokens` and `timeout` seconds.

        `bound` names the tool parameters that every call of the producer must supply.
        """
        producer: Producer[T] = Producer(
            name=name or f"producer_{digest(instructions, str(returns))[:6]}",
            instructions=instructions,
            tools=tools,
            returns=returns,
            bound=names(bound),
            steps=steps,
            tokens=tokens,
            timeout=timeout,
            retries=0,
        )
        self._add(producer)
        return producer

    def local(self, moment: dt.datetime) -> dt.datetime:
        """A moment in this graph's zone. One without an offset is taken to be in it already."""
        return moment.astimezone(self.zone) if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def _add(self, task: Runnable) -> None:
        if self.tasks.setdefault(task.name, task) is not task:
            raise GraphError(f"Two tasks are named {task.name}. Rename one, or pass name=.")

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.nodes)

    def check(self) -> None:
        """Raise GraphError for any mistake that shows without running. Every agent does this when it loads."""
        sources = list(sources_of(self.nodes.values()))
        for source in sources:
            check_routes(source, self.nodes)
        plan = self.plan
        for source in sources:
            check_steps(source, plan)
