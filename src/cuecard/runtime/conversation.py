"""A conversation, as programs use it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from pydantic import ValidationError

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint, decode
from cuecard.engine.events import Forked, Hearing, HungUp, Reopened, Signalled
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.engine.turn import HIDDEN
from cuecard.graph.codec import plain
from cuecard.graph.plan import suggest
from cuecard.kinds import Speech
from cuecard.stores import Conflict
from cuecard.understanding.extraction import read_alone
from cuecard.understanding.prompt import Prompt, reading_prompt
from cuecard.understanding.reader import InputError, Understood

from .errors import Closed, NotNow
from .following import Following
from .journal import PENDING
from .machine import Machine
from .proposal import Proposal, Response, Utterance
from .reply import Moment, Reply

LONGEST_ID = 200


class Conversation:
    """Get one from `agent.conversation(id)`. Its turns are applied in the order that they were called."""

    def __init__(self, machine: Machine, caller: str | None) -> None:
        self.id = machine.id
        self.machine, self._agent, self._journal, self._caller = machine, machine.agent, machine.journal, caller
        self._just_loaded = False

    async def start(self, *, wait: bool | float = False) -> Reply:
        """The opening: a greeting, or on resuming, what was left unsaid and the open question."""
        async with self.machine.speaking:
            await self.open(reask=True)
            await self._settle(wait)
            return await self.machine.reply()

    async def turn(
        self,
        text: str,
        *,
        id: str | None = None,
        alternatives: Sequence[str] = (),
        wait: bool | float = False,
        after: int | None = None,
        before_reply: Callable[[], Awaitable[None]] | None = None,
    ) -> Reply:
        """Answer the caller. A repeated `id` gets the stored reply.

        `wait` includes the results of slow jobs: all of them, or those that come within a number of seconds.
        `after` is the number of the last reply that the caller had, so that their yes is not to a later read-back.
        If `before_reply` raises, as for a caller who has gone, a read-back or a job's result stays unsaid.
        """
        utterance = self._utterance(text, alternatives, id)
        utterance.after, utterance.wait, utterance.before_reply = after, wait, before_reply
        return await self._turn(utterance)

    async def stream(self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()) -> AsyncIterator[str]:
        """A turn's reply in pieces, each as soon as it is safe to say."""
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        turn = self._agent.spawn(self._turn(self._utterance(text, alternatives, id), pieces.put_nowait))
        turn.add_done_callback(lambda _: pieces.put_nowait(None))
        while (piece := await pieces.get()) is not None:
            yield piece
        await turn

    async def propose(self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()) -> Proposal:
        """Try a turn without keeping it, as for a transcript that may yet change."""
        return await self.consider(self._utterance(text, alternatives, id))

    async def consider(self, utterance: Utterance) -> Proposal:
        """`propose`, for a channel that knows more about the utterance than its words."""
        async with self.machine.speaking:
            await self._begin(utterance)
        return await self._propose(utterance, *await self._understand(utterance))

    async def keep(self, proposal: Proposal, *, wait: bool = False) -> Reply:
        proposal.utterance.wait = wait
        async with self.machine.speaking:
            return await self._already(proposal.utterance) or await self._keep(proposal)

    async def handle_input(
        self, text: str, *, id: str | None = None, alternatives: Sequence[str] = ()
    ) -> Reply | Prompt:
        """The finished reply, or a prompt for your own model, whose answer goes to `handle_decision`."""
        utterance, machine = self._utterance(text, alternatives, id), self.machine
        async with machine.speaking:
            await self._begin(utterance)
            if earlier := self._agent.undecided.pop(machine, None):
                # Its decision never came, so it goes ahead on what the parsers made of it.
                await self._store(Proposal(earlier, *self._read(earlier)))
            if reply := await self._already(utterance):
                return reply
            scene, understood = self._read(utterance)
            if understood.settled:
                return await self._keep(Proposal(utterance, scene, understood))
            self._agent.undecided[machine] = utterance
            utterance.trace.prompt = reading_prompt(scene, understood)
            return utterance.trace.prompt

    async def handle_decision(self, llm_response: Response) -> Reply:
        """Finish the turn with the model's answer: its text, the parsed JSON, or None if it failed."""
        async with self.machine.speaking:
            utterance = self._agent.undecided.pop(self.machine, None)
            if utterance is None:
                raise InputError("No prompt is waiting for a decision. Call handle_input first.")
            utterance.trace.response = llm_response
            return await self._keep(Proposal(utterance, *self._read(utterance)))

    async def current(self) -> Reply:
        """Where a stored conversation stands, with the open question as its message. It changes nothing."""
        await self.machine.load()
        scene = self.machine.scene()
        return Reply.of(scene, "" if scene.state.ended else scene.question.line.text, prompted=False)

    async def replay(self, after: int, last: int) -> Reply | None:
        """What was said after one checkpoint and up to another, for a client that lost its connection."""
        moments = await self.history(after + 1, last) if after < last else []
        said = [line.text for moment in moments for line in moment.said]
        over = self.machine.state.ended and last == self.machine.state.number
        asked = [] if over else [moment.asked for moment in moments if moment.asked][-1:]
        reply = Reply.of(self.machine.scene(), " ".join(said + asked), prompted=False, replayed=True)
        return replace(reply, number=last, ended=over) if reply.message else None

    def events(self) -> Following:
        """Every reply from now until the end, prompted or not. Use it in `async for`."""
        return Following(self.machine)

    async def wait(self) -> Reply:
        """Wait for running jobs, and give whatever has not been said yet."""
        async with self.machine.speaking:
            await self.open()
            await self._settle(True)
            return await self.machine.reply()

    async def deliver(self, send: Callable[[str], Awaitable[object]]) -> None:
        """Pass news that has not been said to `send`, in the author's words. If that raises, it stays unsaid."""
        async with self.machine.speaking:
            await self.machine.load()
            says, scene = [say for say, _ in self._journal.unsaid], self.machine.scene()
            if message := " ".join(say.line.text for say in says if not say.holds):
                await send(message)
                await self._journal.mark_delivered(Reply.of(scene, message), says, None)

    async def idle(self) -> None:
        """Wait for running jobs, and leave what they bring for the next reply or for `events()`."""
        await self.machine.until(lambda: not self.machine.working)

    def card(self) -> str:
        """What the fast model would be shown about the present state."""
        return reading_prompt(*self._read(Utterance(""))).messages[-1]["content"].rpartition("\n")[0]

    async def hang_up(self) -> None:
        """The caller has gone. A commit under way still finishes and is recorded."""
        await self.open()
        if not self.machine.state.ended:
            await self.machine.apply(HungUp(self._agent.now()))
            self.machine.tell_of_the_end()

    async def reopen(self, *, unanswered: bool = False, afresh: bool = False) -> None:
        """Go on after the end. `unanswered` tells the caller that nobody took their transfer.

        `afresh` forgets what they had been doing and who they are, also if the conversation has not ended.
        """
        await self.machine.load()
        if self.machine.state.ended or afresh:
            await self.machine.apply(Reopened(self._agent.now(), unanswered, afresh))

    async def signal(self, name: str, value: Any, *, wait_id: str | None = None) -> None:
        """Answer a `call.wait_for`. With an id from `agent.waits()`, only for the values seen there."""
        machine = self.machine
        await self.machine.load()
        self._agent.crew.start()
        # A commit can set off its webhook before the node has come to wait for it.
        await machine.until(lambda: any(one.name == name for one in jobs.waits(machine.state)) or not machine.working)
        waits = [one for one in jobs.waits(machine.state) if one.name == name]
        if not waits:
            raise NotNow(f"The conversation {self.id!r} is not waiting for {name!r}.")
        if wait_id not in (None, waits[-1].id):
            raise NotNow(f"The caller has changed their request since the wait {wait_id}. Look at it again.")
        try:
            await machine.apply(Signalled(self._agent.now(), waits[-1].id, plain(value)))
        except jobs.BadSignal as error:
            raise InputError(str(error)) from None
        await machine.publish()

    async def history(self, first: int = 0, last: int | None = None) -> list[Moment]:
        """Each checkpoint: what happened, what changed and why, and what was said."""
        await self.machine.load()
        return await self._journal.moments(first, last)

    async def checkpoint(self, number: int) -> Checkpoint:
        """As history keeps it, so without sensitive values."""
        stored = await self._agent.store.checkpoint(self.id, number) if number >= 0 else None
        if stored is None:
            raise InputError(f"The conversation {self.id!r} has no checkpoint {number}.")
        return decode(stored)

    async def fork(
        self, at: int, *, values: Mapping[str, Any] | None = None, id: str | None = None, writes: bool = False
    ) -> "Conversation":
        """A new conversation from checkpoint `at`, with `values` changed as if the caller had corrected them.

        A write that the original made is never repeated: the fork gets its recorded result. Other writes
        run only with `writes=True`.
        """
        agent = self._agent
        origin, fork = await self.checkpoint(at), agent.conversation(id)
        if await agent.store.head(fork.id):
            raise NotNow(f"A conversation {fork.id!r} already exists.")
        origin.number = -1
        if origin.question:
            origin.question.since = 0
        data = _as_fields(values or {}, Scene(agent.graph, origin, agent.now()))
        event = Forked(agent.now(), agent.new_id(), self.id, data, rehearsal=not writes)
        async with fork.machine.writing:
            await fork.machine.keep(event, *step(agent.graph, origin, event))
        fork.machine.resumed = True
        return fork

    def _utterance(self, text: str, alternatives: Sequence[str], id: str | None) -> Utterance:
        # Words that queue behind others were said before the reply to those.
        queued = self.machine.speaking.locked() and self.machine.resumed
        return Utterance(
            text, alternatives, id and checked_id(id), Hearing(self._journal.delivered) if queued else None
        )

    async def open(self, *, reask: bool = False) -> None:
        """Begin or resume it, and leave what there is to say for the next reply."""
        loaded, self._just_loaded = self._just_loaded, False
        await self.machine.open(self._caller, reask=reask, loaded=loaded)

    async def load(self) -> None:
        """Read a stored conversation, for a turn that follows at once. Raises UnknownConversation."""
        await self.machine.load()
        self._just_loaded = True

    async def _begin(self, utterance: Utterance) -> None:
        await self.open()
        utterance.hearing = hearing = utterance.hearing or Hearing(self._journal.delivered)
        if utterance.after is not None and hearing.seen is not None and utterance.after < hearing.seen:
            utterance.hearing = Hearing(utterance.after)

    async def _already(self, utterance: Utterance, each: Callable[[str], None] | None = None) -> Reply | None:
        """The reply to words that are not to be applied, because they have been or the conversation is over."""
        id, store = utterance.id, self._agent.store
        stored = await store.reply_to(self.id, id) if id else None
        if id and stored == PENDING:  # The first try was cut off, or is under way in another process.
            await self._settle(utterance.wait, utterance.before_reply)
            stored = await store.reply_to(self.id, id)
        if stored:
            reply = Reply(**msgspec.json.decode(stored), replayed=True)
        elif stored == PENDING and not self._journal.unsaid:
            reply = replace(await self.current(), prompted=True, replayed=True)
        elif stored == PENDING:
            reply = await self.machine.reply(request=id)
        elif self.machine.state.ended:
            await self._settle(False)
            reply = await self.machine.reply()
        else:
            return None
        if each:
            each(reply.message)
        return reply

    async def _turn(self, utterance: Utterance, each: Callable[[str], None] | None = None) -> Reply:
        async with self.machine.speaking:
            await self._begin(utterance)
            scene, understood = await self._understand(utterance)
            # The store refuses a repeated id, so it is looked up only where finding that out later would not do.
            looks = self.machine.state.ended or (self._agent.fast and not understood.settled)
            if looks and (reply := await self._already(utterance, each)):
                return reply
            return await self._keep(await self._propose(utterance, scene, understood), each)

    def _read(self, utterance: Utterance) -> tuple[Scene, Understood]:
        scene = self.machine.scene()
        return scene, utterance.read(scene, self._agent.meanings, can_talk=self._agent.fast is not None)

    async def _understand(self, utterance: Utterance) -> tuple[Scene, Understood]:
        """`_read`, while other conversations go on."""
        agent, scene = self._agent, self.machine.scene()
        meanings, parsed = agent.meanings, utterance.parse(scene)
        if meanings and agent.encoding and (left := parsed.left):
            await agent.encoding.prepare(meanings, left)
        return scene, utterance.understand(parsed, meanings, can_talk=agent.fast is not None)

    async def _propose(self, utterance: Utterance, scene: Scene, understood: Understood) -> Proposal:
        if (fast := self._agent.fast) and not understood.settled:
            started, trace = time.perf_counter(), utterance.trace
            trace.prompt = reading_prompt(scene, understood)
            trace.response = await fast.ask(self.id, trace.prompt)
            trace.timings["model"] = time.perf_counter() - started
        return Proposal(utterance, scene, understood)

    async def _keep(self, proposal: Proposal, each: Callable[[str], None] | None = None) -> Reply:
        utterance, stored = proposal.utterance, await self._store(proposal)
        if earlier := None if stored else await self._already(utterance, each):
            return earlier
        await self._settle(utterance.wait, utterance.before_reply)
        return await self.machine.reply(stored, request=utterance.id if stored else None, each=each)

    async def _store(self, proposal: Proposal) -> Proposal | None:
        """Keep a proposal, made again first if a job has moved the conversation on. None if it was already kept."""
        machine, utterance, started = self.machine, proposal.utterance, time.perf_counter()
        async with machine.writing:
            while True:
                if proposal.scene.state is not machine.state:
                    proposal = Proposal(utterance, *self._read(utterance))
                heard = HIDDEN if proposal.private else utterance.text
                try:
                    await machine.keep(
                        proposal.event,
                        proposal.state,
                        proposal.effects,
                        request=utterance.id,
                        reply=lambda proposal=proposal: proposal.reply,
                        heard=heard,
                        reader=utterance.trace.reader,
                    )
                except Conflict:
                    if not await machine.catch_up() or (
                        utterance.id and await self._agent.store.reply_to(self.id, utterance.id)
                    ):
                        return None
                else:
                    utterance.trace.timings["store"] = time.perf_counter() - started
                    return proposal

    async def _settle(self, wait: bool | float, then: Callable[[], Awaitable[None]] | None = None) -> None:
        """Wait until it is time to reply."""
        machine = self.machine
        if wait:
            await machine.until(lambda: not machine.working, None if wait is True else wait)
        await machine.until(machine.has_something_to_say)
        if self._agent.closed and jobs.wanted(machine.state):
            raise Closed
        if then:
            await then()


def checked_id(id: str) -> str:
    if len(id) > LONGEST_ID or not id.isprintable():
        raise InputError(f"An id can have up to {LONGEST_ID} printable characters.")
    return id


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
