"""What callers do on the phone, through each platform's protocol against the real server."""

import functools
import gc
import json
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs

import openai
import pytest
from twilio.rest import Client
from websockets.exceptions import InvalidStatus

from cuecard import Ask, Call, Done, Form, Graph
from cuecard.channels.server.access import platform_key
from cuecard.channels.server.platforms.twilio import relay
from cuecard.examples import loan
from cuecard.kinds import Code, Phone
from cuecard.runtime.floor import Floor, Timing

from support.forms import form_graph
from support.models import Scripted
from support.platforms import CALLER, OPTIONS, PUBLIC, TOKEN, ElevenLabs, Relay, Retell, Vapi, signed, webhook
from support.practice import PARKING, PERSON, TO_READ_BACK, at, shipping
from support.served import KEY, bearer, eventually

everywhere = pytest.mark.parametrize("platform", [Relay, Vapi, ElevenLabs, Retell])
by_transcript = pytest.mark.parametrize("platform", [Vapi, ElevenLabs, Retell])
PATIENT = {"grace": 30}  # A busy machine must not add holding lines.


@pytest.fixture
def dial(serve, monkeypatch):
    def open_call(platform, graph=None, agent=PATIENT, **timing):
        quick = Timing(**{"pace": 0.02, "goodbye": 0.5, "silence": 60, **timing})
        monkeypatch.setattr(relay, "Floor", functools.partial(Floor, timing=quick))
        return stack.enter_context(platform(serve(graph, agent=agent, **OPTIONS)))

    with ExitStack() as stack:
        yield open_call


@everywhere
def test_a_whole_call(dial, platform, calendar):
    call = dial(platform)
    assert call.greeting == "Elm Street Dental, how can I help?"
    assert "Shall I book it?" in call.say(TO_READ_BACK) and "You're booked." in call.say("Yes.")
    assert "Goodbye" in call.say("No, that's all.") and call.ending() == "hang up"
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(5, 15))]


@everywhere
def test_a_slow_result_follows_its_holding_line(dial, platform, calendar):
    calendar.lookup_takes = 1.5
    call = dial(platform, agent={})
    assert "Let me check" in call.say(TO_READ_BACK) and "Shall I book it?" in call.hear()


@everywhere
def test_p1_a_yeah_half_way_through_a_read_back(dial, platform, calendar):
    call = dial(platform)
    call.say(TO_READ_BACK)
    assert call.barge_in("A cleaning for Maria Lopez, Tuesday", "Yeah.").startswith("Tuesday January 5")
    assert not calendar.attempts and "You're booked." in call.say("Yes please.")


def test_p1_a_murmur_that_twilio_did_not_stop_for(dial, calendar):
    call = dial(Relay, pace=1)
    call.say(TO_READ_BACK)
    call.send("Mm-hmm.")
    assert call.hear(1.5) == "" and not calendar.attempts


@everywhere
def test_p2_a_no_just_as_the_question_ends(dial, platform):
    call = dial(platform)
    assert call.barge_in(call.say(TO_READ_BACK).removesuffix(" it?"), "No.") == "What would you like to change?"


@pytest.mark.parametrize("platform", [Relay, Retell])
def test_p3_an_interim_yes_has_no_effect(dial, platform, calendar):
    call = dial(platform)
    call.say(TO_READ_BACK)
    if platform is Relay:
        call.send("yes", last=False)
    else:
        call.event("update_only", turntaking="user_turn", transcript=[{"role": "user", "content": "yes"}])
    assert call.hear(1.2) == ""
    assert "Friday" in call.say("yesterday you said Friday") and not calendar.attempts


@everywhere
def test_p4_a_yes_and_then_a_but(dial, platform, calendar):
    call = dial(platform)
    call.say(TO_READ_BACK)
    assert call.go_on("Yes that's fine", "but for my son") == "What is their name?"
    assert call.hear(1) == "" and not calendar.attempts
    assert call.heard_by_agent() == [TO_READ_BACK, "Yes that's fine but for my son"]


