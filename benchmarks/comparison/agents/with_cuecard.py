"""Cuecard with its defaults, but for a deadline long enough that it waits for a slow model as the others do."""

import datetime as dt
from contextlib import asynccontextmanager
from typing import Literal

from pydantic import FutureDate

from cuecard import Action, Agent, Ask, Call, Done, Form, Graph, Interrupt
from cuecard.models import OpenAI

from .. import flow


class Visit(Form):
    city: Literal[flow.CITIES] = Ask(flow.FIELDS["city"])
    day: FutureDate = Ask(flow.FIELDS["day"])
    time: dt.time = Ask(flow.FIELDS["time"], hours="08:00-18:00")


def booking_graph(calendar):
    graph = Graph("Bay Dental", greeting=flow.GREETING, timezone="UTC", answers=dict(flow.SIDE_QUESTIONS.values()))

    @graph.task
    async def is_free(city: str, day: str, time: str) -> bool:
        return await calendar.is_free(city, day, time)

    @graph.task(writes=True)
    async def reserve(city: str, day: str, time: str) -> None:
        await calendar.book(city, day, time)

    @graph.node(
        intent=["I'd like an appointment", "Can I see the dentist?", "I'm looking for a dentist"],
        title="book an appointment",
    )
    def book(visit: Visit, call: Call) -> Action:
        slot = visit.city, visit.day.isoformat(), f"{visit.time:%H:%M}"
        if not call.run(is_free(*slot)):
            return Interrupt(flow.TAKEN, again="time")
        call.commit(reserve(*slot), confirm=flow.read_back(*slot))
        return Done(flow.BOOKED)

    return graph


@asynccontextmanager
async def agent(client, calendar, folder):
    async def pick_up(id, speak):
        conversation = running.conversation(id)
        speak((await conversation.start(wait=True)).message)

        async def turn(text):
            reply = await conversation.turn(text, wait=True)
            speak(reply.message)
            return reply.trace.timings.get("understand")

        return turn

    async with Agent(
        booking_graph(calendar),
        store=folder / "store.db" if folder else "memory",
        model=OpenAI(flow.MODEL, base_url=str(client.base_url)),
        clock=lambda: flow.NOW,
        deadline=120,
    ) as running:
        yield pick_up
