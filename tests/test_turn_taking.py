"""Turn-taking in virtual time. `test_phone_platforms.py` has the same through each platform's protocol."""

import asyncio
import itertools
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from cuecard import Agent, Ask
from cuecard.kinds import Phone
from cuecard.testing import run_virtual

from support.forms import form_graph
from support.line import Line
from support.models import Scripted
from support.practice import MONDAY, PARKING, PERSON, TO_READ_BACK, Calendar, at, practice, shipping


@pytest.fixture
def dial(virtual_agent, calendar):
    def open_line(graph=None, timing=None, ends_turns=False, **options):
        return Line(virtual_agent(graph or practice(calendar), **options).conversation(), timing, ends_turns).open()

    return open_line


@pytest.mark.parametrize("murmur", ["Mm-hmm", "yeah", "Yes.", "okay great"])
async def test_p1_agreeing_half_way_through_a_read_back_is_not_consent(virtual_agent, dial, calendar, murmur):
    line = await dial()
    await line.prompt(TO_READ_BACK)
    rest = await line.barge_in("A cleaning for Maria Lopez, Tuesday January 5", murmur)
    assert rest == "Tuesday January 5 at 03:00 PM with Dr Kim. Shall I book it?" and not calendar.attempts
    assert "You're booked." in await line.say("yes")


async def test_p1_a_murmur_that_does_not_stop_playback_changes_nothing(virtual_agent, dial, calendar):
    line = await dial()
    await line.prompt(TO_READ_BACK)
    line.floor.sound()
    await asyncio.sleep(1)
    line.floor.played()  # The transcript comes only after the end.
    assert await line.say("yeah") == "" and not calendar.attempts
    assert "You're booked." in await line.say("yeah")


async def test_a_fuller_yes_half_way_gets_the_read_back_again(virtual_agent, dial, calendar):
    line = await dial()
    await line.prompt(TO_READ_BACK)
    assert "Shall I book it?" in await line.barge_in("A cleaning for Maria Lopez", "yes go ahead and book it")
    assert not calendar.attempts


@pytest.mark.parametrize(("answer", "reply"), [("No", "What would you like to change?"), ("Yes", "You're booked.")])
async def test_p2_an_answer_just_as_the_question_ends(virtual_agent, dial, answer, reply):
    line = await dial()
    read_back = await line.prompt(TO_READ_BACK)
    assert reply in await line.barge_in(read_back.removesuffix(" book it?"), answer)


async def test_p4_a_condition_after_a_pause_is_the_same_turn(virtual_agent, dial, calendar):
    line = await dial()
    await line.say(TO_READ_BACK)
    line.floor.words("Yes, that's fine.")
    assert await line.after(0.6) == ""
    line.floor.sound(lasting=True)
    assert await line.after(3) == ""
    assert "Friday January 8 at 03:00 PM" in await line.say("But on Friday.") and not calendar.attempts
    heard = [moment.heard for moment in await line.floor.conversation.history() if moment.heard]
    assert heard[-1] == "Yes, that's fine But on Friday." and len(heard) == 2


async def test_p4_a_reply_that_was_not_heard_is_taken_back(virtual_agent, dial, calendar):
    line = await dial()
    await line.say("I'm Maria Lopez and I need a cleaning")
    assert "Which would you like?" in await line.prompt("Tuesday at")
    assert "Tuesday January 5 at 03:00 PM" in await line.barge_in("I have", "three")  # and not the third offer


async def test_words_after_a_commit_do_not_take_it_back(virtual_agent, dial, calendar):
    line = await dial()
    await line.say(TO_READ_BACK)
    line.floor.words("yes")
    await line.after(1)
    reply = await line.barge_in("", "and where do I park?")
    assert "You're booked." in reply and PARKING in reply and len(calendar.attempts) == 1


@pytest.mark.parametrize(
    ("words", "fee"), [("where do I park?", "$5"), ("make it large", "$9"), ("yes, send it please", "$5")]
)
async def test_p5_what_was_talked_over_is_said_again_if_it_still_holds(virtual_agent, dial, words, fee):
    line = await dial(shipping())
    await line.prompt("small")
    reply = await line.barge_in("That goes by road, and takes two days.", words)
    assert reply.endswith(f"The fee is {fee}. Shall I send it?") and reply.count("fee") == 1
    assert "by road" not in reply or fee == "$9"


