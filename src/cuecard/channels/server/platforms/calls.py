"""A call over a WebSocket, whatever its platform."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from fastapi import HTTPException, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ValidationError

from cuecard.channels.server.errors import EXPECTED, explained
from cuecard.channels.server.sockets import messages
from cuecard.runtime.floor import End, Floor, Speak
from cuecard.runtime.hooks import log

M = TypeVar("M", bound=BaseModel)


async def read(socket: WebSocket, shape: type[M], limit: int) -> AsyncIterator[M]:
    async for message in messages(socket, limit):
        try:
            yield shape.model_validate_json(message)
        except ValidationError as error:
            log.warning("A platform's message was ignored: %s", error.errors()[0]["msg"])


async def hold_call(
    socket: WebSocket,
    floor: Floor,
    listen: Callable[[], Awaitable[None]],
    say: Callable[[Speak | End], Awaitable[None]],
    *,
    greet: bool = True,
) -> None:
    """Until the socket closes. If it broke, the conversation stays open for the platform to come back to."""

    async def speak() -> None:
        with suppress(WebSocketDisconnect):
            async for one in floor:
                await say(one)
            if floor.conversation.machine.stopped:
                await socket.close(1001, "The conversation is gone.")

    speaking = asyncio.create_task(speak())
    try:
        await floor.open(greet=greet)
        await listen()
        await floor.close()
        if getattr(socket.state, "closed", None) == 1000:
            await floor.conversation.hang_up()
    except WebSocketDisconnect:
        await floor.close()
    except EXPECTED as error:
        _, cause, _ = explained(error, operator=False)
        with suppress(RuntimeError, WebSocketDisconnect):  # It may have closed already.
            await socket.close(
                1008 if isinstance(error, HTTPException) else 1011, cause.encode("ascii", "replace").decode()[:120]
            )
    finally:
        floor.abandon()
        speaking.cancel()
