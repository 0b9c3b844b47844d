"""An agent whose bookings go to a file, so that they can be counted across processes."""

import asyncio
import os
from pathlib import Path
from typing import Literal

from cuecard import Ask, Call, Done, Form, Graph, job_key

from support.crashing import append, lines

graph, LEDGER = Graph("Ledger"), Path(os.environ["LEDGER"])


class Order(Form):
    service: Literal["cleaning", "filling"] = Ask("What for?")
    people: int = Ask("For how many?")


@graph.task
async def openings(people: int) -> list[str]:
    await asyncio.sleep(0.1)
    return ["9 AM", "2 PM"]


async def _book(caller, once):
    await asyncio.sleep(0.15)
    if not (once and f"{caller} {job_key()}" in lines(LEDGER)):
        append(LEDGER, f"{caller} {job_key()}")
    await asyncio.sleep(0.15)


@graph.task(writes=True, idempotent=True)
async def book_cleaning(caller: str) -> None:
    await _book(caller, once=True)


@graph.task(writes=True)
async def book_filling(caller: str) -> None:
    await _book(caller, once=False)


@graph.node(start=True)
def book(order: Order, call: Call):
    slot = call.choose(call.run(openings(order.people)))
    task = book_cleaning if order.service == "cleaning" else book_filling
    call.commit(task(call.caller), confirm=f"Shall I book {slot}?")
    return Done("You're booked.")
