"""The processor that takes the LLM's place: frames in to the floor, and the floor's words out as frames."""

import asyncio
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, TypeVar

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.frames import frames as f
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.stt_service import STTService
from pipecat.transports.base_output import BaseOutputTransport

from cuecard.channels.speech.aloud import aloud, clauses
from cuecard.channels.speech.hints import hints_now
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.floor import End, Floor, Timing

from .hinting import Hinter
from .progress import Progress

P = TypeVar("P", bound=FrameProcessor)
MOST_FAILURES = 3  # to synthesise, in a row


def quick_vad(pause: float = 0.2) -> VADProcessor:
    """Silero, reporting every `pause`. Whether that ends the turn is decided from the words."""
    # Pipecat's gate on volume averages over 400 ms, which would hold up a barge-in.
    params = VADParams(start_secs=0.064, stop_secs=pause, min_volume=0)
    return VADProcessor(vad_analyzer=SileroVADAnalyzer(params=params))


class CuecardProcessor(FrameProcessor):
    """Put it between a recogniser and a synthesiser, after a voice detector.

    It decides when the caller has finished, unless a user aggregator stands before it. After the last words
    have played it calls the event handlers `on_end(processor, reply)`, which can carry out `reply.transfer`,
    and ends the pipeline. A pipeline that stops hangs up the conversation, unless `hang_up` is false.
    """

    def __init__(
        self, conversation: Conversation, *, timing: Timing | None = None, hang_up: bool = True, **more: Any
    ) -> None:
        super().__init__(**more)
        self.conversation, self.hang_up, self._timing = conversation, hang_up, timing
        self._floor: Floor | None = None
        self._speaking: asyncio.Task[None] | None = None
        self._hinter: Hinter | None = None
        self._progress: Progress | None = None  # while a reply plays
        self._closing: f.Frame | None = None  # the last frame of that reply
        self._aggregated = self._voice = False
        self._last_message: object = None
        self._failures = 0
        self._register_event_handler("on_end", sync=True)

    async def process_frame(self, frame: f.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, f.LLMContextFrame | f.TranscriptionFrame | f.InterimTranscriptionFrame):
            await self.push_frame(frame, direction)
        if isinstance(frame, f.StartFrame):
            self._begin()
        elif self._floor and direction is FrameDirection.DOWNSTREAM:
            await self._hear(frame, self._floor)
        elif self._floor and isinstance(frame, f.ErrorFrame) and self._progress:
            await self._recover(self._floor)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        if self._speaking:
            await self.cancel_task(self._speaking)
        if floor := self._floor:
            self._floor = None
            await floor.close()
            if self.hang_up:
                await self.conversation.hang_up()

    def _begin(self) -> None:
        self._aggregated = any(self._others(LLMUserAggregator, "previous"))
        self._hinter = next(map(Hinter, self._others(STTService, "previous")), None)  # type: ignore[type-abstract]
        if output := next(self._others(BaseOutputTransport, "next"), None):
            output.add_event_handler("on_before_push_frame", self._has_played)
        self._floor = Floor(
            self.conversation, self._timing, reports_playback=output is not None, ends_turns=not self._aggregated
        )
        self._speaking = self.create_task(self._speak(self._floor))

    def _others(self, kind: type[P], side: str) -> Iterator[P]:
        one: FrameProcessor = self
        while one := getattr(one, side):
            if isinstance(one, kind):
                yield one

    # The caller

    async def _hear(self, frame: f.Frame, floor: Floor) -> None:
        match frame:
            case f.VADUserStartedSpeakingFrame() if not self._aggregated:
                await self._voiced(floor)
                await self.broadcast_frame(f.UserStartedSpeakingFrame)
            case f.VADUserStoppedSpeakingFrame() if not self._aggregated:
                self._voice = False
                floor.quiet()
                await self.broadcast_frame(f.UserStoppedSpeakingFrame)
            case f.UserStartedSpeakingFrame():
                await self._voiced(floor)
            case f.UserStoppedSpeakingFrame():
                self._voice = False
                floor.quiet()
            case f.InterruptionFrame():
                self._cut(floor)
            case f.InterimTranscriptionFrame() if not self._progress:
                floor.sound(lasting=self._voice)
            case f.TranscriptionFrame():
                await self._words(floor, frame.text, frame.metadata.get("revises", ""))
            case f.LLMContextFrame(speculation=False):
                if text := self._new_words(frame.context.get_messages()):
                    self._voice = False
                    await self._words(floor, text)
            case f.InputDTMFFrame():
                await self._fall_silent(floor)
                floor.key(frame.button.value)

    async def _voiced(self, floor: Floor) -> None:
        self._voice = True
        if not self._aggregated:  # An aggregator has its own rules for what interrupts.
            await self._fall_silent(floor)
        floor.sound(lasting=True)

    async def _words(self, floor: Floor, text: str, revises: str = "") -> None:
        if text.strip():
            await self._fall_silent(floor)
        floor.words(text, revises=revises)
        if self._voice:
            floor.sound(lasting=True)

    def _new_words(self, messages: list[Any]) -> str:
        def is_new(message: Any) -> bool:
            return message is not self._last_message and isinstance(message, dict) and message.get("role") == "user"

        new = [*takewhile(is_new, reversed(messages))]
        self._last_message = new[0] if new else self._last_message
        return " ".join(one["content"] for one in reversed(new) if isinstance(one.get("content"), str))

    async def _fall_silent(self, floor: Floor) -> None:
        if self._cut(floor):
            await self.broadcast_frame(f.InterruptionFrame)

    def _cut(self, floor: Floor) -> bool:
        progress, self._progress, self._closing = self._progress, None, None
        if progress:
            floor.cut(progress.heard)
        return progress is not None

    # The agent

    async def _speak(self, floor: Floor) -> None:
        try:
            await floor.open()
            async for one in floor:
                if isinstance(one, End):
                    await self._call_event_handler("on_end", one.reply)
                    break
                if one.text:
                    await self._say(one.text, floor)
        except Exception as error:
            await self.push_error(str(error), error)
        await self.push_frame(f.EndWorkerFrame(), FrameDirection.UPSTREAM)

    async def _say(self, text: str, floor: Floor) -> None:
        scene, progress = self.conversation.machine.scene(), self._progress or Progress()
        self._progress, self._closing = progress if floor.reports_playback else None, f.LLMFullResponseEndFrame()
        said: list[f.Frame] = []
        for clause in clauses(text):
            progress.add(clause, spoken := aloud(clause, scene.graph.locale))
            said.append(f.AggregatedTextFrame(spoken, "sentence", raw_text=clause))
        for frame in (f.LLMFullResponseStartFrame(), *said, self._closing):
            await self.push_frame(frame)
        if self._hinter and (update := self._hinter.update(hints_now(scene))):
            await self.push_frame(update, FrameDirection.UPSTREAM)

    def _has_played(self, output: FrameProcessor, frame: f.Frame) -> None:
        if not (self._progress and self._floor):
            return
        if isinstance(frame, f.OutputAudioRawFrame):
            self._progress.sounding()
        elif isinstance(frame, f.TTSTextFrame):
            self._progress.played(frame.text)
        elif frame is self._closing:
            self._progress, self._failures = None, 0
            self._floor.played()

    async def _recover(self, floor: Floor) -> None:
        """What could not be synthesised was not heard, so it is said again."""
        await self._fall_silent(floor)
        self._failures += 1
        if self._failures >= MOST_FAILURES:
            await self.push_frame(f.EndWorkerFrame(), FrameDirection.UPSTREAM)
