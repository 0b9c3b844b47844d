"""One contract, for every store."""

import asyncio
import datetime as dt
import functools
import json
import random

import pytest

from cuecard import Agent, Ask, Call, Done, Graph, InputError
from cuecard.kinds import Code, Name
from cuecard.stores import Conflict, Entry, StoreError, Summary, Write, open_store

from support.forms import form_graph
from support.practice import MONDAY, TO_READ_BACK, practice


def entry(id, number, *, at=0.0, agent="a", text=None, previous=b"", **more):
    checkpoint = json.dumps({"text": text or f"{id} {number}"}).encode()
    about = {name: more.pop(name) for name in [*more] if name in Summary._fields}
    summary = Summary(id, agent, number, at, at, "open", None, None, None, False, False)._replace(**about)
    return Entry(summary, checkpoint, f'"moment {number}"', checkpoint, previous, **more)


def with_store(test):
    @functools.wraps(test)
    async def run(any_store):
        store = open_store(any_store)
        try:
            await test(store)
        finally:
            await store.close()

    return run


@with_store
async def test_only_the_next_step_is_taken(any_store):
    await any_store.append(entry("c", 0))
    await any_store.append(entry("c", 1, delivered=True))
    for stale in (0, 1, 3):
        with pytest.raises(Conflict):
            await any_store.append(entry("c", stale, text="other"))
    assert await any_store.head("c") == (1, '{"text": "c 1"}', 1, False)
    assert await any_store.head("other") is None


@with_store
async def test_of_simultaneous_steps_one_wins(any_store):
    await any_store.append(entry("c", 0))
    tries = [any_store.append(entry("c", 1, text=str(n))) for n in range(8)]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert outcomes.count(None) == 1 and sum(isinstance(one, Conflict) for one in outcomes) == 7


@with_store
async def test_a_step_is_stored_whole_or_not_at_all(any_store):
    write = Write("c", "k", "book", "book:1", {"name": "Zoë \x00"}, "running", None, "2027")
    await any_store.append(entry("c", 0, request=("m", "first")))
    with pytest.raises(Conflict):
        await any_store.append(entry("c", 1, request=("m", "again"), writes=[write]))
    assert await any_store.writes() == [] and len(await any_store.moments("c")) == 1
    await any_store.append(entry("c", 1, writes=[write]))
    await any_store.append(entry("c", 2, writes=[write._replace(status="done", result=[1], arguments={})]))
    assert await any_store.writes(agent="a", status="done") == [write._replace(status="done", result=[1])]
    assert await any_store.writes(agent="b") == [] and await any_store.reply_to("c", "m") == "first"


@with_store
async def test_delivery_only_moves_forward(any_store):
    for number in range(3):
        await any_store.append(entry("c", number, request=(f"it's {number}?%s", "")))
    await any_store.delivered("c", 2)
    await any_store.delivered("c", 1, ("it's 1?%s", "late"))
    assert (await any_store.head("c")).delivered == 2 and await any_store.reply_to("c", "it's 1?%s") == "late"


@with_store
async def test_history_gives_back_every_checkpoint(any_store):
    chance, stored = random.Random(3), []
    for number in range(70):
        text = "the same words " * chance.choice([1, 50, 5000]) + chance.randbytes(8).hex()
        one = entry("c", number, text=text, previous=stored[-1] if stored and chance.random() < 0.9 else b"")
        await any_store.append(one)
        stored.append(one.lasting)
    assert [await any_store.checkpoint("c", number) for number in range(71)] == [*stored, None]
    assert await any_store.moments("c", 3, 4) == ['"moment 3"', '"moment 4"']