@by_transcript
def test_p4_a_longer_version_replaces_a_turn_that_was_answered(dial, platform):
    call = dial(platform)
    call.say("I'm Maria Lopez and I need a cleaning")
    assert "Which would you like?" in call.say("Tuesday at")
    assert call.again("Tuesday at three").startswith("A cleaning for Maria Lopez, Tuesday January 5 at 03:00 PM")
    assert "You're booked." in call.say("yes")


@by_transcript
def test_a_request_that_comes_again_is_applied_once(dial, platform, calendar):
    call = dial(platform)
    read_back = call.say(TO_READ_BACK)
    assert call.again() == read_back
    booked = call.say("yes")
    assert call.again() == booked == call.again("yes thanks")
    assert len(calendar.attempts) == 1 and call.heard_by_agent() == [TO_READ_BACK, "yes"]


@everywhere
def test_p5_barging_in_before_the_fee(dial, platform):
    call = dial(platform, shipping())
    call.say("small")
    reply = call.barge_in("Okay, small. That goes by road, and takes two days.", "Yes, send it please.")
    assert reply == "The fee is $5. Shall I send it?"


def test_p6_a_cough_and_no_words(dial):
    call = dial(Relay, resume=0.3)
    call.cut(call.say(TO_READ_BACK).removesuffix(" book it?"))
    assert call.hear() == "Shall I book it?"


@everywhere
def test_p7_silence(dial, platform):
    call = dial(platform, silence=0.5, pace=0.005)
    wait = call.hear if platform is Relay else call.silence
    assert [wait(), wait()] == ["Are you still there? How can I help?", "I can't hear anything. How can I help?"]
    assert "Goodbye" in wait() and call.ending() == "hang up"


@pytest.mark.parametrize("keys", ["2125550144", "12125550144#"])
def test_p8_digits_and_muttering(dial, keys):
    model = Scripted("{}")
    call = dial(Relay, form_graph(phone=Phone), agent={"model": model})
    for number, digit in enumerate(keys):
        call.event(type="dtmf", digit=digit)
        if number in (2, 5):
            call.send("uh what was it, five something")
        time.sleep(0.05)
    assert "2 1 2, 5 5 5, 0 1 4 4" in call.hear() and not model.prompts


def test_p9_twilio_hangs_up_only_after_the_goodbye_has_played(dial):
    call = dial(Relay, pace=0.1)
    assert "Goodbye" in call.say("goodbye") and call.ending(2) is None
    assert call.ending() == "hang up"


@everywhere
def test_p9_one_more_thing(dial, platform):
    call = dial(platform, pace=0.2)
    call.say("goodbye")
    assert PARKING in call.barge_in("Thanks for getting in", "Wait, one more thing, where do I park?")
    assert call.ending(0.1) is None


@everywhere
def test_p10_right_over_the_announcement(dial, platform):
    call = dial(platform)
    call.say("let me talk to a person")
    assert "put you through" in call.barge_in("Let me put you", "Right.") and call.ending() == PERSON


@pytest.mark.parametrize("platform", [Relay, Vapi, Retell])
def test_p10_nobody_answers_and_the_call_comes_back(dial, platform):
    call = dial(platform)
    call.say("I need a cleaning")
    assert call.say("let me talk to a person") and call.ending() == PERSON
    if platform is Relay:
        dialled = call.twiml.find("Dial").get("action")
        assert webhook(call.api, dialled, **call.form, DialCallStatus="completed").find("Hangup") is not None
        back = call.connect(webhook(call.api, dialled, **call.form, DialCallStatus="no-answer"))
    elif platform is Vapi:
        call.request({"role": "tool", "tool_call_id": "1", "content": "Transfer failed."})
        back = call.hear()
    else:
        back = call.silence()
    assert back == "I'm sorry, nobody is available to take over right now. What day and time suit you?"


def test_twilio_is_sent_back_in_when_its_socket_breaks(dial):
    call = dial(Relay)
    call.say("I need a cleaning")
    for _ in range(3):
        call.socket.close(1011)
        assert call.connect(call.after(SessionStatus="failed")) == "What day and time suit you?"
    assert call.after(SessionStatus="failed").find("Dial/Number").text == PERSON


