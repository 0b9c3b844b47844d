"""Reference numbers as people type and say them, asked for or not."""

import asyncio
import random
import re
import string
from typing import Literal

import pytest

from cuecard import Agent, Ask, Done, Form, Graph
from cuecard.kinds import Code

from support.forms import form_graph
from support.models import Scripted

PRICE = "An inspection is 45 pounds."


class Car(Form):
    plate: Code = Ask("Which registration?", pattern=r"[A-Z]{2}\d{2}[A-Z]{3}", keep=True, examples=["AB12CDE"])


class Job(Car):
    work: Literal["inspection", "tyres"] = Ask("What does it need?")


class Status(Car):
    pin: Code = Ask("What is your PIN?", pattern=r"\d{4}", sensitive=True)


def garage():
    graph = Graph("Garage", answers={"How much is an inspection?": PRICE})

    @graph.node(intent=["I'd like to book my car in"])
    def book(job: Job):
        return Done(f"Booked {job.plate}.")

    @graph.node(intent=["Is my car ready?"])
    def status(form: Status):
        return Done(f"{form.plate} is ready.")

    return graph


@pytest.fixture
def say(chat):
    return chat(garage()).say


@pytest.mark.parametrize("words", ["AB12CDE", "ab-12-cde", "AB12 CDE", "it's ab12 cde thanks"])
def test_the_examples_own_letters_are_heard(say, words):
    assert say("book my car in", words).state["plate"] == "AB12CDE"


async def test_any_typed_plate_is_heard_even_if_it_ends_in_a_word(virtual_agent):
    agent, pick = virtual_agent(garage()), random.Random(0).choices
    endings = ["all", "her", "she", "cut", *("".join(pick(string.ascii_lowercase, k=3)) for _ in range(150))]
    for ending in endings:
        start = "".join(pick(string.ascii_lowercase, k=2) + pick(string.digits, k=2))
        conversation = agent.conversation()
        await conversation.turn("I'd like to book my car in")
        assert (await conversation.turn(f"{start} {ending}")).state["plate"] == (start + ending).upper()


@pytest.mark.parametrize("plate", ["KT21 STX", "kt21 stx", "K T 2 1 S T X", "k t twenty one s t x"])
def test_a_new_plate_in_a_request_replaces_the_kept_one(say, plate):
    say("is my car ready", "LK65XYZ", "7391")
    assert say(f"book my car in, it's {plate}", "tyres").message.count("Booked KT21STX.") == 1


def test_a_plate_is_corrected_while_another_code_is_asked_for(say):
    assert "KT21STX is ready" in say("is my car ready", "LK65XYZ", "sorry wrong car its kt21 stx", "7391").message


@pytest.mark.parametrize("early", ["7391", "um it's 7391 I think"])
async def test_a_pin_that_comes_too_early_reaches_neither_history_nor_a_model(virtual_agent, early):
    model = Scripted("{}")
    conversation = virtual_agent(garage(), model=model).conversation()
    for line in ("Is my car ready?", early):
        await conversation.turn(line)
    assert not re.search("7 ?3 ?9 ?1", f"{await conversation.history()} {model.prompts}")


def test_a_pin_that_another_field_turns_down_is_not_in_history(chat):
    graph = form_graph(boxes=(int, Ask("How many?", le=99)), pin=(Code, Ask("PIN?", pattern=r"\d{6}", sensitive=True)))
    assert "at most 99" in (one := chat(graph)).say("482913").message
    assert "482913" not in str(one.history())


def test_the_next_words_do_not_complete_half_a_plate(say):
    assert say("book my car in, bd51 for tyres").state["plate"] is None


def test_a_side_question_may_name_a_choice(say):
    reply = say("book my car in", "LK65XYZ", "How much is an inspection?")
    assert (reply.message, reply.state["work"]) == (f"{PRICE} What does it need?", None)


async def test_a_pin_stays_out_of_history_when_the_caller_hangs_up_while_it_is_read():
    async with Agent(garage(), store="memory") as agent:
        conversation = agent.conversation()
        for line in ("Is my car ready?", "LK65XYZ"):
            await conversation.turn(line)
        turn = asyncio.create_task(conversation.turn("7391. Do you also mend bicycles?"))
        await asyncio.sleep(0)  # Its words are now with the encoder.
        await conversation.hang_up()
        assert (await turn).ended and "7391" not in str(await conversation.history())
