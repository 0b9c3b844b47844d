"""Days and times as people say them. Unless a test says otherwise, it is Monday 4 January 2027 at 9 in New York."""

import datetime as dt

import pytest
from pydantic import FutureDate, PastDate

from cuecard import Ask
from cuecard.kinds import Name, When

from support.forms import form_graph
from support.practice import at, window

OPEN = (When, Ask("When?", hours="08:00-18:00"))
BRITISH = {"locale": "en-GB", "timezone": "Europe/London"}


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("today", "01-04"),
        ("tomorrow", "01-05"),
        ("tommorow pls", "01-05"),
        ("the day after tomorrow", "01-06"),
        ("Monday", "01-11"),
        ("this Thursday", "01-07"),
        ("thrusday", "01-07"),
        ("next Tuesday", "01-12"),
        ("Friday next week", "01-15"),
        ("a week on Wednesday", "01-13"),
        ("in ten days", "01-14"),
        ("two weeks from tomorrow", "01-19"),
        ("the twenty first", "01-21"),
        ("the 2nd", "02-02"),
        ("the 9th of next month", "02-09"),
        ("Wed Feb. 3", "02-03"),
        ("Saturday, 6 Mar", "03-06"),
        ("2027-04-18", "04-18"),
        ("May I come on the 8th", "01-08"),
        ("Valentine's day", "02-14"),
    ],
)
def test_days(chat, words, day):
    assert chat(form_graph(day=FutureDate)).say(words).state["day"] == f"2027-{day}"


@pytest.mark.parametrize(
    ("words", "time"),
    [
        ("3pm", "15:00"),
        ("9:05 a.m.", "09:05"),
        ("seventeen thirty", "17:30"),
        ("eight oh five in the evening", "20:05"),
        ("quarter to twelve in the morning", "11:45"),
        ("twenty past four in the afternoon", "16:20"),
        ("half seven tonight", "19:30"),
        ("noon", "12:00"),
        ("ten to midnight", "23:50"),
        ("0930", "09:30"),
        ("in an hour and a half", "10:30"),
        ("for dinner, say 7ish", "19:00"),
    ],
)
def test_times(chat, words, time):
    assert chat(form_graph(time=dt.time)).say(words).state["time"] == f"{time}:00"


@pytest.mark.parametrize(
    "words",
    ["it was $4.30", "I sat in the sun", "good morning", "the other one", "about 3 dozen eggs", "give me a second"],
)
def test_sentences_with_no_day_or_time(chat, words):
    state = chat(form_graph(name=Name, day=dt.date, time=dt.time)).say(words).state
    assert (state["day"], state["time"]) == (None, None)


def test_d1_opening_hours_settle_morning_or_afternoon(chat):
    assert window(chat(form_graph(when=OPEN)).say("Tomorrow at 1"))[0] == at(5, 13)


@pytest.mark.parametrize(("answer", "hour"), [("pm", 13), ("in the morning", 1), ("the second one", 13)])
def test_d1_asks_when_both_readings_survive(chat, answer, hour):
    say = chat(form_graph(when=When)).say
    reply = say("Tomorrow at 1")
    assert reply.state["when"] is None and "1 AM" in reply.message and "1 PM" in reply.message
    assert window(say(answer))[0] == at(5, hour)


def test_d2_days_are_counted_in_the_graphs_zone(chat):
    monday_evening = dt.datetime(2027, 1, 5, 2, 15, tzinfo=dt.UTC)
    reply = chat(form_graph({"timezone": "America/Chicago"}, when=OPEN), now=monday_evening).say("Tuesday")
    assert reply.state["when"] == {"start": "2027-01-05T08:00:00-06:00", "end": "2027-01-05T18:00:00-06:00"}
    assert "Tuesday, January 5" in reply.message


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("March 14th at 2:30 am", "The clocks go forward"),
        ("November 7th at 1:30 am", "before the clocks change"),
        ("February 30th", "That date doesn't exist."),
        ("Friday the 9th", "Friday, January 8; or Saturday, January 9"),
        ("Friday, 9 January", "Friday, January 8; or Saturday, January 9"),
        ("yesterday at 3 pm", "already passed"),
    ],
)
def test_d3_never_picks_silently(chat, words, asks):
    reply = chat(form_graph(when=When)).say(words)
    assert reply.state["when"] is None and asks in reply.message


