"""Calls with real audio, through real detection, recognition and synthesis. They run in real time."""

import asyncio
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
import soxr
from websockets.exceptions import InvalidStatus

from cuecard.channels.server import Limits
from cuecard.channels.voice import add_voice
from cuecard.examples import dentist
from cuecard.kinds import Phone as PhoneNumber
from cuecard.models.moonshine import RATE, Moonshine
from cuecard.runtime.floor import Timing

from support.audio import Peer, Phone, cough
from support.forms import form_graph
from support.models import Scripted
from support.platforms import OPTIONS, webhook
from support.practice import PARKING, TO_READ_BACK, at, shipping
from support.served import bearer


@pytest.fixture
def voice(serve, local_speech):
    def start(graph=None, timing=None, **options):
        return serve(graph, add=lambda server: add_voice(server, local_speech, timing), **OPTIONS | options)

    return start


def booked(calendar):
    return [start for _, _, start in calendar.bookings.values()]


async def test_whole_dentist_calls_in_several_voices_and_with_noise(voice, tmp_path):
    api = voice(dentist.graph)

    async def book(caller, first, instead):
        async with caller:
            assert await caller.listen() == "Elm Street Dental, how can I help?"
            await caller.get_across("coming in for", "I need to see the dentist.")
            await caller.get_across("cleaning. What day", "I need a cleaning.")
            await caller.get_across("free parking", "Is there any parking?", "Where do I park?")
            await caller.get_across(f"Maria Lopez, {first}", f"{first} at eleven.")
            await caller.get_across(f"Maria Lopez, {instead}", f"Actually make it {instead}.", f"Can we do {instead}?")
            caller.audio.clear()
            await caller.get_across("You're booked", "Yes that is correct.")
            played = soxr.resample(np.concatenate(caller.audio), caller.rate, RATE).astype(np.float32) / 32768
            await caller.get_across("Goodbye", "No that is everything.", "Nothing else thank you.", "That's all.")
            await asyncio.wait_for(caller.over.wait(), 30)
        return played

    played = await asyncio.gather(
        book(Phone(api, voice="john", noise=15), "Tuesday", "Thursday"),
        book(Phone(api, voice="cori", noise=25), "Thursday", "Friday"),
        book(Peer(api, voice="linda"), "Friday", "Wednesday"),
    )
    assert all("anything else" in Moonshine().transcribe(one) for one in played)
    with closing(sqlite3.connect(tmp_path / "dentist.db")) as db:
        starts = [start[:16] for (start,) in db.execute("SELECT start FROM appointments WHERE id > 4 ORDER BY 1")]
    assert starts == [f"2027-01-0{day} 11:00" for day in (6, 7, 8)]


@pytest.mark.parametrize("sound", ["Yeah.", cough], ids=["p1_a_murmur", "p6_a_cough"])
async def test_the_read_back_goes_on_after_a_sound_that_is_no_answer(voice, calendar, sound):
    async with Phone(voice(), TO_READ_BACK) as caller:
        await caller.until_spoken_to()
        await asyncio.sleep(1)
        await caller.speak(sound if isinstance(sound, str) else sound(caller.rate))
        await caller.listen(quiet=1.5)
        assert len(caller.clears) == 1
        assert caller.sounds[-1] - caller.finished > 3  # the rest of it
        assert (await caller.heard_by_agent(), calendar.attempts) == ([TO_READ_BACK], [])
        assert "You're booked" in await caller.say("Yes.")


async def test_p2_no_just_as_the_question_ends_is_the_answer(voice):
    async with Phone(voice(), TO_READ_BACK) as caller:
        await caller.listen()
        length = caller.sounds[-1] - caller.sounds[0]
        await caller.speak("Sorry?")
        await asyncio.sleep(await caller.until_spoken_to() + length - 0.35 - time.monotonic())
        await caller.speak("No.")
        assert await caller.listen() == "What would you like to change?"


@pytest.mark.parametrize("pause", [0.2, 0.7], ids=["p3_an_early_transcript", "p4_a_long_pause"])
async def test_a_yes_that_goes_on_is_one_turn_and_no_consent(voice, calendar, pause):
    async with Phone(voice(), TO_READ_BACK) as caller:
        await caller.listen()
        assert "Thursday" in await caller.say("Yes that's fine", pause, "but make it Thursday.")
        assert not [at for at in caller.sounds if caller.began < at < caller.finished]
        assert (len(await caller.heard_by_agent()), calendar.attempts) == (2, [])
        await caller.say("Yes.")
    assert booked(calendar) == [at(7, 15)]


async def test_p5_what_was_talked_over_is_said_again(voice):
    async with Phone(voice(shipping())) as caller:
        await caller.listen()
        await caller.speak("The large one.")
        await caller.until_spoken_to()
        await asyncio.sleep(1.5)
        reply = await caller.say("Where do I park?")
        assert not [at for at in caller.sounds if caller.began + 0.7 < at < caller.finished]
        assert PARKING in reply
        assert reply.endswith("The fee is $9. Shall I send it?")


