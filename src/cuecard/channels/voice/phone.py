"""Twilio Media Streams."""

from typing import Any

from fastapi import WebSocket
from pipecat.frames.frames import Frame
from pipecat.pipeline.worker import PipelineParams
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pydantic import AliasPath, BaseModel, Field

from cuecard.channels.pipecat import CuecardProcessor
from cuecard.channels.server.platforms.calls import read
from cuecard.channels.server.platforms.common import phone_number
from cuecard.channels.server.site import Site
from cuecard.runtime.floor import Timing

from . import call
from .services import Services

# The line's own rate on both sides: a streaming resampler would hold audio back.
RATES = PipelineParams(audio_in_sample_rate=8000, audio_out_sample_rate=8000)


class Event(BaseModel):
    event: str
    stream: str = Field("", alias="streamSid")
    caller: Any = Field(None, validation_alias=AliasPath("start", "customParameters", "caller"))


class _Serializer(TwilioFrameSerializer):
    """Closing the socket ends the stream, and Twilio then asks what to do next, so this needs no credentials."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream, params=self.InputParams(auto_hang_up=False))
        self.stopped = False

    async def deserialize(self, data: str | bytes) -> Frame | None:
        frame = await super().deserialize(data)
        self.stopped |= frame is None and Event.model_validate_json(data).event == "stop"
        return frame


async def hold(site: Site, socket: WebSocket, id: str, services: Services, timing: Timing | None) -> None:
    async for event in read(socket, Event, site.limits.body):
        if event.event == "start":
            serializer = _Serializer(event.stream)
            params = FastAPIWebsocketParams(serializer=serializer, allowed_origins=[], **call.AUDIO)
            conversation = site.agent.conversation(id, caller=phone_number(event.caller))
            agent = CuecardProcessor(conversation, timing=timing, hang_up=False)
            await call.hold(FastAPIWebsocketTransport(socket, params), agent, services, RATES)
            if serializer.stopped:  # If the socket only broke, Twilio comes back.
                await conversation.hang_up()
            return
