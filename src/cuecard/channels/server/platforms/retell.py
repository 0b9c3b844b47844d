"""Retell's WebSocket for a custom model."""

import asyncio
from collections.abc import AsyncIterator
from itertools import count
from typing import Any

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel

from cuecard.channels.server.access import refusal
from cuecard.channels.server.site import Site
from cuecard.runtime.floor import End, Floor, Speak, Timing

from .calls import hold_call, read
from .common import last_exchange, other_party, without_markup

DETAILS_WITHIN = 1.0  # seconds to wait for the caller's number before greeting without it


class Utterance(BaseModel):
    role: str
    content: str = ""


class Call(BaseModel):
    direction: str | None = None
    from_number: str | None = None
    to_number: str | None = None


class Event(BaseModel):
    interaction_type: str
    response_id: int = 0
    transcript: list[Utterance] = []
    turntaking: str | None = None
    timestamp: int = 0
    call: Call = Call()


def router(site: Site) -> APIRouter:
    routes = APIRouter()

    @routes.websocket("/retell/{secret}/{call_id}")
    async def retell(socket: WebSocket, secret: str, call_id: str) -> None:
        # Retell neither signs this request nor lets it have headers.
        if not site.access.is_platform(socket, secret):
            raise refusal("the platform key")
        id = site.agent.conversation(f"retell-{call_id}").id
        with site.call(id):
            known = await site.agent.store.head(id) is not None
            await socket.accept()
            await RetellCall(site, socket).hold(id, reconnected=known)

    return routes


class RetellCall:
    def __init__(self, site: Site, socket: WebSocket) -> None:
        self._site, self._socket = site, socket
        self._newest, self._open = 0, True  # the response that was last asked for, and whether it may go on
        self._interrupts = count(1)

    async def hold(self, id: str, *, reconnected: bool) -> None:
        await self._send("config", config={"auto_reconnect": True, "call_details": True})
        events = read(self._socket, Event, self._site.limits.transcript)
        first = asyncio.ensure_future(anext(events, None))
        await asyncio.wait([first], timeout=DETAILS_WITHIN)
        call = event.call if first.done() and (event := first.result()) else Call()
        caller = other_party(call.direction, call.from_number, call.to_number)
        floor = Floor(self._site.agent.conversation(id, caller=caller), Timing(silence=None))
        if reconnected:
            await self._send("response", response_id=0, content="", content_complete=True)
            self._open = False
        try:
            await hold_call(
                self._socket, floor, lambda: self._listen(floor, first, events), self._say, greet=not reconnected
            )
        finally:
            first.cancel()

    async def _listen(self, floor: Floor, first: asyncio.Future[Event | None], rest: AsyncIterator[Event]) -> None:
        await asyncio.sleep(0)  # The greeting goes out as response 0.
        event, most_words = await first, 0
        while event:
            # The caller is speaking for as long as their side of the transcript grows.
            words = sum(len(one.content.split()) for one in event.transcript if one.role == "user")
            if event.interaction_type == "ping_pong":
                await self._send("ping_pong", timestamp=event.timestamp)
            elif event.interaction_type == "update_only" and (event.turntaking == "user_turn" or words > most_words):
                floor.sound()
            elif event.interaction_type.endswith("_required") and event.response_id >= self._newest:
                self._site.meter.turn(floor.conversation.id)
                self._newest, self._open = event.response_id, True
                if event.interaction_type == "reminder_required":
                    floor.silence()
                else:
                    spoken = [one for one in event.transcript if one.role in ("user", "agent")]
                    last_exchange((one.role == "user", one.content) for one in spoken).tell(floor)
            event, most_words = await anext(rest, None), max(words, most_words)

    async def _say(self, said: Speak | End) -> None:
        if isinstance(said, End) or not (said.text or self._open):
            return
        reply, content = said.reply, without_markup(said.text) + " " * said.more
        # Retell forgets these if the caller barges in, so each response after the end has them.
        ending = {"transfer_number": reply.transfer} if reply.transfer else {"end_call": reply.ended}
        if self._open:
            self._open = said.more
            await self._send(
                "response", response_id=self._newest, content=content, content_complete=not said.more, **ending
            )
        else:
            interrupt = next(self._interrupts)
            await self._send(
                "agent_interrupt", interrupt_id=interrupt, content=content, content_complete=True, **ending
            )

    async def _send(self, kind: str, **fields: Any) -> None:
        await self._socket.send_json({"response_type": kind, **fields})
