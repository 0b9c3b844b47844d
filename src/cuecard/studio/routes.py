"""The studio, and how it is added to a server."""

import secrets
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from cuecard.channels.server import Server, widget

from . import api
from .recorder import Notebook, Recorder

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types drawing"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
FILES = {
    **{path.name: path for path in (Path(__file__).parent / "page").iterdir()},
    **{name: widget.FOLDER / name for name in ("dom.js", "line.js")},
    "drawing.css": files("cuecard.testing.drawing") / "style.css",
}


class Studio:
    """`Studio().add_to(server)` serves the page at /studio/. `source` is the AGENT that saved tests name."""

    def __init__(self, source: str | None = None) -> None:
        self.source, self.notebook = source, Notebook()
        self.version = ""  # differs for each load of the agent
        self.error: str | None = None  # why the latest code is not the code that runs

    def add_to(self, server: Server) -> None:
        agent = server.site.agent
        agent.hooks.append(Recorder(agent, self.notebook))
        for routes in (api.router(self, server.site, voice=_add_voice(server)), _page()):
            server.app.include_router(routes, include_in_schema=False)
        self.version, self.error = secrets.token_hex(4), None


def _page() -> APIRouter:
    """These files hold no data, and a browser cannot send a key for them, so they need none."""
    routes = APIRouter()

    @routes.get("/")
    async def home() -> Response:
        return RedirectResponse("studio/")

    @routes.get("/studio/")
    @routes.get("/studio/{name}")
    async def file(name: str = "index.html") -> Response:
        if name not in FILES:
            raise HTTPException(404, "The studio has no such file.")
        return Response(FILES[name].read_bytes(), headers=HEADERS, media_type=TYPES[name.rpartition(".")[2]])

    return routes


def _add_voice(server: Server) -> bool:
    try:
        from cuecard.channels.voice import add_voice

        add_voice(server)
    except ImportError:
        return False
    return True
