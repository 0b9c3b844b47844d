"""What the routes of one server share."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException
from starlette.requests import HTTPConnection

from cuecard.engine.secrets import masked
from cuecard.engine.turn import HIDDEN
from cuecard.runtime.agent import Agent
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.errors import SettingsError
from cuecard.runtime.following import Following
from cuecard.runtime.reply import Reply

from .access import Access, origin_of, refusal
from .door import Door
from .limits import Limits, Meter

SHORTEST_KEY = 16


@dataclass
class Visit:
    """A conversation, as someone has been let into it."""

    conversation: Conversation
    operator: bool


class Site:
    def __init__(self, agent: Agent, key: str | None, origins: Collection[str], limits: Limits) -> None:
        if key and not (len(key) >= SHORTEST_KEY and key.isascii() and key.isprintable()):
            raise SettingsError(f"The key needs {SHORTEST_KEY} or more ASCII characters. Try `openssl rand -hex 24`.")
        if bad := [
            one for one in origins if not one.lower().startswith(("http://", "https://")) and (one != "*" or not key)
        ]:
            raise SettingsError(f"The origin {bad[0]!r} must be like https://example.com, or * if a key is set.")
        self.agent, self.limits, self.meter = agent, limits, Meter(limits)
        self.access = Access(key, {one if one == "*" else origin_of(one) for one in origins})
        self.draining = False
        self.door = Door()
        self.streams: set[Following] = set()
        self.calls: set[asyncio.Future[None]] = set()
        fields = [field for flow in agent.graph.plan.fields.values() for field in flow.values()]
        self._facts = {field.name for field in fields if field.declared.fact}

    def operator(self, connection: HTTPConnection) -> None:
        if not self.access.is_operator(connection):
            raise refusal("the operator's key")

    async def enter(self, connection: HTTPConnection, id: str) -> Visit:
        operator = self.access.is_operator(connection)
        token = None if operator else self.access.shown_token(connection, id)
        conversation = self.agent.conversation(id)
        await conversation.load()
        if token and token != self.token(conversation):
            raise refusal("this conversation's token")
        return Visit(conversation, operator)

    def token(self, conversation: Conversation) -> str:
        return self.access.token(conversation.id, conversation.machine.state.nonce)

    def begin(self, id: str, visitor: str | None = None) -> None:
        self.stay_up()
        self.meter.start(id, visitor)

    def stay_up(self) -> None:
        if self.draining:
            raise HTTPException(503, "This server is shutting down.", {"Retry-After": "1"})

    @contextmanager
    def call(self, id: str, *, audio: bool = False) -> Iterator[None]:
        """A live phone call, which a shutdown waits for."""
        self.begin(id)
        with self.meter.seat(id, audio=audio):
            self.calls.add(over := asyncio.get_running_loop().create_future())
            try:
                yield
            finally:
                self.calls.discard(over)
                self.meter.end(id)
                over.set_result(None)

    def shown(self, reply: Reply, *, operator: bool = True) -> dict[str, Any]:
        """No sensitive value leaves the server, and only the operator sees what nodes have established."""
        state, sensitive = reply.state, self.agent.graph.plan.sensitive
        if secrets := [value for name, value in state.items() if name in sensitive and value not in (None, "")]:
            state = {
                name: HIDDEN if name in sensitive and value is not None else masked(value, secrets)
                for name, value in state.items()
            }
        if not operator:
            state = {name: value for name, value in state.items() if name not in self._facts}
        return {**reply.as_dict(), "state": state, "number": reply.number, "prompted": reply.prompted}
