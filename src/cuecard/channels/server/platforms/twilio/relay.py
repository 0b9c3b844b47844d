"""ConversationRelay, where Twilio does the hearing and the speaking."""

import json
from xml.sax.saxutils import escape

from fastapi import WebSocket
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from twilio.twiml.voice_response import Connect

from cuecard.channels.server.platforms.calls import hold_call, read
from cuecard.channels.server.platforms.common import other_party, printable
from cuecard.channels.server.site import Site
from cuecard.channels.speech.hints import all_hints
from cuecard.graph.graph import Graph
from cuecard.runtime.floor import End, Floor, Speak
from cuecard.runtime.hooks import log


class Event(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    type: str
    origin: str | None = Field(None, alias="from")
    to: str | None = None
    direction: str | None = None
    voice_prompt: str = ""
    last: bool = True
    utterance_until_interrupt: str = ""
    digit: str = ""


def connect(verb: Connect, url: str, graph: Graph) -> None:
    verb.conversation_relay(
        url=url,
        language=graph.locale.replace("_", "-"),
        dtmf_detection=True,
        partial_prompts=True,  # They have no effect, but show that the caller is still speaking.
        interruptible="any",
        report_input_during_agent_speech="any",
        hints=",".join(hint.replace(",", " ") for hint in all_hints(graph)) or None,
    )


async def hold(site: Site, socket: WebSocket, id: str) -> None:
    events = read(socket, Event, site.limits.body)
    if not (setup := await anext(events, None)):
        return
    conversation = site.agent.conversation(id, caller=other_party(setup.direction, setup.origin, setup.to))
    floor = Floor(conversation)

    async def listen() -> None:
        async for event in events:
            if event.type == "prompt" and not event.last:
                floor.sound()
            elif event.type == "interrupt":
                floor.cut(event.utterance_until_interrupt)
            elif event.type == "prompt":
                site.meter.turn(conversation.id)
                floor.words(event.voice_prompt)
            elif event.type == "dtmf":
                site.meter.turn(conversation.id)
                floor.key(event.digit[:1])
            elif event.type == "error":  # Its description may quote what was sent.
                log.error("Twilio reported an error in %s. Its debugger has the details.", conversation.id)

    async def say(said: Speak | End) -> None:
        if isinstance(said, End):
            handoff = {"conversation": conversation.id, "transfer": said.reply.transfer}
            await socket.send_json({"type": "end", "handoffData": json.dumps(handoff)})
        elif said.text:
            await socket.send_json({"type": "text", "token": escape(printable(said.text)), "last": True})

    await hold_call(socket, floor, listen, say)
