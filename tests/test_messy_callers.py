"""Things that callers say on the way to an answer, which must neither be lost nor be taken for something else."""

import datetime as dt
from typing import Literal, Self

import pytest
from pydantic import FutureDate, model_validator

from cuecard import Ask, Call, Done, Fact, Form, Graph, Route
from cuecard.examples import dentist, intake, loan, pizza
from cuecard.kinds import Code, Email, Money, Name, Phone, When

from support.forms import form_graph
from support.practice import TO_READ_BACK, at, practice, window

OPEN = (When, Ask("When?", hours="08:00-18:00"))


class Stay(Form):
    check_in: FutureDate = Ask("What day do you arrive?")
    check_out: FutureDate = Ask("What day do you leave?")
    children: int = Ask("How many children?")

    @model_validator(mode="after")
    def in_order(self) -> Self:
        if self.check_out <= self.check_in:
            raise ValueError("You must leave after you arrive")
        return self


class Guest(Form):
    room: str = Fact()
    name: Name = Ask("What is your name?")


@pytest.fixture
def inn(chat):
    graph, booked = Graph("Inn", locale="en-GB"), []

    @graph.task(writes=True)
    async def reserve(room: str, name: str) -> None:
        booked.append((room, name))

    @graph.node(start=True, to=["register"])
    def stay(form: Stay, call: Call):
        return Route("register", update={"room": call.choose(["the garden room", "the tower suite"])})

    @graph.node
    def register(guest: Guest, call: Call):
        call.commit(reserve(guest.room, guest.name), confirm=f"{guest.name} in {guest.room}?")
        return Done("Booked.")

    say = chat(graph).say
    say.booked = booked
    return say


TO_ROOMS = ("March 3rd to March 5th", "none")


@pytest.mark.parametrize("words", ["from 3 to 5 March", "3rd-5th March", "March 3-5", "March 3 until the 5th"])
def test_a_range_of_dates_shares_its_month(inn, words):
    state = inn(words).state
    assert (state["check_in"], state["check_out"]) == ("2027-03-03", "2027-03-05")


@pytest.mark.parametrize("words", ["from 9 to 5", "9 till 5", "9-5"])
def test_a_range_of_times(chat, words):
    field = Ask("When?", hours="08:00-18:00")
    state = chat(form_graph(start=(dt.time, field), end=(dt.time, field))).say(words).state
    assert (state["start"], state["end"]) == ("09:00:00", "17:00:00")


def test_a_departure_before_the_arrival_is_not_moved_to_next_year(inn):
    assert "You must leave after you arrive." in inn("March 10th", "March 8th", "none").message


def test_both_dates_can_move_one_at_a_time(inn):
    state = inn(*TO_ROOMS, "actually we arrive on the 8th", "and we leave on the 10th").state
    assert (state["check_in"], state["check_out"]) == ("2027-03-08", "2027-03-10")


def test_the_question_of_which_date_stays_open_until_it_is_answered(inn):
    assert "check in or the check out" in inn(*TO_ROOMS, "tower", "Ana Diaz", "make it the 4th", "flurble").message
    assert inn("arrival").state["check_in"] == "2027-03-04"


@pytest.mark.parametrize(("words", "children"), [("one, she's 4", 1), ("we have a 3 year old", None)])
def test_an_age_is_not_a_count(inn, words, children):
    assert inn(TO_ROOMS[0], words).state["children"] == children


@pytest.mark.parametrize("words", ["how much is the tower suite?", "does the garden room have a bath"])
def test_asking_about_an_option_does_not_pick_it(inn, words):
    assert inn(*TO_ROOMS, words).state["room"] is None


def test_an_earlier_nodes_choice_can_be_changed(inn):
    assert inn(*TO_ROOMS, "garden", "Ana Diaz", "yes but the tower suite").message == "Ana Diaz in the tower suite?"
    assert not inn.booked


def test_a_condition_is_not_a_new_name(inn):
    assert inn(*TO_ROOMS, "garden", "Ana Diaz", "yes if it's refundable").state["name"] == "Ana Diaz"
    assert not inn.booked


