"""A graph, with the store and the models that it runs on."""

import asyncio
import datetime as dt
import os
import secrets
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar
from weakref import WeakValueDictionary

from cuecard.engine import jobs
from cuecard.engine.checkpoint import CheckpointError
from cuecard.engine.events import Finished, Settled
from cuecard.engine.secrets import masked, secrets_in
from cuecard.graph.graph import Graph
from cuecard.kinds.phone import e164
from cuecard.models import Model, OpenAI, model_named
from cuecard.models.minilm import default_encoder
from cuecard.stores import IN_MEMORY, Store, Write, open_store
from cuecard.understanding.meaning import Encoder, Meanings

from . import retention
from .conversation import Conversation, checked_id
from .crew import Crew
from .encoding import EncoderThread
from .errors import NotNow
from .fast_model import FastModel
from .hooks import Hooks, log
from .journal import Journal
from .machine import Machine
from .proposal import Utterance
from .runner import Runner

T = TypeVar("T")


@dataclass(frozen=True)
class Waiting:
    """A conversation that is paused at `call.wait_for`."""

    conversation: str
    name: str
    id: str
    state: dict[str, Any]
    deadline: dt.datetime | None


class Agent:
    """Runs a graph's conversations. Use it in `async with`, or call `close()`.

    `store` is a file's path, a postgresql:// URL, "memory" or a Store, and by default a file in the user's data
    folder. `model` is the fast model, which gets `deadline` seconds a call, and `slow_model` carries out producers.
    A job gets `grace` seconds before its holding line. With `isolate_tasks=False`, tasks and the encoder run on your
    own event loop. On PostgreSQL, `worker=False` leaves all jobs to other processes. With `preload=False`, the encoder
    is loaded by `load_encoder()` or the first turn.
    """

    def __init__(
        self,
        graph: Graph,
        *,
        store: Store | str | os.PathLike[str] | None = None,
        model: Model | str | None = None,
        slow_model: Any = None,
        encoder: Encoder | None = None,
        hooks: Hooks | Sequence[Hooks] = (),
        clock: Callable[[], dt.datetime] | None = None,
        deadline: float = 3.0,
        grace: float = 0.3,
        isolate_tasks: bool = True,
        worker: bool = True,
        preload: bool = True,
    ) -> None:
        graph.check()
        self.graph, self.grace, self.closed = graph, grace, False
        self.hooks = [hooks] if isinstance(hooks, Hooks) else list(hooks)
        self._encoder = encoder
        if preload:
            self.load_encoder()
        self._owned: list[Any] = []
        if isinstance(model, str):
            model = model_named(model)
            self._owned += [model] if isinstance(model, OpenAI) else []
        self.fast = FastModel(model, deadline, self.hooks) if model else None
        self.alone = store in IN_MEMORY  # no other process can bring news
        if store is None or isinstance(store, str | os.PathLike):
            store = open_store(store)
            self._owned.append(store)
        self.store: Store = store
        self.runner = Runner(graph, store, self.fast, slow_model, isolated=isolate_tasks)
        self.encoding = EncoderThread() if isolate_tasks else None
        self._clock = clock or (lambda: dt.datetime.now(dt.UTC))
        self.crew = Crew(self, works=worker)
        self.machines: WeakValueDictionary[str, Machine] = WeakValueDictionary()
        self.undecided: dict[Machine, Utterance] = {}  # whose prompts are out with the program's own model
        self._tasks: set[asyncio.Task[Any]] = set()

    @cached_property
    def meanings(self) -> Meanings | None:
        return meanings_for(self.graph, self._encoder)

    def load_encoder(self) -> None:
        """Load it and encode the graph's examples, once. Raises EncoderError."""
        _ = self.meanings

    def conversation(self, id: str | None = None, *, caller: str | None = None) -> Conversation:
        """A new conversation, or the stored one with this id. `caller` is the phone number of a new one."""
        machine = self.machine(checked_id(id or self.new_id()))
        return Conversation(machine, caller and (e164(caller, self.graph.locale[-2:].upper()) or caller))

    def machine(self, id: str) -> Machine:
        return self.machines.get(id) or self.machines.setdefault(id, Machine(self, id))

    def forget(self, machine: Machine) -> None:
        """Its conversation has been deleted."""
        machine.stop()
        machine.release()
        if self.machines.get(machine.id) is machine:
            del self.machines[machine.id]

    async def recover(self) -> list[str]:
        """Take up stored jobs and timers. On SQLite, call it once, when no other process runs them."""
        self.crew.start()
        taken = [] if self.store.queue else [journal.id for journal in await self._busy()]
        for id in taken:
            await self.machine(id).open()
        return taken

    async def delete(self, id: str) -> None:
        """Remove a conversation and its history. It is refused while the outcome of one of its commits is open."""
        await retention.delete(self, id)
        await self.store.scrub()

    async def sweep(self, keep: dt.timedelta | None = None) -> int:
        """End abandoned conversations that hold a sensitive value. Delete and count those idle for over `keep`."""
        return await retention.sweep(self, keep)

    async def waits(self) -> list[Waiting]:
        """What is waiting for a person or another system."""
        return [
            Waiting(
                journal.id,
                wait.name,
                wait.id,
                masked(wait.flow.data, secrets_in(self.graph, state)),
                wait.step.deadline,
            )
            for journal in await self._busy()
            if (state := journal.state)
            for wait in jobs.waits(state)
        ]

    async def _busy(self) -> list[Journal]:
        journals = []
        async for summary in retention.each(self, busy=True):
            journal = Journal(summary.id, self.graph, self.store)
            try:
                await journal.load()
            except CheckpointError as error:
                log.error("%s", error)
            if journal.state:
                journals.append(journal)
        return journals

    async def unsettled(self) -> list[Write]:
        """Commits whose outcome is unknown, for a person to look up. One still running past its time limit has died."""
        overdue = [
            write
            for write in await self.store.writes(status="running", agent=self.graph.name)
            if (task := self.graph.tasks.get(write.task)) and not task.idempotent
            if self.now() - dt.datetime.fromisoformat(write.at) > dt.timedelta(seconds=task.timeout)
        ]
        return [*await self.store.writes(status="unknown", agent=self.graph.name), *overdue]

    async def settle(self, key: str, *, happened: bool) -> None:
        """Record what a person found. The caller is told, and may ask for that task again."""
        writes = [write for write in await self.unsettled() if write.key == key]
        if not writes:
            raise NotNow(f"No commit with the key {key!r} has an unknown outcome.")
        for write in writes:
            machine = self.machine(write.conversation)
            await machine.load()
            if write.status == "running":
                await machine.apply(Finished(self.now(), key, "failed"))
            await machine.apply(Settled(self.now(), key, happened))
            await machine.publish()

    def now(self) -> dt.datetime:
        return self.graph.local(self._clock())

    def new_id(self) -> str:
        return secrets.token_hex(8)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        """Let commits finish, and cancel look-ups. They run again when their conversations resume."""
        self.closed = True
        commits = [commit for machine in list(self.machines.values()) for commit in machine.stop()]
        await asyncio.gather(*commits, *self.crew.stop(), return_exceptions=True)
        for task in (rest := list(self._tasks)):
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)
        for machine in list(self.machines.values()):
            machine.release()
        self.runner.close()
        if self.encoding:
            self.encoding.close()
        while self._owned:
            await self._owned.pop().close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()


def meanings_for(graph: Graph, encoder: Encoder | None = None) -> Meanings | None:
    """A graph with no intents and no answers needs no encoder, and so no download."""
    if not (graph.plan.intents or graph.answers or encoder):
        return None
    return Meanings(graph, encoder or default_encoder())
