"""Commands that put an agent on the network. Each loads what it needs only when it runs."""

import asyncio
import datetime as dt
import gc
import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from cuecard.runtime.agent import Agent
from cuecard.understanding.reader import InputError

from .loading import load_graph
from .options import Commands, agent_options, with_agent

if TYPE_CHECKING:
    from cuecard.channels.server import Server


def register(commands: Commands) -> None:
    server_options(commands.add("serve", serve, models=True, creates=True))
    commands.add("worker", worker, models=True)
    commands.bare("platform-key", platform_key)


def server_options(command: ArgumentParser) -> None:
    option = command.add_argument
    option("--host", default="127.0.0.1", help="any other than this machine's own needs CUECARD_KEY")
    option("--port", type=int, default=int(os.environ.get("PORT") or 8000), help="0 picks a free one (default: 8000)")
    option("--origin", action="append", default=[], metavar="URL", help="a site whose pages may start conversations")
    option("--public-url", metavar="URL", help="where Twilio reaches this server; needs TWILIO_AUTH_TOKEN")
    option("--retention", type=_days, metavar="DAYS", help="delete conversations that have been idle this long")
    option("--limit", action="append", default=[], metavar="NAME=NUMBER", help="such as turns_per_minute=600")
    option("--drain", type=float, default=20, metavar="SECONDS", help="how long a shutdown waits for calls to end")
    option("--no-worker", dest="worker", action="store_false", help="on PostgreSQL, leave jobs to `cuecard worker`")


def serve(options: Namespace) -> None:
    """Serve an agent over HTTP, WebSocket and the phone platforms."""
    run(server_for(options), options, "/docs")


def server_for(options: Namespace) -> "Server":
    from cuecard.channels.server import Limits, Server
    from cuecard.runtime.telemetry import export_if_configured

    limits = Limits.parse(options.limit)
    export_if_configured()
    agent = Agent(load_graph(options.agent), worker=options.worker, **agent_options(options))
    return Server(
        agent, origins=options.origin, public_url=options.public_url, retention=options.retention, limits=limits
    )


def run(server: "Server", options: Namespace, page: str, first: Callable[[], Awaitable[None]] | None = None) -> None:
    from cuecard.channels.server import run

    listener = run.listen(server, options.host, options.port)
    host = f"[{options.host}]" if ":" in options.host else options.host
    line = f"{server.site.agent.graph.name} is at http://{host}:{listener.getsockname()[1]}{page}"
    # Uvicorn raises SIGTERM again once it has drained. Exiting by it would skip the last export of telemetry.
    signal.signal(signal.SIGTERM, lambda *_: None)

    def started() -> None:
        gc.freeze()  # What is loaded by now stays, and each full collection would pause to look at it.
        # A full one looks at every open socket too, and finds little: at the default rate it takes a fifth of the CPU.
        # Frequent middle ones each pause for a millisecond or two, and not for ten or twenty.
        gc.set_threshold(gc.get_threshold()[0], 1, 3000)
        print(line, file=sys.stderr, flush=True)

    run.Draining(server, drain=options.drain, started=started, first=first).run([listener])


@with_agent
async def worker(agent: Agent, options: Namespace) -> None:
    """Run the jobs and timers of conversations in a PostgreSQL store."""
    from cuecard.runtime import telemetry

    if agent.store.queue is None:
        raise InputError("A worker needs --store postgresql://... With any other store, the server runs its own jobs.")
    telemetry.export_if_configured()
    telemetry.watch(agent)
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    await agent.store.head("")
    await agent.recover()
    print(f"Working for {agent.graph.name}.", file=sys.stderr, flush=True)
    await stop.wait()


def platform_key(options: Namespace) -> None:
    """Print the key to give Vapi, ElevenLabs or Retell. It follows from CUECARD_KEY, and opens only their routes."""
    from cuecard.channels.server import access

    if not (key := os.environ.get("CUECARD_KEY", "").strip()):
        raise InputError("Set CUECARD_KEY to the server's key first.")
    print(access.platform_key(key))


def _days(text: str) -> dt.timedelta:
    with suppress(ValueError):
        if 0 < float(text) < 100_000:
            return dt.timedelta(float(text))
    raise ArgumentTypeError(f"{text!r} is not a number of days above 0")
