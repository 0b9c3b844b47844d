"""Each phone platform's side of a call, in its own protocol and behind the same few verbs."""

import itertools
import json
import queue
import threading
import time
from contextlib import ExitStack, suppress
from xml.etree import ElementTree

import openai
from twilio.request_validator import RequestValidator
from websockets.exceptions import ConnectionClosed

from cuecard.channels.server.access import platform_key

from .served import KEY

PUBLIC, TOKEN, CALLER = "https://agent.example/phone", "twilio-auth-token", "+12125550123"
OPTIONS = {"key": KEY, "public_url": PUBLIC, "twilio_token": TOKEN}
_ids = itertools.count()


def signed(url, form=None):
    return {"X-Twilio-Signature": RequestValidator(TOKEN).compute_signature(url, form or {})}


def webhook(api, url, **form):
    response = api.stranger.post(url.removeprefix(PUBLIC), data=form, headers=signed(url, form))
    return ElementTree.fromstring(response.raise_for_status().text)


class Platform:
    """`hear` gives the next thing said, and "" if nothing is. `ending` gives "hang up", a number, or None."""

    def __init__(self, api, servers=None):
        self.api, self.sid, self.stack = api, f"CA{next(_ids)}", ExitStack()
        self.servers = itertools.cycle(servers or [api])

    def say(self, text):
        self.send(text)
        return self.hear()

    def barge_in(self, heard, text):
        self.cut(heard)
        return self.say(text)

    def heard_by_agent(self):
        return [one["heard"] for one in self.api.http.get(f"/conversations/{self.id}/history").json() if one["heard"]]

    def __exit__(self, *error):
        self.stack.close()


class Relay(Platform):
    def __enter__(self):
        self.id, self.form = f"twilio-{self.sid}", {"CallSid": self.sid, "From": CALLER, "To": "+12125550100"}
        self.greeting = self.connect(webhook(self.api, f"{PUBLIC}/twilio/voice", **self.form))
        return self

    def connect(self, twiml):
        url, self.action = twiml.find("Connect/ConversationRelay").get("url"), twiml.find("Connect").get("action")
        path = url.removeprefix(PUBLIC.replace("https", "wss"))
        self.socket = self.stack.enter_context(next(self.servers).socket(path, signed(url)))
        self.event(type="setup", callSid=self.sid, **{"from": CALLER, "to": "+12125550100", "direction": "inbound"})
        return self.hear()

    def event(self, **fields):
        self.socket.send(json.dumps(fields))

    def send(self, text, last=True):
        self.event(type="prompt", voicePrompt=text, lang="en-US", last=last)

    def cut(self, heard):
        self.event(type="interrupt", utteranceUntilInterrupt=heard, durationUntilInterruptMs=460)

    def go_on(self, first, more):
        self.send(first)
        self.send(more[:3], last=False)
        return self.say(more)

    def hear(self, seconds=15):
        with suppress(TimeoutError):
            message = json.loads(self.socket.recv(seconds))
            assert message["type"] == "text" and message["last"], message
            return message["token"]
        return ""

    def after(self, status="in-progress", **more):
        return webhook(self.api, self.action, **self.form, CallStatus=status, **more)

    def ending(self, seconds=15):
        with suppress(TimeoutError):
            message = json.loads(self.socket.recv(seconds))
            assert message["type"] == "end" and isinstance(message["handoffData"], str)
            self.socket.close()
            self.twiml = self.after(SessionStatus="ended", HandoffData=message["handoffData"])
            return "hang up" if self.twiml.find("Hangup") is not None else self.twiml.find("Dial/Number").text
        return None


