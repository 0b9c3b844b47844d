"""The routes that hold a conversation."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response, WebSocket
from fastapi.routing import APIRoute
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from cuecard.runtime.reply import Moment

from . import schemas
from .access import refusal
from .replies import Replies, follow
from .site import Site
from .turns import GIVES_UP, ChatSocket, take_turn

AT_ONCE = 0.05  # seconds, within which a client is taken to be still waiting
Number = Annotated[int, Query(ge=0, lt=2**31)]
After = Annotated[int | None, Query(ge=-1, lt=2**31, description="First send what was said since this `number`.")]


class _TurnRoute(APIRoute):
    """A well-formed turn skips FastAPI's search for parameters, which costs as much as the engine's step."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual = super().get_route_handler()

        async def handle(request: Request) -> Response:
            body = None
            if request.headers.get("content-type") == "application/json":
                with suppress(ValidationError, ClientDisconnect):
                    body = schemas.Turn.model_validate_json(await request.body())
            return await (self.endpoint(request, request.path_params["id"], body) if body else usual(request))

        return handle


def router(site: Site) -> APIRouter:
    routes = APIRouter(prefix="/conversations", tags=["Talking"])

    @routes.post("", status_code=201, response_model=schemas.Started)
    async def start(request: Request, body: schemas.Start | None = None) -> Response:
        """Start a conversation. Without the operator's key, only a page at an allowed origin can."""
        body, operator = body or schemas.Start(), site.access.is_operator(request)
        if not (operator or site.access.is_welcome(request)):
            raise refusal("the operator's key")
        if not operator and (body.id or body.caller):
            raise HTTPException(403, "Only the operator can choose an id or say who is calling.")
        conversation = site.agent.conversation(body.id, caller=body.caller)
        site.begin(conversation.id, None if operator else request.client.host if request.client else "unknown")
        async with asyncio.timeout(GIVES_UP):
            reply = site.shown(await conversation.start(), operator=operator)
        return _json({"id": conversation.id, "token": site.token(conversation), **reply}, 201)

    async def turn(request: Request, id: str, body: schemas.Turn) -> Response:
        """Say something, and get the reply."""
        body.id = body.id or request.headers.get("idempotency-key")
        arrived, visit = time.monotonic(), await site.enter(request, id)
        machine = visit.conversation.machine

        async def still_there() -> None:
            matters = time.monotonic() - arrived > AT_ONCE or machine.scene().question.kind == "consent"
            if matters and not machine.followers and await request.is_disconnected():
                raise HTTPException(204)

        reply = await take_turn(site, visit, body, machine.journal.delivered, still_there)
        return _json(site.shown(reply, operator=visit.operator))

    routes.add_api_route(
        "/{id}/turns", turn, methods=["POST"], response_model=schemas.Reply, route_class_override=_TurnRoute
    )

    @routes.get("/{id}", response_model=schemas.Reply)
    async def state(request: Request, id: str) -> Response:
        """Where it stands. The message is the open question."""
        visit = await site.enter(request, id)
        return _json(site.shown(await visit.conversation.current(), operator=visit.operator))

    @routes.get("/{id}/transcript")
    async def transcript(request: Request, id: str, first: Number = 0) -> list[schemas.Exchange]:
        """What has been said by both sides, up to 1,000 checkpoints from `first`."""
        conversation = (await site.enter(request, id)).conversation
        moments = await conversation.history(first, min(first + 999, conversation.machine.journal.delivered))
        standing = [one for one in _not_taken_back(moments) if one.heard or one.message]
        return [schemas.Exchange(number=one.number, heard=one.heard, said=one.message) for one in standing]

    @routes.post("/{id}/hang-up", status_code=204)
    async def hang_up(request: Request, id: str) -> None:
        """End it, which erases its sensitive values. A commit under way still finishes."""
        await (await site.enter(request, id)).conversation.hang_up()
        site.meter.end(id)

    async def stream(
        request: Request, id: str, after: After = None, last_event_id: Annotated[int | None, Header(ge=0)] = None
    ) -> AsyncIterator[Replies]:
        visit, after = await site.enter(request, id), after if last_event_id is None else last_event_id
        state = visit.conversation.machine.state
        if state.ended and after is not None and after >= state.number:
            raise HTTPException(204)  # which tells a browser not to reconnect
        async with follow(site, visit, after) as replies:
            yield replies

    @routes.get("/{id}/events", response_class=EventSourceResponse, responses={204: {"description": "It is over"}})
    async def events(replies: Annotated[Any, Depends(stream)]) -> AsyncIterator[ServerSentEvent]:
        """Every reply from now until the end, prompted or not. A browser passes its token as `?token=`."""
        async for reply in replies:
            yield ServerSentEvent(data=reply, id=str(reply["number"]))

    @routes.websocket("/{id}/socket")
    async def socket(socket: WebSocket, id: str, after: After = None) -> None:
        visit = await site.enter(socket, id)
        async with follow(site, visit, after) as replies:
            await socket.accept()
            await ChatSocket(site, visit, socket, replies, after).converse()

    return routes


def _not_taken_back(moments: list[Moment]) -> list[Moment]:
    """A spoken turn is replaced if the caller goes on."""
    standing: list[Moment] = []
    for moment in moments:
        if moment.event != "retracted":
            standing.append(moment)
        while moment.event == "retracted" and standing and standing.pop().event != "heard":
            pass
    return standing


def _json(data: Any, status: int = 200) -> Response:
    """The models only document these replies: passing through them would cost as much as the engine's step."""
    return Response(msgspec.json.encode(data), status, media_type="application/json")