async def test_an_answer_that_was_talked_over_is_not_pressed_on_the_caller(virtual_agent, dial):
    line = await dial()
    await line.prompt("where do I park?")
    assert "parking" not in await line.barge_in("There is free parking behind", "I need a filling")


async def test_p6_a_cough_only_pauses_the_reply(virtual_agent, dial):
    line = await dial()
    await line.prompt(TO_READ_BACK)
    line.floor.cut("A cleaning for Maria Lopez, Tuesday January 5 at 03:00 PM with Dr Kim. Shall")
    assert await line.listen(3) == "Shall I book it?"
    assert "You're booked." in await line.say("yes")


async def test_p7_silence_counts_only_while_the_caller_has_the_floor(virtual_agent, dial, calendar):
    calendar.lookup_takes = 15
    line = await dial()
    await line.prompt("I need a cleaning")
    assert await line.listen(60) == ""  # The question was still playing.
    await line.say("Tuesday at 3, for Maria Lopez")
    assert "still there" not in await line.listen(10) + await line.listen(5)
    assert await line.listen(8) == f"Are you still there? {line.said[-2]}"
    assert "Shall I book it?" in await line.listen(8) and not line.end
    assert "Goodbye" in await line.listen(8) and not line.end
    await line.after(1)
    assert line.end and not calendar.attempts


async def test_p7_a_caller_who_asked_for_time_gets_it(virtual_agent, dial):
    line = await dial()
    await line.say("I need a cleaning")
    await line.say("hold on")
    assert await line.after(25) == "" and "still there" in await line.after(10)


@pytest.mark.parametrize("keys", ["2125550144", "99*2125550144", "12125550144#"])
async def test_p8_digits_typed_slowly_with_muttering(virtual_agent, dial, keys):
    model = Scripted("{}")
    line = await dial(form_graph(phone=Phone, count=(int, Ask("How many?", le=20))), model=model)
    for key in keys:
        assert not line.reply.state["phone"] or key == "#"
        line.floor.key(key)
        await asyncio.sleep(1)
        if not line.reply.state["phone"]:
            line.floor.words("hmm where is it")
            await asyncio.sleep(2)
    assert line.reply.state["phone"] == "+12125550144" and not model.prompts


@pytest.mark.parametrize(
    ("keys", "wait", "count"), [("3", 0.1, 3), ("1", 0.1, None), ("1", 6, 1), ("1#", 0.1, 1), ("12", 0.1, 12)]
)
async def test_p8_a_number_is_submitted_once_it_cannot_go_on(virtual_agent, dial, keys, wait, count):
    line = await dial(form_graph(count=(int, Ask("How many?", le=20)), phone=Phone))
    for key in keys:
        line.floor.key(key)
        await asyncio.sleep(wait)
    assert line.reply.state["count"] == count


@pytest.mark.parametrize(("key", "reply"), [("1", "You're booked."), ("2", "to change?"), ("5", "03:00 PM")])
async def test_p8_a_key_at_a_read_back_is_never_a_time(virtual_agent, dial, key, reply):
    line = await dial()
    await line.say(TO_READ_BACK)
    line.floor.key(key)
    assert reply in await line.listen()


async def test_p9_the_line_is_hung_up_after_the_goodbye_has_played(virtual_agent, dial):
    line = await dial()
    await line.prompt("goodbye")
    await line.listen(30)
    assert not line.end
    await line.say("thanks, you too, bye")
    assert line.end and line.end.reply.transfer is None


async def test_p9_one_more_thing_reopens_it(virtual_agent, dial, calendar):
    line = await dial()
    for words in (TO_READ_BACK, "yes"):
        await line.say(words)
    await line.prompt("no that's all")
    assert "Goodbye" not in await line.barge_in("Thanks for getting in touch.", "Wait, one more thing")
    assert "Sorry" not in line.said[-1]
    assert PARKING in await line.say("where do I park?") and not line.end and len(calendar.attempts) == 1


async def test_p9_a_node_that_hung_up_does_not_do_so_again(virtual_agent, dial):
    line = await dial(shipping())
    await line.say("small")
    line.floor.words("yes")
    await line.after(1)
    assert (
        await line.barge_in("It's on its way.", "wait, where do I park?")
        == f"{PARKING} Is there anything else I can help with?"
    )


@pytest.mark.parametrize("words", ["Right.", "it really hurts"])
async def test_p10_talking_over_the_announcement_does_not_stop_a_transfer(virtual_agent, dial, words):
    line = await dial()
    await line.prompt("let me talk to a person")
    await line.barge_in("Let me put you through", words)
    await line.after(0.1)
    assert line.end.reply.transfer == PERSON


