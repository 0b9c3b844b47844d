"""Moonshine as a Pipecat service that transcribes at the first short pause."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import soxr
from pipecat.frames import frames as f
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.settings import STTSettings
from pipecat.services.stt_service import STTService
from pipecat.utils.time import time_now_iso8601
from pipecat.utils.types import NOT_GIVEN, NotGiven

from cuecard.models.moonshine import RATE, Moonshine

PAUSE = 0.032  # one frame of the detector: work begins at once, and is thrown away if the caller goes on
# All in seconds.
SURE_AFTER = 0.11  # by when a gap inside a word would have closed
LEAD = 0.35  # of audio from before the detector fired
SAME_TURN = 2  # of quiet, within which the earlier audio is heard again with the new
LONG, LONGEST = 12, 25  # of audio, after which it is cut at the next pause, or anywhere


@dataclass
class MoonshineSettings(STTSettings):
    hints: Sequence[str] | NotGiven = field(default_factory=lambda: NOT_GIVEN)


class MoonshineSTTService(STTService):
    """Use it after `quick_vad(PAUSE)`. Calls can share one `model`."""

    Settings = MoonshineSettings
    _settings: MoonshineSettings

    def __init__(self, model: Moonshine, **more: Any) -> None:
        settings = MoonshineSettings(model=None, language=None, hints=())
        super().__init__(settings=settings, ttfs_p99_latency=0.5, **more)
        self._model = model
        self._turn, self._lead = bytearray(), b""
        self._told = ""  # the transcript of an earlier part of `_turn`
        self._paused_at: float | None = 0  # None while the caller speaks
        self._attempt: asyncio.Task[None] | None = None

    async def run_stt(self, audio: bytes) -> AsyncGenerator[f.Frame | None, None]:
        if self._paused_at is not None:
            self._lead = (self._lead + audio)[-2 * int(LEAD * self.sample_rate) :]
        else:
            self._turn += audio
        yield await self._flushed() if self._seconds > LONGEST else None

    async def process_frame(self, frame: f.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, f.VADUserStartedSpeakingFrame):
            await self._resume()
        elif isinstance(frame, f.VADUserStoppedSpeakingFrame):
            self._paused_at = time.monotonic()
            self._attempt = self.create_task(self._transcribe_unless_resumed())
        elif isinstance(frame, f.BotStartedSpeakingFrame) and self._paused_at is not None and not self._at_work:
            self._forget()

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        if self._attempt:
            await self.cancel_task(self._attempt)

    @property
    def _seconds(self) -> float:
        return len(self._turn) / 2 / self.sample_rate

    @property
    def _at_work(self) -> bool:
        return self._attempt is not None and not self._attempt.done()

    async def _resume(self) -> None:
        if self._attempt and self._at_work:
            await (self._attempt if self._seconds > LONG else self.cancel_task(self._attempt))
        elif time.monotonic() - (self._paused_at or 0) > SAME_TURN:
            self._forget()
        if self._seconds > LONG:
            self._forget()
        self._turn += self._lead
        self._lead, self._paused_at = b"", None

    def _forget(self) -> None:
        self._turn, self._told = bytearray(), ""

    async def _transcribe_unless_resumed(self) -> None:
        frame, _ = await asyncio.gather(self._transcript(), asyncio.sleep(SURE_AFTER))
        self._told = frame.text or self._told
        if not self._told:
            self._forget()
        await self.push_frame(frame)  # Even an empty one, so that the reply that a cough stopped goes on.

    async def _flushed(self) -> f.Frame:
        frame = await self._transcript()
        self._forget()
        return frame

    async def _transcript(self) -> f.TranscriptionFrame:
        heard = soxr.resample(np.frombuffer(bytes(self._turn), np.int16), self.sample_rate, RATE) / 32768
        samples, hints = heard.astype(np.float32), self._settings.hints
        assert not isinstance(hints, NotGiven)
        text = await asyncio.to_thread(self._model.transcribe, samples, hints)
        frame = f.TranscriptionFrame(text, self._user_id, time_now_iso8601(), finalized=True)
        frame.metadata["revises"] = self._told
        return frame
