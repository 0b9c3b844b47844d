"""What the commands share."""

import asyncio
import datetime as dt
import json
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from cuecard.runtime.agent import Agent

from .loading import EXAMPLES, load_graph

Command = Callable[[Namespace], int | None]


class Commands:
    def __init__(self, parser: ArgumentParser) -> None:
        self._commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def bare(self, name: str, run: Command) -> ArgumentParser:
        """A command with no arguments yet. Its function's docstring is its help."""
        command = self._commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run, creates=False, store="memory", model=None, slow_model=None, deadline=3.0)
        return command

    def add(
        self, name: str, run: Command, *, store: bool = True, models: bool = False, creates: bool = False
    ) -> ArgumentParser:
        """A command that takes an AGENT. One that `creates` conversations may also create their store."""
        command = self.bare(name, run)
        command.set_defaults(creates=creates)
        option = command.add_argument
        option("agent", metavar="AGENT", help=f"a Python file, a module:name, or one of {', '.join(EXAMPLES)}")
        option(
            "--now",
            type=_moment,
            metavar="ISO",
            help="stop the clock at this time, in the graph's zone unless it has an offset",
        )
        if store:
            option(
                "--store",
                default=os.environ.get("CUECARD_STORE") or None,
                metavar="PATH_OR_URL",
                help="a SQLite file, a postgresql:// URL or 'memory' (default: CUECARD_STORE, or your data folder)",
            )
        if models:
            option(
                "--model",
                metavar="NAME",
                help="the fast model, at OPENAI_BASE_URL or OpenAI, or such as anthropic:NAME",
            )
            option("--deadline", type=float, metavar="SECONDS", help="how long a call to it may take (default: 3)")
        if store and models:
            option("--slow-model", metavar="NAME", help="the model that carries out producers")
        return command


def _moment(text: str) -> dt.datetime:
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not an ISO time such as 2027-01-04T09:00") from None


def agent_options(options: Namespace) -> dict[str, Any]:
    return {
        "store": options.store,
        "model": options.model,
        "slow_model": options.slow_model,
        "deadline": options.deadline,
        "clock": (lambda: options.now) if options.now else None,
    }


def with_agent(command: Callable[[Agent, Namespace], Awaitable[int | None]]) -> Command:
    async def run(options: Namespace) -> int | None:
        async with Agent(load_graph(options.agent), **agent_options(options)) as agent:
            return await command(agent, options)

    return wraps(command)(lambda options: asyncio.run(run(options)))


def shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
