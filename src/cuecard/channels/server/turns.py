"""Typed turns, as requests and over a WebSocket."""

import asyncio
import codecs
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import WebSocket, WebSocketDisconnect

from cuecard.runtime.hooks import log
from cuecard.runtime.reply import Reply

from . import schemas
from .errors import EXPECTED, explained
from .replies import Replies
from .site import Site, Visit
from .sockets import messages

WAITS = 20.0  # seconds for slow jobs
GIVES_UP = 30.0  # seconds for a whole turn
MOST_AHEAD = 64  # turns on one socket
READS_FIRST = 4  # rounds of the event loop, in which a message that has reached this machine is read


async def take_turn(
    site: Site, visit: Visit, turn: schemas.Turn, sent: int, before_reply: Callable[[], Awaitable[None]] | None = None
) -> Reply:
    """`sent` is the number of the last reply that had gone out when the turn came in."""
    conversation = visit.conversation
    site.meter.turn(conversation.id)
    waits = not conversation.machine.followers if turn.wait is None else turn.wait
    async with asyncio.timeout(GIVES_UP):
        await site.door.enter()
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


class _Gone(Exception):
    """The socket closed before a turn's reply."""


class ChatSocket:
    """Turns in, and every reply out. A refused turn gets an `error`, and the socket stays open."""

    def __init__(self, site: Site, visit: Visit, socket: WebSocket, replies: Replies, after: int | None) -> None:
        self._site, self._visit, self._socket, self._replies, self._open = site, visit, socket, replies, True
        self._sent = visit.conversation.machine.journal.delivered if after is None else after
        self._unanswered: deque[tuple[bytes, int]] = deque()  # each with `_sent` as it came in
        self._answering: asyncio.Task[None] | None = None

    async def converse(self) -> None:
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._speak())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(WebSocketDisconnect):
                done.pop().result()
        finally:
            self._open = False
            for task in tasks:
                task.cancel()

    async def _listen(self) -> None:
        """It reads on while turns run, to know what each was written after. They finish even if the socket closes."""
        async for message in messages(self._socket, self._site.limits.body):
            data = message.encode() if isinstance(message, str) else message
            if len(self._unanswered) >= MOST_AHEAD:
                await self._refuse(data, 429, f"The limit is {MOST_AHEAD} turns ahead of their replies.")
                continue
            self._unanswered.append((data.removeprefix(codecs.BOM_UTF8), self._sent))
            self._answering = self._answering or self._site.agent.spawn(self._answer_all())
        self._open = False

    async def _answer_all(self) -> None:
        while self._unanswered:
            message, sent = self._unanswered.popleft()
            try:
                turn = schemas.Turn.model_validate_json(message)
                turn.wait = bool(turn.wait)
                if (reply := await take_turn(self._site, self._visit, turn, sent, self._still_there)).replayed:
                    self._replies.following.repeat(reply)
            except _Gone:
                self._replies.following.close()
                await (machine := self._visit.conversation.machine).patiently(machine.publish)  # to any other follower
            except EXPECTED as error:
                await self._refuse(message, *explained(error, operator=self._visit.operator)[:2])
            except Exception:
                log.exception("A turn in %s failed", self._visit.conversation.id)
                await self._refuse(message, 500, "Internal Server Error")
        self._answering = None

    async def _still_there(self) -> None:
        if not self._open:
            raise _Gone

    async def _refuse(self, message: bytes, status: int, detail: str) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # It has closed.
            await self._send({"error": detail, "status": status, "id": _id_in(message)})

    async def _speak(self) -> None:
        async for reply in self._replies:
            for _ in range(READS_FIRST * (reply["suggestions"] == ["Yes", "No"])):
                await asyncio.sleep(0)
            self._sent = max(self._sent, reply["number"])
            await self._send(reply)
        await self._socket.close(1012 if self._site.draining else 1000)

    async def _send(self, data: dict[str, Any]) -> None:
        await self._socket.send_text(msgspec.json.encode(data).decode())


class _Named(msgspec.Struct):
    id: str | int | None = None


def _id_in(message: bytes) -> str | None:
    """Even of a turn that does not fit."""
    with suppress(msgspec.MsgspecError, RecursionError, UnicodeError):
        id = msgspec.json.decode(message, type=_Named).id
        return None if id is None else str(id)
    return None
