"""Adding calls to a server."""

import asyncio
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response, WebSocket
from pydantic import BaseModel

from cuecard.channels.server import Server
from cuecard.channels.server.site import Site
from cuecard.models import ModelError
from cuecard.runtime.errors import NotNow
from cuecard.runtime.floor import Timing

from .services import Services

PAGE = Path(__file__).parent / "page"
FILES = {
    "/voice.js": ("voice.js", "text/javascript"),
    "/voice/": ("index.html", "text/html"),
    "/voice/page.js": ("page.js", "text/javascript"),
    "/voice/page.css": ("page.css", "text/css"),
}
HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


class Description(BaseModel):
    sdp: str


def add_voice(server: Server, services: Services | None = None, timing: Timing | None = None) -> "Voice":
    """Serve a page to talk on at /voice/, and take Twilio's calls as Media Streams. Models load on first use."""
    voice = Voice(server.site, services or Services(), timing)
    server.app.include_router(voice.router())
    if server.twilio:
        server.twilio.audio = voice.phone_call
    return voice


class Voice:
    def __init__(self, site: Site, services: Services, timing: Timing | None) -> None:
        self._site, self._services, self._timing = site, services, timing
        self._on_the_line: set[str] = set()

    def router(self) -> APIRouter:
        routes = APIRouter(tags=["Talking"])
        routes.post("/conversations/{id}/voice")(self.browser_call)
        for path, (name, kind) in FILES.items():
            routes.get(path, include_in_schema=False)(_file(name, kind))
        return routes

    async def ready(self) -> None:
        """Load the models now, and set about the fixed lines."""
        try:
            await asyncio.shield(self._loading)
        except Exception:
            self.__dict__.pop("_loading", None)  # The next call tries again.
            raise

    @cached_property
    def _loading(self) -> asyncio.Task[None]:
        agent = self._site.agent

        async def load() -> None:
            await asyncio.to_thread(self._services.load, agent.graph)
            for carrier in ("browser", "phone"):
                await asyncio.to_thread(import_module, f"{__package__}.{carrier}")
            agent.spawn(self._services.prepare(agent.graph))

        return agent.spawn(load())

    async def browser_call(self, request: Request, id: str, offer: Description) -> Description:
        """Join the conversation by voice: send a WebRTC offer, and get the answer. `/voice.js` does that."""
        site = self._site
        conversation = (await site.enter(request, id)).conversation
        if id in self._on_the_line or conversation.machine.state.ended:
            raise NotNow("This conversation has ended, or is on a call already.")
        with ExitStack() as line:
            self._on_the_line.add(id)
            line.callback(self._on_the_line.discard, id)
            line.enter_context(site.call(id, audio=True))
            try:
                await self.ready()
            except ModelError as error:
                raise HTTPException(503, str(error)) from None
            from . import browser

            connection, held = await browser.answer(offer.sdp), line.pop_all()
        site.agent.spawn(browser.hold(connection, conversation, self._services, self._timing)).add_done_callback(
            lambda _: held.close()
        )
        return Description(sdp=connection.pc.localDescription.sdp)

    async def phone_call(self, site: Site, socket: WebSocket, id: str) -> None:
        await self.ready()
        from . import phone

        await phone.hold(site, socket, id, self._services, self._timing)


def _file(name: str, kind: str) -> Any:
    async def send() -> Response:
        return Response((PAGE / name).read_bytes(), headers=HEADERS, media_type=kind)

    return send
