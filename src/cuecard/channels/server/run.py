"""Serving on a port, with Uvicorn."""

import asyncio
import socket
from collections.abc import Awaitable, Callable

import uvicorn

from cuecard.runtime.errors import SettingsError

from .access import is_loopback
from .app import Server


def listen(server: Server, host: str, port: int) -> socket.socket:
    if not (server.site.access.key or is_loopback(host)):
        raise SettingsError(f"Others could reach {host}, so it needs a key. Set CUECARD_KEY, or leave out --host.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None


class Draining(uvicorn.Server):
    """Does `first`, runs until SIGTERM or Ctrl-C, and then drains. A second Ctrl-C does not wait for calls."""

    def __init__(
        self,
        server: Server,
        *,
        drain: float,
        started: Callable[[], None],
        first: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        config = uvicorn.Config(
            server.app,
            log_config=None,
            log_level="warning",  # Its other lines have URLs, and some of those hold credentials.
            access_log=False,
            server_header=False,
            ws_max_size=server.site.limits.transcript,
            ws_per_message_deflate=False,
            timeout_keep_alive=65,  # longer than load balancers keep theirs
            timeout_graceful_shutdown=30,
        )
        super().__init__(config)
        self._server, self._drain, self._started, self._first = server, drain, started, first

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._server.site.agent.store.head("")  # If the store cannot be reached, that is said in one line.
        if self._first:
            await self._first()
        await super().startup(sockets)
        self._started()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        draining = asyncio.create_task(self._server.drain(self._drain))
        while not (draining.done() or self.force_exit):
            await asyncio.wait([draining], timeout=0.1)
        await super().shutdown(sockets)