@pytest.mark.parametrize("words", ["lovely, smashing", "that'll do nicely", "grand, cheers"])
def test_other_ways_to_agree(say, calendar, words):
    say(TO_READ_BACK, words)
    assert len(calendar.bookings) == 1


def test_not_yet_waits_without_booking(say, calendar):
    assert "nothing has been done" in say(TO_READ_BACK, "not yet, I want to ask my wife first").message
    assert not calendar.attempts


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("Wednesday morning if she's in, otherwise Thursday", at(6, 8), at(6, 12)),
        ("I work till 4 so tomorrow after that", at(5, 16), at(5, 18)),
        ("a week tomorrow", at(12, 8), at(12, 18)),
        ("Tuesday week, about half ten", at(12, 10, 30), at(12, 10, 30)),
        ("the last week of January", at(25, 8), at(31, 18)),
        ("Morning, I'd like Friday", at(8, 8), at(8, 18)),
    ],
)
def test_roundabout_times(chat, words, start, end):
    assert window(chat(form_graph(when=OPEN)).say(words)) == (start, end)


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["Oliver Grant. I'm his wife Susan"], "Oliver Grant"),
        (["katherine doyle", "sorry, it's catherine with a c"], "Catherine Doyle"),
        (["Steven with a p h, Moore"], "Stephen Moore"),
        (["Dr. Anil Mehta"], "Dr. Anil Mehta"),
        (["can someone call me back"], None),
    ],
)
def test_whose_name_it_is(chat, lines, name):
    assert chat(form_graph(name=Name)).say(*lines).state["name"] == name


@pytest.mark.parametrize("words", ["oops, gmail not gmial", "sorry it's gmail.com"])
def test_part_of_an_address_can_be_mended(chat, words):
    assert chat(form_graph(email=Email)).say("dana@gmial.com", words).state["email"] == "dana@gmail.com"


def test_a_stray_number_does_not_reopen_a_phone_number(chat):
    reply = chat(form_graph(phone=Phone, size=Literal["small", "large"])).say("212 555 0144", "no, the other 1")
    assert reply.state["phone"] == "+12125550144" and "so far" not in reply.message


def test_the_words_before_a_code_are_not_its_letters(chat):
    graph = form_graph(reference=(Code, Ask("Reference?", pattern=r"[A-Z]{2}\d{4}")))
    assert chat(graph).say("it is 1234").state["reference"] is None


@pytest.mark.parametrize(
    ("words", "state"),
    [
        ("between 20 and 25 thousand, say 25,000", ("25000", None)),
        ("I earn 70,000 a year and I'd like 12,500", ("12500", "70000")),
        ("my income is 45,000 since my raise, was 41", (None, "45000")),
    ],
)
def test_two_sums_in_one_sentence(chat, words, state):
    graph = form_graph(amount=(Money, Ask("How much?")), income=(Money, Ask("Your yearly income?", description="earn")))
    heard = chat(graph).say(words).state
    assert tuple(heard[name] and heard[name]["amount"] for name in ("amount", "income")) == state


def test_ruling_a_choice_out_asks_about_the_rest(chat):
    graph = form_graph(colour=Literal["red", "green", "blue"])
    assert chat(graph).say("anything but red").message == "Do you mean green or blue?"


def test_a_task_that_the_caller_refuses_is_not_started(chat):
    assert chat(dentist.graph).say("I don't want to cancel anything").node != "verify"


def test_a_birth_date_in_an_opening_stays_out_of_history(chat):
    one = chat(dentist.graph, caller="+12125550123")
    one.say("please cancel my appointment, I was born on March 14 1985")
    assert "1985" not in repr(one.history())