async def test_p10_an_objection_does(virtual_agent, dial):
    line = await dial()
    await line.say("I need a cleaning")
    await line.prompt("let me talk to a person")
    assert "Who is the appointment for?" in await line.barge_in("Let me put you through", "no wait, Tuesday at 3")
    assert not line.end


async def test_p10_a_caller_who_is_still_there_has_come_back(virtual_agent, dial):
    line = await dial()
    await line.say("I need a cleaning")
    await line.say("let me talk to a person")
    await line.after(25)
    reply = await line.say("hello?")
    assert "nobody is available" in reply and line.reply.state["service"] == "cleaning"


async def test_news_waits_until_the_caller_has_finished(virtual_agent, dial, calendar):
    calendar.write_takes = 3
    line = await dial()
    await line.say(TO_READ_BACK)
    await line.say("yes")
    line.floor.sound(lasting=True)
    assert await line.after(5) == ""
    reply = await line.say("oh and where do I park?")
    assert "You're booked." in reply and PARKING in reply


async def test_a_yes_just_before_hanging_up_still_counts(virtual_agent, dial, calendar):
    line = await dial()
    await line.say(TO_READ_BACK)
    line.floor.words("yes")
    await line.floor.close()
    await line.floor.conversation.idle()
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(5, 15))]


@pytest.mark.parametrize(
    ("words", "waits"), [("Tuesday at", True), ("two one two five five five", True), ("2125550144", False)]
)
async def test_an_unfinished_answer_is_given_longer(virtual_agent, dial, words, waits):
    line = await dial(form_graph(phone=Phone, size=Literal["small", "large"]), ends_turns=True)
    assert bool(await line.prompt(words)) != waits


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("How about next?", "How about next? Wednesday at nine."),
        ("How about Nick?", "How about next Wednesday at nine?"),
        ("Wednesday it.", "Wednesday the, 13th at nine."),
    ],
)
async def test_a_second_transcript_of_the_same_audio_replaces_the_first(dial, first, again):
    line = await dial(ends_turns=True)
    await line.say("I need a cleaning")
    assert await line.prompt(first) == ""
    line.floor.words(again, revises=first)
    assert "January 13 at 9 AM" in await line.listen()
    assert line.reply.state["name"] is None


async def test_each_revision_replaces_only_the_transcript_before_it(dial):
    line = await dial(form_graph(phone=Phone, size=int), ends_turns=True)
    versions = ["", "My number is", "My number is, 212 555", "My number is, 212 555 0144"]
    for earlier, text in itertools.pairwise(versions):
        line.floor.words(text, revises=earlier)
        await line.after(0.5)
    history = await line.floor.conversation.history()
    assert [one.heard for one in history if one.heard] == ["My number is 212 555 0144"]


async def test_a_first_sound_that_proves_to_be_a_murmur_is_no_turn(dial):
    line = await dial(ends_turns=True)
    await line.prompt(TO_READ_BACK)
    line.floor.cut("A cleaning for Maria Lopez,")
    assert await line.prompt("Gee") == ""
    line.floor.words("Yeah.", revises="Gee")
    assert (await line.listen()).startswith("Tuesday")


MOVES = ["yes", "yeah", "no", "make it Friday", "where do I park?", "but", "bye", "sound", "cut", "1", "played", 0.3, 3]


@hypothesis_settings(max_examples=60)
@given(st.lists(st.sampled_from(MOVES), max_size=12))
def test_whatever_happens_nothing_is_booked_unheard_and_the_line_never_stalls(moves):
    async def call():
        calendar, heard_it = Calendar(), False
        agent = Agent(practice(calendar), store="memory", isolate_tasks=False, clock=lambda: MONDAY)
        line = await Line(agent.conversation()).open()
        await line.prompt(TO_READ_BACK)
        for move in moves:
            heard_it |= move in ("played", 3)
            actions = {"sound": line.floor.sound, "cut": line.floor.cut, "played": line.floor.played}
            if move in actions:
                actions[move]()
            elif isinstance(move, str):
                (line.floor.key if move == "1" else line.floor.words)(move)
            await asyncio.sleep(0.01 if isinstance(move, str) else move)
        for _ in range(8):
            await line.listen(10)
        assert len(calendar.attempts) <= heard_it and line.end
        await agent.close()

    run_virtual(call())
