"""A real LiveKit session with local speech models, and a caller in place of its room."""

import asyncio
import time

import numpy as np
from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, AgentSession, stt, tts
from livekit.agents.voice import io

from cuecard.channels.livekit import CuecardAgent
from cuecard.models.moonshine import RATE, Moonshine
from cuecard.models.piper import Piper

from .audio import Caller


class Room(Caller):
    rate = RATE

    def __init__(self, conversation):
        super().__init__(api=None)
        self._conversation = conversation

    async def dial(self):
        self.session = AgentSession(
            stt=_Ear(), tts=_Mouth(), turn_handling={"turn_detection": "vad"}, aec_warmup_duration=0
        )
        self.session.input.audio, self.session.output.audio = _Microphone(self), _Speaker(self)
        self.session.on("close", lambda _: self.over.set())
        await self.session.start(CuecardAgent(self._conversation))

    async def hang_up(self):
        await self.session.aclose()


class _Microphone(io.AudioInput):
    def __init__(self, caller):
        super().__init__(label="caller")
        self._caller = caller

    async def __anext__(self):
        samples = await self._caller.packet()
        return rtc.AudioFrame(samples.tobytes(), RATE, 1, len(samples))


class _Speaker(io.AudioOutput):
    def __init__(self, caller):
        super().__init__(label="caller", capabilities=io.AudioOutputCapabilities(pause=False))
        self._caller, self._began, self._timer = caller, None, None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if self._began is None:
            self._began = time.monotonic()
            self.on_playback_started(created_at=time.time())
        self._caller.play(np.frombuffer(frame.data, np.int16), frame.sample_rate)

    def flush(self):
        super().flush()
        left = self._caller._played_until - time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(left, self._finish, False)

    def clear_buffer(self):
        if self._began is not None:
            self._caller.stop_playing()
            self._finish(True)

    def _finish(self, interrupted):
        if self._timer:
            self._timer.cancel()
        if began := self._began:
            self._began = None
            self.on_playback_finished(playback_position=time.monotonic() - began, interrupted=interrupted)


class _Ear(stt.STT):
    def __init__(self):
        super().__init__(capabilities=stt.STTCapabilities(streaming=False, interim_results=False))
        self._model = Moonshine()

    async def _recognize_impl(self, buffer, **_):
        samples = np.frombuffer(rtc.combine_audio_frames(buffer).data, np.int16).astype(np.float32) / 32768
        heard = stt.SpeechData(language="en", text=await asyncio.to_thread(self._model.transcribe, samples))
        return stt.SpeechEvent(stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[heard])


class _Mouth(tts.TTS):
    def __init__(self):
        self.voice = Piper()
        super().__init__(capabilities=tts.TTSCapabilities(streaming=False), sample_rate=self.voice.rate, num_channels=1)

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return _Sentence(tts=self, input_text=text, conn_options=conn_options)


class _Sentence(tts.ChunkedStream):
    async def _run(self, output):
        voice = self._tts.voice
        output.initialize(request_id="1", sample_rate=voice.rate, num_channels=1, mime_type="audio/pcm")
        output.push((await asyncio.to_thread(voice.synthesise, self.input_text)).tobytes())
