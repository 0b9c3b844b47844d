"""A small dental agent over a calendar that tests can watch, slow down and break."""

import asyncio
import datetime as dt
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, field_validator

from cuecard import END, Ask, Call, Done, Fact, Form, Graph, Interrupt, Route, Transfer, job_key
from cuecard.kinds import Name, When

MONDAY = dt.datetime(2027, 1, 4, 9)
PERSON = "+12125550199"
PARKING = "There is free parking behind the building."
HOURS = "We open at 8 and close at 6."


class Service(StrEnum):
    CLEANING = "cleaning"
    FILLING = "filling"


class Slot(BaseModel):
    start: dt.datetime
    dentist: str

    def __str__(self):
        return f"{self.start:%A %B} {self.start.day} at {self.start:%I:%M %p} with Dr {self.dentist}"


class Visit(Form):
    service: Service = Ask("What are you coming in for?")
    when: When = Ask("What day and time suit you?", hours="08:00-18:00")
    name: Name = Ask("Who is the appointment for?", keep=True, why="It goes on the booking.")
    verified: bool = Fact()

    @field_validator("when")
    @classmethod
    def not_sunday(cls, when):
        if when.start.date() == when.end.date() and when.start.weekday() == 6:
            raise ValueError("we are closed on Sundays")
        return when


class Move(Form):
    when: When = Ask("When would you like instead?", hours="08:00-18:00")


class Refill(Form):
    boxes: int = Ask("How many boxes?", ge=1, le=5)


@dataclass
class Calendar:
    bookings: dict = field(default_factory=dict)
    moves: list = field(default_factory=list)
    looked_up: list = field(default_factory=list)
    attempts: list = field(default_factory=list)
    lookup_takes: float = 0
    write_takes: float = 0
    lookup_failures: int = 0
    write_error: Exception | None = None
    taken: bool = False


def practice(calendar, *, amends=False, idempotent=True, schedule_name="schedule", **options):
    settings = {
        "greeting": "Elm Street Dental, how can I help?",
        "timezone": "America/New_York",
        "person": PERSON,
        "answers": {"Where do I park?": PARKING, "What are your opening hours?": HOURS},
    }
    graph = Graph("Elm Street Dental", **settings | options)

    @graph.task(timeout=20)
    async def open_slots(service: Service, when: When) -> list[Slot]:
        calendar.looked_up.append(when)
        await asyncio.sleep(calendar.lookup_takes)
        if calendar.lookup_failures:
            calendar.lookup_failures -= 1
            raise ConnectionError("the calendar is down")
        starts = [when.start + dt.timedelta(hours=n) for n in range(3)]
        return [
            Slot(start=at, dentist=who)
            for at, who in zip(starts, ("Kim", "Patel", "Okafor"), strict=True)
            if at <= when.end
        ]

    @graph.task(writes=True, idempotent=idempotent, timeout=20)
    async def reserve(name: str, service: Service, slot: Slot) -> bool:
        calendar.attempts.append(job_key())
        await asyncio.sleep(calendar.write_takes)
        if calendar.write_error:
            raise calendar.write_error
        if not calendar.taken:
            calendar.bookings[job_key()] = (name, service, slot.start.replace(tzinfo=None))
        return not calendar.taken

    @graph.node(
        title="book an appointment", intent=["I'd like an appointment", "Can I see the dentist?"], to=[schedule_name]
    )
    def book(call: Call):
        return Route(schedule_name)

    @graph.node(name=schedule_name)
    def schedule(visit: Visit, call: Call):
        slots = call.run(open_slots(visit.service, visit.when), meanwhile="Let me check that for you.")
        slot = call.choose(slots, "I have {options}. Which would you like?", again="when")
        read_back = f"A {visit.service} for {visit.name}, {slot}. Shall I book it?"
        if not call.commit(reserve(visit.name, visit.service, slot), confirm=read_back):
            return Interrupt("That time has just gone. When else suits you?", again="when")
        return Done("You're booked.")

    @graph.node(title="order more floss", intent=["I need to order more floss", "Send me some dental floss"])
    def floss(refill: Refill):
        return Done(f"{refill.boxes} boxes are on their way.")

    @graph.node(intent=["I'm in a lot of pain", "My tooth got knocked out"])
    def emergency():
        return Transfer("+12125550100", say="I'm putting you through to the dentist on call.")

    if amends:

        @graph.task(writes=True)
        async def rebook(when: When) -> None:
            calendar.moves.append(when.start.replace(tzinfo=None))

        @graph.node(amends=schedule_name)
        def move(form: Move, call: Call):
            call.commit(rebook(form.when), confirm=f"Move it to {form.when}?")
            return Done("It's moved.")

    return graph


class Parcel(Form):
    size: Literal["small", "large"] = Ask("What size?")


def shipping():
    graph = Graph("Post", answers={"Where do I park?": PARKING})

    @graph.task(writes=True)
    async def ship(size: str) -> None: ...

    @graph.node(start=True)
    def send(parcel: Parcel, call: Call):
        call.say("That goes by road, and takes two days.")
        call.say(f"The fee is ${5 if parcel.size == 'small' else 9}.")
        call.commit(ship(parcel.size), confirm="Shall I send it?")
        return Route(END, say="It's on its way. Goodbye.")

    return graph


def at(day, hour, minute=0):
    """A time in January 2027."""
    return dt.datetime(2027, 1, day, hour, minute)


def window(reply):
    return tuple(dt.datetime.fromisoformat(reply.state["when"][end]).replace(tzinfo=None) for end in ("start", "end"))


TO_READ_BACK = "I'm Maria Lopez and I need a cleaning on Tuesday at 3"
