"""The baseline: no framework, one prompt, the whole transcript and two tools."""

import json
from contextlib import asynccontextmanager

from .. import flow
from .desk import BOOK, CHECK_TIME, INSTRUCTIONS, Desk

TOOLS = [{"type": "function", "function": tool} for tool in (CHECK_TIME, BOOK)]
MOST_ROUNDS = 4


async def complete(client, messages, speak):
    """Stream one assistant message."""
    words, calls = "", []
    async for chunk in await client.chat.completions.create(
        model=flow.MODEL, messages=messages, tools=TOOLS, stream=True
    ):
        for delta in (choice.delta for choice in chunk.choices):
            speak(delta.content or "")
            words += delta.content or ""
            for piece in delta.tool_calls or ():
                if piece.index == len(calls):
                    function = {"name": piece.function.name, "arguments": ""}
                    calls.append({"id": piece.id, "type": "function", "function": function})
                calls[piece.index]["function"]["arguments"] += piece.function.arguments or ""
    return {"role": "assistant", "content": words, **({"tool_calls": calls} if calls else {})}


@asynccontextmanager
async def agent(client, calendar, folder):
    async def pick_up(id, speak):
        desk = Desk(calendar)
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "assistant", "content": flow.GREETING}]
        speak(flow.GREETING)

        async def turn(text):
            messages.append({"role": "user", "content": text})
            for _ in range(MOST_ROUNDS):
                messages.append(message := await complete(client, messages, speak))
                if "tool_calls" not in message:
                    return
                for call in message["tool_calls"]:
                    name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
                    result = await (desk.book() if name == "book" else desk.check_time(**arguments))
                    messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

        return turn

    yield pick_up
