"""Piper as a Pipecat service whose audio is mostly ready before it is needed."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from typing import Any

import soxr
from cachetools import LRUCache
from pipecat.frames import frames as f
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TTSService

from cuecard.channels.speech.aloud import aloud, clauses
from cuecard.channels.speech.foresight import fixed_clauses, likely_replies
from cuecard.graph.graph import Graph
from cuecard.models.piper import Piper, Samples
from cuecard.runtime.conversation import Conversation

REMEMBERED = 60  # clauses in one call
AFTER_A_CLAUSE, AFTER_A_SENTENCE = 0.06, 0.25  # seconds


async def prepare(voice: Piper, graph: Graph) -> None:
    """Synthesise the graph's fixed lines, or load them from an earlier run. Calls need not wait for it."""
    for clause in fixed_clauses(graph):
        await asyncio.to_thread(voice.prepare, aloud(clause, graph.locale))


class PiperTTSService(TTSService):
    """Calls can share one `voice`. With a `conversation`, it gets the likely next replies ready as each one plays."""

    def __init__(self, voice: Piper, conversation: Conversation | None = None, **more: Any) -> None:
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(push_start_frame=True, push_stop_frames=True, settings=settings, **more)
        self._voice, self._conversation = voice, conversation
        # These can be about the caller, so they go with the call.
        self._made: LRUCache[str, asyncio.Future[Samples]] = LRUCache(REMEMBERED)
        self._last = ("", "")  # a reply's id, and its latest clause
        self._foreseeing: asyncio.Task[None] | None = None

    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[f.Frame, None]:
        reply, before = self._last
        pause = 0 if reply != context_id else AFTER_A_CLAUSE if before.endswith(",") else AFTER_A_SENTENCE
        self._last = context_id, text
        samples = soxr.resample(await self._audio(text), self._voice.rate, self.sample_rate)
        audio = bytes(2 * int(pause * self.sample_rate)) + samples.tobytes()
        yield f.TTSAudioRawFrame(audio, self.sample_rate, 1, context_id=context_id)

    async def _audio(self, text: str) -> Samples:
        if text in self._voice.prepared:
            return self._voice.prepared[text]
        if text not in self._made:
            self._made[text] = asyncio.get_running_loop().run_in_executor(None, self._voice.synthesise, text)
        return await asyncio.shield(self._made[text])

    async def process_frame(self, frame: f.Frame, direction: Any) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, f.LLMFullResponseEndFrame | f.UserStartedSpeakingFrame):
            await self._stop_foreseeing()  # Once the caller speaks, the recogniser needs the CPU.
        if isinstance(frame, f.LLMFullResponseEndFrame) and self._conversation:
            machine = self._conversation.machine
            replies = likely_replies(machine.scene(), machine.agent.meanings)
            self._foreseeing = self.create_task(self._foresee(replies, machine.agent.graph.locale))

    async def _foresee(self, replies: Iterable[str], locale: str) -> None:
        """A reply's first clause is enough: the rest is made while that plays."""
        for reply in replies:
            for clause in clauses(reply)[:1]:
                await self._audio(aloud(clause, locale))
            await asyncio.sleep(0)

    async def _stop_foreseeing(self) -> None:
        if self._foreseeing:
            await self.cancel_task(self._foreseeing)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        await self._stop_foreseeing()
