"""The shipped agents."""

import datetime as dt

import pytest

from cuecard.examples import dentist, intake, loan, pizza
from cuecard.examples.dentist import clinic
from cuecard.examples.dentist.records import ZONE
from cuecard.models import OpenAI

from support.models import tool_call

MARIA, BORN = "+12125550123", "March 14 1985"
# The sample appointments are about three weeks from the real date.
NOW = dt.datetime.combine(dt.date.today(), dt.time(9), ZONE)


def visits():
    return {visit.patient: visit for visit in clinic.upcoming(1, NOW)}


@pytest.fixture
def maria(chat):
    return chat(dentist.graph, now=NOW, caller="(212) 555-0123").say


def test_a_known_caller_books_without_giving_her_name_and_then_changes_it(maria):
    assert "A filling for Maria Lopez" in maria("I need a filling next Wednesday at 2 with Dr Kim").message
    maria("yes", "actually, Thursday", "yes")
    (filling,) = [visit for visit in clinic.upcoming(1, NOW) if visit.service == "filling"]
    assert (filling.slot.start.weekday(), filling.slot.start.hour, filling.slot.dentist) == (3, 14, "Kim")


def test_a_slot_cannot_be_booked_twice(chat):
    first, second = (chat(dentist.graph, now=NOW).say for _ in range(2))
    for say in (first, second):
        say("a cleaning with Dr Kim next Tuesday at 3 for Tom Lee")
    assert "You're booked." in first("yes").message
    assert "has just gone" in second("yes").message


def test_nothing_is_revealed_before_the_birth_date_matches(maria):
    replies = [
        maria(words)
        for words in (
            "when is my appointment",
            "May 1 1990",
            "212 555 0123",
            "May 2 1990",
            "212 555 0123",
            "May 3 1990",
            "212 555 0123",
            BORN,
        )
    ]
    assert not any("Lopez" in f"{reply.message}{reply.state}" for reply in replies)
    assert replies[-1].transfer == "+12125550199"


def test_cancelling_the_appointment_that_was_named(maria):
    assert "Ana Lopez's check-up" in maria("please cancel Ana's appointment", BORN).message
    maria("yes, cancel it")
    assert visits().keys() == {"Maria Lopez", "Leo Lopez"}


def test_switching_from_cancelling_to_moving(chat):
    say = chat(dentist.graph, now=NOW).say
    say(
        "cancel my appointment",
        "my cell is 212 555 0144",
        "11 30 92",
        "could I just move it instead",
        "next Monday at 10",
    )
    assert say("yes").message == "That's moved. Is there anything else I can help with?"
    assert [visit.slot.start.hour for visit in clinic.upcoming(4, NOW)] == [10]


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("what time do you close on Fridays", "6 on weekdays"),
        ("how much is whitening", "$350"),
        ("my son's front tooth got knocked clean out", "dentist on call"),
        ("we just moved here and I haven't seen a dentist in years so I probably need a check up", "What day and time"),
        ("do you take Harbor Mutual", "take a message"),
        ("a cleaning on Sunday", "closed on Sundays"),
        ("what time do you shut tonight", "We close at 6"),
        ("if I cancel my appointment do I get charged?", "no fee"),
        ("whats the soonest you can do a checkup", "Which would you like?"),
        ("is there anywhere to leave the car", "free parking"),
    ],
)
def test_openings(maria, words, answer):
    assert answer in maria(words).message


@pytest.mark.parametrize("part", ["March 14", "it's the fourteenth of March"])
def test_half_a_birth_date_is_not_taken_for_the_new_day(maria, part):
    reply = maria("I want to move my appointment", part)
    assert (reply.message, reply.state["when"]) == ("And which year?", None)
    assert "Maria Lopez's cleaning" in maria("nineteen eighty five").message


@pytest.mark.parametrize("words", ["I have to see the dentist", "I must see the dentist", "I need to see a dentist"])
def test_wanting_to_be_seen_is_no_emergency(maria, words):
    assert maria(words).transfer is None


def test_a_price_is_given_after_a_booking_too(maria):
    assert "$350" in maria("I need a cleaning next Tuesday at 3", "yes", "How much is whitening?").message


