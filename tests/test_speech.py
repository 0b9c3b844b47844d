"""How replies are said aloud, and what is got ready or listened for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuecard.channels.speech.aloud import aloud, clauses
from cuecard.channels.speech.foresight import fixed_clauses, likely_replies
from cuecard.channels.speech.hints import hints_now

from support.practice import PARKING, TO_READ_BACK, practice


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Tuesday, January 5 at 3 PM with Dr. Patel.", "Tuesday, January fifth at three p.m. with Doctor Patel."),
        ("At 9:05 AM.", "At nine oh five a.m."),
        ("From 08:00 to 14:30, not 12 PM", "From eight o'clock to two thirty p.m., not noon"),
        ("March 14, 1985", "March fourteenth, nineteen eighty-five"),
        ("the 3rd of May", "the third of May"),
        ("2027-01-21", "January twenty-first, twenty twenty-seven"),
        ("$1,250.50", "one thousand two hundred and fifty dollars and fifty cents"),
        ("£1, €0.05 or $2.5 million", "one pound, five cents or 2.5 million dollars"),
        ("Call +12125550199.", "Call plus one, two one two, five five five, zero one nine nine."),
        ("(212) 555-0123", "two one two, five five five, zero one two three"),
        ("Order 481516", "Order four eight one, five one six"),
        ("25000 miles, 500-1000 feet, 3.14159", "25000 miles, 500-1000 feet, 3.14159"),
        ("Mara, M A R A. A filling.", "Mara, M, A, R, A. A filling."),
        ("12 Elm St. in St. Louis", "12 Elm Street in Saint Louis"),
        ('<break time="9s"/> [[x]]', 'break time="9s"/ x'),
    ],
)
def test_it_is_said_as_a_person_would_say_it(written, said):
    assert aloud(written) == said


def test_another_language_is_left_to_its_synthesiser():
    assert aloud("Um 14:30 <b>", "de-DE") == "Um 14:30 b"


def test_a_reply_begins_with_a_short_clause():
    reply = "Okay, that is Tuesday, March 2, 2027 at 3 PM with Dr. Kim, for J. Smith. Shall I book it?"
    assert clauses(reply) == [
        "Okay,",
        "that is Tuesday, March 2, 2027 at 3 PM with Dr. Kim,",
        "for J. Smith.",
        "Shall I book it?",
    ]


@given(st.lists(st.text() | st.sampled_from([" May ", "$", "31", ":59", " PM", ". ", ", ", "0", "+1", "2027-13-"])))
def test_no_word_is_lost_and_no_markup_passes(pieces):
    text = "".join(pieces)
    assert " ".join(clauses(text)).split() == text.split()
    assert not set(aloud(text)) & set("<>[]")


def test_the_fixed_lines_are_the_authors_and_the_frameworks(calendar):
    fixed = fixed_clauses(practice(calendar))
    assert fixed[0] == "Elm Street Dental,"
    assert {"What are you coming in for?", "Shall I book it?", "You're booked.", PARKING, "Got it,"} <= set(fixed)
    assert not any("{" in clause for clause in fixed)


async def test_foreseeing_replies_changes_nothing(virtual_agent, calendar):
    conversation = virtual_agent(practice(calendar)).conversation()
    await conversation.turn("I'm Maria Lopez and I need a cleaning on Tuesday afternoon", wait=True)
    machine = conversation.machine
    replies = list(likely_replies(machine.scene(), machine.agent.meanings))
    reply = await conversation.turn("the second one")
    assert reply.message in replies
    assert list(likely_replies(machine.scene(), machine.agent.meanings))
    assert (machine.state.number, calendar.attempts) == (reply.number, [])


async def test_hints_follow_the_question_and_never_favour_a_yes(virtual_agent, calendar):
    conversation = virtual_agent(practice(calendar)).conversation()
    await conversation.turn("I'm Maria Lopez and I need a cleaning on Tuesday afternoon", wait=True)
    assert {"Kim", "Patel", "Okafor", "filling", "Thursday"} <= set(hints_now(conversation.machine.scene()))
    await conversation.turn(TO_READ_BACK, wait=True)
    assert not {"Yes", "yes", "Okafor"} & set(hints_now(conversation.machine.scene()))
