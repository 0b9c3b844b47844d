"""Slow and failing work. Tests that take `virtual_agent` run on a clock that jumps ahead."""

import asyncio
import logging
import time

import pytest

from cuecard import Agent, Ask, Call, Done, Form, Graph, JobFailed, Route, Unavailable
from cuecard.kinds import Name

from support.practice import PARKING, PERSON, TO_READ_BACK, practice


def follow(conversation):
    """A list that fills with the time and words of each unprompted reply."""
    heard, events = [], conversation.events()

    async def listen():
        async for reply in events:
            heard.extend([] if reply.prompted else [(round(asyncio.get_running_loop().time(), 1), reply.message)])

    conversation.listener = asyncio.create_task(listen())
    return heard


async def test_w1_a_slow_look_up_gets_a_holding_line_and_its_result_comes_unprompted(virtual_agent, calendar):
    calendar.lookup_takes = 5
    conversation = virtual_agent(practice(calendar)).conversation()
    heard = follow(conversation)
    assert (await conversation.turn(TO_READ_BACK)).message.endswith("Let me check that for you.")
    assert asyncio.get_running_loop().time() == pytest.approx(0.3)
    await asyncio.sleep(10)
    assert heard == [(5, "A cleaning for Maria Lopez, Tuesday January 5 at 03:00 PM with Dr Kim. Shall I book it?")]


async def test_w1_a_fast_look_up_gets_no_holding_line(virtual_agent, calendar):
    calendar.lookup_takes = 0.1
    reply = await virtual_agent(practice(calendar)).conversation().turn(TO_READ_BACK)
    assert reply.message.startswith("A cleaning for")


async def test_w1_a_long_wait_gets_further_holding_lines(virtual_agent, calendar):
    calendar.lookup_takes = 19
    conversation = virtual_agent(practice(calendar)).conversation()
    heard = follow(conversation)
    await conversation.turn(TO_READ_BACK)
    await asyncio.sleep(30)
    assert [when for when, _ in heard] == [8.3, 16.3, 19]
    assert len({words for _, words in heard}) == 3


async def test_w2_the_caller_is_answered_meanwhile_and_the_job_runs_once(virtual_agent, calendar):
    calendar.lookup_takes = 5
    conversation = virtual_agent(practice(calendar)).conversation()
    await conversation.turn(TO_READ_BACK)
    assert (await conversation.turn("Hello?")).message == "I'm here. I'm still working on that."
    assert (await conversation.turn("where can I park")).message.startswith(PARKING)
    assert asyncio.get_running_loop().time() < 1
    assert "Shall I book it?" in (await conversation.wait()).message
    assert len(calendar.looked_up) == 1


@pytest.mark.parametrize("changed_at", [2, 6])
async def test_w3_a_stale_result_is_never_spoken(virtual_agent, calendar, changed_at):
    calendar.lookup_takes = 5
    conversation = virtual_agent(practice(calendar)).conversation()
    await conversation.turn(TO_READ_BACK)
    await asyncio.sleep(changed_at)
    words = (await conversation.turn("actually Thursday")).message + (await conversation.wait()).message
    assert "Tuesday" not in words and "Thursday January 7" in words


async def test_a_read_back_that_never_reached_the_caller_cannot_be_agreed_to(virtual_agent, calendar):
    calendar.lookup_takes = 5
    conversation = virtual_agent(practice(calendar)).conversation()
    await conversation.turn(TO_READ_BACK)
    await asyncio.sleep(6)
    assert "Shall I book it?" in (await conversation.turn("ok yes")).message
    assert not calendar.attempts
    assert "You're booked." in (await conversation.turn("yes")).message


class Parcel(Form):
    number: int = Ask("Which parcel?")


class Who(Form):
    name: Name = Ask("What is your name?")


def courier(announce, runs):
    graph = Graph("Courier")

    @graph.task
    async def locate(number: int) -> str:
        runs.append(number)
        await asyncio.sleep(5)
        return f"depot {number}"

    @graph.node(intent=["Where is my parcel?"], to=["sign"])
    def track(form: Parcel, call: Call):
        call.start(locate(form.number), announce=announce)
        return Route("sign")

    @graph.node
    def sign(form: Who):
        return Done("Thanks.")

    @graph.node(intent=["I want to open an account"])
    def account(form: Who):
        return Done("It is open.")

    return graph


@pytest.mark.parametrize("announce", ["It is at {result}.", lambda place: f"It is at {place}."])
async def test_a_started_job_is_announced_when_it_is_done(virtual_agent, announce):
    conversation = virtual_agent(courier(announce, [])).conversation()
    heard = follow(conversation)
    for words in ("where is my parcel", "7", "Tom Lee"):
        await conversation.turn(words)
    await asyncio.sleep(10)
    assert heard == [(5, "It is at depot 7. Is there anything else I can help with?")]


