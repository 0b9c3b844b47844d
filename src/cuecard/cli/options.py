"""What the commands share."""

import asyncio
import json
from argparse import Namespace
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from cuecard.runtime.agent import Agent

from .loading import load_graph


def agent_options(options: Namespace) -> dict[str, Any]:
    return {
        "store": options.store,
        "model": options.model,
        "slow_model": options.slow_model,
        "deadline": options.deadline,
        "clock": (lambda: options.now) if options.now else None,
    }


def with_agent(command: Callable[[Agent, Namespace], Awaitable[int | None]]) -> Callable[[Namespace], int | None]:
    async def run(options: Namespace) -> int | None:
        async with Agent(load_graph(options.agent), **agent_options(options)) as agent:
            return await command(agent, options)

    return wraps(command)(lambda options: asyncio.run(run(options)))


def shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