def test_retell_reconnects_without_a_second_greeting(dial, calendar):
    call = dial(Retell)
    call.event("ping_pong", timestamp=7)
    assert call.said.get(timeout=15) == ("pong 7", None)
    call.say(TO_READ_BACK)
    call.socket.close(1011)
    call.connect()
    assert "You're booked." in call.say("yes")


@pytest.mark.parametrize("platform", [Relay, Retell])
def test_hanging_up_ends_the_conversation(dial, platform):
    call = dial(platform)
    call.say("I need a cleaning")
    call.socket.close()
    assert eventually(lambda: call.api.http.get("/conversations?outcome=left").json())[0]["field"] == "when"


class Note(Form):
    note: str = Ask("What shall I note?")


def echo():
    graph = Graph("Echo")

    @graph.node(start=True)
    def take(form: Note, call: Call):
        return Done(f"{call.caller} says {form.note}")

    return graph


@everywhere
def test_a_callers_words_are_never_markup(dial, platform):
    said = dial(platform, echo()).say('Tom & Co <break time="60s"/> \x07')
    assert f"{CALLER} says Tom &" in said and "break time" in said and not set("<>\x07") & set(said)


def test_requests_that_are_not_the_platforms_are_refused(serve):
    api, form = serve(**OPTIONS), {"CallSid": "CA1", "From": CALLER}
    for path in ("voice", "after", "dialled", "sms"):
        url = f"{PUBLIC}/twilio/{path}"
        for headers in ({}, bearer(KEY), signed(url, {**form, "From": "+1"}), signed(f"{api.url}/twilio/{path}", form)):
            assert api.stranger.post(f"/twilio/{path}", data=form, headers=headers).status_code == 403
    for path, headers in [
        ("/twilio/call/CA1", {}),
        ("/twilio/call/CA1", signed("wss://agent.example/phone/twilio/call/CA2")),
        ("/retell/guess/call", {}),
    ]:
        with pytest.raises(InvalidStatus, match=r"40[13]"):
            api.socket(path, headers)
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=api.url, api_key="guess").chat.completions.create(model="m", messages=[])
    assert api.stranger.get("/conversations", headers=bearer(platform_key(KEY))).status_code == 401
    assert api.http.get("/conversations").json() == []


def test_the_openai_client_without_streaming(serve, calendar):
    client, messages = openai.OpenAI(base_url=f"{serve().url}/v1", api_key="none"), []
    with pytest.raises(openai.UnprocessableEntityError, match=r"metadata\.conversation_id"):
        client.chat.completions.create(model="m", messages=messages)
    for words in (TO_READ_BACK, "yes"):
        messages.append({"role": "user", "content": [{"type": "text", "text": words}]})
        choice = client.chat.completions.create(
            model="m", messages=messages, metadata={"conversation_id": "c"}
        ).choices[0]
        messages.append(choice.message)
    assert "You're booked." in choice.message.content and choice.finish_reason == "stop" and calendar.bookings


def test_one_call_over_two_servers(serve, postgres, calendar):
    store = postgres.new_database()
    servers = [serve(store=store, agent=PATIENT, **OPTIONS) for _ in range(2)]
    with Vapi(servers[0], servers) as call:
        call.say("I'm Maria Lopez and I need a cleaning")
        call.say("Tuesday at")
        assert "03:00 PM" in call.again("Tuesday at three")
        assert "Shall I book it?" in call.barge_in("A cleaning for Maria Lopez,", "yeah")
        assert call.go_on("yes", "but for my son") == "What is their name?" and not calendar.attempts
        assert "A cleaning for Pablo Lopez" in call.say("Pablo Lopez")
        assert call.say("yes") == call.again() and len(calendar.attempts) == 1


def text(api, body, sid=None, **more):
    form = {"AccountSid": "AC1", "From": CALLER, "To": "+12125550100", "MessageSid": sid or f"SM{time.time_ns()}"}
    return [message.text for message in webhook(api, f"{PUBLIC}/twilio/sms", **form, Body=body, **more)]


