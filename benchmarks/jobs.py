"""Wall time of replies in a conversation while its own job runs for five seconds, against none running."""

import asyncio
import logging
import tempfile
import time
from typing import Literal

from common import finish, row

from cuecard import Agent, Ask, Call, Done, Form, Graph

SECONDS = 5
LINES = ["make it large", "are you a robot", "actually small", "sorry?"]
graph = Graph("Jobs")


class Order(Form):
    size: Literal["small", "large"] = Ask("Which size?", default="small")


@graph.task
async def work(how: str) -> None:
    if how == "awaits":
        await asyncio.sleep(SECONDS)
    elif how == "blocks":
        time.sleep(SECONDS)  # noqa: ASYNC251


@graph.node(start=True)
def order(form: Order, call: Call):
    call.start(work(call.caller))
    call.wait_for("never", bool)
    return Done()


async def replies(agent, how):
    conversation, times = agent.conversation(caller=how), []
    await conversation.start()
    end = time.perf_counter() + SECONDS - 0.2
    while time.perf_counter() < end:
        started = time.perf_counter()
        await conversation.turn(LINES[len(times) % len(LINES)])
        times.append(time.perf_counter() - started)
        await asyncio.sleep(0.005)
    assert bool(conversation.machine.running) == (how != "none"), "the job must outlast the measurement"
    await conversation.idle()
    return times


async def main():
    warnings = []
    logging.getLogger("cuecard").addFilter(lambda record: warnings.append(record.getMessage()))
    with tempfile.TemporaryDirectory() as folder:
        async with Agent(graph, store=f"{folder}/jobs.db") as agent:
            labels = {"none": "no job", "awaits": "during a job", "blocks": "during a job that blocks by mistake"}
            medians = [row(label, await replies(agent, how))[0] for how, label in labels.items()]
    logged = sum("blocking" in warning for warning in warnings)
    print(f"the blocking task was logged {logged} time(s)")
    ratio = max(medians[1:]) / medians[0]
    finish(
        f"replies during a {SECONDS} s job take {ratio:.2f} times as long as without one (bar: 1.25)",
        ratio <= 1.25 and logged == 1,
    )


asyncio.run(main())
