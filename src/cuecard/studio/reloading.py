"""A server that is replaced, behind the same port and store, whenever the agent's files change."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from cuecard.channels.server import Server
from cuecard.runtime.hooks import log
from cuecard.stores import Store, StoreError
from cuecard.testing.tracebacks import explained

from .routes import Studio
from .sources import Sources


class Reloading(Server):
    """Stands in for the latest server that `build` has made. Its end closes the `store` that they share."""

    def __init__(self, build: Callable[[], Server], store: Store, studio: Studio) -> None:
        self._build, self._store, self._studio, self._sources = build, store, studio, Sources()
        self._running, self._steady = AsyncExitStack(), asyncio.Event()
        self._adopt(self._load())
        self.app = FastAPI(lifespan=self.lifespan, openapi_url=None, telemetry={"exclude": lambda scope: True})
        self.app.mount("", self._forward)

    def _load(self) -> Server:
        with self._sources.afresh():
            server = self._build()
        self._sources.find_answers(server.site.agent.graph)
        return server

    def _adopt(self, server: Server) -> None:
        self._studio.add_to(server)
        self._current, self.site = server, server.site

    async def _forward(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._steady.wait()
        await self._current.app(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        await self._start()
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            await self._running.aclose()
            await self._store.close()

    async def _start(self) -> None:
        try:
            await self._running.enter_async_context(self._current.lifespan())
        finally:
            self._steady.set()

    async def _watch(self) -> None:
        async for paths in self._sources.changes():
            # While it is broken, any file may be the one that it lacks.
            if self._studio.error or any(map(self._sources.matters, paths)):
                await self._reload()

    async def _reload(self) -> None:
        try:
            server = await asyncio.to_thread(self._load)
        except (Exception, SystemExit) as error:
            return self._report(error)
        server.site.access = self.site.access  # With no key, it holds the secret behind visitors' tokens.
        self._steady.clear()
        await self._current.drain(0)
        await self._running.aclose()  # Commits finish first, so that the next agent does not take them for dead.
        self._adopt(server)
        try:
            await self._start()
        except StoreError as error:
            self._report(error)

    def _report(self, error: BaseException) -> None:
        text = explained(error)
        if text != self._studio.error:  # The log may be a watched file.
            log.error("The agent did not reload.\n%s", text)
        self._studio.error = text
