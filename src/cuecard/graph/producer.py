"""Producers: tasks that the slow model carries out with tools."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeAlias

from .codec import Codec, plain
from .task import Job, Runnable, T, Task


@dataclass(frozen=True)
class MCP:
    """Tools from an MCP server: a URL, or a command as a list. Only the tools named here are offered.

    The server's own claim that a tool is read-only is not trusted, so name each under `reads` or `writes`.
    """

    server: str | Sequence[str]
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    headers: dict[str, str] = field(default_factory=dict, repr=False)


Tool: TypeAlias = Task[..., Any] | MCP


@dataclass(kw_only=True, eq=False)
class Producer(Runnable, Generic[T]):
    instructions: str
    tools: Sequence[Tool]
    returns: Any
    bound: Sequence[str]
    steps: int
    tokens: int

    @cached_property
    def result(self) -> Codec:
        return Codec(self.returns)

    def __call__(self, request: Any, /, **bound: Any) -> Job[T]:
        """The model sees `request`. Each keyword fills the tools' parameter of that name, unseen by the model."""
        if missing := [name for name in self.bound if name not in bound]:
            raise TypeError(f"{self.name}(...) needs {missing[0]}=, which the model may not choose")
        return Job(self, {"request": plain(request), "bound": plain(bound)})
