"""A browser's call over WebRTC, with no STUN or TURN server between."""

import asyncio

from aiortc.jitterbuffer import JitterBuffer
from pipecat.pipeline.worker import PipelineParams
from pipecat.transports.base_transport import TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport

from cuecard.channels.pipecat import CuecardProcessor
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.floor import Timing
from cuecard.runtime.hooks import log
from cuecard.understanding.reader import InputError

from . import call
from .services import Services

CONNECTS_WITHIN = 15  # seconds
_NO_OFFER = "That is not a WebRTC offer with one audio track, and at most a data channel after it."


async def answer(offer: str) -> SmallWebRTCConnection:
    """The offer's addresses are dropped: the server only answers whoever reaches it, and probes nobody."""
    lines = [line for line in offer.splitlines() if not line.startswith(("a=candidate", "a=end-of-candidates"))]
    # Anything else that a client could send would pile up unread.
    if [line.split()[0] for line in lines if line.startswith("m=")] not in (["m=audio"], ["m=audio", "m=application"]):
        raise InputError(_NO_OFFER)
    connection = SmallWebRTCConnection(connection_timeout_secs=CONNECTS_WITHIN)
    connection.pc.on("datachannel", lambda channel: channel.remove_all_listeners("message"))
    try:
        await connection.initialize("".join(f"{line}\r\n" for line in lines), "offer")
        (audio,) = connection.pc.getTransceivers()
    except Exception:  # The parser raises many kinds.
        await connection.pc.close()
        raise InputError(_NO_OFFER) from None
    # aiortc holds 80 ms back for smooth playing, which a recogniser does not need.
    audio.receiver._RTCRtpReceiver__jitter_buffer = JitterBuffer(16, prefetch=0)  # type: ignore[attr-defined]
    return connection


async def hold(
    connection: SmallWebRTCConnection, conversation: Conversation, services: Services, timing: Timing | None
) -> None:
    """The conversation outlives the call, so that a page can go on by text."""
    peer, changed = connection.pc, asyncio.Event()
    peer.on("connectionstatechange", changed.set)
    try:
        while peer.connectionState in ("new", "connecting"):  # A greeting would be lost.
            await asyncio.wait_for(changed.wait(), CONNECTS_WITHIN)
            changed.clear()
        if peer.connectionState == "connected":
            transport = SmallWebRTCTransport(connection, TransportParams(**call.AUDIO))
            agent = CuecardProcessor(conversation, timing=timing, hang_up=False)
            await call.hold(transport, agent, services, PipelineParams())
    except TimeoutError:
        log.warning("A browser could not reach this server's UDP ports, which a call needs.")
    finally:
        await peer.close()
