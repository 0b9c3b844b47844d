"""Calls to the fast model. Each ends by the deadline, and a failure only means that the author's words are used."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import aclosing

from cuecard.engine.checkpoint import Line
from cuecard.engine.scene import Scene
from cuecard.models import Model
from cuecard.understanding.extraction import LONGEST_ANSWER
from cuecard.understanding.prompt import Prompt, wording_prompt

from .hooks import Hooks, ModelCall, log, notify
from .wording import may_stand_for

_EXTRACTED = re.compile(r'"intent"\s*:\s*"[^"\\]*"')


class FastModel:
    def __init__(self, model: Model, deadline: float, hooks: Sequence[Hooks]) -> None:
        self.model, self.deadline, self._hooks = model, deadline, hooks

    async def ask(self, conversation: str, prompt: Prompt, deadline: float | None = None) -> str | None:
        started, deadline = time.perf_counter(), deadline or self.deadline
        response: str | None = None
        try:
            async with asyncio.timeout(deadline):
                response = await self._read(prompt)
        except TimeoutError:
            log.warning("The model did not answer within %g s", deadline)
        except Exception as error:
            log.warning("The model failed: %r", error)
        notify(self._hooks, "on_model", conversation, ModelCall(prompt, response, time.perf_counter() - started))
        return response

    async def _read(self, prompt: Prompt) -> str:
        text = ""
        async with aclosing(self.model.stream(prompt)) as pieces:
            async for piece in pieces:
                text += piece
                if len(text) > LONGEST_ANSWER:
                    raise ValueError(f"its answer ran past {LONGEST_ANSWER} characters")
                # The extraction comes first, so there is no need to wait for a reply that will not be used.
                if not prompt.wants_reply and (done := _EXTRACTED.search(text)) and '"values"' in text[: done.start()]:
                    return text[: done.end()] + "}"
        return text

    async def word(self, conversation: str, scene: Scene, line: Line) -> str:
        wording = (await self.ask(conversation, wording_prompt(scene, line)) or "").strip().strip('"')
        return " ".join(wording.split()) if may_stand_for(wording, line, scene) else line.text
