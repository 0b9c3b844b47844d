"""Approvals, unknown outcomes, history, forks, deploys and what the store keeps."""

import asyncio
import datetime as dt
import json
import sqlite3
from pathlib import Path
from typing import Literal
from unittest.mock import Mock

import pytest

from cuecard import Agent, Ask, Call, Done, Form, Graph, Hooks, InputError
from cuecard.engine.checkpoint import CheckpointError
from cuecard.kinds import Code, Name
from cuecard.stores import StoreError

from support.forms import form_graph
from support.practice import PERSON, TO_READ_BACK, at, practice, window
from support.stored import all_that_is_stored


class Refund(Form):
    dollars: int = Ask("How many dollars?")


def approvals():
    graph = Graph("Refunds")

    @graph.node(start=True)
    def refund(form: Refund, call: Call):
        approved = call.wait_for("manager", bool, timeout=dt.timedelta(hours=1), say="I've asked a manager.")
        return Done({True: f"{form.dollars} approved.", False: "Refused.", None: "No answer."}[approved])

    return graph


async def test_a_wait_survives_a_restart_and_is_answered_from_python(virtual_agent, tmp_path):
    async with virtual_agent(approvals(), store=tmp_path / "s.db") as agent:
        assert (await agent.conversation("c").turn("40")).message.endswith("I've asked a manager.")
    async with virtual_agent(approvals(), store=tmp_path / "s.db") as agent:
        (wait,) = await agent.waits()
        assert (wait.conversation, wait.name, wait.state) == ("c", "manager", {"dollars": 40})
        with pytest.raises(InputError, match="valid boolean"):
            await agent.conversation("c").signal("manager", "perhaps")
        await agent.conversation("c").signal("manager", True)
        assert (await agent.conversation("c").start()).message.startswith("40 approved.")
        assert await agent.waits() == []
        with pytest.raises(InputError, match="not waiting"):
            await agent.conversation("c").signal("manager", True)


async def test_another_processs_signal_reaches_a_connected_caller(virtual_agent, tmp_path):
    caller, office = (virtual_agent(approvals(), store=tmp_path / "s.db").conversation("c") for _ in range(2))
    await caller.turn("40")
    events = caller.events()
    await office.signal("manager", False)
    assert (await asyncio.wait_for(anext(events), 2)).message.startswith("Refused.")


async def test_a_store_in_memory_is_not_polled_for_a_signal(virtual_agent, monkeypatch):
    agent = virtual_agent(approvals())
    conversation = agent.conversation()
    await conversation.turn("40")
    events = conversation.events()
    await asyncio.sleep(1)
    monkeypatch.setattr(agent.store, "head", head := Mock(wraps=agent.store.head))
    assert (await anext(events)).message.startswith("No answer.")
    assert head.call_count <= 1


async def test_a_wait_times_out(virtual_agent):
    conversation = virtual_agent(approvals()).conversation()
    await conversation.turn("40")
    await asyncio.sleep(3601)
    assert (await conversation.wait()).message.startswith("No answer.")


async def test_an_approval_is_for_the_values_that_the_approver_saw(virtual_agent):
    agent = virtual_agent(approvals())
    conversation = agent.conversation()
    await conversation.turn("40")
    (seen,) = await agent.waits()
    await conversation.turn("actually make it 4000 dollars")
    with pytest.raises(InputError, match="changed their request"):
        await conversation.signal("manager", True, wait_id=seen.id)


def test_an_unknown_outcome_blocks_that_write_until_a_person_settles_it(chat, calendar, tmp_path):
    graph = practice(calendar, idempotent=False, person=None)
    one, calendar.write_error = chat(graph, store=tmp_path / "s.db"), OSError()
    one.say(TO_READ_BACK, "yes")
    calendar.write_error = None
    assert "needs to check" in one.say("book another cleaning on Tuesday at 3").message
    chat(graph, store=tmp_path / "s.db").say(TO_READ_BACK, "yes")
    assert len(calendar.attempts) == 1
    (write,) = one.run(one.agent.unsettled())
    one.run(one.agent.settle(write.key, happened=False))
    assert one.run(one.agent.unsettled()) == []
    assert "did not go through" in one.say("I need a cleaning on Tuesday at 3").message
    assert "You're booked." in one.say("yes").message


