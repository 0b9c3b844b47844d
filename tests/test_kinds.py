"""Names, digits, spellings, numbers and an author's own kind."""

import random
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import PastDate

from cuecard import Ask
from cuecard.kinds import Code, Directory, Email, Kind, Mention, Money, Name, Pattern, Phone, Reading, When
from cuecard.kinds.language.lexicon import lexicon

from support.forms import form_graph

REFERENCE = (Code, Ask("What is the reference?", pattern=r"[A-Z]{2}-\d{4}"))


@pytest.mark.parametrize(
    "lines",
    [
        ["two one two five five five oh one", "double four"],
        ["212", "555", "0144"],
        ["2:12 555 01:44"],
        ["it's (212) 555-0144"],
        ["plus one two one two triple five zero one forty four"],
        ["212 555", "no sorry, 212 555 0144"],
    ],
)
def test_d7_phone_numbers_are_joined_and_read_back_in_groups(chat, lines):
    reply = chat(form_graph(phone=Phone)).say(*lines)
    assert reply.state["phone"] == "+12125550144"
    assert "2 1 2, 5 5 5, 0 1 4 4" in reply.message


def test_d7_a_piece_is_not_stored(chat):
    reply = chat(form_graph(phone=Phone)).say("five five five oh one")
    assert reply.state["phone"] is None and "5 5 5 0 1 so far" in reply.message


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Shane, S H A Y N E", "Shayne"),
        ("shane miller thats s h a y n e", "Shayne Miller"),
        ("Jon Smith, S-M-Y-T-H", "Jon Smyth"),
        ("B for Bravo, E for Echo, A for Alpha", "Bea"),
        ("Catherine with a K", "Katherine"),
        ("first name Ana, last name de la Cruz", "Ana De La Cruz"),
        ("Will Hunt", "Will Hunt"),
        ("it's under McAllister-Jones", "McAllister-Jones"),
    ],
)
def test_d8_names_and_their_spellings(chat, words, name):
    assert chat(form_graph(name=Name)).say(words).state["name"] == name


def test_d8_after_one_rejection_it_reads_back_by_letter(chat):
    say = chat(form_graph(name=Name, email=Email)).say
    assert "spell" in say("Shane", "no that's wrong").message
    assert "S H A Y N E" in say("s h a y n e").message


@pytest.mark.parametrize(
    ("lines", "address"),
    [
        (["j dot smith at gmail dot com"], "j.smith@gmail.com"),
        (["it's J.Smith@Example.co.uk."], "j.smith@example.co.uk"),
        (["smith, s m y t h, underscore 42 at g mail dot com thanks"], "smyth_42@gmail.com"),
        (["m for mike a r i a", "at example", "dot org"], "maria@example.org"),
        (["my email is ana dash b at outlook.com"], "ana-b@outlook.com"),
    ],
)
def test_d8_email_addresses(chat, lines, address):
    assert chat(form_graph(email=Email)).say(*lines).state["email"] == address


@pytest.mark.parametrize(
    "lines",
    [
        ["BK-4407"],
        ["bk4407"],
        ["B for Bravo, K for Kilo, double four oh seven"],
        ["my reference is bee kay", "44", "07"],
        ["bravo kilo 44:07"],
    ],
)
def test_d8_codes(chat, lines):
    reply = chat(form_graph(reference=REFERENCE)).say(*lines)
    assert reply.state["reference"] == "BK-4407" and "B K, 4 4, 0 7" in reply.message


def test_a_code_with_a_digit_too_many_is_not_trimmed_to_fit(chat):
    assert chat(form_graph(reference=REFERENCE)).say("B K 4 4 0 7 9").state["reference"] is None


def test_another_transcript_can_supply_the_value(chat):
    assert (
        chat(form_graph(name=Name)).turn("clear green", alternatives=["Claire Green"]).state["name"] == "Claire Green"
    )
    assert (
        chat(form_graph(reference=REFERENCE)).turn("because 4407", alternatives=["b k 4407"]).state["reference"]
        == "BK-4407"
    )


@pytest.mark.parametrize(
    "words",
    ["My name is José O’Brien.", "my name is josé o'brien", "MY NAME IS JOSÉ O’BRIEN", "my name is Jose\u0301 O'Brien"],
)
def test_d9_capitals_quotes_and_accents_make_no_difference(chat, words):
    assert chat(form_graph(when=When, name=Name)).say(words).state["name"] == "José O'Brien"


@pytest.mark.parametrize("change", [str.lower, str.upper, lambda text: "".join(c for c in text if c not in ",.'")])
def test_d9_a_whole_sentence_however_it_is_written(chat, change):
    words = "It's Dana Whitfield, and I'd like a large, next Friday at half past two p.m."
    graph = form_graph(size=Literal["small", "large"], when=When, name=Name)
    clean = chat(graph).say(words).state
    assert None not in (clean["size"], clean["when"], clean["name"])
    assert chat(graph).say(change(words)).state == clean


