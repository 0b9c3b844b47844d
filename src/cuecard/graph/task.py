"""Tasks: the only place for I/O. Calling one builds a job and runs nothing."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

from pydantic import PydanticSchemaGenerationError, ValidationError

from .codec import Codec, digest
from .errors import GraphError

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

current_key: ContextVar[str] = ContextVar("job_key")


def job_key() -> str:
    """Inside a task, a key that stays the same across retries and is unique to one consent."""
    try:
        return current_key.get()
    except LookupError:
        raise GraphError("job_key() works only inside a running task. Call it there, not in a node.") from None


@dataclass(frozen=True)
class Job(Generic[T_co]):
    """A task with its arguments as JSON. Pass it to `call.run`, `call.start` or `call.commit`."""

    task: "Runnable"
    arguments: dict[str, Any]

    @cached_property
    def key(self) -> str:
        return f"{self.task.name}:{digest(self.arguments)}"

    def __format__(self, spec: str) -> str:
        raise GraphError(f"{self.task.name}(...) is a job and not its result. Write call.run({self.task.name}(...)).")

    def __bool__(self) -> bool:
        return bool(format(self))

    def __await__(self) -> Any:
        raise GraphError(
            f"{self.task.name}(...) builds a job, which a node passes to call.run(...). "
            f"To use its code from another task, await {self.task.name}.function(...)."
        )


@dataclass(kw_only=True, eq=False)
class Runnable:
    """What the engine knows about anything that runs as a job."""

    name: str
    writes: bool = False
    idempotent: bool = False
    timeout: float = 30
    retries: int = 2

    @property
    def result(self) -> Codec:
        raise NotImplementedError


class Task(Runnable, Generic[P, T]):
    def __init__(self, function: Callable[P, Awaitable[T]], **options: Any) -> None:
        super().__init__(**options)
        if not inspect.iscoroutinefunction(function):
            raise GraphError(f"The task {self.name} must be `async def`. Wrap blocking calls in asyncio.to_thread.")
        self.function: Callable[P, Awaitable[T]] = function
        self.signature = inspect.signature(function)
        self.__doc__ = function.__doc__
        kinds = {one.kind for one in self.signature.parameters.values()}
        self._has_keywords = inspect.Parameter.KEYWORD_ONLY in kinds
        if kinds - {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}:
            raise GraphError(f"Every parameter of the task {self.name} needs a name. Replace *args, **kwargs and `/`.")

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    def _codec(self, name: str) -> Codec:
        try:
            return Codec(self.hints.get(name, Any))
        except PydanticSchemaGenerationError:
            raise GraphError(
                f"The task {self.name} uses {self.hints[name]}, which cannot be stored as JSON. "
                "Make it a dataclass or a Pydantic model."
            ) from None

    @cached_property
    def parameters(self) -> dict[str, Codec]:
        return {name: self._codec(name) for name in self.signature.parameters}

    @cached_property
    def result(self) -> Codec:
        return self._codec("return")

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Job[T]:
        values: Iterable[Any] = args
        if kwargs or len(args) != len(self.parameters) or self._has_keywords:
            (bound := self.signature.bind(*args, **kwargs)).apply_defaults()
            values = bound.arguments.values()
        arguments = {}
        for (name, codec), value in zip(self.parameters.items(), values, strict=True):
            try:
                arguments[name] = codec.dump(value)
            except ValidationError as error:
                raise TypeError(
                    f"The argument {name} of {self.name} does not fit: {error.errors()[0]['msg']}"
                ) from None
        return Job(self, arguments)

    async def perform(self, arguments: dict[str, Any]) -> Any:
        """Run the function on JSON arguments and give its result as JSON."""
        function: Callable[..., Awaitable[T]] = self.function
        values = {name: self.parameters[name].load(data) for name, data in arguments.items()}
        data = self.result.dump(await function(**values))
        self.result.load(data)  # What cannot be read back must fail here, once.
        return data
