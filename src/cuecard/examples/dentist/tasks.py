"""The graph's settings, and everything that touches the world: look-ups, writes and the slow model's work."""

import datetime as dt
from asyncio import to_thread
from pathlib import Path

from pydantic import BaseModel

from cuecard import Graph, job_key
from cuecard.kinds import When

from . import clinic
from .records import ZONE, Appointment, Cover, Dentist, Move, Patient, Service, Slot

FRONT_DESK = "+12125550199"

graph = Graph(
    "Elm Street Dental",
    greeting="Elm Street Dental, how can I help?",
    timezone=ZONE.key,
    person=FRONT_DESK,
    answers=Path(__file__).with_name("answers.md"),
)


@graph.task
async def find_family(phone: str | None) -> list[Patient]:
    return await to_thread(clinic.family, phone)


@graph.task
async def identify(phone: str, born: dt.date) -> Patient | None:
    return await to_thread(clinic.identify, phone, born)


@graph.task
async def upcoming(patient_id: int, now: dt.datetime) -> list[Appointment]:
    """The coming appointments of the caller and their children."""
    return await to_thread(clinic.upcoming, patient_id, now)


@graph.task
async def open_slots(service: Service, when: When, dentist: Dentist | None, now: dt.datetime) -> list[Slot]:
    return await to_thread(clinic.openings, service, when, dentist, now)


@graph.task
async def nearest_slots(service: Service, when: When, dentist: Dentist | None, now: dt.datetime) -> list[Slot]:
    return await to_thread(clinic.nearest, service, when, dentist, now)


@graph.task
async def slots_on(day: dt.date, service: Service, now: dt.datetime) -> list[Slot]:
    """Every free slot on one day."""
    start, end = (dt.datetime.combine(day, time, ZONE) for time in (dt.time.min, dt.time.max))
    return await to_thread(clinic.openings, service, When(start=start, end=end), None, now, most=20)


@graph.task
async def insurers() -> list[Cover]:
    """The insurers that the practice accepts, and what each covers."""
    return await to_thread(clinic.insurers)


@graph.task(writes=True, idempotent=True)
async def reserve(name: str, phone: str | None, service: Service, slot: Slot) -> Appointment | None:
    return await to_thread(clinic.book, name, phone, service, slot, job_key())


@graph.task(writes=True, idempotent=True)
async def move(moves: list[Move]) -> bool:
    return await to_thread(clinic.move, moves, job_key())


@graph.task(writes=True, idempotent=True)
async def release(appointment_id: int) -> None:
    await to_thread(clinic.cancel, appointment_id, job_key())


@graph.task(writes=True, idempotent=True)
async def leave_message(name: str, phone: str, text: str) -> None:
    await to_thread(clinic.leave_message, name, phone, text, job_key())


class Plan(BaseModel):
    moves: list[Move]


class Insurer(BaseModel):
    id: int | None


# Producers answer in ids. The agent says the records behind them, so the model cannot invent a fact.
plan_moves = graph.producer(
    "Work out which appointments to move to which free slots. Give no moves if the request cannot be met.",
    tools=[upcoming, slots_on],
    bound=["patient_id", "now"],
    returns=Plan,
    name="plan_moves",
)
find_insurer = graph.producer(
    "Find the insurer that the caller asks about. Give no id if they name none, or it is not on the list.",
    tools=[insurers],
    returns=Insurer,
    name="find_insurer",
)