@pytest.mark.parametrize(
    "lines",
    [
        ["ok can I think about it"],
        ["okay can I call you back"],
        ["okay what was the time again"],
        ["right, which doctor was that"],
        ["ok so how much does it cost?"],
        ["yes provided parking is free"],
        ["yes?"],
        ["thanks"],
        ["hold on", "ok"],
    ],
)
def test_clearing_the_throat_is_not_consent(say, calendar, lines):
    assert "Shall I book it?" in say(TO_READ_BACK, *lines).message
    assert not calendar.attempts
    assert "You're booked." in say("yes").message


@pytest.mark.parametrize(
    "words",
    [
        "can we reschedule the cleaning to Friday at 2",
        "can I reschedule my appointment",
        "I'd like to change my appointment",
        "I need a different appointment time",
        "I got the day wrong for my appointment",
        "I want to cancel my appointment",
    ],
)
def test_asking_to_alter_a_booking_never_makes_a_second(say, calendar, words):
    assert "already confirmed" in say(TO_READ_BACK, "yes", words).message
    say("cleaning", "Friday at 2", "yes")
    assert len(calendar.attempts) == 1


@pytest.mark.parametrize(
    "words", ["I want to cancel my appointment", "can I move my appointment", "I don't want an appointment"]
)
def test_a_request_that_the_agent_has_no_task_for_starts_no_booking(say, words):
    assert say(words).node is None


def test_never_mind_drops_an_amendment(chat, calendar):
    chat(practice(calendar, amends=True)).say(TO_READ_BACK, "yes", "actually Friday", "no", "never mind", "yes")
    assert not calendar.moves


def test_never_mind_takes_back_the_change_just_made(say):
    assert window(say(TO_READ_BACK, "make it Friday", "never mind"))[0] == at(5, 15)


def test_a_list_edit_after_a_commit_goes_to_the_node_that_amends(chat):
    class Extras(Form):
        extras: list[Literal["breakfast", "spa", "parking"]] = Ask("Which extras?")

    graph = Graph("Inn")

    @graph.task(writes=True)
    async def save(extras: list[str]) -> None: ...

    def confirm(form: Extras, call: Call):
        call.commit(save(form.extras), confirm=f"{form.extras}?")
        return Done("Saved.")

    graph.node(name="book", intent=["I want to book a room"])(confirm)
    graph.node(name="change", amends="book")(confirm)
    say = chat(graph).say
    reply = say("book a room with breakfast and spa", "yes", "can you add parking to my room")
    assert (reply.node, reply.state["extras"]) == ("change", ["breakfast", "spa", "parking"])
    assert say("yes", "drop the spa").state["extras"] == ["breakfast", "parking"]


@pytest.mark.parametrize(
    "lines", [["add a small olive"], ["oh and also a small olive"], ["Al", "I'd like another pizza", "small olive"]]
)
def test_a_loop_can_be_entered_again(chat, lines):
    basket = chat(pizza.graph).say("a large ham", "no", *lines).state["basket"]
    assert basket == [{"size": "large", "toppings": ["ham"]}, {"size": "small", "toppings": ["olive"]}]


@pytest.mark.parametrize(
    ("lines", "start", "end"),
    [
        (["not before 2 on Friday"], at(8, 14), at(8, 18)),
        (["Friday at 11 am pacific"], at(8, 14), at(8, 14)),
        (["Friday at 2", "actually the same time next week"], at(15, 14), at(15, 14)),
    ],
)
def test_bounds_zones_and_a_week_on(chat, lines, start, end):
    assert window(chat(form_graph(when=OPEN)).say(*lines)) == (start, end)


def test_a_relatives_name(say):
    assert say("I need a cleaning for my son Pablo").state["name"] == "Pablo"
    assert "Maria or Pablo" in say("start over", "my name is Maria and it's for my son Pablo").message


def test_a_weekday_can_be_a_surname(say):
    reply = say("I need a cleaning on Tuesday at 3", "Christian Friday")
    assert (reply.state["name"], window(reply)[0]) == ("Christian Friday", at(5, 15))


def test_a_model_validator_blames_only_a_field_that_it_looked_at(inn):
    assert inn("March 10th", "March 8th", "none").next_field == "check_out"


