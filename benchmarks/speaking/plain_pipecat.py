"""Pipecat's default turn handling (Silero and Smart Turn) with the same speech models, on a Twilio Media Stream."""

import asyncio
import socket
import sys
from pathlib import Path

import numpy as np
import soxr
import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames as f
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.settings import STTSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

from cuecard import Agent
from cuecard.channels.speech.aloud import aloud
from cuecard.channels.speech.hints import hints_now
from cuecard.channels.voice.call import AUDIO
from cuecard.channels.voice.phone import RATES
from cuecard.examples.dentist import graph
from cuecard.models.hub import fetched
from cuecard.models.moonshine import RATE, Moonshine
from cuecard.models.piper import DEFAULT_VOICE

VOICE = f"en/en_US/ljspeech/medium/{DEFAULT_VOICE}.onnx"
app, model, agent = FastAPI(), Moonshine(), Agent(graph, store="memory")
folder = [Path(fetched("rhasspy/piper-voices", VOICE + ending)).parent for ending in ("", ".json")][0]  # noqa: RUF015


class Recogniser(SegmentedSTTService):
    wants_wav_segments = False

    def __init__(self, conversation):
        super().__init__(settings=STTSettings(model=None, language=None))
        self._machine = conversation.machine

    async def run_stt(self, audio):
        samples = soxr.resample(np.frombuffer(audio, np.int16), self.sample_rate, RATE).astype(np.float32) / 32768
        yield f.TranscriptionFrame(
            await asyncio.to_thread(model.transcribe, samples, hints_now(self._machine.scene())), "", ""
        )


class InstantLLM(FrameProcessor):
    """It gives Cuecard's own replies, in a few milliseconds, so that both have the same words to say."""

    def __init__(self, conversation):
        super().__init__()
        self._conversation = conversation

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, f.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        reply = await self._conversation.turn(frame.context.get_messages()[-1]["content"], wait=True)
        for one in (f.LLMFullResponseStartFrame(), f.LLMTextFrame(aloud(reply.message)), f.LLMFullResponseEndFrame()):
            await self.push_frame(one)


@app.websocket("/call")
async def call(line: WebSocket):
    await line.accept()
    conversation = agent.conversation(caller="+12125550123")
    greeting = await conversation.start()
    serializer = TwilioFrameSerializer("MZ1", params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    transport = FastAPIWebsocketTransport(line, FastAPIWebsocketParams(serializer=serializer, **AUDIO))
    pair = LLMContextAggregatorPair(LLMContext(), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer()))
    voice = PiperTTSService(download_dir=folder, settings=PiperTTSService.Settings(voice=DEFAULT_VOICE))
    hearing = [transport.input(), Recogniser(conversation), pair.user()]
    pipeline = Pipeline([*hearing, InstantLLM(conversation), voice, transport.output(), pair.assistant()])
    worker, runner = PipelineWorker(pipeline, params=RATES, enable_rtvi=False), WorkerRunner(handle_sigint=False)

    @transport.event_handler("on_client_disconnected")
    async def gone(*_):
        await worker.cancel()

    await worker.queue_frame(f.TTSSpeakFrame(greeting.message))
    await runner.add_workers(worker)
    await runner.run()


logger.remove()
listener = socket.create_server(("127.0.0.1", 0))
print(f"Pipecat is at http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False)).run([listener])
