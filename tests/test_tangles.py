"""Legal graphs and unlucky timings that could loop, write twice, leak or hang."""

import asyncio
import gc
from typing import Literal

import pytest

from cuecard import Ask, Call, Cue, Done, Form, Graph, InputError, Route, Unavailable
from cuecard.kinds import Code

from support.models import Scripted, extraction
from support.practice import TO_READ_BACK, practice
from support.stored import all_that_is_stored


class Size(Form):
    size: Literal["small", "large"] = Ask("Which size?")


class Copies(Form):
    copies: int = Ask("How many copies?", le=5)


class Pin(Form):
    pin: Code = Ask("Your PIN?", pattern=r"\d{6}", sensitive=True)


def printer(takes=0):
    graph, stock = Graph("Printer"), [10]

    @graph.task
    async def left() -> int:
        return stock[0]

    @graph.task(writes=True)
    async def take(what: str) -> str:
        await asyncio.sleep(takes)
        stock[0] -= 1
        return f"took {what}"

    return graph, stock, left, take


async def test_changes_during_a_commit_wait_for_it(virtual_agent):
    graph, stock, _, take = printer(takes=5)

    @graph.node(start=True, to=["count"])
    def order(form: Size, call: Call):
        call.commit(take(form.size), confirm="Sure?")
        return Route("count")

    @graph.node
    def count(form: Copies):
        return Done()

    conversation = virtual_agent(graph).conversation()
    for words in ("small", "yes", "actually make it large", "and 9 copies"):
        await conversation.turn(words)
    assert "already confirmed" in (await conversation.wait()).message and stock == [9]


def test_a_hand_over_node_whose_own_write_fails(chat, calendar):
    graph = practice(calendar, person=None)

    @graph.task(writes=True)
    async def ticket() -> None:
        raise OSError

    @graph.node(replaces="person")
    def call_back(call: Call):
        call.commit(ticket(), confirm="Shall we call you?")
        return Done()

    assert "can't tell whether" in chat(graph).say("let me talk to a person", "yes").message


def test_an_authors_cancel_node_does_not_trap_the_caller(chat, calendar):
    graph = practice(calendar)
    graph.node(name="sorry", replaces="cancel")(lambda: Done("Sorry to hear that."))
    assert chat(graph).say("I need a cleaning", "forget it", "no").message.endswith("anything else I can help with?")


async def test_after_a_crash_an_unavailable_write_may_still_have_happened(virtual_agent, calendar, tmp_path):
    calendar.write_takes = 5
    dead = virtual_agent(practice(calendar), store=tmp_path / "s.db")
    for words in (TO_READ_BACK, "yes"):
        await dead.conversation("c").turn(words)
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        task.cancel()
    calendar.write_error = Unavailable()
    reply = await virtual_agent(practice(calendar), store=tmp_path / "s.db").conversation("c").start(wait=True)
    assert "can't tell whether" in reply.message


async def test_a_read_back_from_a_cancelled_turn_cannot_be_agreed_to(virtual_agent):
    graph, stock, _, take = printer()

    @graph.node(start=True)
    def order(form: Size, call: Call):
        call.say(Cue("Praise their choice", fallback="Good choice."))
        call.commit(take(form.size), confirm="Sure?")
        return Done()

    agent = virtual_agent(graph, model=Scripted(2))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(agent.conversation("c").turn("small"), 1)
    gc.collect()
    assert (await agent.conversation("c").turn("yes")).message.endswith("Sure?") and stock == [10]


def test_an_approval_does_not_carry_over_to_an_earlier_nodes_new_value(chat):
    graph = Graph("Orders")

    @graph.node(start=True, to=["approve"])
    def order(form: Copies):
        return Route("approve")

    @graph.node(to=["wrap"])
    def approve(call: Call):
        call.wait_for("manager", bool, say="Asking a manager.")
        return Route("wrap")

    @graph.node
    def wrap(form: Size):
        return Done()

    one = chat(graph)
    one.say("2")
    one.run(one.conversation.signal("manager", True))
    assert one.say("actually make it 5 copies").message.endswith("Asking a manager.")