def test_the_field_that_is_said_to_be_right_is_not_reopened(say):
    assert say(TO_READ_BACK, "no the name is right, the time is wrong").next_field == "when"


@pytest.mark.parametrize("words", ["onions no wait olives", "onions, sorry, I mean olives"])
def test_a_list_item_that_is_taken_back_is_left_out(chat, words):
    assert chat(pizza.graph).say(f"medium with ham and {words}").state["toppings"] == ["ham", "olive"]


def test_a_preposition_after_a_sum_is_not_what_it_counts(chat):
    state = chat(form_graph(amount=Money, years=int)).say("twelve and a half grand across four years").state
    assert (state["amount"]["amount"], state["years"]) == ("12500", 4)


def test_a_volunteered_address_keeps_its_initials(chat):
    reply = chat(form_graph(years=int, email=Email)).say("r okoye at fastmail dot com")
    assert reply.state["email"] == "rokoye@fastmail.com"


@pytest.mark.parametrize("words", ["Thanks for all your help!", "thanks a million", "I appreciate your patience"])
def test_thanks_at_the_end_are_welcome(say, words):
    assert say(TO_READ_BACK, "yes", words).message.startswith("You're welcome.")


def test_needing_nothing_else_ends_it(say):
    assert say(TO_READ_BACK, "yes", "Thank you, I don't need anything else.").ended


@pytest.fixture
def patient(chat):
    """Calls from a number that the dentist knows."""
    return chat(dentist.graph, caller="+12125550123").say


@pytest.mark.parametrize(
    ("words", "time"),
    [
        ("I'll have the 9:30 one", "9:30 AM"),
        ("the eleven thirty one is good", "11:30 AM"),
        ("that 8 am one", "8 AM"),
        ("go with the half past nine one", "9:30 AM"),
        ("can you do one instead", "1 PM"),
    ],
)
def test_the_one_after_an_offered_time_is_no_time_itself(patient, words, time):
    message = patient("a checkup on Wednesday morning", words).message
    assert message.endswith(f"January 6 at {time} with Dr. Patel. Shall I book it?")


@pytest.mark.parametrize("words", ["no, I meant 9 thousand", "oh make that 9k"])
@pytest.mark.parametrize("between", [(), ("4",)])
def test_what_was_meant_corrects_a_sum_and_fills_no_other(chat, between, words):
    state = chat(loan.graph).say("7000", *between, words).state
    assert (state["amount"]["amount"], state["income"]) == ("9000", None)


@pytest.mark.parametrize(
    "words",
    [
        "Hello, how are you this morning? I need a filling",
        "afternoon, could I get a filling",
        "sorry to bother you, hope you're well, a filling please",
    ],
)
def test_small_talk_names_no_time_and_asks_nothing(say, words):
    reply = say(words)
    assert (reply.state["service"], reply.state["when"], reply.next_field) == ("filling", None, "when")
    assert "sorry" not in reply.message


def test_an_apology_beside_a_yes_is_no_doubt(say, calendar):
    say(TO_READ_BACK, "yes, and sorry about the short notice")
    assert len(calendar.bookings) == 1


def test_a_greeting_with_a_name_is_no_free_text_answer(chat):
    assert chat(intake.graph).say("hello i'm dana, pleased to meet you").state["goal"] is None


def test_a_free_text_answer_that_is_called_wrong_takes_only_its_replacement(chat):
    say = chat(intake.graph).say
    assert say("a new shop", "the goal is wrong, it should be a new logo").state["goal"] == "a new logo"


def test_a_booking_for_a_relative_does_not_take_the_callers_name(patient):
    assert patient("cleaning on Thursday at 3 for my daughter").message.endswith("What is their name?")
    assert "A cleaning for Nina Lopez" in patient("Nina Lopez").message


@pytest.mark.parametrize(
    ("words", "name"), [("hello it's Grace", "Grace"), ("a cleaning for oluwaseun adeyemi", "Oluwaseun Adeyemi")]
)
def test_a_name_in_the_opening_is_kept(say, words, name):
    assert say(words).state["name"] == name


