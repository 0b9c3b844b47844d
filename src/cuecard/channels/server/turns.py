"""Typed turns, as requests and over a WebSocket."""

import asyncio
import codecs
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import WebSocket, WebSocketDisconnect

from cuecard.runtime.hooks import log
from cuecard.runtime.reply import Reply

from . import schemas
from .errors import EXPECTED, explained
from .site import Site, Visit
from .sockets import messages

WAITS = 20.0  # seconds for slow jobs
GIVES_UP = 30.0  # seconds for a whole turn
READS_FIRST = 4  # rounds of the event loop, in which a message that has reached this machine is read


async def take_turn(
    site: Site, visit: Visit, turn: schemas.Turn, sent: int, before_reply: Callable[[], Awaitable[None]] | None = None
) -> Reply:
    """`sent` is the number of the last reply that had gone out when the turn came in."""
    conversation = visit.conversation
    site.meter.turn(conversation.id)
    await site.door.enter()
    waits = not conversation.machine.followers if turn.wait is None else turn.wait
    async with asyncio.timeout(GIVES_UP):
        reply = await conversation.turn(
            turn.text,
            id=turn.id,
            alternatives=turn.alternatives,
            wait=WAITS * waits,
            after=sent if turn.after is None else min(sent, turn.after),
            before_reply=before_reply,
        )
    if reply.ended:
        site.meter.end(conversation.id)
    return reply


class ChatSocket:
    """Turns in, and every reply out. A refused turn gets an `error`, and the socket stays open."""

    def __init__(self, site: Site, visit: Visit, socket: WebSocket, after: int | None) -> None:
        self._site, self._visit, self._socket = site, visit, socket
        self._sent = visit.conversation.machine.journal.delivered if after is None else after
        self._room = asyncio.Semaphore(site.limits.turns_per_minute)

    async def converse(self, replies: AsyncIterator[dict[str, Any]]) -> None:
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._speak(replies))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(WebSocketDisconnect):
                done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _listen(self) -> None:
        """It reads on while turns run, to know what each was written after. They finish even if the socket closes."""
        async for message in messages(self._socket, self._site.limits.body):
            await self._room.acquire()
            self._site.agent.spawn(self._answer(message.encode() if isinstance(message, str) else message, self._sent))

    async def _answer(self, message: bytes, sent: int) -> None:
        operator, message = self._visit.operator, message.removeprefix(codecs.BOM_UTF8)
        try:
            reply = await take_turn(self._site, self._visit, schemas.Turn.model_validate_json(message), sent)
            if reply.replayed:
                await self._send_if_open(self._site.shown(reply, operator=operator))
        except EXPECTED as error:
            status, detail, _ = explained(error, operator=operator)
            await self._send_if_open({"error": detail, "status": status, "id": _id_in(message)})
        except Exception:
            log.exception("A turn in %s failed", self._visit.conversation.id)
            await self._send_if_open({"error": "Internal Server Error", "status": 500, "id": _id_in(message)})
        finally:
            self._room.release()

    async def _speak(self, replies: AsyncIterator[dict[str, Any]]) -> None:
        async for reply in replies:
            for _ in range(READS_FIRST * (reply["suggestions"] == ["Yes", "No"])):
                await asyncio.sleep(0)
            await self._send(reply)
        await self._socket.close(1012 if self._site.draining else 1000)

    async def _send(self, data: dict[str, Any]) -> None:
        self._sent = max(self._sent, data.get("number", -1))
        await self._socket.send_text(msgspec.json.encode(data).decode())

    async def _send_if_open(self, data: dict[str, Any]) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._send(data)


class _Named(msgspec.Struct):
    id: str | int | None = None


def _id_in(message: bytes) -> str | None:
    """Even of a turn that does not fit."""
    with suppress(msgspec.MsgspecError, RecursionError, UnicodeError):
        id = msgspec.json.decode(message, type=_Named).id
        return None if id is None else str(id)
    return None
