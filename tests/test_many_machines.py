"""Servers and workers that share a real PostgreSQL."""

import asyncio
import signal

import psycopg
import pytest

from cuecard import Agent
from cuecard.examples import loan

from support.cluster import FAULTS, havoc
from support.practice import MONDAY, PARKING, TO_READ_BACK, Calendar, practice
from support.served import Process, eventually, receive
from support.shell import cuecard


@pytest.fixture
def database(postgres):
    return postgres.new_database()


def queued(database):
    with psycopg.connect(database) as db:
        return [row[0] for row in db.execute("SELECT args FROM cuecard.procrastinate_jobs")]


def test_a_result_from_a_worker_reaches_a_caller_on_another_server(serve, database):
    idle, working = Calendar(), Calendar(lookup_takes=1)
    first, second = (serve(practice(idle), store=database, agent={"worker": False}) for _ in range(2))
    serve(practice(working), store=database)
    with first.socket(f"/conversations/{(id := second.start())}/socket") as socket:
        second.turn(id, "where do I park?")
        assert PARKING in receive(socket)["message"]
        assert "Let me check" in second.turn(id, TO_READ_BACK, wait=False)["message"]
        eventually(lambda: "Shall I book it?" in receive(socket)["message"])
        assert "You're booked." in second.turn(id, "yes")["message"]
    assert not idle.looked_up and len(working.looked_up) == len(working.attempts) == 1
    eventually(lambda: queued(database) == [])


def test_an_approval_sent_to_one_server_is_told_by_another(serve, database):
    first, second = serve(loan.graph, store=database), serve(loan.graph, store=database)
    id = first.start("$60,000 over 5 years", "200000", "Tom Lee", "tom@example.com", "yes")
    with first.socket(f"/conversations/{id}/socket") as socket:
        second.http.post(f"/conversations/{id}/signals/approval", json={"value": True}).raise_for_status()
        assert "you're approved" in receive(socket)["message"]


async def test_two_simultaneous_yeses_on_two_servers_book_once(database, calendar):
    async with (
        Agent(practice(calendar, idempotent=False), store=database, clock=lambda: MONDAY) as first,
        Agent(practice(calendar, idempotent=False), store=database, clock=lambda: MONDAY) as second,
    ):
        for id in "abcde":
            await first.conversation(id).turn(TO_READ_BACK, wait=True)
            replies = await asyncio.gather(*(one.conversation(id).turn("yes", wait=True) for one in (first, second)))
            assert any("You're booked." in reply.message for reply in replies)
    assert len(calendar.attempts) == 5


async def test_a_job_is_queued_with_its_turn_or_not_at_all(database, calendar):
    async with Agent(practice(calendar), store=database, clock=lambda: MONDAY, worker=False, grace=0) as agent:
        conversation = agent.conversation("c")
        await conversation.start()
        with psycopg.connect(database) as db:
            db.execute("ALTER TABLE cuecard.procrastinate_jobs ADD CONSTRAINT full_up CHECK (false)")
        with pytest.raises(Exception, match="store failed"):
            await conversation.turn(TO_READ_BACK)
        assert len(await conversation.history()) == 1
        with psycopg.connect(database) as db:
            db.execute("ALTER TABLE cuecard.procrastinate_jobs DROP CONSTRAINT full_up")
        await conversation.turn(TO_READ_BACK)
    (errand,) = queued(database)
    assert errand["job"].startswith("open_slots") and "Lopez" not in str(errand)


def test_a_stale_look_up_is_cancelled_on_its_worker(serve, database, calendar):
    calendar.lookup_takes, api = 600, serve(store=database, agent={"worker": False})
    serve(store=database)
    api.turn(id := api.start(), TO_READ_BACK, wait=False)
    eventually(lambda: calendar.looked_up)
    calendar.lookup_takes = 0
    assert "Friday" in api.turn(id, "make it Friday")["message"]
    eventually(lambda: queued(database) == [], 10)


def test_a_worker_that_is_stopped_hands_its_look_up_on(serve, database, calendar):
    calendar.lookup_takes, api = 600, serve(store=database, agent={"worker": False})
    with serve(store=database):
        api.turn(id := api.start(), TO_READ_BACK, wait=False)
        eventually(lambda: calendar.looked_up)
    calendar.lookup_takes = 0
    serve(store=database)
    with api.socket(f"/conversations/{id}/socket") as socket:
        eventually(lambda: "Shall I book it?" in receive(socket)["message"])


def test_a_lost_database_is_said_so_and_a_commit_outlasts_it(serve, postgres, database, calendar):
    calendar.write_takes, api = 1, serve(practice(calendar, idempotent=False), store=database)
    booking, other = api.start(TO_READ_BACK), api.start()
    api.turn(booking, "yes", wait=False)
    eventually(lambda: calendar.attempts)
    postgres.crash()
    try:
        refused = api.http.post(f"/conversations/{other}/turns", json={"text": "hello"})
        assert refused.status_code == api.http.get("/readyz").status_code == 503
        assert "PostgreSQL" in refused.text and "hush" not in refused.text and api.http.get("/healthz").is_success
    finally:
        postgres.start()
    eventually(lambda: api.http.get("/readyz").is_success)
    with api.socket(f"/conversations/{booking}/socket") as socket:
        eventually(lambda: "You're booked." in receive(socket, 30)["message"])
    assert PARKING in api.turn(other, "where do I park?")["message"] and len(calendar.attempts) == 1


def test_the_command_line_works_on_postgresql(database):
    lines = [{"text": "a filling on Tuesday at 3"}, {"text": "yes"}]
    options = ("--store", database, "--now", "2027-01-04T09:00")
    chat = cuecard("chat", "dentist", "--jsonl", "--id", "c", "--caller", "+12125550123", *options, lines=lines)
    assert "You're booked." in chat.stdout and not chat.stderr
    assert "service: null ->" in cuecard("history", "dentist", "c", *options).stdout
    assert "needs --store postgresql" in cuecard("worker", "pizza").stderr
    with Process("worker", "pizza", *options) as worker:
        worker.process.send_signal(signal.SIGTERM)
        assert worker.process.wait(30) == 0 and "Traceback" not in worker.log


def test_kills_and_a_database_crash_under_load(postgres, tmp_path):
    counts = havoc(postgres, tmp_path, rounds=1, callers=8)
    assert counts["booked"] >= 8 and counts["retries"] and not any(counts[fault] for fault in FAULTS), counts
