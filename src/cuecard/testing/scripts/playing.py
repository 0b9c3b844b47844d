"""One script, played through the real runtime on a virtual clock."""

import asyncio
import datetime as dt
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from textwrap import indent

from cuecard.graph.graph import Graph
from cuecard.kinds import Context
from cuecard.runtime.agent import Agent
from cuecard.runtime.hooks import log
from cuecard.runtime.reply import Reply
from cuecard.testing.runaway import nodes_must_return
from cuecard.testing.tracebacks import explained
from cuecard.testing.virtual_time import run_virtual
from cuecard.understanding.meaning import Encoder
from cuecard.understanding.reader import InputError

from .expecting import Seen, difference
from .lines import INSTANT, ChatLine, PhoneLine
from .names import check_names
from .recording import Recording
from .script import Act, Expect, Script, Stub
from .stubs import UNSETTLED, World


@dataclass
class Result:
    script: Script
    transcript: list[str] = field(default_factory=list)  # as lines of a script
    problem: str | None = None
    line: int = 0

    @property
    def passed(self) -> bool:
        return self.problem is None

    def __str__(self) -> str:
        transcript = indent("\n".join(self.transcript), "  ")
        where = f"{self.script.path or 'The script'}, line {self.line}"
        return f"{transcript}\n\n{where}:\n{indent(self.problem, '  ')}" if self.problem else transcript


def play(script: Script, graph: Graph, *, record: bool = False, encoder: Encoder | None = None) -> Result:
    """Raises ScriptError for a mistake in the script itself."""
    check_names(script, graph)
    with nodes_must_return():
        return run_virtual(_Player(script, graph, record).play(encoder))


class _Player:
    def __init__(self, script: Script, graph: Graph, record: bool) -> None:
        self._script, self._result = script, Result(script)
        self._world = World(graph, self._is_commit)
        self._model = Recording(script, record=record) if script.model else None
        self._start = graph.local(script.now).astimezone(dt.UTC)
        self._said: list[str] = []
        self._commits: set[str] = set()

    async def play(self, encoder: Encoder | None) -> Result:
        script, result = self._script, self._result
        self._agent = Agent(
            self._world.graph,
            store="memory",
            model=self._model,
            encoder=encoder,
            clock=lambda: self._start + dt.timedelta(seconds=int(asyncio.get_running_loop().time())),
            isolate_tasks=False,
        )
        with _errors_logged(self._world) as self._errors:
            async with self._agent:
                self._conversation = self._agent.conversation(caller=script.caller)
                self._line = (PhoneLine if script.is_a_call else ChatLine)(self._conversation, self._told)
                for step in script.in_order():
                    result.line = step.line if step else script.line
                    if isinstance(step, Stub):
                        self._world.add(step)
                    elif problem := await (self._expect(step) if isinstance(step, Expect) else self._act(step)):
                        result.problem = problem
                        break
            result.problem = result.problem or self._trouble()
        if self._model:
            self._model.save()
        return result

    async def _act(self, act: Act | None) -> str | None:
        """None is the conversation's opening."""
        if act:
            self._result.transcript.append(str(act))
        self._said = []
        self._world.acted()
        try:
            await (self._line.perform(act) if act else self._line.open())
        except InputError as error:
            return str(error)
        await asyncio.sleep(INSTANT)
        await self._note_commits()
        if await self._agent.store.writes(status="unknown"):
            self._errors[:] = [error for error in self._errors if UNSETTLED not in error]
        return self._trouble()

    async def _expect(self, expect: Expect) -> str | None:
        graph = self._world.graph
        commits = await self._agent.store.writes(conversation=self._conversation.id)
        made = [commit for commit in commits if commit.status != "not_done"]
        context = Context(self._agent.now(), graph.locale)
        return difference(expect, Seen(graph, context, " ".join(self._said), self._reply, made))

    def _told(self, words: str, reply: Reply) -> None:
        self._reply = reply
        if words:
            self._said.append(words)
            self._result.transcript.append(str(Expect("agent", words)))

    async def _is_commit(self, key: str) -> bool:
        return any(write.key == key for write in await self._agent.store.writes(status="running"))

    async def _note_commits(self) -> None:
        for write in await self._agent.store.writes(conversation=self._conversation.id):
            if write.key not in self._commits and write.status != "not_done":
                self._commits.add(write.key)
                self._result.transcript.append(str(Expect("commit", write.arguments, write.task)))

    def _trouble(self) -> str | None:
        return next(iter([*self._world.problems, *(self._model.problems if self._model else ()), *self._errors]), None)


@contextmanager
def _errors_logged(world: World) -> Iterator[list[str]]:
    """The agent apologises and carries on when a node or a task raises. A test must not."""
    errors: list[str] = []

    def catch(record: logging.LogRecord) -> bool:
        if record.levelno < logging.ERROR:
            return True
        if not any(record.getMessage().startswith(f"The task {name} ") for name in world.stubbed):
            error = record.exc_info and record.exc_info[1]
            errors.append(record.getMessage() + (f"\n{explained(error)}" if error else ""))
        return False

    log.addFilter(catch)
    try:
        yield errors
    finally:
        log.removeFilter(catch)
