"""VideoSDK's Conversational Graph, in the loop that its own pipeline runs.

That loop sends the whole chat with the graph's prompt, speaks the reply as it streams, and then steps the graph.
"""

import json
from contextlib import asynccontextmanager, suppress

from pydantic import Field
from videosdk.conversational_graph import (
    END,
    CheckpointNotFoundError,
    ConversationalGraph,
    FileSaver,
    GraphConfig,
    GraphState,
    InMemorySaver,
    Interrupt,
    Route,
)

from .. import flow


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


VALUE = record(key={"type": "string"}, value={"type": ["string", "number", "boolean"]})
RESPONSE = record(response_to_user={"type": "string"}, extracted_values={"type": "array", "items": VALUE})


class Visit(GraphState):
    city: str | None = Field(None, description=flow.FORMATS["city"])
    day: str | None = Field(None, description=flow.FORMATS["day"])
    time: str | None = Field(None, description=flow.FORMATS["time"])
    confirmed: bool | None = Field(None, description="True for a yes to the read-back, false for a change")


def booking_graph(calendar, saver):
    async def details(state, ctx):
        prompt = "Ask for the next missing one of city, day and time. If none is missing, say that you will check."
        collected = await ctx.extractor.collect(fields=list(flow.FIELDS), prompt=prompt)
        return Route("read_back") if collected.success else Interrupt(prompt)

    async def read_back(state, ctx):
        if not await calendar.is_free(state.city, state.day, state.time):
            await ctx.say(flow.TAKEN)
            return Route("details", update={"time": None})
        await ctx.say(flow.read_back(state.city, state.day, state.time))
        return Route("confirm", update={"confirmed": None})

    async def confirm(state, ctx):
        prompt = "Acknowledge a yes or a change. Otherwise ask whether to book it."
        collected = await ctx.extractor.collect(fields=["confirmed"], prompt=prompt)
        return Route("book" if state.confirmed else "read_back") if collected.success else Interrupt(prompt)

    async def book(state, ctx):
        await calendar.book(state.city, state.day, state.time)
        await ctx.say(f"{flow.BOOKED} {flow.ANYTHING_ELSE}")
        return Route("wrap_up")

    async def wrap_up(state, ctx):
        return Interrupt("Ask if there is anything else, or say goodbye.")

    config = GraphConfig(name="dentist", graph_id="dentist", checkpointer=saver, max_retries=1000)
    graph = ConversationalGraph(data_model=Visit, config=config).add_start_node("details", details)
    for step in (read_back, confirm, book, wrap_up):
        graph.add_node(step.__name__, step)
    return graph.add_transition("details", "read_back", "confirm", "book", "wrap_up", END)


@asynccontextmanager
async def agent(client, calendar, folder):
    saver = FileSaver(str(folder)) if folder else InMemorySaver()

    async def pick_up(id, speak):
        async def say(message, interruptible=True):
            speak(f" {message}")
            messages.append({"role": "assistant", "content": message})

        graph = booking_graph(calendar, saver)
        await graph.compile(user_config={"user_id": id})
        with suppress(CheckpointNotFoundError):
            await graph.resume()  # Nothing is saved until this has been called.
        graph.set_callbacks(say=say)
        messages = [{"role": "system", "content": graph.get_system_instructions() + flow.ROLE}]
        await say(flow.GREETING)

        async def turn(text):
            messages.append({"role": "user", "content": await graph.handle_input(text)})
            chunks = await client.chat.completions.create(
                model=flow.MODEL,
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "response", "strict": True, "schema": RESPONSE},
                },
                stream=True,
            )
            answer, progress = "", {}
            async for chunk in chunks:
                answer += "".join(choice.delta.content or "" for choice in chunk.choices)
                speak("".join(graph.stream_conversational_graph_response(answer, progress)))
            with suppress(json.JSONDecodeError):
                decision = json.loads(answer)
                messages.append({"role": "assistant", "content": decision["response_to_user"]})
                await graph.handle_decision(decision)

        return turn

    yield pick_up
