"""The agent in a model's place, for Vapi, ElevenLabs and anything else that speaks OpenAI's chat completions.

Each request is answered from the store and its own transcript, so any server can take it.
"""

import asyncio
import json
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from cuecard.channels.server.access import refusal
from cuecard.channels.server.site import Site
from cuecard.runtime.floor import Floor, Speak, Timing
from cuecard.runtime.reply import Reply

from .common import last_exchange, phone_number, without_markup

LONGEST_HOLD = 60.0  # seconds that a response stays open for a job's result
_UNNAMED = "Name the conversation in call.id, elevenlabs_extra_body.conversation_id or metadata.conversation_id."
_FAILED = re.compile(r"fail|error|unable|busy|no.answer|not answer", re.IGNORECASE)


class Part(BaseModel):
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class Function(BaseModel):
    name: str = ""


class Tool(BaseModel):
    function: Function = Function()


class Customer(BaseModel):
    number: str | None = None


class VapiCall(BaseModel):
    id: str
    customer: Customer | None = None


class Naming(BaseModel):
    conversation_id: str | None = None
    caller: str | None = None


class Completion(BaseModel):
    messages: list[Message]
    model: str = "cuecard"
    stream: bool | None = False
    tools: list[Tool] | None = None
    call: VapiCall | None = None
    customer: Customer | None = None
    elevenlabs_extra_body: Naming | None = None
    metadata: Naming | None = None

    @property
    def naming(self) -> Naming:
        if self.call:
            customer = self.call.customer or self.customer
            return Naming(conversation_id=self.call.id, caller=customer.number if customer else None)
        return self.elevenlabs_extra_body or self.metadata or Naming()


def router(site: Site) -> APIRouter:
    routes, under_way = APIRouter(tags=["Platforms"], max_body_size=site.limits.transcript), dict[str, Floor]()

    @routes.post("/chat/completions", include_in_schema=False)
    @routes.post("/v1/chat/completions")
    async def complete(request: Request, body: Completion) -> Response:
        """A turn of a call. The last user messages are the caller's words."""
        if not site.access.is_platform(request):
            raise refusal("the platform key")
        if not (naming := body.naming).conversation_id:
            # In OpenAI's shape, which is the only one that its clients show.
            return JSONResponse({"detail": _UNNAMED, "error": {"message": _UNNAMED}}, 422)
        conversation = site.agent.conversation(f"call-{naming.conversation_id}", caller=phone_number(naming.caller))
        id, floor = conversation.id, Floor(conversation, Timing(silence=None))
        site.meter.start(id)
        site.meter.turn(id)
        if earlier := under_way.get(id):
            earlier.abandon()  # A newer request supersedes it.
        under_way[id] = floor

        def finish() -> None:
            floor.abandon()
            if under_way.get(id) is floor:
                del under_way[id]

        with ExitStack() as stack:
            stack.callback(finish)
            await _begin(floor, body)
            if body.stream:
                return _Stream(_chunks(body, _deltas(floor, body)), stack.pop_all())
            return JSONResponse(_whole(body, [delta async for delta in _deltas(floor, body)]))

    return routes


class _Stream(StreamingResponse):
    """A platform drops the request when the caller goes on, and then nothing of it may be kept."""

    def __init__(self, chunks: AsyncIterator[str], cleanup: ExitStack) -> None:
        super().__init__(chunks, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
        self._cleanup = cleanup

    async def __call__(self, *asgi: Any) -> None:
        with self._cleanup:
            await super().__call__(*asgi)


async def _begin(floor: Floor, body: Completion) -> None:
    spoken = [(one.role == "user", one.text) for one in body.messages if one.role in ("user", "assistant")]
    last = body.messages[-1] if body.messages else Message(role="system")
    failed = last.role == "tool" and bool(_FAILED.search(last.text))
    if failed and (await floor.conversation.current()).transfer:
        await floor.conversation.reopen(unanswered=True)
    greets = failed or not any(text for _, text in spoken)
    await floor.open(greet=greets)
    if last.role == "tool" and not failed:
        floor.abandon()  # The platform has done as it was told.
    elif not greets:
        last_exchange(spoken).tell(floor)


async def _deltas(floor: Floor, body: Completion) -> AsyncIterator[dict[str, Any]]:
    outputs, deadline = aiter(floor), asyncio.get_running_loop().time() + LONGEST_HOLD
    with suppress(TimeoutError):
        while True:
            async with asyncio.timeout_at(deadline):
                said = await anext(outputs, None)
            if not isinstance(said, Speak):
                return
            if said.text:
                yield {"content": without_markup(said.text) + " " * said.more}
            if said.reply.ended and (call := _ending(body, said.reply)):
                yield {
                    "tool_calls": [
                        {"index": 0, "id": f"call_{secrets.token_hex(8)}", "type": "function", "function": call}
                    ]
                }
            if not said.more:
                return


def _ending(body: Completion, reply: Reply) -> dict[str, str] | None:
    offered = {tool.function.name for tool in body.tools or ()} | ({"transferCall", "endCall"} if body.call else set())
    calls: dict[str, dict[str, str]] = {"endCall": {}, "end_call": {"reason": "The conversation is over."}}
    if reply.transfer:
        handover = {
            "client_message": "",
            "agent_message": "A caller is being put through from the automated assistant.",
        }
        calls = {
            "transferCall": {"destination": reply.transfer},
            "transfer_to_number": {"transfer_number": reply.transfer, **handover},
        }
    return next(({"name": name, "arguments": json.dumps(calls[name])} for name in calls if name in offered), None)


def _envelope(body: Completion, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{secrets.token_hex(8)}", "object": kind, "created": int(time.time()), "model": body.model}


def _whole(body: Completion, deltas: list[dict[str, Any]]) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": "".join(delta.get("content", "") for delta in deltas)}
    if deltas and "tool_calls" in deltas[-1]:
        message |= deltas[-1]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    return {**_envelope(body, "chat.completion"), "choices": [choice]}


async def _chunks(body: Completion, deltas: AsyncIterator[dict[str, Any]]) -> AsyncIterator[str]:
    envelope, delta = _envelope(body, "chat.completion.chunk"), {"role": "assistant", "content": ""}

    def chunk(delta: dict[str, Any], finish: str | None = None) -> str:
        data = {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        return f"data: {json.dumps(data)}\n\n"

    yield chunk(delta)
    async for delta in deltas:
        yield chunk(delta)
    yield chunk({}, "tool_calls" if "tool_calls" in delta else "stop") + "data: [DONE]\n\n"
