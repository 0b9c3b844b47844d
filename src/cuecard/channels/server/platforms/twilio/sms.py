"""Text messages. One thread of them is one conversation, which starts afresh after its end or a day's quiet."""

import asyncio
import datetime as dt
import textwrap
from collections.abc import Callable

from fastapi import Request, Response
from twilio.base.exceptions import TwilioException
from twilio.http.http_client import TwilioHttpClient
from twilio.rest import Client
from twilio.twiml.messaging_response import MessagingResponse

from cuecard.channels.server.errors import EXPECTED
from cuecard.channels.server.platforms.common import phone_number, printable
from cuecard.channels.server.site import Site
from cuecard.engine import jobs
from cuecard.graph.codec import digest
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.hooks import log

from .account import Account, twiml

WAITS = 10.0  # seconds for a slow job; Twilio gives up at 15
LONGEST_TEXT = 1600
STALE = dt.timedelta(days=1)
LONGEST_PAUSE = 5.0  # seconds between looks for a late result


class Texts:
    def __init__(self, site: Site, account: Account) -> None:
        self._site, self._account = site, account
        http = TwilioHttpClient(timeout=WAITS)  # It has none by default, and a send holds up its thread of texts.
        self.client: Callable[[str], Client] = lambda sid: Client(sid, account.token, http_client=http)
        self._watched: set[str] = set()

    async def receive(self, request: Request) -> Response:
        """The messaging webhook of a Twilio number."""
        form, agent = await self._account.form(request, "MessageSid", "AccountSid", "From", "To"), self._site.agent
        id = f"sms-{digest(form['AccountSid'], form['From'], form['To'])}"  # Ids reach logs, and numbers must not.
        conversation = agent.conversation(id, caller=phone_number(form["From"].removeprefix("whatsapp:")))
        self._site.meter.start(id)
        self._site.meter.turn(id)
        response = MessagingResponse()
        if form.get("OptOutType") == "STOP":
            await conversation.hang_up()
            return twiml(response)
        await conversation.open()
        state = conversation.machine.state
        stale = agent.now() - state.at > STALE and not jobs.waits(state)
        if (state.ended or stale) and await agent.store.reply_to(id, form["MessageSid"]) is None:
            await conversation.reopen(afresh=True)
        reply = await conversation.turn(form.get("Body", ""), id=form["MessageSid"], wait=WAITS)
        number = f" {agent.graph.lines('call_instead', number=reply.transfer)}" if reply.transfer else ""
        for text in _texts(reply.message + number):
            response.message(text)
        if id not in self._watched and _is_busy(conversation):
            self._watched.add(id)
            agent.spawn(self._watch(conversation, form))
        return twiml(response)

    async def _watch(self, conversation: Conversation, form: dict[str, str]) -> None:
        """Text what comes too late for the webhook's reply. If that fails, it goes out with the next reply."""
        messages, pause, busy = self.client(form["AccountSid"]).messages, 0.25, True

        async def send(message: str) -> None:
            for text in _texts(message):
                await asyncio.to_thread(messages.create, to=form["From"], from_=form["To"], body=text)

        try:
            while busy:
                await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE))
                busy = _is_busy(conversation)  # Judged first, so that a result which comes during a text gets its own.
                await conversation.deliver(send)
        except (TwilioException, OSError, *EXPECTED) as error:
            log.error("A late reply in %s could not be texted: %s", conversation.id, type(error).__name__)
        finally:
            self._watched.discard(conversation.id)


def _is_busy(conversation: Conversation) -> bool:
    return bool(jobs.wanted(conversation.machine.state) or jobs.waits(conversation.machine.state))


def _texts(message: str) -> list[str]:
    return textwrap.wrap(printable(message), LONGEST_TEXT, replace_whitespace=False)
