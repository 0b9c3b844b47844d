"""One conversation's place in the store: its latest checkpoint, and what has yet to reach the caller."""

import datetime as dt
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from cuecard.engine.checkpoint import Checkpoint, CheckpointError, Step, decode, encode, task_of
from cuecard.engine.effects import Changed, Effect, Entered, Record, Say
from cuecard.engine.events import Event, Finished, Heard, Opened, Signalled
from cuecard.engine.secrets import for_history, job_name, masked, secrets_in, secrets_of_step
from cuecard.graph.graph import Graph
from cuecard.stores import Entry, Errand, Store, Write

from .errors import UnknownConversation
from .reply import Moment, Reply
from .summary import summary

PENDING = ""  # stored for a message whose reply has not been given yet
_moments = msgspec.json.Decoder(Moment)


class Journal:
    def __init__(self, id: str, graph: Graph, store: Store) -> None:
        self.id, self._graph, self._store = id, graph, store
        self.state: Checkpoint | None = None
        self.delivered = -1  # the last checkpoint whose words have reached the caller
        self.unsaid: list[tuple[Say, bool]] = []  # each with whether it outlasts a correction
        self.secrets: list[Any] = []  # those that the next reply or log line could hold
        self._stored_as_delivered = -1
        self._stored_reply: tuple[str, str] | None = None
        self._lasting = b""  # the latest checkpoint, as history has it

    async def load(self, *, attending: bool = False) -> bool:
        """Catch up with the store. False when it had no new step.

        While this process is `attending` to a caller, it says what has happened since, even if another has too.
        """
        head, known = await self._store.head(self.id), self.state
        if known and not (head and known.nonce in head.checkpoint and head.number >= known.number):
            raise UnknownConversation(self.id)
        if head is None:
            return False
        attending = attending and known is not None
        if known and head.number == known.number and (attending or head.delivered <= self.delivered):
            return False
        try:
            state = decode(head.checkpoint)
            first = (known.number if known and attending else head.delivered) + 1
            moments = await self.moments(first, head.number) if first <= head.number else []
        except CheckpointError as error:
            raise CheckpointError(f"Cannot resume the conversation {self.id!r}. {error}") from None
        self.state, self._stored_as_delivered = state, head.delivered
        self._lasting = b"" if head.private else head.checkpoint.encode()
        if not attending:
            self.delivered, self.unsaid = head.delivered, []
        for moment in moments:
            self._note(moment, [*map(Say, moment.said)])
        if (question := state.question) and any(moment.asked for moment in moments):
            holds = question.kind == "job"
            self.unsaid = [one for one in self.unsaid if not one[0].asks]
            if not holds or (attending and state.holds):  # A holding line is only for one who is waiting.
                self.unsaid.append((Say(question.line, True, holds), False))
        return known is None or head.number > known.number

    async def append(
        self,
        event: Event,
        state: Checkpoint,
        effects: list[Effect],
        errands: Sequence[Errand] = (),
        *,
        reply: Callable[[], Reply] | None = None,
        **about: Any,
    ) -> None:
        """Store a step, with its commits, before any of its effects is carried out. Raises Conflict."""
        graph, before = self._graph, self.state
        secrets, private = secrets_of_step(graph, before, event, state), bool(secrets_in(graph, state))
        says = [effect for effect in effects if isinstance(effect, Say)]
        moment = _moment(event, state, effects, says, **about)
        moment.lasting = not (isinstance(event, Finished) and state.flow and event.job in state.flow.visit.steps)
        if isinstance(event, Signalled):
            moment.brought = {event.wait: Step(result=masked(event.value, secrets))}
        elif isinstance(event, Finished) and moment.lasting and not secrets:  # A job's id can give a secret away.
            moment.brought = {event.job: Step(event.status, event.result)}
        if secrets:
            _hide(moment, secrets)
        # Words wait in the store until someone has taken them. A plain reply, given at once, saves that write.
        plain = graph.wording == "exact" and not any(say.line.cue for say in says)
        kind = state.question and state.question.kind
        at_once = isinstance(event, Heard | Opened) and plain and kind not in ("consent", "job") and not self.unsaid
        request = None
        if moment.request:
            request = (moment.request, _stored(reply(), secrets) if reply and at_once else PENDING)
        checkpoint = encode(state)
        lasting = encode(for_history(graph, state)) if private else checkpoint
        await self._store.append(
            Entry(
                summary(self.id, graph.name, before, event, state, private),
                checkpoint,
                encode(moment).decode(),
                lasting,
                self._lasting,
                at_once,
                request,
                [_write(self.id, effect, event.now, secrets) for effect in effects if isinstance(effect, Record)],
                errands,
            )
        )
        self.state, self.secrets = state, secrets + (self.secrets if self.unsaid else [])
        self._lasting, self._stored_reply = lasting, request
        self._stored_as_delivered = state.number if at_once else self._stored_as_delivered
        self._note(moment, says)

    def _note(self, moment: Moment, says: list[Say]) -> None:
        if moment.event in ("heard", "retracted"):
            # Words that never reached the caller may be about a value that has just changed.
            stale = bool(moment.changes) or moment.event == "retracted"
            self.unsaid = [(say, lasting) for say, lasting in self.unsaid if not say.asks and (lasting or not stale)]
        elif says:
            self.unsaid = [(say, lasting) for say, lasting in self.unsaid if not say.asks or say.holds]
        self.unsaid += [(say, moment.lasting) for say in says]

    async def mark_delivered(self, reply: Reply, says: list[Say], request: str | None) -> None:
        stored = (request, _stored(reply, self.secrets)) if request else None
        if reply.number > self._stored_as_delivered or stored not in (None, self._stored_reply):
            await self._store.delivered(self.id, reply.number, stored)
            self._stored_as_delivered = max(self._stored_as_delivered, reply.number)
        self.delivered, self._stored_reply = max(self.delivered, reply.number), None
        self.unsaid = [one for one in self.unsaid if not any(one[0] is say for say in says)]

    async def moments(self, first: int = 0, last: int | None = None) -> list[Moment]:
        try:
            return [_moments.decode(moment) for moment in await self._store.moments(self.id, first, last)]
        except msgspec.DecodeError as error:
            raise CheckpointError(f"The history of {self.id!r} is damaged: {error}") from None


