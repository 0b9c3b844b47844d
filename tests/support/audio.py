"""A caller with a synthetic voice, on a line that runs in real time and keeps the time of every sound."""

import asyncio
import base64
import json
import sys
import time
from contextlib import suppress
from fractions import Fraction
from functools import cache
from uuid import uuid4

import aiortc
import av
import numpy as np
import soxr
from pipecat.audio.utils import audioop
from piper import PiperVoice, SynthesisConfig
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from cuecard.models.hub import fetched

from .platforms import CALLER, PUBLIC, signed, webhook

VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
TICK = 0.02  # seconds of audio in a packet
LEVEL = 3000  # of speech, as RMS
AUDIBLE = LEVEL / 20  # 26 dB under that
TURN_OVER = 0.9  # seconds of the agent's silence, after which the caller speaks


@cache
def _voice(name):
    return PiperVoice.load(*(fetched("rhasspy/piper-voices", VOICES[name] + ending) for ending in ("", ".json")))


def loud(samples, rate):
    """The seconds at which each audible 10 ms begins."""
    size = rate // 100
    frames = samples[: len(samples) // size * size].astype(float).reshape(-1, size)
    return np.flatnonzero(np.sqrt((frames**2).mean(axis=1)) > AUDIBLE) / 100


@cache
def recording(text, voice, rate):
    """The same each time, from its first audible sound to its last."""
    chunks = list(_voice(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0)))
    samples = soxr.resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, rate)
    samples *= LEVEL / np.sqrt((samples**2).mean())
    first, last = loud(samples, rate)[[0, -1]]
    return samples[int(first * rate) : int((last + 0.01) * rate)]


def cough(rate):
    """A voiced burst that stops a reply, with no word in it."""
    return recording("Ah.", "john", rate)[int(0.02 * rate) : int(0.17 * rate)][::-1]


class Caller:
    """`noise` is the ratio of speech to hiss, in dB. Times are those of the caller's own mouth and ear."""

    rate = 8000

    def __init__(self, api, voice="john", noise=50):
        self.api, self.voice, self._hiss = api, voice, LEVEL / 10 ** (noise / 20)
        self.sounds, self.audio = [], []  # when the agent was audible, and all that it played
        self.began = self.finished = time.monotonic()  # the caller's last words
        self.over, self.clears = asyncio.Event(), []
        self._mouth, self._random = np.zeros(0), np.random.default_rng(0)
        self._clock, self._played_until, self._tasks = 0, 0, []

    async def __aenter__(self):
        await self.dial()
        return self

    async def __aexit__(self, *error):
        await self.hang_up()
        for task in self._tasks:
            task.cancel()

    async def packet(self):
        """The next 20 ms, which a microphone gives only once they are over."""
        self._clock = (self._clock or time.monotonic()) + TICK
        size = int(TICK * self.rate)
        said, self._mouth = self._mouth[:size], self._mouth[size:]
        await asyncio.sleep(self._clock - time.monotonic())
        samples = np.pad(said, (0, size - len(said))) + self._random.normal(0, self._hiss, size)
        return samples.clip(-32767, 32767).astype(np.int16)

    def play(self, samples, rate):
        start = max(time.monotonic(), self._played_until)
        self._played_until = start + len(samples) / rate
        self.sounds += list(start + loud(samples, rate))
        self.audio.append(samples)

    def stop_playing(self):
        self._played_until = time.monotonic()
        self.clears.append(self._played_until)
        self.sounds = [at for at in self.sounds if at < self._played_until]

    async def speak(self, *parts):
        """Words, samples, and seconds of pause."""
        audio = await asyncio.to_thread(lambda: np.concatenate([self.samples(part) for part in parts]))
        self._mouth, self.began = audio, self._clock
        self.finished = self.began + len(audio) / self.rate
        await asyncio.sleep(self.finished - time.monotonic())

    def samples(self, part):
        if isinstance(part, str):
            return recording(part, self.voice, self.rate)
        return np.zeros(int(part * self.rate)) if np.isscalar(part) else part

    def first_sound(self, after):
        return next((at for at in self.sounds if at > after), None)

    async def until_spoken_to(self, after=None, seconds=30):
        after = after or self.finished
        async with asyncio.timeout(seconds):
            while not self.first_sound(after):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        return self.first_sound(after)

    async def until_quiet(self, quiet=TURN_OVER, **patience):
        await self.until_spoken_to(**patience)
        while (left := self.sounds[-1] + quiet - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)

    async def listen(self, **how):
        """Until the agent has spoken and stopped. Gives what the server holds that it said last."""
        await self.until_quiet(**how)
        return (await self.get("/transcript"))[-1]["said"]

    async def say(self, *parts):
        await self.speak(*parts)
        return await self.listen()

    async def get_across(self, wanted, *wordings):
        """A small recogniser mishears now and then, and a caller then puts it another way, up to twice."""
        replies = []
        for words in (wordings * 3)[:3]:
            replies.append(await self.say(words))
            if wanted in replies[-1]:
                return
        raise AssertionError(f"{self.voice} never got {wanted!r}, but {replies} for {await self.heard_by_agent()}")

    async def get(self, path=""):
        response = await asyncio.to_thread(self.api.http.get, f"/conversations/{self.id}{path}")
        return response.raise_for_status().json()

    async def heard_by_agent(self):
        return [one["heard"] for one in await self.get("/history") if one["heard"]]