def test_a_node_can_wait_for_any_number_of_signals(chat):
    graph = Graph("Tracker")
    graph.node(name="track", start=True, to=["track"])(lambda call: Route("track", say=call.wait_for("news", str)))
    one = chat(graph)
    for number in range(40):
        one.run(one.conversation.signal("news", f"Stop {number}."))
    assert "Stop 39." in one.run(one.conversation.wait()).message


def test_a_look_up_is_made_again_after_a_commit(chat):
    graph, _, left, take = printer()

    @graph.node(start=True)
    def order(form: Size, call: Call):
        before = call.run(left())
        call.commit(take(form.size), confirm="Sure?")
        return Done(f"From {before} to {call.run(left())}.")

    assert "From 10 to 9." in chat(graph).say("small", "yes").message


def test_commits_in_a_loop_do_not_grow_the_checkpoint(chat):
    graph, stock, _, take = printer()

    @graph.node(start=True, to=["order"])
    def order(form: Size, call: Call):
        call.commit(take(form.size), confirm="Sure?")
        return Route("order", again="size")

    one = chat(graph)
    one.say(*["small", "yes"] * 30)
    sizes = [len(one.run(one.agent.store.checkpoint(one.conversation.id, moment.number))) for moment in one.history()]
    assert stock == [-20] and max(sizes[-6:]) < 1.1 * max(sizes[9:15])


@pytest.mark.parametrize("ending", ["says it", "raises", "commits"])
def test_a_secret_whose_flow_ends_at_once_is_not_kept(chat, tmp_path, caplog, ending):
    graph, stock, _, take = printer()

    @graph.node(start=True)
    def check(form: Pin, call: Call):
        if ending == "commits":
            call.commit(take(form.pin), confirm="Sure?")
        return Done({"says it": f"It is {form.pin}.", "commits": "Saved."}.get(ending) or {}[form.pin])

    one = chat(graph, store=tmp_path / "s.db")
    one.turn("482193", id="a")
    one.turn("yes", id="b")
    for moment in one.history():
        one.run(one.run(one.conversation.fork(moment.number, writes=True)).start(wait=True))
    assert "482193" not in "".join(all_that_is_stored(tmp_path / "s.db")) + caplog.text
    assert stock == [10 - (ending == "commits")]


async def test_a_look_up_that_another_process_abandoned_is_taken_up(virtual_agent, calendar, tmp_path):
    calendar.lookup_takes = 5
    live = virtual_agent(practice(calendar), store=tmp_path / "s.db").conversation("c")
    await live.start()
    async with virtual_agent(practice(calendar), store=tmp_path / "s.db") as other:
        await other.conversation("c").turn(TO_READ_BACK)
    assert "Shall I book it?" in (await live.turn("hello?", wait=True)).message


async def test_closing_leaves_nobody_waiting(virtual_agent, calendar):
    calendar.lookup_takes = 5
    agent = virtual_agent(practice(calendar))
    conversation = agent.conversation()
    events, turn = conversation.events(), asyncio.create_task(conversation.turn(TO_READ_BACK, wait=True))
    await asyncio.sleep(1)
    await agent.close()
    assert [reply async for reply in events] == []
    with pytest.raises(InputError, match="closed"):
        await turn


async def test_a_decision_finds_its_prompt_through_a_new_handle(virtual_agent, calendar):
    agent = virtual_agent(practice(calendar))
    await agent.conversation("c").turn("I need a cleaning")
    await agent.conversation("c").handle_input("mañana")
    gc.collect()
    reply = await agent.conversation("c").handle_decision(extraction(("when", "mañana", "tomorrow")))
    assert "January 5" in reply.message
