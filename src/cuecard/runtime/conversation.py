"""A conversation, as programs use it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any

import msgspec
from pydantic import ValidationError

from cuecard.engine import jobs
from cuecard.engine.checkpoint import decode
from cuecard.engine.events import Forked, HungUp, Signalled
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.engine.turn import HIDDEN
from cuecard.graph.codec import plain
from cuecard.graph.plan import suggest
from cuecard.kinds import Speech
from cuecard.stores import Conflict
from cuecard.understanding.extraction import read_alone
from cuecard.understanding.prompt import Prompt, reading_prompt
from cuecard.understanding.reader import InputError, Understood, check_size

from .following import Following
from .machine import Machine
from .proposal import Proposal, Response, Utterance
from .reply import Moment, Reply


class Conversation:
    """Get one from `agent.conversation(id)`. Its turns are applied in the order that they were called."""

    def __init__(self, machine: Machine, caller: str | None) -> None:
        self.id = machine.id
        self._machine, self._agent, self._journal, self._caller = machine, machine.agent, machine.journal, caller

    async def start(self, *, wait: bool = False) -> Reply:
        """The opening: a greeting, or on resuming, what was left unsaid and the open question."""
        async with self._machine.speaking:
            await self._open(reask=True)
            return await self._reply(None, wait)

    async def turn(
        self, text: str, *, id: str | None = None, alternatives: Sequence[str] = (), wait: bool = False
    ) -> Reply:
        """Answer the caller. A repeated `id` gets the stored reply. `wait` includes the results of slow jobs."""
        return await self._turn(self._utterance(text, alternatives, id), wait)

    async def stream(self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()) -> AsyncIterator[str]:
        """A turn's reply in pieces, each as soon as it is safe to say."""
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        turn = self._agent.spawn(self._turn(self._utterance(text, alternatives, id), False, pieces.put_nowait))
        turn.add_done_callback(lambda _: pieces.put_nowait(None))
        while (piece := await pieces.get()) is not None:
            yield piece
        await turn

    async def propose(self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()) -> Proposal:
        """Try a turn without keeping it, as for a transcript that may yet change."""
        utterance = self._utterance(text, alternatives, id)
        async with self._machine.speaking:
            await self._begin(utterance)
        return await self._propose(utterance)

    async def keep(self, proposal: Proposal, *, wait: bool = False) -> Reply:
        async with self._machine.speaking:
            return await self._already(proposal.utterance) or await self._keep(proposal, wait)

    async def handle_input(
        self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()
    ) -> Reply | Prompt:
        """The finished reply, or a prompt for your own model, whose answer goes to `handle_decision`."""
        utterance, machine = self._utterance(text, alternatives, id), self._machine
        async with machine.speaking:
            await self._begin(utterance)
            if earlier := self._agent.undecided.pop(machine, None):
                # Its decision never came, so it goes ahead on what the parsers made of it.
                await self._store(Proposal(earlier, *self._read(earlier)))
            if reply := await self._already(utterance):
                return reply
            scene, understood = self._read(utterance)
            if understood.settled:
                return await self._keep(Proposal(utterance, scene, understood), False)
            self._agent.undecided[machine] = utterance
            utterance.trace.prompt = reading_prompt(scene, understood)
            return utterance.trace.prompt

    async def handle_decision(self, llm_response: Response) -> Reply:
        """Finish the turn with the model's answer: its text, the parsed JSON, or None if it failed."""
        async with self._machine.speaking:
            utterance = self._agent.undecided.pop(self._machine, None)
            if utterance is None:
                raise InputError("No prompt is waiting for a decision. Call handle_input first.")
            utterance.trace.response = llm_response
            return await self._keep(Proposal(utterance, *self._read(utterance)), False)

    def events(self) -> Following:
        """Every reply from now until the end, prompted or not. Use it in `async for`."""
        return Following(self._machine)

    async def wait(self) -> Reply:
        """Wait for running jobs, and give whatever has not been said yet."""
        async with self._machine.speaking:
            await self._open()
            return await self._reply(None, True)

    async def idle(self) -> None:
        """Wait for running jobs, and leave what they bring for the next reply or for `events()`."""
        await self._machine.until(lambda: not self._machine.running)

    def card(self) -> str:
        """What the fast model would be shown about the present state."""
        return reading_prompt(*self._read(Utterance(""))).messages[-1]["content"].rpartition("\n")[0]

    async def hang_up(self) -> None:
        """The caller has gone. A commit under way still finishes and is recorded."""
        await self._open()
        if not self._machine.state.ended:
            await self._machine.apply(HungUp(self._agent.now()))
            for follower in self._machine.followers:
                follower.put_nowait(Reply.of(self._machine.scene(), "", prompted=False))

    async def signal(self, name: str, value: Any, *, wait_id: str | None = None) -> None:
        """Answer a `call.wait_for`. With an id from `agent.waits()`, only for the values seen there."""
        machine = self._machine
        await self._machine.load()
        # A commit can set off its webhook before the node has come to wait for it.
        await machine.until(lambda: any(one.name == name for one in jobs.waits(machine.state)) or not machine.running)
        waits = [one for one in jobs.waits(machine.state) if one.name == name]
        if not waits:
            raise InputError(f"The conversation {self.id!r} is not waiting for {name!r}.")
        if wait_id not in (None, waits[-1].id):
            raise InputError(f"The caller has changed their request since the wait {wait_id}. Look at it again.")
        try:
            await machine.apply(Signalled(self._agent.now(), waits[-1].id, plain(value)))
        except jobs.BadSignal as error:
            raise InputError(str(error)) from None
        await machine.publish()

    async def history(self) -> list[Moment]:
        """Every checkpoint: what happened, what changed and why, and what was said."""
        await self._machine.load()
        return await self._journal.history()

    async def fork(
        self, at: int, *, values: Mapping[str, Any] | None = None, id: str | None = None, writes: bool = False
    ) -> "Conversation":
        """A new conversation from checkpoint `at`, with `values` changed as if the caller had corrected them.

        A write that the original made is never repeated: the fork gets its recorded result. Other writes
        run only with `writes=True`.
        """
        agent = self._agent
        entries = await agent.store.entries(self.id, at, 1) if at >= 0 else []
        if not entries:
            raise InputError(f"The conversation {self.id!r} has no checkpoint {at}.")
        origin, fork = decode(entries[0].checkpoint), agent.conversation(id)
        if await agent.store.entries(fork.id, 0, 1):
            raise InputError(f"A conversation {fork.id!r} already exists.")
        origin.number = -1
        if origin.question:
            origin.question.since = 0
        data = _as_fields(values or {}, Scene(agent.graph, origin, agent.now()))
        event = Forked(agent.now(), agent.new_id(), self.id, data, rehearsal=not writes)
        async with fork._machine.writing:
            await fork._machine.keep(event, *step(agent.graph, origin, event))
        fork._machine.resumed = True
        return fork

    def _utterance(self, text: str, alternatives: Sequence[str], id: str | None) -> Utterance:
        check_size(text, alternatives)
        return Utterance(text, alternatives, id, self._journal.delivered)

    async def _open(self, *, reask: bool = False) -> None:
        await self._machine.open(self._caller, reask=reask)

    async def _begin(self, utterance: Utterance) -> None:
        fresh = not self._machine.resumed
        await self._open()
        if fresh:
            utterance.seen = self._journal.delivered

    async def _already(self, utterance: Utterance) -> Reply | None:
        stored = await self._agent.store.reply_to(self.id, utterance.id) if utterance.id else None
        if stored:
            reply = Reply(**msgspec.json.decode(stored))
            # The first try may have been cut off while its job ran.
            cut_off = not reply.message and (self._machine.running or self._journal.unsaid)
            return await self._reply(None, False) if cut_off else reply
        if self._machine.state.ended:
            return await self._reply(None, False)
        return None

    async def _turn(self, utterance: Utterance, wait: bool, each: Callable[[str], None] | None = None) -> Reply:
        async with self._machine.speaking:
            await self._begin(utterance)
            if reply := await self._already(utterance):
                if each:
                    each(reply.message)
                return reply
            return await self._keep(await self._propose(utterance), wait, each)

    def _read(self, utterance: Utterance) -> tuple[Scene, Understood]:
        scene = self._machine.scene()
        return scene, utterance.read(scene, self._agent.meanings, can_talk=self._agent.fast is not None)

    async def _propose(self, utterance: Utterance) -> Proposal:
        scene, understood = self._read(utterance)
        if (fast := self._agent.fast) and not understood.settled:
            started, trace = time.perf_counter(), utterance.trace
            trace.prompt = reading_prompt(scene, understood)
            trace.response = await fast.ask(self.id, trace.prompt)
            trace.timings["model"] = time.perf_counter() - started
        return Proposal(utterance, scene, understood)

    async def _keep(self, proposal: Proposal, wait: bool, each: Callable[[str], None] | None = None) -> Reply:
        stored = await self._store(proposal)
        return (None if stored else await self._already(proposal.utterance)) or await self._reply(stored, wait, each)

    async def _store(self, proposal: Proposal) -> Proposal | None:
        """Keep a proposal, made again first if a job has moved the conversation on. None if it was already kept."""
        machine, utterance, started = self._machine, proposal.utterance, time.perf_counter()
        async with machine.writing:
            while True:
                if proposal.scene.state is not machine.state:
                    proposal = Proposal(utterance, *self._read(utterance))
                request = (utterance.id, proposal.reply.as_dict()) if utterance.id else None
                heard = HIDDEN if proposal.private else utterance.text.encode(errors="replace").decode()
                try:
                    await machine.keep(
                        proposal.event,
                        proposal.state,
                        proposal.effects,
                        request=request,
                        heard=heard,
                        reader=utterance.trace.reader,
                    )
                except Conflict:
                    if not await self._journal.load() or (
                        utterance.id and await self._agent.store.reply_to(self.id, utterance.id)
                    ):
                        return None
                else:
                    utterance.trace.timings["store"] = time.perf_counter() - started
                    return proposal

    async def _reply(self, proposal: Proposal | None, wait: bool, each: Callable[[str], None] | None = None) -> Reply:
        machine = self._machine
        await machine.until((lambda: not machine.running) if wait else machine.has_something_to_say)
        if self._agent.closed and jobs.wanted(machine.state):
            raise InputError("The agent has been closed.")
        return await machine.reply(proposal, each=each)


def _as_fields(values: Mapping[str, Any], scene: Scene) -> dict[str, Any]:
    listeners = {listener.field.name: listener for listener in scene.listeners()}
    data = {}
    for name, value in values.items():
        if name not in listeners:
            raise InputError(f"The caller has no field {name!r} at that checkpoint. {suggest(name, listeners)}")
        try:
            data[name] = listeners[name].field.codec.dump(value)
        except ValidationError as error:
            heard = read_alone(listeners[name], Speech(str(value)))  # such as "Friday at 3"
            if heard is None or not heard.complete:
                raise InputError(f"The value for {name} does not fit: {error.errors()[0]['msg']}.") from None
            data[name] = heard.value
    return data
