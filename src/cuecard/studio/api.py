"""What the page needs beyond the server's own API. Only the operator has any of it."""

import asyncio
import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, JsonValue

from cuecard.channels.server.schemas import Id
from cuecard.channels.server.site import Site
from cuecard.channels.server.talking import Number
from cuecard.engine import jobs
from cuecard.runtime.conversation import checked_id
from cuecard.testing.drawing import svg
from cuecard.testing.scripts import script_of
from cuecard.testing.scripts.script import SUFFIX
from cuecard.understanding.reader import InputError

from . import turns

if TYPE_CHECKING:
    from .routes import Studio

TALLIED = ("outcome", "node", "field", "stuck")


class Fork(BaseModel):
    at: Number
    values: dict[str, JsonValue] = {}
    writes: bool = False


def router(studio: "Studio", site: Site, *, voice: bool) -> APIRouter:
    async def operator(request: Request, response: Response) -> None:
        site.operator(request)
        response.headers["Cache-Control"] = "no-store"

    routes, agent = APIRouter(prefix="/studio/api", dependencies=[Depends(operator)]), site.agent

    @routes.get("/status")
    async def status(conversation: Id | None = None) -> Any:
        """Asked every second. Following a conversation instead would take news that is meant for its caller."""
        head = await agent.store.head(checked_id(conversation)) if conversation else None
        return {
            "name": agent.graph.name,
            "version": studio.version,
            "error": studio.error,
            "voice": voice,
            "number": head and head.number,
        }

    @cache
    def drawing() -> str:
        """Without its inline styles, which the page's security policy forbids."""
        return re.sub(r"<style>.*?</style>", "", svg(agent.graph), count=1, flags=re.DOTALL)

    @routes.get("/graph")
    async def graph() -> Any:
        return {"svg": await asyncio.to_thread(drawing)}

    @routes.get("/conversation")
    async def conversation(id: Id, first: Number = 0) -> Any:
        """Its turns from the checkpoint `first` on, and where it stands."""
        conversation = agent.conversation(id)
        history, machine = await conversation.history(first), conversation.machine
        state = machine.state
        # Until a changed graph has taken the conversation up, its nodes and fields may not exist.
        fits = state.graph == agent.graph.plan.fingerprint
        return {
            "turns": turns.turns(history, studio.notebook.read(machine)),
            "suggestions": machine.scene().suggestions if fits else [],
            "private": state.question is not None and state.question.field in agent.graph.plan.sensitive,
            "pending": len(jobs.waits(state)) + len(state.doubts),
            "ended": state.ended,
            "transfer": state.transfer,
            "caller": state.caller,
            "origin": next(reversed(state.forked_from), None),
            "rehearsal": state.rehearsal,
            "earlier": [] if first else await turns.before_fork(conversation),
        }

    @routes.get("/turn")
    async def turn(id: Id, first: Number, last: Number) -> Any:
        conversation = agent.conversation(id)
        if not (history := await conversation.history(first, last)):
            raise InputError(f"The conversation {id!r} has no checkpoint {first}.")
        return await turns.detail(conversation, history, studio.notebook.read(conversation.machine))

    @routes.post("/fork", status_code=201)
    async def fork(id: Id, body: Fork) -> Any:
        named = turns.fork_id(agent, body.at)
        await agent.conversation(id).fork(body.at, values=body.values, id=named, writes=body.writes)
        return {"id": named}

    @routes.get("/test")
    async def test(id: Id, name: Annotated[str, Query(pattern=r"^[^\x00-\x1f]{1,200}$")]) -> Any:
        origins = await turns.origins(agent.conversation(id))
        script = await script_of(agent, id, graph=studio.source, name=name, origins=origins)
        return {"script": str(script), "suffix": SUFFIX}

    @routes.get("/openings")
    async def openings(id: Annotated[list[Id], Query(max_length=100)]) -> Any:
        """Each caller's first words, by which a person tells conversations apart."""
        return [await turns.opening(agent, checked_id(one)) for one in id]

    @routes.get("/tally")
    async def tally(latest: Annotated[int, Query(ge=1, le=100_000)]) -> Any:
        rows = await agent.store.tally(agent.graph.name, TALLIED, latest)
        return [dict(zip((*TALLIED, "count"), row, strict=True)) for row in rows]

    return routes
