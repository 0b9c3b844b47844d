"""CPU time of whole turns through `Conversation.turn`: understanding, engine, store and reply.

Callers are generated from a seed, so that no utterance repeats often enough for a cache to flatter it.
"""

import asyncio
import itertools
import random
import tempfile
import time
from collections import defaultdict

from common import TOPICS, caller, finish, row

from cuecard import Agent, Hooks

from support.practice import MONDAY, Calendar, practice

chance = random.Random(7)


class JobStart(Hooks):
    """A job's own run, and the step that takes its result, are timed apart from the turn that starts it."""

    at = None

    def on_job(self, conversation, update):
        self.at = self.at or time.process_time()


async def measure(graph, store, conversations):
    times, job = defaultdict(list), JobStart()
    async with Agent(graph, store=store, clock=lambda: MONDAY, hooks=job) as agent:
        for number in range(conversations + 5):
            conversation = agent.conversation()
            await conversation.start()
            for words in caller(chance):
                job.at, started = None, time.process_time()
                reply = await conversation.turn(words, wait=True)
                ended, reader = time.process_time(), reply.trace.reader
                if number >= 5:  # the first few compile patterns and build validators
                    times[reader].append((job.at or ended) - started)
                    times[f"{reader}, with jobs"].append(ended - started)
                    times[f"understanding, {reader}"].append(reply.trace.timings["understand"])
                    times["engine"].append(reply.trace.timings["engine"])
    return times


async def by_length():
    """How understanding grows with the utterance, up to the limit."""
    sentence = "well maybe Tuesday at 3 or the 14th, it's Maria Lopez, and is there any parking nearby? "
    async with Agent(practice(Calendar()), store="memory", clock=lambda: MONDAY) as agent:
        conversation = agent.conversation()
        await conversation.turn("I need a cleaning")
        for length in (250, 500, 1000, 2000):
            proposals = [await conversation.propose((f"{n} " + sentence * 30)[:length]) for n in range(20)]
            row(f"understanding {length} characters", [one.reply.trace.timings["understand"] for one in proposals])


async def main():
    with tempfile.TemporaryDirectory() as folder:
        disk = await measure(practice(Calendar()), f"{folder}/turns.db", 300)
    memory = await measure(practice(Calendar()), "memory", 300)
    answers = {
        f"What about {a} and {b} on day {n}?": f"Answer {a} {b} {n}."
        for a, b, n in itertools.islice(itertools.product(TOPICS, TOPICS, range(6)), 1000)
    }
    large = await measure(practice(Calendar(), answers=answers), "memory", 100)
    median, _ = row("turn settled by the parsers, SQLite", disk["parser"])
    row("the same, with its job run and its result stored", disk["parser, with jobs"])
    row("turn settled by the parsers, memory", memory["parser"])
    row("turn that needs the encoder, SQLite", disk["encoder"])
    row("engine alone", disk["engine"])
    parsers, _ = row("understanding, parsers", disk["understanding, parser"])
    _, encoder = row("understanding, encoder", disk["understanding, encoder"])
    _, crowded = row("understanding, encoder, 1,000 answers", large["understanding, encoder"])
    await by_length()
    finish(
        f"{median:.2f} ms of CPU for a settled turn on SQLite, at the median (bar: 1 ms)",
        median <= 1 and parsers < 1 and max(encoder, crowded) < 10,
    )


asyncio.run(main())
