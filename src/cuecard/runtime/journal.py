"""One conversation's place in the store: its latest checkpoint, and what has yet to reach the caller."""

import datetime as dt
from typing import Any

import msgspec

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint, CheckpointError, Line, decode, encode, task_of
from cuecard.engine.effects import Changed, Effect, Entered, Record, Say
from cuecard.engine.events import Event, Finished, Heard, Opened
from cuecard.engine.secrets import for_history, job_name, masked, secrets_in, secrets_of_step
from cuecard.graph.graph import Graph
from cuecard.stores import Entry, Store, Write

from .reply import Moment

Request = tuple[str, dict[str, Any]]  # a message's id, and its reply
_moments = msgspec.json.Decoder(Moment)


class Journal:
    def __init__(self, id: str, graph: Graph, store: Store) -> None:
        self.id, self._graph, self._store = id, graph, store
        self.state: Checkpoint | None = None
        self.delivered = -1  # the last checkpoint whose words have reached the caller
        self.unsaid: list[tuple[Say, bool]] = []  # each with whether it outlasts a correction
        self.secrets: list[Any] = []  # those that the next reply or log line could hold
        self._stored_as_delivered = -1

    async def load(self) -> bool:
        """Catch up with the store. False when it had nothing new."""
        entries = await self._store.recent(self.id)
        if not entries or (self.state and entries[-1].number == self.state.number):
            return False
        try:
            self.state = decode(entries[-1].checkpoint)
            moments = [_moments.decode(entry.moment) for entry in entries if not entry.delivered]
        except (CheckpointError, msgspec.DecodeError) as error:
            raise CheckpointError(f"Cannot resume the conversation {self.id!r}. {error}") from None
        self.delivered = self._stored_as_delivered = entries[0].number if entries[0].delivered else -1
        self.unsaid = [(Say(line), moment.lasting) for moment in moments for line in moment.said]
        if moments and (question := self.state.question) and question.kind != "job":
            self.unsaid.append((Say(question.line, asks=True), False))
        return True

    async def append(
        self, event: Event, state: Checkpoint, effects: list[Effect], *, request: Request | None = None, **about: Any
    ) -> None:
        """Store a step, with its commits, before any of its effects is carried out. Raises Conflict."""
        graph, before = self._graph, self.state
        old_secrets = secrets_in(graph, before) if before else []
        secrets = secrets_of_step(graph, before, event, state)
        says = [effect for effect in effects if isinstance(effect, Say)]
        moment = _moment(event, state, effects, says, **about)
        moment.lasting = not (isinstance(event, Finished) and state.flow and event.job in state.flow.visit.steps)
        if secrets:
            _hide(moment, secrets)
        # Words wait in the store until someone has taken them. A plain reply, given at once, saves that write.
        plain = graph.wording == "exact" and not any(say.line.cue for say in says)
        read_back = state.question is not None and state.question.kind == "consent"
        prompted = isinstance(event, Heard | Opened) and plain and not (read_back or self.unsaid)
        await self._store.append(
            Entry(self.id, state.number, encode(state).decode(), encode(moment).decode(), prompted),
            writes=[_write(self.id, effect, event.now, secrets) for effect in effects if isinstance(effect, Record)],
            busy=busy if (busy := is_busy(state)) != (before is not None and is_busy(before)) else None,
            request=_stored(request, secrets),
            previous=encode(for_history(graph, before)).decode() if before and old_secrets else None,
        )
        self.state, self.secrets = state, secrets + (self.secrets if self.unsaid else [])
        self._stored_as_delivered = state.number if prompted else self._stored_as_delivered
        if isinstance(event, Heard):
            # Words that never reached the caller may be about a value that has just changed.
            changed = bool(moment.changes)
            self.unsaid = [(say, lasting) for say, lasting in self.unsaid if not say.asks and (lasting or not changed)]
        elif says:
            self.unsaid = [(say, lasting) for say, lasting in self.unsaid if not say.asks or say.holds]
        self.unsaid += [(say, moment.lasting) for say in says]

    async def mark_delivered(self, number: int, request: Request | None = None) -> None:
        self.delivered = max(self.delivered, number)
        if number > self._stored_as_delivered or request:
            await self._store.delivered(self.id, number, _stored(request, self.secrets))
            self._stored_as_delivered = number

    async def history(self) -> list[Moment]:
        return [_moments.decode(entry.moment) for entry in await self._store.entries(self.id)]


def _stored(request: Request | None, secrets: list[Any]) -> tuple[str, str] | None:
    return request and (request[0], encode(masked(request[1], secrets)).decode())


def _hide(moment: Moment, secrets: list[Any]) -> None:
    moment.heard, moment.asked = masked([moment.heard, moment.asked], secrets)
    moment.said = [Line(masked(line.text, secrets), exact=True) for line in moment.said]
    moment.changes = [Changed(*masked([c.field, c.value, c.why, c.before, c.quote], secrets)) for c in moment.changes]


def is_busy(state: Checkpoint) -> bool:
    return bool(jobs.wanted(state) or jobs.waits(state))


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
