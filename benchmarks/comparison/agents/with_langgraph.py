"""A LangGraph `StateGraph`, invoked once a turn on the call's thread."""

from contextlib import asynccontextmanager
from functools import partial
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph

from . import steps


class State(TypedDict):
    text: str
    city: str | None
    day: str | None
    time: str | None
    stage: str
    questions: list[str]
    bye: bool
    reply: str


@asynccontextmanager
async def checkpointer(folder):
    if not folder:
        yield InMemorySaver()
        return
    async with AsyncSqliteSaver.from_conn_string(str(folder / "store.db")) as saver:
        await saver.conn.executescript(steps.PRAGMAS)
        await saver.setup()
        yield saver


@asynccontextmanager
async def agent(client, calendar, folder):
    async def listen(state):
        return await steps.listen(state, client, state["text"])

    async def stage(state):
        return state["stage"]

    builder = StateGraph(State).add_node(listen).add_edge(START, "listen")
    for name, step in steps.REPLIES.items():
        builder.add_node(name, partial(step, calendar=calendar))
    builder.add_conditional_edges("listen", stage, list(steps.REPLIES))

    async def pick_up(id, speak):
        thread = {"configurable": {"thread_id": id}}
        stored = (await graph.aget_state(thread)).values
        speak((stored or steps.START)["reply"])
        opening = {} if stored else steps.START

        async def turn(text):
            nonlocal opening
            given, opening = {**opening, "text": text}, {}
            speak((await graph.ainvoke(given, thread, durability="sync"))["reply"])

        return turn

    async with checkpointer(folder) as saver:
        graph = builder.compile(checkpointer=saver)
        yield pick_up