def _stored(reply: Reply, secrets: list[Any]) -> str:
    return encode({**masked(reply.as_dict(), secrets), "number": reply.number}).decode()


def _hide(moment: Moment, secrets: list[Any]) -> None:
    moment.heard, moment.asked = masked([moment.heard, moment.asked], secrets)
    moment.said = [replace(line, text=masked(line.text, secrets), cue=None, exact=True) for line in moment.said]
    moment.changes = [Changed(*masked([c.field, c.value, c.why, c.before, c.quote], secrets)) for c in moment.changes]


def _moment(event: Event, state: Checkpoint, effects: list[Effect], says: list[Say], **about: Any) -> Moment:
    return Moment(
        state.number,
        event.now,
        type(event).__name__.lower(),
        changes=[effect for effect in effects if isinstance(effect, Changed)],
        nodes=[effect.node for effect in effects if isinstance(effect, Entered)],
        said=[say.line for say in says if not say.asks],
        asked=" ".join(say.line.text for say in says if say.asks),
        **about,
    )


def _write(conversation: str, record: Record, now: dt.datetime, secrets: list[Any]) -> Write:
    commit, task = record.commit, task_of(record.commit.job)
    arguments, result = masked(commit.arguments, secrets), masked(commit.result, secrets)
    return Write(
        conversation,
        commit.key,
        task,
        job_name(task, commit.arguments, secrets),
        arguments,
        commit.status,
        result,
        now.isoformat(),
    )