@with_store
async def test_listing_paging_and_counting(any_store):
    for n in range(7):
        await any_store.append(entry(f"c{n}", 0, at=n // 2, node="pay" if n % 3 else "ask", stuck="ask.day"))
    await any_store.append(entry("theirs", 0, agent="b"))
    await any_store.append(entry("c0", 1, at=9, busy=True))
    first = await any_store.summaries("a", limit=4)
    assert [one.id for one in first + await any_store.summaries("a", after=first[-1])] == [
        f"c{6 - n}" for n in range(7)
    ]
    assert [one.id for one in await any_store.summaries("a", idle_since=1)] == ["c1"]
    assert await any_store.summaries("a", busy=True) == [
        ("c0", "a", 1, 0, 9, "open", None, None, "ask.day", True, False)
    ]
    assert await any_store.tally("a", ["node"], latest=5) == [("pay", 3), ("ask", 2)]


@with_store
async def test_deleting_leaves_nothing_and_is_not_undone_by_a_late_step(any_store):
    write = Write("c", "k", "book", "book:1", {}, "done", None, "2027")
    await any_store.append(entry("c", 0, request=("m", "r"), writes=[write]))
    with pytest.raises(Conflict):
        await any_store.delete("c", 5)
    await any_store.delete("c", 0)
    with pytest.raises(Conflict):
        await any_store.append(entry("c", 1))
    await any_store.append(entry("c", 0))
    assert await any_store.writes() == [] and await any_store.reply_to("c", "m") is None


async def test_a_booking_happens_once(any_store, calendar):
    async with Agent(practice(calendar), store=any_store, clock=lambda: MONDAY) as agent:
        conversation = agent.conversation()
        await conversation.turn(TO_READ_BACK, wait=True)
        first, second = await asyncio.gather(*(conversation.turn("yes", id="m", wait=True) for _ in range(2)))
    assert first == second and "You're booked." in first.message and len(calendar.attempts) == 1


async def test_a_wait_runs_out_by_itself(any_store):
    graph = Graph("Waiting")

    @graph.node(start=True)
    def wait(call: Call):
        return Done(f"It is {call.wait_for('approval', bool, timeout=0.3)}.")

    async with Agent(graph, store=any_store) as agent, asyncio.timeout(20):
        conversation = agent.conversation()
        await conversation.start()
        assert "It is None." in (await anext(conversation.events())).message


async def test_a_sweep_erases_what_was_abandoned_and_deletes_what_is_old(any_store):
    now = [MONDAY]
    graph = form_graph(pin=(Code, Ask("Your PIN?", pattern=r"\d{6}", sensitive=True)), name=Name)
    async with Agent(graph, store=any_store, clock=lambda: now[0]) as agent:
        await agent.conversation("secret").turn("482193")
        await agent.conversation("plain").start()
        now[0] += dt.timedelta(days=2)
        await agent.conversation("recent").turn("482193")
        assert await agent.sweep() == 0
        heads = {id: (await agent.store.head(id)).checkpoint for id in ("secret", "plain", "recent")}
        assert [id for id in heads if "482193" in heads[id]] == ["recent"] and '"ended"' not in heads["plain"]
        now[0] += dt.timedelta(hours=12)
        assert await agent.sweep(dt.timedelta(days=1)) == 1
        assert {one.id for one in await agent.store.summaries(graph.name)} == {"secret", "recent"}


async def test_a_commit_in_doubt_is_not_deleted(any_store, calendar):
    calendar.write_error = RuntimeError("the line dropped")
    async with Agent(practice(calendar, idempotent=False), store=any_store, clock=lambda: MONDAY) as agent:
        conversation = agent.conversation()
        for words in (TO_READ_BACK, "yes"):
            await conversation.turn(words, wait=True)
        with pytest.raises(InputError, match="settle it"):
            await agent.delete(conversation.id)
        await agent.settle((await agent.unsettled())[0].key, happened=False)
        await agent.delete(conversation.id)
        with pytest.raises(InputError, match="no conversation"):
            await conversation.turn("hello?")


async def test_a_deleted_conversation_is_gone_from_the_files(tmp_path, calendar):
    async with Agent(practice(calendar), store=tmp_path / "s.db", clock=lambda: MONDAY) as agent:
        await agent.conversation("c").turn(TO_READ_BACK, id="1", wait=True)
        await agent.delete("c")
        assert not any(b"Lopez" in file.read_bytes() for file in tmp_path.glob("s.db*"))


@pytest.mark.parametrize("url", ["postgresql://me:hush@[::1/x", "postgresql://me:hush@127.0.0.1:{port}/missing"])
async def test_a_bad_address_is_named_without_its_password(postgres, url):
    with pytest.raises(StoreError, match=r"USER:PASSWORD|does not exist") as caught:
        await open_store(url.format(port=postgres.port)).head("c")
    assert "hush" not in str(caught.value)
