"""The course of a call: answering it, a transfer, and coming back from a transfer or a lost socket."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import APIRouter, Request, Response, WebSocket
from twilio.twiml.voice_response import Connect, Dial, VoiceResponse

from cuecard.channels.server.platforms.common import other_party
from cuecard.channels.server.site import Site
from cuecard.engine.checkpoint import CheckpointError
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.errors import UnknownConversation
from cuecard.stores import StoreError

from . import relay
from .account import Account, twiml
from .sms import Texts

MOST_RECONNECTS = 3
RINGS = 20  # seconds


class Twilio:
    """Calls go through ConversationRelay, unless `audio` is set to something that holds a Media Stream."""

    def __init__(self, site: Site, public_url: str, token: str) -> None:
        self._site, self._account = site, Account(public_url, token)
        self.texts = Texts(site, self._account)
        self.audio: Callable[[Site, WebSocket, str], Awaitable[None]] | None = None

    def router(self) -> APIRouter:
        routes = APIRouter(prefix="/twilio", tags=["Platforms"])
        routes.post("/voice")(self.answer)
        routes.post("/after", include_in_schema=False)(self.after)
        routes.post("/dialled", include_in_schema=False)(self.dialled)
        routes.post("/sms")(self.texts.receive)
        routes.websocket("/call/{call_sid}")(self.call)
        return routes

    def _conversation(self, call_sid: str) -> Conversation:
        return self._site.agent.conversation(f"twilio-{call_sid}")

    async def answer(self, request: Request) -> Response:
        """The voice webhook of a Twilio number."""
        form = await self._account.form(request, "CallSid")
        self._site.meter.start(self._conversation(form["CallSid"]).id)
        return self._connect(form)

    def _connect(self, form: dict[str, str], tries: int = 0) -> Response:
        # The handshake's signature covers only its URL, so that names the call.
        url = self._account.url(f"/twilio/call/{form['CallSid']}", socket=True)
        connect = Connect(action=self._account.url("/twilio/after" + f"?tries={tries}" * bool(tries)))
        if self.audio:
            connect.stream(url=url).parameter(
                name="caller", value=other_party(form.get("Direction"), form.get("From"), form.get("To"))
            )
        else:
            relay.connect(connect, url, self._site.agent.graph)
        return twiml(VoiceResponse().append(connect))

    async def call(self, socket: WebSocket, call_sid: str) -> None:
        self._account.check(socket)
        with self._site.call(id := self._conversation(call_sid).id, audio=self.audio is not None):
            await socket.accept()
            await (self.audio or relay.hold)(self._site, socket, id)

    async def after(self, request: Request, tries: int = 0) -> Response:
        """The socket has closed. What happens next is read from the store, and not from what was sent."""
        form = await self._account.form(request, "CallSid")
        conversation, response = self._conversation(form["CallSid"]), VoiceResponse()
        ended, target, gone = False, self._site.agent.graph.person, form.get("CallStatus") == "completed"
        # Even with no store, the caller gets another try and then a person.
        with suppress(UnknownConversation, StoreError, CheckpointError):
            if ended := (reply := await conversation.current()).ended:
                target = reply.transfer
            elif gone or tries >= MOST_RECONNECTS:
                await conversation.hang_up()
        if not (ended or gone or tries >= MOST_RECONNECTS):
            return self._connect(form, tries + 1)  # Twilio does not reconnect by itself.
        if target and not gone:
            dial = Dial(action=self._account.url("/twilio/dialled"), timeout=RINGS)
            dial.sip(target) if target.startswith("sip:") else dial.number(target)
            response.append(dial)
        else:
            response.hangup()
        return twiml(response)

    async def dialled(self, request: Request) -> Response:
        form, response = await self._account.form(request, "CallSid"), VoiceResponse()
        if form.get("DialCallStatus") in ("busy", "no-answer", "failed") and form.get("CallStatus") != "completed":
            await self._conversation(form["CallSid"]).reopen(unanswered=True)
            return self._connect(form)
        response.hangup()
        return twiml(response)