def test_with_no_slow_model_it_says_so_and_takes_a_message(maria):
    assert "can't work that out myself" in maria("move both my kids' visits to the same afternoon", BORN).message
    assert maria("yes").message.startswith("I've passed that on.")


def test_the_slow_model_plans_and_the_caller_consents(chat, server):
    day = NOW.date() + dt.timedelta(14 - NOW.weekday())
    moves = [{"appointment_id": id, "slot_id": f"Patel-{day:%Y%m%d}-{time}"} for id, time in ((2, "1400"), (3, "1430"))]
    server.answers = [
        tool_call("upcoming"),
        tool_call("slots_on", day=str(day), service="check-up"),
        tool_call("final_result", moves=moves),
    ]
    say = chat(dentist.graph, now=NOW, caller=MARIA, slow_model=OpenAI("big", base_url=server.url)).say
    assert "I can move Leo Lopez to Monday" in say("move both my kids' visits to the same afternoon", BORN).message
    assert visits()["Leo Lopez"].slot.start.hour == 9
    say("yes")
    assert [visits()[name].slot.start.hour for name in ("Leo Lopez", "Ana Lopez")] == [14, 14]
    server.answers = [tool_call("insurers"), tool_call("final_result", id=2)]
    assert "With Harbor Mutual, two check-ups" in say("does my harbour insurance cover a filling").message


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        (["lemme get two large cheese", "that'll do it"], "2 large cheese for Al, $32"),
        (["can i get a lrg sausage pizza", "ham", "no"], "1 large ham for Al"),
        (["a large ham", "no", "oh and my wife wants a small olive as well", "no"], "1 large ham, 1 small olive for"),
        (["a small ham", "same again", "yes", "actually no, that's all"], "2 small ham for Al, $20"),
        (
            ["a large ham and a small olive", "small olive", "make the first one a medium", "no"],
            "1 large ham, 1 small olive for Al, $26",
        ),
    ],
)
def test_pizza(chat, lines, order):
    assert order in chat(pizza.graph).say(*lines, "Al").message


@pytest.mark.parametrize(
    ("lines", "answer"),
    [
        (["I earn 70,000 a year and I'd like 12,500 over 36 months"], "That comes to $391 a month."),
        (["8000", "3 yrs", "I take home 4,500 a month"], "Do you mean $54,000?"),
        (["20000 over 4 years", "sorry make it 25 thousand"], "changed that to amount $25,000"),
        (["30k", "just the one year", "50k from my job plus 15k freelance"], "Do you mean $65,000?"),
        (["5000", "two", "forty"], "Do you mean $40,000?"),
        (["fifteen grand over five years i make sixty two thousand"], "a month."),
        (["90k over 2 years", "30k"], "more than we can lend"),
        (["5000", "8", "50k"], "run for 5 years at most"),
    ],
)
def test_loan(chat, lines, answer):
    assert answer in chat(loan.graph).say(*lines).message


def test_intake(chat):
    one = chat(intake.graph)
    assert one.opening.suggestions and not one.opening.is_ready
    one.say(
        "um well",
        "Launch a podcast",
        "how much is this going to cost?",
        "parents",
        "oh and midwives as well",
        "the audience",
    )
    reply = one.say("by June", "1,000 listeners")
    assert reply.is_ready
    assert reply.state == {
        "goal": "Launch a podcast",
        "audience": "parents; midwives as well",
        "timeline": "by June",
        "success_criteria": "1,000 listeners",
    }
    assert "Timeline: May." in one.say("change the timeline to May").message


def test_backing_out_of_a_move_leaves_the_appointment(maria):
    before = visits()
    reply = maria(
        "I might need to move Leo's appointment to next Friday", BORN, "none of those work, just leave it as it is"
    )
    assert reply.message.endswith("anything else I can help with?") and visits() == before


def test_an_insurer_is_not_the_callers_name(chat):
    assert chat(dentist.graph).say("Do you guys take Delta Dental PPO?").next_field == "name"


def test_a_correction_inside_a_free_text_answer(chat):
    lines = ["New help desk", "our agents", "February", "no lost tickets. oh and actually make the deadline March"]
    state = chat(intake.graph).say(*lines).state
    assert (state["timeline"], state["success_criteria"]) == ("March", "no lost tickets")
