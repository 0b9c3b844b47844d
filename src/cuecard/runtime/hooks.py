"""Watching an agent work."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cuecard.engine.effects import Changed
from cuecard.understanding.prompt import Prompt

from .reply import Reply

log = logging.getLogger("cuecard")


@dataclass(frozen=True)
class ModelCall:
    prompt: Prompt
    response: str | None  # None when it failed or ran past its deadline
    seconds: float


@dataclass(frozen=True)
class JobUpdate:
    task: str
    status: str  # started, done, failed, unavailable or cancelled
    seconds: float = 0


class Hooks:
    """Override what you need. Each gets the conversation's id, runs on the event loop and must not block."""

    def on_turn(self, conversation: str, reply: Reply) -> None: ...

    def on_node(self, conversation: str, node: str) -> None: ...

    def on_change(self, conversation: str, change: Changed) -> None: ...

    def on_model(self, conversation: str, call: ModelCall) -> None: ...

    def on_job(self, conversation: str, update: JobUpdate) -> None: ...


def notify(hooks: Sequence[Hooks], name: str, conversation: str, detail: Any) -> None:
    for hook in hooks:
        try:
            getattr(hook, name)(conversation, detail)
        except Exception:
            log.exception("The hook %s.%s raised", type(hook).__name__, name)
