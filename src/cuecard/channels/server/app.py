"""The app, from its start to its drain."""

import asyncio
import datetime as dt
import logging
import os
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.security import HTTPBearer
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from cuecard.runtime import telemetry
from cuecard.runtime.agent import Agent
from cuecard.runtime.errors import SettingsError
from cuecard.runtime.hooks import log
from cuecard.stores import StoreError

from . import back_office, talking, widget
from .access import LocalOnly, hide_credentials
from .errors import DOCUMENTED, EXPECTED, explained
from .limits import Limits
from .platforms import completions, retell
from .site import Site

SWEEP_EVERY = 600  # seconds


class Server:
    """Serve `app`, or mount it in your own and pass `lifespan` to that. The end of the lifespan closes the agent.

    With no `key`, it answers only this machine. Pages at `origins` may start conversations with no key. Twilio's
    routes need `twilio_token`, and the `public_url` at which Twilio reaches `app`. These three default to
    CUECARD_KEY, TWILIO_AUTH_TOKEN and CUECARD_PUBLIC_URL. Conversations idle for `retention` are deleted.
    """

    def __init__(
        self,
        agent: Agent,
        *,
        key: str | None = None,
        origins: Collection[str] = (),
        public_url: str | None = None,
        twilio_token: str | None = None,
        retention: dt.timedelta | None = None,
        limits: Limits | None = None,
    ) -> None:
        key = (key or os.environ.get("CUECARD_KEY", "")).strip() or None
        self.site = site = Site(agent, key, [origins] if isinstance(origins, str) else origins, limits or Limits())
        self._retention = retention
        telemetry.watch(agent)
        for name in ("uvicorn.access", "uvicorn.error"):  # for when this is mounted in another app
            logging.getLogger(name).addFilter(hide_credentials)
        self.app = app = FastAPI(
            title=agent.graph.name,
            version=version("cuecard"),
            lifespan=self.lifespan,
            responses=DOCUMENTED,
            max_body_size=site.limits.body,
            redoc_url=None,
            # A query or a socket's path may hold a credential, and a failed validation a caller's words.
            telemetry={"logs": False, "exclude": lambda scope: scope["type"] != "http" or bool(scope["query_string"])},
        )
        for routes in (talking, widget, back_office, completions, retell):
            app.include_router(routes.router(site))
        self._add_twilio(
            public_url or os.environ.get("CUECARD_PUBLIC_URL"), twilio_token or os.environ.get("TWILIO_AUTH_TOKEN")
        )
        app.get("/healthz", tags=["Health"])(self.alive)
        app.get("/readyz", tags=["Health"])(self.ready)
        for kind in EXPECTED:
            app.add_exception_handler(kind, self._refuse)
        if origins:
            allowed, headers = [*site.access.origins], ["Authorization", "Idempotency-Key", "Last-Event-ID"]
            app.add_middleware(
                CORSMiddleware, allow_origins=allowed, allow_methods=["GET", "POST"], allow_headers=headers
            )
        if not key:
            app.add_middleware(LocalOnly, site.access)
        self._document_the_key()

    def _add_twilio(self, public_url: str | None, token: str | None) -> None:
        self.twilio = None
        if not public_url:
            return
        if not (token and self.site.access.key and public_url.startswith(("http://", "https://"))):
            raise SettingsError("A public URL must be like https://HOST, and needs CUECARD_KEY and TWILIO_AUTH_TOKEN.")
        try:
            from .platforms.twilio import Twilio
        except ModuleNotFoundError:
            raise SettingsError("Twilio's routes need the `twilio` extra: pip install '.[twilio]'.") from None
        self.twilio = Twilio(self.site, public_url, token)
        self.app.include_router(self.twilio.router())

    def _document_the_key(self) -> None:
        """Declared as a dependency it would cost every turn, and do nothing."""
        build, scheme = self.app.openapi, HTTPBearer().model.model_dump(mode="json", by_alias=True, exclude_none=True)

        def openapi() -> dict[str, object]:
            schema = build()
            schema["components"]["securitySchemes"], schema["security"] = {"key": scheme}, [{"key": []}, {}]
            return schema

        self.app.openapi = openapi  # type: ignore[method-assign]

    async def alive(self) -> dict[str, str]:
        """The process is up."""
        return {"status": "ok"}

    async def ready(self) -> dict[str, str]:
        """It can reach its store, and is not shutting down."""
        self.site.stay_up()
        await self.site.agent.store.head("")
        return {"status": "ok"}

    async def _refuse(self, connection: HTTPConnection, error: Exception) -> Response:
        status, detail, headers = explained(error, operator=self.site.access.is_operator(connection))
        return Response(status_code=204) if status == 204 else JSONResponse({"detail": detail}, status, headers)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        async with self.site.agent as agent:
            await agent.recover()
            agent.spawn(self._sweep())
            yield

    async def _sweep(self) -> None:
        while True:
            try:
                await self.site.agent.sweep(self._retention)
            except StoreError as error:
                log.error("%s", error)
            await asyncio.sleep(SWEEP_EVERY)

    async def drain(self, seconds: float = 20) -> None:
        """Take nothing new, send chats to reconnect elsewhere, and give phone calls this long to end."""
        self.site.draining = True
        for stream in self.site.streams:
            stream.end()
        if self.site.calls:
            await asyncio.wait(self.site.calls, timeout=seconds)