def test_history_says_what_changed_and_why(chat, calendar):
    one = chat(practice(calendar))
    one.say(TO_READ_BACK, "actually Friday")
    moment = [moment for moment in one.history() if moment.heard][-1]
    (change,) = moment.changes
    assert (moment.heard, change.field, change.why, change.quote) == ("actually Friday", "when", "parser", "Friday")
    assert (change.before["start"][:10], change.value["start"][:10]) == ("2027-01-05", "2027-01-08")


def test_a_fork_from_any_checkpoint_never_repeats_the_write(chat, calendar):
    one = chat(practice(calendar))
    one.say(TO_READ_BACK, "yes")
    for moment in one.history()[1:]:
        fork = one.run(one.conversation.fork(moment.number, writes=True))
        words = one.run(fork.start(wait=True)).message + one.run(fork.turn("yes", wait=True)).message
        assert "You're booked." in words or moment.message.startswith("You're booked.")
    assert len(calendar.attempts) == 1


@pytest.mark.parametrize("writes", [False, True])
def test_a_fork_with_changed_values_writes_only_when_allowed(chat, calendar, writes):
    one = chat(practice(calendar))
    one.say(TO_READ_BACK, "yes")
    fork = one.run(one.conversation.fork(2, values={"when": "Friday at 10"}, writes=writes))
    assert window(one.run(fork.start(wait=True)))[0] == at(8, 10)
    one.run(fork.turn("yes", wait=True))
    assert len(calendar.attempts) == 1 + writes
    with pytest.raises(InputError, match="no field 'verified'"):
        one.run(one.conversation.fork(2, values={"verified": True}))


def test_a_proposal_changes_nothing_until_it_is_kept(chat, calendar):
    one = chat(practice(calendar))
    one.say(TO_READ_BACK)
    length = len(one.history())
    proposal = one.run(one.conversation.propose("yes"))
    assert (calendar.attempts, len(one.history())) == ([], length)
    assert "You're booked." in one.run(one.conversation.keep(proposal, wait=True)).message


def test_a_proposed_yes_does_not_carry_over_to_a_newer_read_back(chat, calendar):
    one = chat(practice(calendar))
    one.say(TO_READ_BACK)
    proposal = one.run(one.conversation.propose("yes"))
    one.say("make it Friday")
    one.run(one.conversation.keep(proposal, wait=True))
    assert not calendar.attempts


def test_hooks_see_everything_and_cannot_break_a_turn(chat, calendar):
    seen = []

    class Watcher(Hooks):
        def on_node(self, conversation, node):
            seen.append(node)

        def on_change(self, conversation, change):
            seen.append(change.field)

        def on_job(self, conversation, update):
            seen.append(f"{update.task} {update.status}")

        def on_turn(self, conversation, reply):
            raise RuntimeError

    assert "Shall I book it?" in chat(practice(calendar), hooks=Watcher()).say(TO_READ_BACK).message
    assert seen == ["book", "name", "service", "when", "schedule", "open_slots started", "open_slots done"]


@pytest.fixture
def redeploy(chat, tmp_path):
    def resume(old, lines, new):
        with chat(old, store=tmp_path / "s.db", id="c") as first:
            first.say(*lines)
        return chat(new, store=tmp_path / "s.db", id="c")

    return resume


def test_w10_a_renamed_node_goes_on_with_its_values(redeploy, calendar):
    one = redeploy(
        practice(calendar), ["I need a cleaning on Tuesday at 3"], practice(calendar, schedule_name="arrange")
    )
    assert (one.opening.node, one.opening.next_field) == ("arrange", "name")
    one.say("Maria Lopez", "yes")
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(5, 15))]


def test_w10_a_changed_field_is_asked_again_and_the_rest_stay(redeploy):
    old, new = (
        form_graph(size=Literal["small", "huge"], name=Name),
        form_graph(size=Literal["small", "large"], name=Name),
    )
    opening = redeploy(old, ["huge", "Tom Lee"], new).opening
    assert (opening.next_field, opening.state["size"], opening.state["name"]) == ("size", None, "Tom Lee")


def test_w10_a_rename_after_a_commit_never_repeats_it(redeploy, calendar):
    one = redeploy(practice(calendar), [TO_READ_BACK, "yes"], practice(calendar, schedule_name="arrange"))
    assert one.say("actually Friday", "yes").transfer == PERSON
    assert len(calendar.attempts) == 1