async def test_p7_silence_is_asked_about_twice_and_then_the_call_closes(voice):
    async with Phone(voice(timing=Timing(silence=0.5))) as caller:
        await asyncio.wait_for(caller.over.wait(), 60)
        said = [one["said"] for one in await caller.get("/transcript")]
    assert [one.split()[0] for one in said] == ["Elm", "Are", "I", "I'll"]
    assert caller.clears == []  # The time never ran while the agent spoke.


async def test_p8_digits_are_typed_slowly_with_muttering(voice):
    model = Scripted("{}")
    async with Phone(voice(form_graph(phone=PhoneNumber, size=int), agent={"model": model})) as caller:
        await caller.listen()
        for place, digit in enumerate("2125550188"):
            await caller.press(digit)
            await (caller.speak("Let me see.", 0.4) if place in (2, 6) else asyncio.sleep(0.1))
        assert "2 1 2, 5 5 5, 0 1 8 8" in await caller.listen()
    assert model.prompts == []


async def test_p9_it_hangs_up_after_the_goodbye_unless_the_caller_goes_on(voice):
    api = voice()
    async with Phone(api, TO_READ_BACK, "yes") as caller:
        await caller.listen()
        await caller.speak("That's all.")
        await caller.until_spoken_to()
        await asyncio.sleep(1)
        assert PARKING in await caller.say("Wait where do I park?")
        await caller.speak("That's all.")
        await asyncio.wait_for(caller.over.wait(), 30)
        assert caller.finished + 1 < caller.sounds[-1] < caller.ended_at
        assert webhook(api, caller.action, **caller.form, CallStatus="in-progress").find("Hangup") is not None


async def test_a_transfer_is_dialled_and_an_unanswered_one_comes_back(voice):
    api = voice()
    async with Phone(api, "I need a cleaning") as caller:
        await caller.listen()
        await caller.speak("Let me talk to a person.")
        await asyncio.wait_for(caller.over.wait(), 30)
        dial = webhook(api, caller.action, **caller.form, CallStatus="in-progress").find("Dial")
        await caller.dial(webhook(api, dial.get("action"), **caller.form, DialCallStatus="no-answer"))
        await caller.listen(after=time.monotonic())
        assert (await caller.get())["state"]["service"] == "cleaning"
        assert any("nobody is available" in one["said"] for one in await caller.get("/transcript"))


async def test_an_answer_with_a_pause_in_it_is_waited_for(voice):
    async with Phone(voice(), "I need a cleaning") as caller:
        await caller.listen()
        assert "Friday, January 8 at 10:30 AM" in await caller.say("Friday at half past", 0.7, "ten.")
        assert len(await caller.heard_by_agent()) == 2


async def test_a_complete_answer_that_goes_on_is_replaced(voice):
    async with Phone(voice(), "I need a cleaning") as caller:
        await caller.listen()
        assert "Friday, January 8 at 3 PM" in await caller.say("Friday.", 0.6, "at three.")
        assert len(await caller.heard_by_agent()) == 3
        assert len([one for one in await caller.get("/transcript") if one["heard"]]) == 2


async def test_hanging_up_ends_the_conversation_and_a_broken_socket_does_not(voice):
    async with Phone(voice(), "I need a cleaning") as caller:
        await caller.until_spoken_to()
        await caller.socket.close()
        await caller.dial(webhook(caller.api, caller.action, **caller.form, CallStatus="in-progress"))
        assert "What day" in await caller.listen(after=time.monotonic() + 0.2)
        await caller.hang_up()
        async with asyncio.timeout(20):
            while not (await caller.get())["ended"]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)


async def test_calls_are_limited_and_need_their_conversations_token(voice):
    api = voice(limits=Limits(audio_calls=1))
    mine, other = (api.http.post("/conversations").json() for _ in range(2))

    def offer(token, sdp="v=0"):
        return api.stranger.post(f"/conversations/{mine['id']}/voice", json={"sdp": sdp}, headers=bearer(token))

    assert offer(other["token"]).status_code == 401
    for junk in ("", "v=0", "m=audio 9", "v=0\rm=audio 9 UDP/TLS/RTP/SAVPF 0\rm=video 9 UDP/TLS/RTP/SAVPF 96"):
        assert "not a WebRTC offer" in offer(mine["token"], junk).json()["detail"]
    async with Peer(api) as caller:
        await caller.until_spoken_to()
        assert "limit of 1 calls with audio" in offer(mine["token"]).json()["detail"]
        assert api.http.post(f"/conversations/{caller.id}/voice", json={"sdp": ""}).status_code == 409
        with pytest.raises(InvalidStatus):
            await Phone(api).dial()