async def test_w4_a_result_after_a_change_of_topic_is_told_once_at_the_next_gap(virtual_agent):
    conversation = virtual_agent(courier("It is at {result}.", [])).conversation()
    heard = follow(conversation)
    for words in ("where is my parcel", "7", "I want to open an account"):
        await conversation.turn(words)
    await asyncio.sleep(10)
    later = [(await conversation.turn(words)).message for words in ("Tom Lee", "yes", "Tom Lee")]
    assert heard == [] and [words.count("depot 7") for words in later] == [1, 0, 0]


async def test_w4_a_look_up_under_a_digression_waits_for_the_return(virtual_agent, calendar):
    calendar.lookup_takes = 5
    conversation = virtual_agent(practice(calendar)).conversation()
    heard = follow(conversation)
    await conversation.turn(TO_READ_BACK)
    await conversation.turn("I need to order more floss")
    await asyncio.sleep(10)
    await conversation.turn("2")
    assert "Shall I book it?" in (await conversation.turn("yes")).message
    assert (heard, len(calendar.looked_up)) == ([], 1)


async def test_a_started_job_that_a_correction_made_stale_is_not_announced(virtual_agent):
    conversation = virtual_agent(courier("It is at {result}.", [])).conversation()
    heard = follow(conversation)
    for words in ("where is my parcel", "7", "sorry, number 8"):
        await conversation.turn(words)
    await asyncio.sleep(10)
    assert [words for _, words in heard] == ["It is at depot 8. What is your name?"]


@pytest.mark.parametrize("words", ["wait, forget it", "start over", "actually Friday", "let me talk to a person", None])
async def test_w5_a_commit_finishes_once_whatever_the_caller_does(virtual_agent, calendar, words):
    calendar.write_takes = 5
    agent = virtual_agent(practice(calendar))
    conversation = agent.conversation()
    await conversation.turn(TO_READ_BACK)
    await conversation.turn("yes")
    await (conversation.turn(words) if words else conversation.hang_up())
    await asyncio.sleep(10)
    assert len(calendar.bookings) == len(calendar.attempts) == 1
    assert [(write.task, write.status) for write in await agent.store.writes()] == [("reserve", "done")]
    assert await agent.store.summaries(agent.graph.name, busy=True) == []


async def test_w5_closing_the_agent_lets_a_commit_finish(virtual_agent, calendar):
    calendar.write_takes = 5
    async with virtual_agent(practice(calendar)) as agent:
        for words in (TO_READ_BACK, "yes"):
            await agent.conversation("c").turn(words)
    assert len(calendar.bookings) == 1


async def test_w7_a_look_up_that_fails_once_is_tried_again_quietly(virtual_agent, calendar):
    calendar.lookup_failures = 1
    assert "Shall I book it?" in (await virtual_agent(practice(calendar)).conversation().turn(TO_READ_BACK)).message


@pytest.mark.parametrize(
    ("fault", "cause"), [({"lookup_failures": 99}, "the calendar is down"), ({"lookup_takes": 99}, "timed out")]
)
async def test_w7_a_failed_look_up_gets_an_apology_and_a_way_forward(virtual_agent, calendar, caplog, fault, cause):
    vars(calendar).update(fault)
    conversation = virtual_agent(practice(calendar)).conversation()
    assert (await conversation.turn(TO_READ_BACK, wait=True)).message.endswith("just now. Shall I try again?")
    assert (await conversation.turn("yes", wait=True)).message.endswith(
        "just now. Would you like to speak to a person?"
    )
    assert (await conversation.turn("yes")).transfer == PERSON
    assert cause in caplog.text


@pytest.mark.parametrize("fault", [{"write_error": OSError("lost the reply")}, {"write_takes": 99}])
async def test_w7_a_failed_write_is_never_retried_or_called_booked(virtual_agent, calendar, fault):
    vars(calendar).update(fault)
    agent = virtual_agent(practice(calendar, idempotent=False))
    conversation = agent.conversation()
    await conversation.turn(TO_READ_BACK)
    reply = await conversation.turn("yes", wait=True)
    assert "can't tell whether that went through" in reply.message and "booked" not in reply.message
    assert (reply.transfer, len(calendar.attempts)) == (PERSON, 1)
    assert [write.arguments["name"] for write in await agent.unsettled()] == ["Maria Lopez"]