def test_a_sensitive_value_is_only_in_the_latest_checkpoint_until_its_flow_ends(chat, tmp_path):
    graph = form_graph(pin=(Code, Ask("Your PIN?", pattern=r"\d{6}", sensitive=True)), name=Name)
    one = chat(graph, store=tmp_path / "s.db")

    def holders():
        return sum("482193" in line.replace(" ", "") for line in all_that_is_stored(tmp_path / "s.db"))

    replies = [one.turn(words, id=words[:2]) for words in ("it's 482", "193", "Tom Lee")]
    assert replies[-1].state["pin"] == "482193" and not any("4" in reply.message for reply in replies)
    assert holders() == 1
    assert [moment.heard for moment in one.history()[1:3]] == ["[hidden]", "[hidden]"]
    one.say("yes")
    assert holders() == 0


def test_a_checkpoint_is_plain_versioned_json(chat, calendar, tmp_path):
    chat(practice(calendar), store=tmp_path / "s.db").say("I need a cleaning")
    with sqlite3.connect(tmp_path / "s.db") as db:
        stored = json.loads(db.execute("SELECT checkpoint FROM conversations").fetchone()[0])
    assert stored["format"] == 1 and stored["stack"][0]["values"]["service"]["value"] == "cleaning"
    assert (tmp_path / "s.db").stat().st_mode & 0o077 == 0


def test_a_store_of_format_1_still_opens(chat, calendar, tmp_path):
    with sqlite3.connect(tmp_path / "s.db") as db:
        db.executescript((Path(__file__).parent / "support/format_1.sql").read_text())
    one = chat(practice(calendar), store=tmp_path / "s.db", id="c")
    assert "Shall I book it?" in one.opening.message and one.history()[1].heard == TO_READ_BACK
    assert "You're booked." in one.say("yes").message


@pytest.mark.parametrize(("stored", "error"), [('{"format": 2}', "Upgrade Cuecard"), ('{"format": 1, "num', "damaged")])
def test_a_checkpoint_that_cannot_be_read_harms_no_other(chat, calendar, tmp_path, stored, error):
    for id in ("bad", "good"):
        chat(practice(calendar), store=tmp_path / "s.db", id=id).say("I need a cleaning")
    with sqlite3.connect(tmp_path / "s.db") as db:
        db.execute("UPDATE conversations SET checkpoint = ? WHERE id = 'bad'", (stored,))
    with pytest.raises(CheckpointError, match=error):
        chat(practice(calendar), store=tmp_path / "s.db", id="bad")
    assert chat(practice(calendar), store=tmp_path / "s.db", id="good").opening.next_field == "when"


def test_a_damaged_moment_is_reported_and_harms_no_other(chat, calendar, tmp_path):
    one = chat(practice(calendar), store=tmp_path / "s.db")
    one.say("I need a cleaning", "where do I park?")
    with sqlite3.connect(tmp_path / "s.db") as db:
        db.execute("UPDATE history SET moment = substr(moment, 3) WHERE number = 1")
    with pytest.raises(CheckpointError, match="damaged"):
        one.history()
    assert [moment.heard for moment in one.run(one.conversation.history(2))] == ["where do I park?"]


async def test_a_locked_store_refuses_the_turn_and_runs_nothing(virtual_agent, calendar, tmp_path):
    conversation = virtual_agent(practice(calendar), store=tmp_path / "s.db").conversation()
    await conversation.turn(TO_READ_BACK)
    other = sqlite3.connect(tmp_path / "s.db")
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StoreError, match="locked"):
        await conversation.turn("yes")
    assert not calendar.attempts
    other.close()
    assert "You're booked." in (await conversation.turn("yes")).message


def test_another_programs_database_is_left_alone(calendar, tmp_path):
    with sqlite3.connect(tmp_path / "mine.db") as db:
        db.execute("CREATE TABLE patients (name)")
    with pytest.raises(StoreError, match="another program"):
        Agent(practice(calendar), store=tmp_path / "mine.db")


def test_an_utterance_over_the_limit_is_refused(chat, calendar):
    one = chat(practice(calendar))
    with pytest.raises(InputError, match="limit is 2,000"):
        one.turn("a" * 2001)
    assert len(one.history()) == 1