def test_two_people_for_one_name_are_asked_about(say):
    assert say("a cleaning on Tuesday at 3", "Omar Haddad and Lena Haddad").suggestions == [
        "Omar Haddad",
        "Lena Haddad",
    ]


@pytest.mark.parametrize(
    ("words", "second"),
    [("and a filling too", ("Maria Lopez", "filling")), ("oh and one for Theo Lopez as well", ("Theo Lopez", None))],
)
def test_as_well_asks_for_a_second_booking_and_leaves_the_first(say, calendar, words, second):
    state = say(TO_READ_BACK, words, "yes").state
    assert list(calendar.bookings.values()) == [("Maria Lopez", "cleaning", at(5, 15))]
    assert (state["name"], state["service"]) == second


@pytest.mark.parametrize(
    ("words", "moved_to"),
    [
        ("same time on the Thursday", "Thursday, January 28 at 9 AM"),
        ("an hour later", "Wednesday, January 27 at 10 AM"),
    ],
)
def test_a_new_time_is_counted_from_the_booking_that_is_moved(patient, words, moved_to):
    assert f"to {moved_to}" in patient("I have to reschedule", "14 March 1985", "Leo's", words).message


def test_the_same_time_on_another_day_is_a_plain_correction(say):
    reply = say(TO_READ_BACK, "same time on Friday?")
    assert (window(reply)[0], reply.trace.reader) == (at(8, 15), "parser")


@pytest.mark.parametrize(
    ("lines", "read_back"),
    [
        (("a couple of small hams", "no", "Ola"), "2 small ham"),
        (("small ham", "no", "Ola", "no, three of those"), "3 small ham"),
        (("small ham", "40 Oak Road", "no", "Ola"), "1 small ham"),
        (("small ham", "no", "Ola", "actually add a large onion", "no"), "1 small ham, 1 large onion"),
        (("small ham", "no", "Ola", "do you sell wine", "never mind"), "1 small ham"),
        (("small ham", "no", "Ola", "never mind, that's fine"), "1 small ham"),
    ],
)
def test_the_order_is_what_was_asked_for(chat, lines, read_back):
    assert f"That's {read_back} for Ola" in chat(pizza.graph).say(*lines).message


@pytest.mark.parametrize("words", ["perfect", "great, cheers mate", "thank you ever so much", "much obliged"])
def test_praise_at_the_end_begins_no_new_order(chat, words):
    message = chat(pizza.graph).say("small ham", "no", "Ola", "yes", words).message
    assert message.removeprefix("You're welcome. ") == "Is there anything else I can help with?"


def test_a_no_that_still_wants_something_does_not_hang_up(chat):
    assert chat(pizza.graph).say("small ham", "forget it", "no wait, I do want it").next_field == "size"


def test_a_volunteered_address_keeps_what_its_number_follows(chat):
    reply = chat(form_graph(years=int, email=Email)).say("marco p 77 at fastmail dot com")
    assert reply.state["email"] == "marcop77@fastmail.com"


@pytest.mark.parametrize(
    ("lines", "arrival", "nights"),
    [
        (["the 9th to the 12th of February"], "2027-02-09", 3),
        (["in on feb 2, checking out feb 4"], "2027-02-02", 2),
        (["thursday and friday night"], "2027-01-07", 2),
        (["Saturday", "until Tuesday"], "2027-01-09", 3),
        (["Saturday", "no, I'm leaving on Monday"], "2027-01-09", 2),
        (["Saturday", "a fortnight"], "2027-01-09", 14),
        (["Saturday", "only the one"], "2027-01-09", 1),
        (["Saturday", "3", "actually one more night"], "2027-01-09", 4),
        (["Saturday", "3", "how about the night before"], "2027-01-08", 3),
        (["Saturday", "well, say the 15th"], "2027-01-15", None),
        (["Saturday", "okay say this Friday"], "2027-01-08", None),
        (["Saturday", "move it from Saturday to Sunday"], "2027-01-10", None),
        (["tell me the rate first"], None, None),
    ],
)
def test_a_stay_by_its_first_day_and_its_nights(chat, lines, arrival, nights):
    state = chat(form_graph(arrival=FutureDate, nights=int)).say(*lines).state
    assert (state["arrival"], state["nights"]) == (arrival, nights)