@pytest.mark.parametrize(("answer", "offset"), [("before", "-04:00"), ("after the change", "-05:00")])
def test_d3_a_repeated_hour_is_told_apart(chat, answer, offset):
    reply = chat(form_graph(when=When)).say("November 7th at 1:30 am", answer)
    assert reply.state["when"]["start"] == f"2027-11-07T01:30:00{offset}"


@pytest.mark.parametrize(
    "lines", [("Tuesday", "afternoon", "say half past two"), ("at 2:30", "tomorrow"), ("this week", "Tuesday", "2 30")]
)
def test_d4_parts_add_up(chat, lines):
    assert window(chat(form_graph(when=OPEN, name=Name)).say(*lines)) == (at(5, 14, 30), at(5, 14, 30))


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("Sometime next week", at(11, 8), at(17, 18)),
        ("after 3", at(4, 15), at(4, 18)),
        ("as soon as possible", at(4, 9), at(18, 18)),
        ("Friday morning", at(8, 8), at(8, 12)),
        ("tomorrow between 2 and 4", at(5, 14), at(5, 16)),
        ("Wednesday, not before 11", at(6, 11), at(6, 18)),
        ("Thursday 10-12", at(7, 10), at(7, 12)),
        ("Tuesday or Wednesday", at(5, 8), at(6, 18)),
        ("before Friday", at(4, 9), at(7, 18)),
    ],
)
def test_d5_windows(chat, words, start, end):
    assert window(chat(form_graph(when=OPEN)).say(words)) == (start, end)


def test_d5_a_window_knows_its_part_of_the_day(chat):
    when = When(**chat(form_graph(when=OPEN)).say("next week in the afternoon").state["when"])
    assert at(13, 15).replace(tzinfo=when.start.tzinfo) in when
    assert at(13, 9).replace(tzinfo=when.start.tzinfo) not in when


@pytest.mark.parametrize(("settings", "day"), [({}, "2027-03-04"), (BRITISH, "2027-04-03")])
def test_d6_digits_follow_the_locale(chat, settings, day):
    assert chat(form_graph(settings, day=dt.date)).say("3/4").state["day"] == day


@pytest.mark.parametrize(
    "lines",
    [
        ["14th of March 1985"],
        ["the fourteenth of the third eighty five"],
        ["march fourteenth nineteen eighty five"],
        ["14031985"],
        ["1403 1980 5"],
        ["14/03/85"],
        ["14 March", "1985"],
        ["March 1985", "the 14th"],
    ],
)
def test_birth_dates(chat, lines):
    assert chat(form_graph(BRITISH, born=PastDate)).say(*lines).state["born"] == "1985-03-14"


def test_a_garbled_birth_date_is_taken_from_another_transcript(chat):
    reply = chat(form_graph(BRITISH, born=PastDate)).turn("19th May 4th 1961", alternatives=["19th of the 4th 1961"])
    assert reply.state["born"] == "1961-04-19"


@pytest.mark.parametrize(
    "words",
    [
        "from the 28th to the 2nd",
        "leaving on the 2nd of Feb, arriving the 28th",
        "check in on the 28th and check out on February 2nd",
    ],
)
def test_two_dates_in_one_sentence(chat, words):
    graph = form_graph(check_in=(dt.date, Ask("When do you arrive?")), check_out=(dt.date, Ask("When do you leave?")))
    state = chat(graph).say(words).state
    assert (state["check_in"], state["check_out"]) == ("2027-01-28", "2027-02-02")


def test_a_correction_that_fits_two_dates_is_asked_about(chat):
    say = chat(form_graph(check_in=dt.date, check_out=dt.date)).say
    assert "the check in or the check out" in say("Friday to Monday", "actually make it Saturday").message
    assert say("check in").state["check_in"] == "2027-01-09"


@pytest.mark.parametrize("field", [OPEN, (dt.time, Ask("When?", hours="08:00-18:00"))])
def test_moving_from_one_time_to_another(chat, field):
    assert "16:00" in str(
        chat(form_graph(when=field, name=Name)).say("tomorrow at 3", "move it from 3 to 4").state["when"]
    )
