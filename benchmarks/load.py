"""One `cuecard serve` process on SQLite, with many open conversations that each speak every 5 s.

Turns are sent on a fixed schedule, and timed from when they were due, so a slow server cannot slow its own load.
The callers run in this process, on the same machine.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import uvloop
from common import caller, finish, row
from websockets.asyncio.client import connect

from support.served import Process

EVERY, BAR, CROWD = 5.0, 50, 2000
CHANNELS = ("HTTP", "WebSocket")
AGENT = "from support.practice import Calendar, practice\ngraph = practice(Calendar())\n"


class Http:
    """One kept-alive connection. A client library would take more of the machine than the server does."""

    async def open(self, url):
        self.reader, self.writer = await asyncio.open_connection(*url.removeprefix("http://").split(":"))
        return self

    async def post(self, path, **body):
        data = json.dumps(body)
        head = f"POST /conversations{path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        self.writer.write(f"{head}\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode())
        headers = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        reply = await self.reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
        assert headers.startswith(b"http/1.1 20"), reply
        return json.loads(reply)


class Client:
    """A caller who books, and then begins a new conversation."""

    def __init__(self, url, over, chance):
        self.url, self.over, self.chance, self.socket, self.script = url, over, chance, None, []

    async def begin(self):
        self.id, self.script = (await self.http.post(""))["id"], caller(self.chance)
        if self.over == "WebSocket":
            address = f"{self.url.replace('http', 'ws')}/conversations/{self.id}/socket"
            self.socket = await connect(address, open_timeout=None, ping_interval=None, compression=None, proxy=None)

    async def prepare(self):
        """Part of the way through, so that the crowd is not in step."""
        self.http = await Http().open(self.url)
        await self.begin()
        for _ in range(self.chance.randrange(len(self.script))):
            await self.turn()
        return self

    def leave(self):
        self.http.writer.close()
        if self.socket:
            self.socket.transport.abort()

    async def turn(self):
        turn = {"text": self.script.pop(0), "id": str(len(self.script)), "wait": True}
        if not self.socket:
            return await self.http.post(f"/{self.id}/turns", **turn)
        await self.socket.send(json.dumps(turn))
        reply = json.loads(await self.socket.recv())
        assert "error" not in reply, reply
        return reply

    async def talk(self, due, until, times):
        while due < until:
            await asyncio.sleep(due - time.monotonic())
            reply = await self.turn()
            times.append(time.monotonic() - due)
            due += EVERY
            if reply["ended"] or not self.script:
                await self.begin()


def resident(server):
    """MiB"""
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def cpu(server):
    return sum(map(int, Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def serve(folder):
    (folder / "agent.py").write_text(AGENT)
    store, env = tempfile.mktemp(dir=folder), {"PYTHONPATH": os.pathsep.join(sys.path)}
    limits = ("--limit", "connections=50000")
    return Process(
        "serve", folder / "agent.py", "--port", 0, "--store", store, "--now", "2027-01-04T09:00", *limits, env=env
    )


async def crowd(server, clients, seconds):
    chance, start, used, times = random.Random(len(clients)), time.monotonic() + 0.5, cpu(server), []
    await asyncio.gather(*(one.talk(start + chance.uniform(0, EVERY), start + seconds, times) for one in clients))
    each = 1000 * (cpu(server) - used) / len(times)
    return row(f"{len(clients):,} over {clients[0].over}, {each:.2f} ms of CPU a turn", times)[1]


async def growing(server, over, sizes, seconds):
    """The p99 of each size. One crowd grows, until it is past the bar's size and too slow."""
    chance, clients, p99s = random.Random(1), [], {}
    for size in sizes:
        while len(clients) < size:
            clients.append(await Client(server.url, over, chance).prepare())
        p99s[size] = await crowd(server, clients, seconds)
        if size >= CROWD and p99s[size] >= BAR:
            break
    for client in clients:
        client.leave()
    return p99s


async def idle(server, over, size):
    """Each is left part of the way through a booking."""
    http, chance, clients = await Http().open(server.url), random.Random(1), []
    for number in range(size + 50):
        if number == 50:
            before = resident(server)
        clients.append(client := Client(server.url, over, chance))
        client.http = http
        await client.begin()
        client.script = client.script[1:3]
        await client.turn()
        await client.turn()
    after = resident(server)
    print(f"{size:,} idle over {over}: {after:.0f} MiB in all, {1024 * (after - before) / size:.1f} KiB each")
    for client in clients:
        client.leave()


async def main(options):
    p99s, most = {}, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gc.disable()  # This process's own pauses would count against the server.
    sizes = [CROWD] if options.quick else range(CROWD // 2, 10_000, 250)
    with tempfile.TemporaryDirectory() as folder:
        for over in options.over:
            with serve(Path(folder)) as server:
                p99s[over] = await growing(server, over, sizes, options.seconds)
            if not options.quick:
                with serve(Path(folder)) as server:
                    await idle(server, over, min(10 * CROWD, most - 200) if over == "WebSocket" else 10 * CROWD)
    for over, found in p99s.items():
        print(f"The most that it held over {over}: {max((n for n, p99 in found.items() if p99 < BAR), default=0):,}")
    worst = max(found[CROWD] for found in p99s.values())
    finish(f"{CROWD:,} conversations speaking every {EVERY:g} s: {worst:.0f} ms at p99 (bar: {BAR} ms)", worst < BAR)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help=f"only {CROWD:,} conversations")
parser.add_argument("--over", nargs="+", choices=CHANNELS, default=CHANNELS)
parser.add_argument("--seconds", type=float, default=20, help="for each size")
uvloop.run(main(parser.parse_args()))
