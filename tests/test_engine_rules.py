"""The rules that keep values and consent safe, one by one."""

import datetime as dt
from typing import Literal, Self

import pytest
from pydantic import FutureDate, field_validator, model_validator

from cuecard import END, Ask, Call, Done, Fact, Form, Graph, GraphError, Route
from cuecard.examples import pizza
from cuecard.kinds import Name

from support.practice import MONDAY, PERSON, TO_READ_BACK, at, practice, shipping, window
from support.stored import checkpoints


class Size(Form):
    size: Literal["small", "large"] = Ask("Which size?")


class Colour(Form):
    colour: Literal["red", "blue"] = Ask("Which colour?")
    price: int = Fact(0)
    gift: bool = Fact()


class Who(Form):
    name: Name = Ask("Who is it for?")


def shop():
    graph = Graph("Shop")

    @graph.node(start=True, to=["paint"])
    def measure(form: Size):
        return Route("paint", update={"price": 9, "gift": True} if form.size == "large" else {"price": 5})

    @graph.node(to=["label"])
    def paint(form: Colour):
        return Route("label", say=f"A {form.colour} one is {form.price}.")

    @graph.node
    def label(form: Who):
        return END

    return graph


def test_1_values_belong_to_one_run_and_only_kept_ones_cross(say):
    reply = say(TO_READ_BACK, "forget it", "I'd like an appointment")
    assert (reply.state["service"], reply.state["when"], reply.state["name"]) == (None, None, "Maria Lopez")


def test_2_every_reachable_field_is_listened_for(chat):
    reply = chat(shop()).say("blue, and it's for Tom Lee")
    assert (reply.next_field, reply.state["colour"], reply.state["name"]) == ("size", "blue", "Tom Lee")


@pytest.mark.parametrize("words", ["yes, a small olive", "a small olive"])
def test_3_the_open_question_is_answered_before_other_values_apply(chat, words):
    basket = chat(pizza.graph).say("a large ham", words).state["basket"]
    assert basket == [{"size": "large", "toppings": ["ham"]}, {"size": "small", "toppings": ["olive"]}]


def test_4_a_correction_undoes_what_nodes_set_and_keeps_what_the_caller_said(chat):
    reply = chat(shop()).say("large", "red", "actually make it small")
    assert reply.state == {"size": "small", "colour": "red", "price": 5, "gift": None, "name": None}
    assert reply.message == "Okay, I've changed that to small. A red one is 5. Who is it for?"


def test_4_in_a_loop_a_correction_reaches_only_this_round(chat):
    basket = chat(pizza.graph).say("a large ham", "yes", "a large olive", "actually make that a small").state["basket"]
    assert [item["size"] for item in basket] == ["large", "small"]


def test_4_a_correction_before_a_loop_does_not_empty_its_basket(chat):
    class Round(Size):
        basket: list[str] = Fact()

    class More(Form):
        more: bool = Ask("More?")

    graph = Graph("Shop")

    @graph.node(start=True, to=["add"])
    def greet(form: Who):
        return Route("add", update={"basket": []})

    @graph.node(to=["ask"])
    def add(form: Round):
        return Route("ask", update={"basket": [*form.basket, form.size]}, again="size")

    @graph.node(to=["add", "paint"])
    def ask(form: More):
        return Route("add", again="more") if form.more else Route("paint")

    @graph.node
    def paint(form: Colour):
        return END

    reply = chat(graph).say("Tom Lee", "small", "yes", "large", "no", "sorry, my name is Tim Lee")
    assert (reply.state["basket"], reply.state["name"], reply.next_field) == (["small", "large"], "Tim Lee", "colour")


def test_4_during_a_digression_a_correction_goes_to_the_flow_under_it(say):
    assert say(TO_READ_BACK, "I need to order more floss", "actually make my cleaning Friday").next_field == "boxes"
    assert "Friday January 8 at 03:00 PM" in say("2", "yes").message


class Stay(Form):
    first: FutureDate = Ask("When do you arrive?")
    last: FutureDate = Ask("When do you leave?")
    guests: int = Ask("How many guests?")

    @field_validator("guests")
    @classmethod
    def fits(cls, guests):
        if guests > 4:
            raise ValueError("A room sleeps four at most")
        return guests

    @model_validator(mode="after")
    def in_order(self) -> Self:
        if self.last <= self.first:
            raise ValueError("You need to leave after you arrive")
        return self


def hotel():
    graph = Graph("Hotel")

    @graph.node(start=True, to=["label"])
    def stay(form: Stay):
        return Route("label")

    @graph.node
    def label(form: Who):
        return Done(f"See you, {form.name}.")

    return graph


def test_5_field_validators_run_when_a_value_is_heard(chat):
    reply = chat(hotel()).say("we are 6 guests")
    assert "A room sleeps four at most." in reply.message and reply.state["guests"] is None


def test_5_a_model_validator_takes_back_the_latest_change(chat):
    say = chat(hotel()).say
    reply = say("from the 10th to the 12th, 2 guests", "actually we arrive on the 20th")
    assert reply.message == "You need to leave after you arrive. When do you arrive?"
    assert reply.state["first"] == "2027-01-10"
    assert say("never mind").next_field == "name"


def test_6_past_and_future_are_judged_once_and_today_counts(chat, tmp_path):
    long_ago, options = dt.datetime(2001, 5, 1, 9), {"store": tmp_path / "s.db", "id": "c"}
    with chat(hotel(), now=long_ago, **options) as first:
        assert first.say("today", "tomorrow").state["first"] == "2001-05-01"
    assert "See you, Tom Lee." in chat(hotel(), now=MONDAY, **options).say("2", "Tom Lee").message


