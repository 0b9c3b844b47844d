"""The chat widget, as the one script that a site embeds."""

import json
import re
from pathlib import Path

from fastapi import APIRouter, Response

from ..site import Site

FOLDER = Path(__file__).parent
MODULES = ("dom.js", "line.js", "visit.js", "panel.js", "embed.js")  # each after those that it imports


def router(site: Site) -> APIRouter:
    routes, script = APIRouter(tags=["Talking"]), _script(site.agent.graph.name)

    @routes.get("/widget.js", response_class=Response, responses={200: {"content": {"text/javascript": {}}}})
    async def widget() -> Response:
        """A chat widget, for pages at an allowed origin: `<script src="https://HOST/widget.js" async></script>`."""
        headers = {"Cache-Control": "max-age=300", "Cross-Origin-Resource-Policy": "cross-origin"}
        return Response(script, headers=headers, media_type="text/javascript")

    return routes


def _script(name: str) -> str:
    """Modules load only at allowed origins. One plain script runs anywhere, and so can say what is wrong."""
    source = "\n".join((FOLDER / module).read_text(encoding="utf-8") for module in MODULES)
    settings = json.dumps({"name": name, "css": (FOLDER / "widget.css").read_text(encoding="utf-8")})
    plain = re.sub(r"^(import .*\n|export )", "", source, flags=re.MULTILINE)
    return f'(() => {{\n"use strict";\n{plain}\nembed({settings});\n}})();\n'