class Phone(Caller):
    """Twilio's side of a Media Stream. The lines `so_far` are typed before it connects, to save time."""

    def __init__(self, api, *so_far, **options):
        super().__init__(api, **options)
        self._so_far = so_far

    async def dial(self, twiml=None):
        if twiml is None:
            self.form = {"CallSid": f"CA{uuid4().hex}", "From": CALLER, "To": "+12125550100", "Direction": "inbound"}
            self.id = f"twilio-{self.form['CallSid']}"
            if self._so_far:
                await asyncio.to_thread(self.api.start, *self._so_far, id=self.id, caller=CALLER)
            twiml = await asyncio.to_thread(webhook, self.api, f"{PUBLIC}/twilio/voice", **self.form)
        stream, self.action = twiml.find("Connect/Stream"), twiml.find("Connect").get("action")
        url = self.api.url.replace("http", "ws") + stream.get("url").removeprefix(PUBLIC.replace("https", "wss"))
        await self.stream(url, signed(stream.get("url")), {one.get("name"): one.get("value") for one in stream})

    async def stream(self, url, headers, parameters):
        self.socket = await connect(url, additional_headers=headers, proxy=None)
        await self.event("connected", protocol="Call", version="1.0.0")
        await self.event("start", start={"streamSid": "MZ1", "customParameters": parameters})
        self._clock = 0
        self.over.clear()
        self._tasks = [asyncio.create_task(self._send()), asyncio.create_task(self._receive())]

    async def event(self, name, **fields):
        with suppress(ConnectionClosed):
            await self.socket.send(json.dumps({"event": name, "streamSid": "MZ1", **fields}))

    async def _send(self):
        while not self.over.is_set():
            payload = base64.b64encode(audioop.lin2ulaw((await self.packet()).tobytes(), 2)).decode()
            await self.event("media", media={"track": "inbound", "payload": payload})

    async def _receive(self):
        with suppress(ConnectionClosed):
            async for message in self.socket:
                event = json.loads(message)
                assert event["streamSid"] == "MZ1"
                if event["event"] == "clear":
                    self.stop_playing()
                else:
                    pcm = audioop.ulaw2lin(base64.b64decode(event["media"]["payload"]), 2)
                    self.play(np.frombuffer(pcm, np.int16), self.rate)
        self.ended_at = time.monotonic()
        self.over.set()

    async def press(self, key):
        await self.event("dtmf", dtmf={"track": "inbound_track", "digit": key})
        self.finished = time.monotonic()

    async def hang_up(self):
        await self.event("stop", stop={})
        await self.socket.close()


class _Microphone(aiortc.AudioStreamTrack):
    def __init__(self, caller):
        super().__init__()
        self._caller, self._sent = caller, 0

    async def recv(self):
        frame = av.AudioFrame.from_ndarray((await self._caller.packet())[None], layout="mono")
        frame.sample_rate, frame.pts, frame.time_base = Peer.rate, self._sent, Fraction(1, Peer.rate)
        self._sent += frame.samples
        return frame


class Peer(Caller):
    """A WebRTC client that plays each Opus packet as it comes. A browser adds a buffer of its own."""

    rate = 48000

    async def dial(self):
        self.id = await asyncio.to_thread(self.api.start, caller=CALLER)
        self.peer = aiortc.RTCPeerConnection(aiortc.RTCConfiguration(iceServers=[]))
        self.peer.addTrack(_Microphone(self))
        receiver = self.peer.getReceivers()[0]
        receiver._RTCRtpReceiver__jitter_buffer = aiortc.jitterbuffer.JitterBuffer(16, prefetch=0)
        self.peer.createDataChannel("line").on("close", self.over.set)
        await self.peer.setLocalDescription()
        offer = {"sdp": self.peer.localDescription.sdp}
        answer = await asyncio.to_thread(self.api.http.post, f"/conversations/{self.id}/voice", json=offer)
        sdp = answer.raise_for_status().json()["sdp"]
        await self.peer.setRemoteDescription(aiortc.RTCSessionDescription(sdp, "answer"))
        self._tasks = [asyncio.create_task(self._receive(receiver.track))]

    async def _receive(self, track):
        with suppress(aiortc.MediaStreamError):
            while frame := await track.recv():
                self._played_until = 0  # Silence comes too, so a late packet would otherwise delay all that follow.
                self.play(frame.to_ndarray()[0, ::2], frame.sample_rate)

    async def hang_up(self):
        await self.peer.close()


# `cuecard`, with WebRTC kept to loopback.
ON_LOOPBACK = [
    sys.executable,
    "-c",
    "import aioice, cuecard.cli; aioice.ice.get_host_addresses = lambda **_: ['127.0.0.1']; cuecard.cli.main()",
]


def only_loopback(use_ipv4, use_ipv6):
    """In place of aioice's list of this machine's addresses."""
    return ["127.0.0.1"]