def test_7_steps_that_were_not_reached_are_dropped(say, calendar):
    say("I'm Maria Lopez, I need a cleaning on Tuesday", "the second", "make it Friday")
    assert "Which would you like?" in say("no sorry, Tuesday").message
    assert len(calendar.looked_up) == 3


def test_7_steps_that_were_reached_are_remembered(say, calendar):
    reply = say("I'm Maria Lopez, I need a cleaning on Tuesday", "the second", "no, the name is Leo Lopez")
    assert "for Leo Lopez, Tuesday January 5 at 09:00 AM" in reply.message
    assert len(calendar.looked_up) == 1


def test_7_look_ups_expire_after_a_long_pause(chat, calendar):
    now = [MONDAY]
    say = chat(practice(calendar), clock=lambda: now[0]).say
    say(TO_READ_BACK)
    now[0] += dt.timedelta(hours=2)
    message = say("yes").message
    assert message.startswith("It's been a while") and message.endswith("Shall I book it?")
    assert (len(calendar.looked_up), calendar.attempts) == (2, [])
    assert say("yes").message.startswith("You're booked.")


def test_7_a_late_yes_counts_when_nothing_was_looked_up(chat):
    now = [MONDAY]
    say = chat(shipping(), clock=lambda: now[0]).say
    say("small")
    now[0] += dt.timedelta(hours=2)
    assert say("yes").message == "It's on its way. Goodbye."


@pytest.mark.parametrize(
    ("words", "commits"),
    [
        ("Yes, Tuesday at 3", 1),
        ("yes, a cleaning", 1),
        ("Yes, Thursday", 0),
        ("yes, a filling", 0),
        ("yes, for Leo Lopez", 0),
    ],
)
def test_8_only_a_changed_value_voids_a_yes(say, calendar, words, commits):
    say(TO_READ_BACK, words)
    assert len(calendar.attempts) == commits


def paying(words, *, twice=False):
    graph, paid = Graph("Till", person=PERSON), []

    @graph.task(writes=True)
    async def pay(size: str) -> None:
        paid.append(size)

    @graph.node(start=True)
    def till(form: Size, call: Call):
        call.commit(pay(form.size), confirm=words)
        if twice:
            call.commit(pay("tip"), confirm="And a tip?")
        return Done("Paid.")

    return graph, paid


def test_8_consent_is_bound_to_the_words_that_were_read_back(chat, tmp_path):
    options = {"store": tmp_path / "s.db", "id": "c"}
    with chat(paying("Pay $5?")[0], **options) as first:
        first.say("small")
    graph, paid = paying("Pay $50?")
    second = chat(graph, **options)
    fresh = second.agent.conversation("c")
    assert second.opening.message == "Pay $50?" and not paid
    assert "Paid." in second.run(fresh.turn("yes", wait=True)).message


def test_9_a_second_commit_in_one_visit_is_an_error(chat, caplog):
    graph, paid = paying("Pay?", twice=True)
    reply = chat(graph).say("small", "yes")
    assert paid == ["small"] and reply.transfer == PERSON and "tip" not in reply.message
    assert isinstance(caplog.records[0].exc_info[1], GraphError) and "commits twice" in caplog.text


def test_9_an_interrupt_after_a_commit_lifts_its_seal(say, calendar):
    calendar.taken = True
    assert say(TO_READ_BACK, "yes").message == "That time has just gone. When else suits you?"
    calendar.taken = False
    assert window(say("how about 4"))[0] == at(5, 16)
    say("actually a filling", "yes")
    assert [*calendar.bookings.values()] == [("Maria Lopez", "filling", at(5, 16))]


def test_10_changed_code_that_cannot_match_a_commit_goes_to_a_person(chat, tmp_path):
    def version(argument):
        graph, paid = Graph("Till", person=PERSON), []

        @graph.task(writes=True)
        async def pay(item: str) -> None:
            paid.append(item)

        @graph.node(start=True)
        def till(form: Size, call: Call):
            call.commit(pay(argument), confirm="Pay?")
            return Done(call.choose(["Cash", "Card"]))

        return graph, paid

    options = {"store": tmp_path / "s.db", "id": "c"}
    with chat(version("old")[0], **options) as first:
        first.say("small", "yes")
    graph, paid = version("new")
    opening = chat(graph, **options).opening
    assert opening.transfer == PERSON and "Pay?" not in opening.message and not paid


def test_11_each_consent_has_its_own_key(chat, calendar):
    for _ in range(2):
        chat(practice(calendar), id="same").say(TO_READ_BACK, "yes", "book another cleaning on Tuesday at 3", "yes")
    assert len(set(calendar.attempts)) == len(calendar.attempts) == 4


def sizes(path):
    return [len(checkpoint) for checkpoint in checkpoints(path)]


def test_12_a_checkpoint_does_not_grow_with_the_talk(chat, calendar, tmp_path):
    say = chat(practice(calendar), store=tmp_path / "s.db").say
    for _ in range(50):
        say(TO_READ_BACK, "where do I park", "make it Friday", "yes")
    stored = sizes(tmp_path / "s.db")
    assert len(calendar.bookings) == 50
    assert max(stored[-20:]) < 1.1 * max(stored[10:30])


def test_12_a_loop_grows_only_by_what_it_adds(chat, tmp_path):
    reply = chat(pizza.graph, store=tmp_path / "s.db").say("a small ham", *["yes, a small ham"] * 99)
    stored = sizes(tmp_path / "s.db")
    assert len(reply.state["basket"]) == 100
    assert stored[100] - stored[50] < 1.1 * (stored[51] - stored[1])