@pytest.mark.parametrize(
    "words",
    [
        "I'm running late",
        "this is ridiculous",
        "it's for my son",
        "I want to see Dr. Jane Foster",
        "what is your name",
        "mark it as urgent",
        "I hope so",
    ],
)
def test_no_name_is_taken_from_a_sentence_that_has_none(chat, words):
    assert chat(form_graph(when=When, name=Name)).say(words).state["name"] is None
    assert chat(form_graph(name=Name)).say(words).state["name"] is None


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("four", 4),
        ("a couple", 2),
        ("just me", 1),
        ("me and my wife", 2),
        ("2 adults and a child", 3),
        ("6, no sorry, 7", 7),
        ("there will be twelve of us", 12),
    ],
)
def test_head_counts(chat, words, count):
    assert chat(form_graph(people=(int, Ask("How many people?")))).say(words).state["people"] == count


@pytest.mark.parametrize(
    ("words", "counts"),
    [("two kids and three adults", (3, 2)), ("2 adults, no children", (2, 0)), ("one adult and a child", (1, 1))],
)
def test_two_numbers_in_one_sentence(chat, words, counts):
    state = chat(form_graph(adults=int, children=int)).say(words).state
    assert (state["adults"], state["children"]) == counts


@pytest.mark.parametrize(
    ("words", "number"),
    [
        ("2.75", "2.75"),
        ("two and a half", "2.5"),
        ("three point one four", "3.14"),
        ("minus 4", "-4"),
        ("1,250", "1250"),
    ],
)
def test_decimals(chat, words, number):
    assert Decimal(chat(form_graph(weight=Decimal)).say(words).state["weight"]) == Decimal(number)


@pytest.mark.parametrize(
    ("words", "amount"),
    [
        ("$5,000", "5000"),
        ("twenty grand", "20000"),
        ("1.5k", "1500"),
        ("twelve dollars and fifty cents", "12.5"),
        ("a hundred bucks", "100"),
        ("two and a half thousand", "2500"),
    ],
)
def test_money(chat, words, amount):
    value = chat(form_graph(amount=Money)).say(words).state["amount"]
    assert (Decimal(value["amount"]), value["currency"]) == (Decimal(amount), "USD")


@pytest.mark.parametrize(
    ("field", "words", "reason"),
    [
        (Money, "500 euros", "in USD"),
        (Money, "twelve fifty", "$12.50; or $1,250"),
        ((Money, Ask("How much?", ge=1000)), "$20", "at least 1,000"),
        (int, "two and a half", "whole number"),
        (PastDate, "the 3rd of May 2031", "in the past"),
        (Phone, "0000000000000", "phone number"),
    ],
)
def test_a_value_that_cannot_be_used_gets_a_reason(chat, field, words, reason):
    reply = chat(form_graph(value=field)).say(words)
    assert reply.state["value"] is None and reason in reply.message


def test_an_authors_own_kind(chat):
    @dataclass(frozen=True, kw_only=True)
    class Gate(Kind):
        most: int = 99

        def find(self, speech, context):
            for match in speech.find(Pattern(r"gate (?P<number>\d+)")):
                number = int(match["number"])
                yield Mention(
                    match.start, match.end, number if number <= self.most else Reading(problem="No such gate.")
                )

    say = chat(form_graph(gate=(Annotated[int, Gate()], Ask("Which gate?", most=30)))).say
    assert say("gate forty").message == "No such gate. Which gate?"
    assert say("not gate 12, gate twenty one").state["gate"] == 21


def test_a_misheard_name_is_found_among_ten_thousand():
    chance, first, last = random.Random(1), [*lexicon().given][:1500], [*lexicon().surnames][:5000]
    patients = Directory(
        [
            *(f"{chance.choice(first)} {chance.choice(last)}".title() for _ in range(9997)),
            "Katie Marshall",
            "Stephen O'Neill",
            "Zoë Schmidt",
        ]
    )
    assert patients.search("Katy martial") == ["Katie Marshall"]
    assert patients.search("steven oneal") == ["Stephen O'Neill"]
    assert patients.search("schmitt, zoe") == ["Zoë Schmidt"]
    assert patients.search("Xqzt Vrrp") == patients.search("") == []


PIECES = """at the 0 31 99 2027 24:61 13/13 1.2.3 twenty first of feb 29th in half past to not , . double oh $ k @ dot
é ٣ 😀 name is a b and from next week 0000 after - + # 999999999999999999999 years ago""".split()


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(max_size=30), st.integers(0, 8))
def test_no_words_can_break_a_kind(chat, caplog, words, asked):
    kinds = [When, PastDate, Name, Phone, Email, Code, Money, int, list[str]]
    graph = GRAPHS.setdefault(
        asked, form_graph(**{f"field_{n}": kinds[(asked + n) % 9] for n in range(9)}) if asked not in GRAPHS else None
    )
    with chat(graph) as one:
        assert one.turn(words).message
    assert not caplog.records


GRAPHS = {}