@pytest.mark.parametrize(
    ("words", "room"),
    [
        ("the cheapest one", "bunk"),
        ("whichever is most expensive", "loft"),
        ("the seventy dollar one", "cabin"),
        ("the loft is too much for us so we'll take the cabin", "cabin"),
    ],
)
def test_an_option_by_its_price_or_after_weighing_another(chat, words, room):
    graph = Graph("Lodge")

    class Party(Form):
        nights: int = Ask("How many nights?")

    @graph.node(start=True)
    def stay(party: Party, call: Call):
        return Done(f"{party.nights} in {call.choose(['a cabin at $70', 'a bunk at $25', 'a loft at $140'])}.")

    assert f"2 in a {room}" in chat(graph).say("2", words).message


@pytest.mark.parametrize("words", ["mine", "just my own please"])
def test_the_callers_own_among_their_familys(patient, words):
    assert "That's Maria Lopez's" in patient("cancel an appointment", "14 March 1985", words).message


@pytest.mark.parametrize(
    ("lines", "first", "last"),
    [(["next week", "something later in the week"], 14, 17), (["next Tuesday or Wednesday"], 12, 13)],
)
def test_the_week_under_discussion_is_kept(say, lines, first, last):
    assert [moment.day for moment in window(say("I need a cleaning", *lines))] == [first, last]


def test_pushing_an_appointment_books_no_new_one(patient):
    assert patient("I have an appointment coming up, can we push it to Monday?").state["wants"] == "which_to_move"


def test_one_of_each_begins_with_one(chat):
    state = chat(pizza.graph).say("two large pizzas one olive one onion").state
    assert state["basket"] == [{"size": "large", "toppings": ["olive"]}]


def test_saying_what_the_agent_is_for_is_no_miss(chat):
    assert chat(loan.graph).say("hi, I need a loan for a new roof").message == "How much would you like to borrow?"


def test_a_contradiction_is_not_taken_as_the_next_free_text_answer(chat):
    state = chat(intake.graph).say("a new till", "cashiers", "June", "no it's for the managers", "the audience").state
    assert (state["audience"], state["success_criteria"]) == ("for the managers", None)


def test_another_persons_booking_is_not_said_to_change_the_last(say):
    assert "changed" not in say(TO_READ_BACK, "yes", "I'd like another appointment, for Theo Lopez").message


@pytest.mark.parametrize(
    ("words", "answers"),
    [
        ("what's the phone number and address?", ["212 555 0199", "12 Elm Street"]),
        ("how long does it take and how much is it", ["Half an hour", "$110"]),
        ("where are you and is there a car park", ["12 Elm Street", "free parking"]),
    ],
)
def test_two_side_questions_in_a_breath_are_both_answered(patient, words, answers):
    message = patient("I need a cleaning", words).message
    assert all(answer in message for answer in answers) and "sorry" not in message


@pytest.mark.parametrize("lines", [["Ada Bell, my wife"], ["Ada Bell", "yes, it's for my wife"]])
def test_a_relative_who_has_been_named_is_not_asked_for(say, lines):
    assert "A cleaning for Ada Bell" in say("a cleaning on Tuesday at 3", *lines).message


def test_one_more_thing_is_not_one_more_booking(say):
    assert say(TO_READ_BACK, "yes", "oh, just one more thing").message == "How can I help?"


def test_a_yes_before_one_more_thing_still_answers(chat):
    assert chat(pizza.graph).say("small ham", "yes, one more thing").next_field == "size"


def test_a_part_of_the_day_that_opens_a_request_is_no_greeting(say):
    assert window(say("afternoon, on Friday if I can get a filling"))[0] == at(8, 12)
