"""Reading a WebSocket within a limit."""

from collections.abc import AsyncIterator

from fastapi import WebSocket


async def messages(socket: WebSocket, limit: int) -> AsyncIterator[str | bytes]:
    """Until the other side closes, when `socket.state.closed` is its code. A message over the limit closes it."""
    while (message := await socket.receive())["type"] == "websocket.receive":
        data = message.get("text") or message.get("bytes") or ""
        if len(data) > limit:
            await socket.close(1009, f"A message can have {limit:,} bytes.")
            return
        yield data
    socket.state.closed = message.get("code")
