"""Runs one system in its own environment, and serves a JSON request on each line of standard input."""

import asyncio
import ctypes
import gc
import importlib
import json
import sys
import time
from pathlib import Path

from openai import AsyncOpenAI
from openai.resources.chat import AsyncCompletions

from .flow import Calendar


class Received:
    """A model's stream that has already been read to its end."""

    def __init__(self, chunks):
        self.chunks = chunks

    async def __aiter__(self):
        for chunk in self.chunks:
            yield chunk

    async def __aenter__(self):
        return self

    async def close(self, *error):
        pass

    __aexit__ = close


class Worker:
    def __init__(self):
        self.pick_up, self.turns, self.said, self.model_cpu = None, {}, {}, 0.0

    def set_understanding_aside(self):
        """Meter the model's client at the same place for every system.

        A repeated request is answered from memory, since HTTP would leave the engine with cold processor caches.
        """
        create, answers = AsyncCompletions.create, {}

        async def metered(completions, **request):
            started = time.process_time()
            key = repr(request["messages"][1:])  # A system prompt may hold the time of day.
            if key not in answers:
                answers[key] = [chunk async for chunk in await create(completions, **request)]
            self.model_cpu += time.process_time() - started
            return Received(answers[key])

        AsyncCompletions.create = metered
        time.perf_counter = time.process_time  # so that a system's own timing of its parsers is CPU time too

    async def open(self, id):
        said = self.said[id] = []
        self.turns[id] = await self.pick_up(id, lambda words: said.append((time.monotonic(), words)))
        return self._words(id)

    async def say(self, id, text):
        self.model_cpu, started, cpu = 0.0, time.monotonic(), time.process_time()
        parsers_cpu = await self.turns[id](text) or 0
        cpu, ended = time.process_time() - cpu - self.model_cpu - parsers_cpu, time.monotonic()
        first_word = next((at for at, words in self.said[id] if words.strip()), ended)
        return {"reply": self._words(id), "first_word": first_word - started, "cpu": cpu}

    async def say_at_once(self, turns, patience):
        """A system may drop or refuse a turn that overlaps another, so no reply is required."""
        await asyncio.wait([asyncio.create_task(self.turns[id](text)) for id, text in turns], timeout=patience)

    async def heap(self):
        """Bytes in use by glibc's `malloc`, which holds Python's objects here as well as SQLite's pages."""

        class Info(ctypes.Structure):
            _fields_ = [("counts", ctypes.c_size_t * 10)]

        gc.collect()
        mallinfo = ctypes.CDLL(None).mallinfo2
        mallinfo.restype = Info
        _, _, _, _, mapped, _, _, allocated, _, _ = mallinfo().counts
        return mapped + allocated

    def _words(self, id):
        words = "".join(piece for _, piece in self.said[id])
        self.said[id].clear()
        return words.strip()


async def serve(module, url, on_disk, calendar_delay, metered):
    worker, requests = Worker(), asyncio.StreamReader()
    answers, sys.stdout = sys.stdout, sys.stderr
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(requests), sys.stdin)
    if metered:
        worker.set_understanding_aside()
    agent = importlib.import_module(f"{__package__}.agents.{module}").agent
    client, calendar = AsyncOpenAI(base_url=url, api_key="none"), Calendar(Path("calendar"), calendar_delay)
    async with agent(client, calendar, Path("store") if on_disk else None) as worker.pick_up:
        async for line in requests:
            method, *arguments = json.loads(line)
            async with asyncio.timeout(180):
                print(json.dumps(await getattr(worker, method)(*arguments)), file=answers, flush=True)


if __name__ == "__main__":
    asyncio.run(serve(**json.loads(sys.argv[1])))