async def test_w7_an_idempotent_write_is_retried_under_one_key(virtual_agent, calendar):
    calendar.write_error = OSError("lost the reply")
    conversation = virtual_agent(practice(calendar)).conversation()
    for words in (TO_READ_BACK, "yes"):
        await conversation.turn(words, wait=True)
    assert (len(calendar.attempts), len(set(calendar.attempts))) == (3, 1)


def test_w7_a_write_that_did_not_start_may_be_asked_for_again(say, calendar):
    calendar.write_error = Unavailable("maintenance")
    assert say(TO_READ_BACK, "yes").message.endswith("Shall I try again?")
    calendar.write_error = None
    assert "Shall I book it?" in say("yes").message
    assert "You're booked." in say("yes").message


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: Route("spin"), "The routes loop"),
        (lambda: None, "returned None"),
        (lambda: Route("no" + "where".lower()), "not a node"),
    ],
)
def test_w7_a_broken_node_gets_an_apology_and_a_way_forward(chat, caplog, node, cause):
    graph = Graph("Broken", person=PERSON)
    graph.node(name="spin", start=True, to=["spin"])(node)
    one = chat(graph)
    assert one.opening.message == "I'm sorry, something went wrong on my side. Would you like to speak to a person?"
    assert one.say("yes").transfer == PERSON
    assert cause in caplog.text


def test_a_node_can_handle_a_failed_job_itself(chat):
    graph = Graph("Weather")

    @graph.task(retries=0)
    async def forecast() -> str:
        raise SystemExit

    @graph.node(start=True)
    def tell(call: Call):
        try:
            return Done(call.run(forecast()))
        except JobFailed:
            return Done("No forecast today.")

    assert chat(graph).opening.message.startswith("No forecast today.")


async def test_w9_messages_that_arrive_together_are_applied_in_order(virtual_agent, calendar):
    conversation = virtual_agent(practice(calendar)).conversation()
    replies = await asyncio.gather(*map(conversation.turn, ["I need a cleaning", "Tuesday at 3", "Maria Lopez", "yes"]))
    assert [reply.next_field for reply in replies] == ["when", "name", None, None]
    assert not calendar.attempts  # that yes was sent before the read-back was heard
    await asyncio.gather(conversation.turn("yes"), conversation.turn("yes"))
    assert len(calendar.attempts) == 1


async def test_w9_a_message_that_arrives_twice_is_applied_once(virtual_agent, calendar, tmp_path):
    first, second = (virtual_agent(practice(calendar), store=tmp_path / "s.db").conversation("c") for _ in range(2))
    await first.turn(TO_READ_BACK)
    await second.history()
    reply, twin = await asyncio.gather(first.turn("yes", id="m2"), first.turn("yes", id="m2"))
    assert reply == twin == await second.turn("yes", id="m2")
    assert "You're booked." in reply.message and len(calendar.attempts) == 1


async def test_w9_two_processes_that_both_hear_yes_commit_once(virtual_agent, calendar, tmp_path):
    first, second = (virtual_agent(practice(calendar), store=tmp_path / "s.db").conversation("c") for _ in range(2))
    await first.turn(TO_READ_BACK)
    await second.start()
    await asyncio.gather(first.turn("yes", wait=True), second.turn("yes", wait=True))
    assert len(calendar.attempts) == 1


async def test_a_task_that_blocks_is_logged_and_holds_up_no_reply(caplog):
    graph, released = Graph("Slow"), []

    @graph.task
    async def crunch() -> str:
        deadline = time.monotonic() + 20
        while not released and time.monotonic() < deadline:
            time.sleep(0.01)  # noqa: ASYNC251
        return "Released." if released else "Never released."

    @graph.node(start=True)
    def work(call: Call):
        return Done(call.run(crunch()))

    async with Agent(graph, store="memory") as agent:
        conversation = agent.conversation()
        await conversation.start()
        assert "I'm here." in (await conversation.turn("hello?")).message
        for _ in range(200):
            await asyncio.sleep(0 if caplog.records else 0.05)
        released.append(True)
        assert "Released." in (await conversation.wait()).message
    assert caplog.records[0].levelno == logging.WARNING and "in crunch" in caplog.text


async def test_a_restart_takes_up_a_look_up(virtual_agent, calendar, tmp_path):
    calendar.lookup_takes = 5
    async with virtual_agent(practice(calendar), store=tmp_path / "s.db") as agent:
        await agent.conversation("c").turn(TO_READ_BACK)
    async with virtual_agent(practice(calendar), store=tmp_path / "s.db") as agent:
        assert await agent.recover() == ["c"]
        await asyncio.sleep(6)
        assert "Shall I book it?" in (await agent.conversation("c").start()).message
    assert len(calendar.looked_up) == 2