def test_a_booking_by_text_and_a_new_thread_after_it(serve, calendar):
    calendar.write_takes, api = 0.6, serve(**OPTIONS)
    text(api, TO_READ_BACK)
    assert text(api, "YES", "SM1", OptOutType="START") == text(api, "YES", "SM1") and len(calendar.attempts) == 1
    assert text(api, "a person please") == [f"Let me put you through to someone who can help. Please call {PERSON}."]
    assert "What day and time" in text(api, "I need a filling")[0]
    assert text(api, "STOP", OptOutType="STOP") == []
    assert CALLER[2:] not in json.dumps(api.http.get("/conversations").json())


def test_markup_in_a_text_stays_text(serve):
    assert "</Message><Redirect>x" in text(serve(echo(), **OPTIONS), "</Message><Redirect>x \x00")[0]


def test_a_late_result_is_texted_once(serve):
    sent = []

    class Twilio(BaseHTTPRequestHandler):
        def do_POST(self):
            sent.append((self.path, parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())))
            self.send_response(201)
            self.end_headers()
            self.wfile.write(b"{}")

    with ThreadingHTTPServer(("127.0.0.1", 0), Twilio) as mock:
        Thread(target=mock.serve_forever, daemon=True).start()
        api, client = serve(loan.graph, **OPTIONS), Client("AC1", TOKEN)
        client.api.base_url = f"http://127.0.0.1:{mock.server_port}"
        api.server.twilio.texts.client = lambda sid: client
        for words in ("$60,000 over 5 years", "200000", "Tom Lee", "tom@example.com", "yes"):
            text(api, words)
        (wait,) = api.http.get("/pending").json()["waits"]
        api.http.post(f"/conversations/{wait['conversation']}/signals/approval", json={"value": True})
        ((path, message),) = eventually(lambda: sent)
        mock.shutdown()
    assert path == "/2010-04-01/Accounts/AC1/Messages.json" and message["To"] == [CALLER]
    assert "you're approved" in message["Body"][0] and "approved" not in text(api, "thanks")[0]


@everywhere
def test_a_finished_call_leaves_nothing_in_memory(serve, platform):
    api = serve(agent=PATIENT, **OPTIONS)
    with platform(api) as call:
        call.say("I need a cleaning")
    eventually(lambda: gc.collect() >= 0 and not api.agent.machines, 10)


def test_on_retell_a_yes_is_held_for_as_long_as_the_caller_goes_on(dial, calendar):
    call, rest = dial(Retell), "but hang on I think I would really rather come in on Thursday".split()
    call.say(TO_READ_BACK)
    call.send("Yes")
    for count in range(1, len(rest) + 1):
        call.lines[-1][1] = " ".join(["Yes", *rest[:count]])
        call.event("update_only", transcript=[{"role": role, "content": text} for role, text in call.lines])
        time.sleep(0.3)
    call.request()
    assert "Thursday" in call.hear() and calendar.attempts == []


def test_a_key_pressed_twice_is_no_consent(dial, calendar):
    call = dial(Relay, pace=0.07)
    call.say("I'm Maria Lopez and I need a cleaning on Tuesday afternoon")
    call.cut("I have Tuesday January 5 at 12:00 PM with Dr Kim")
    for _ in range(2):
        call.event(type="dtmf", digit="1")
        assert "Shall I book it?" in call.hear()
    assert calendar.attempts == []


@by_transcript
def test_a_revised_utterance_keeps_an_earlier_sensitive_value(dial, platform):
    graph = form_graph(pin=(Code, Ask("PIN?", pattern=r"\d{4}", sensitive=True)), size=int, phone=Phone)
    call = dial(platform, graph)
    call.say("7391")
    call.say("twenty")
    reply = call.again("twenty two")
    assert "22" in reply and "PIN" not in reply


@pytest.mark.parametrize("platform", [Relay, Retell])
def test_deleting_a_conversation_ends_its_call(dial, platform):
    call = dial(platform)
    call.api.http.delete(f"/conversations/{call.id}").raise_for_status()
    assert eventually(lambda: call.socket.close_code) == 1001
