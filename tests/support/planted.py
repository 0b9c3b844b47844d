"""Graphs that each have one bug, and sound ones that look as if they might."""

import datetime as dt
from typing import Literal

from pydantic import BaseModel

from cuecard import Ask, Call, Done, Fact, Form, Graph, Interrupt, JobFailed, Route
from cuecard.kinds import Code, Name

WRITES = []
LOOKED_UP = []


class Party(Form):
    people: int = Ask("How many people?", ge=1, le=500)


class Guest(Form):
    name: Name = Ask("What is your name?")


class Seat(Form):
    seat: Literal["window", "aisle"] = Ask("Window or aisle?")


class Table(BaseModel):
    id: int
    waiter: str | None


def planted(*nodes, **options):
    """The first node opens the conversation, and each may route to any."""
    graph = Graph("Planted", **options)
    for node in nodes:
        graph.node(start=node is nodes[0], to=[one.__name__ for one in nodes])(node)
    return graph


def split(party: Party):
    return Done(f"That's ${1000 // (party.people - 237)} each.")


divides_by_zero = planted(split)


def assign(guest: Guest, call: Call):
    return Done(f"Table {call.run(free_tables())[0].id}.")


takes_the_first_of_none = planted(assign)


@takes_the_first_of_none.task
async def free_tables() -> list[Table]:
    LOOKED_UP.append("free_tables")
    return [Table(id=7, waiter=None)]


def confirm(guest: Guest, call: Call):
    table = call.commit(hold(guest.name), confirm=f"Shall I hold a table for {guest.name}?")
    return Done(f"Ask for {table.waiter.title()}.")


raises_after_a_write = planted(confirm)


@raises_after_a_write.task(writes=True)
async def hold(name: str) -> Table:
    WRITES.append(name)
    return Table(id=1, waiter="ann")


def retry(guest: Guest, call: Call):
    try:
        return Done(f"You have {call.run(points(guest.name))} points.")
    except JobFailed:
        return Route("retry")


loops_during_an_outage = planted(retry)


@loops_during_an_outage.task
async def points(name: str) -> int:
    return 3


def ping(seat: Seat):
    return Route("pong") if seat.seat == "aisle" else Done("Enjoy the view.")


def pong():
    return Route("ping")


routes_in_a_circle = planted(ping, pong)


def spin(seat: Seat):
    while seat.seat == "aisle":
        pass
    return Done("Enjoy the view.")


never_returns = planted(spin)


def page(guest: Guest, call: Call):
    number = 0
    while call.run(orders(number)) is not None:
        number += 1
    return Done("That's all of them.")


pages_for_ever = planted(page)


@pages_for_ever.task
async def orders(page: int) -> list[int]:
    return []


def count(party: Party):
    return Route("place")


def place(seat: Seat):
    return Route("count", say="Let me take that down.", again=["people", "seat"])


asks_in_a_circle = planted(count, place)


class Booking(Guest, Party):
    pass


def fit(booking: Booking):
    if booking.people > 8:
        return Interrupt("That is too many. Could you try again?", again="name")
    return Done("Booked.")


asks_for_the_wrong_field = planted(fit)


def forget(seat: Seat):
    return Route("forget", again="seat") if seat.seat == "aisle" else Done("Enjoy the view.")


drops_an_answer = planted(forget)


def misspell(seat: Seat):
    return Route(seat.seat) if seat.seat == "aisle" else Done("Enjoy the view.")


routes_nowhere = planted(misspell)


def approve(guest: Guest, call: Call):
    amount = call.wait_for("limit", int, timeout=dt.timedelta(days=3))
    return Done(f"Your limit is {amount + 0}.")


forgets_the_timeout = planted(approve)


class Voucher(Form):
    voucher: Code = Ask("What is the code?", pattern=r"[A-Z]{2}\d{4}")


def gate(number, last):
    form = type(f"Gate{number}", (Form,), {"__annotations__": {f"door{number}": bool}, f"door{number}": Ask("Go on?")})

    def node(answer: form):
        if not getattr(answer, f"door{number}"):
            return Done("Goodbye, then.")
        return Route("redeem" if number == last else f"gate{number + 1}")

    node.__name__ = f"gate{number}"
    return node


def redeem(voucher: Voucher):
    return Done(f"That's worth {int(voucher.voucher)}.")


raises_deep_down = planted(*(gate(number, 19) for number in range(20)), redeem)


class Roll(Guest):
    names: list[str] = Fact()


def enrol(roll: Roll):
    if len(roll.names) == 10:
        return Done("That's the team.")
    return Route("enrol", update={"names": [*roll.names, roll.name]}, again="name")


counts_to_eleven = planted(enrol)


def guess(party: Party):
    return Done("That's right.") if party.people == 42 else Interrupt("No. Try again?", again="people")


has_one_way_out = planted(guess)


def vague(guest: Guest, call: Call):
    return Done(f"You are {call.run(profile(guest.name))['tier']}.")


has_an_untyped_task = planted(vague)


@has_an_untyped_task.task
async def profile(name: str) -> dict:
    return {"tier": "gold"}