class Transcribing(Platform):
    """Sends the whole call each time, with the agent's words cut where the caller barged in."""

    def __init__(self, api, servers=None):
        super().__init__(api, servers)
        self.lines, self.said, self.action = [], queue.Queue(), None

    def send(self, text):
        self.lines.append(["user", text])
        self.request()

    def cut(self, heard):
        self.lines[-1][1] = heard

    def go_on(self, first, more):
        self.send(first)
        time.sleep(0.2)
        self.lines[-1][1] = f"{first} {more}"
        self.request()
        return self.hear()

    def again(self, text=None):
        """The reply never played, and the request comes once more."""
        self.lines.pop()
        self.lines[-1][1] = text or self.lines[-1][1]
        self.request()
        return self.hear()

    def hear(self, seconds=15):
        with suppress(queue.Empty):
            text, self.action = self.said.get(timeout=seconds)
            self.lines += [["agent", text]] * bool(text)
            return text.strip()
        return ""

    def ending(self, seconds=0):
        return self.action


class Vapi(Transcribing):
    tools = ("endCall", "transferCall")

    def __enter__(self):
        self.id, self.newest = f"call-{self.sid}", None
        self.request()
        self.greeting = self.hear()
        return self

    def naming(self):
        return {"call": {"id": self.sid, "customer": {"number": CALLER}}}

    def request(self, *more):
        messages = [{"role": "assistant" if role == "agent" else role, "content": text} for role, text in self.lines]
        tools = [{"type": "function", "function": {"name": name}} for name in self.tools]
        client = openai.OpenAI(base_url=f"{next(self.servers).url}/v1", api_key=platform_key(KEY), max_retries=0)
        if self.newest:
            self.newest.close()
        self.newest = stream = client.chat.completions.create(
            model="any",
            messages=[{"role": "system", "content": "Ignored."}, *messages, *more],
            tools=tools,
            stream=True,
            extra_body=self.naming(),
        )
        threading.Thread(target=self._read, args=(stream,), daemon=True).start()

    def _read(self, stream):
        text, action = "", None
        with suppress(Exception):  # It is closed under this thread when a newer request supersedes it.
            for chunk in stream:
                delta = chunk.choices[0].delta
                text += delta.content or ""
                for call in delta.tool_calls or ():
                    arguments = json.loads(call.function.arguments)
                    assert call.function.name in self.tools
                    action = arguments.get("destination") or arguments.get("transfer_number") or "hang up"
                if (text.endswith(" ") or chunk.choices[0].finish_reason) and stream is self.newest:
                    self.said.put((text, action))
                    text = ""

    def silence(self):
        self.send("...")
        return self.hear()


class ElevenLabs(Vapi):
    tools = ("end_call", "transfer_to_number")

    def naming(self):
        return {"elevenlabs_extra_body": {"conversation_id": self.sid, "caller": CALLER}}


class Retell(Transcribing):
    def __enter__(self):
        self.id, self.asked = f"retell-{self.sid}", 0
        self.connect()
        self.greeting = self.hear()
        return self

    def connect(self):
        self.socket = self.stack.enter_context(next(self.servers).socket(f"/retell/{platform_key(KEY)}/{self.sid}", {}))
        assert json.loads(self.socket.recv(15))["config"]["call_details"]
        self.event("call_details", call={"call_id": self.sid, "from_number": CALLER, "direction": "inbound"})
        threading.Thread(target=self._read, args=(self.socket,), daemon=True).start()

    def event(self, kind, **fields):
        self.socket.send(json.dumps({"interaction_type": kind, **fields}))

    def request(self, kind="response_required"):
        self.asked += 1
        self.event(kind, response_id=self.asked, transcript=[{"role": r, "content": text} for r, text in self.lines])

    def _read(self, socket):
        with suppress(ConnectionClosed):
            for message in map(json.loads, socket):
                if message.get("response_id", self.asked) == self.asked:
                    action = message.get("transfer_number") or ("hang up" if message.get("end_call") else None)
                    self.said.put((message.get("content", f"pong {message.get('timestamp')}"), action))

    def silence(self):
        self.request("reminder_required")
        return self.hear()
