"""Conversation scripts: reading them, playing them, and writing them from history."""

import asyncio
import datetime as dt
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuecard import Agent, Ask, Call, Done, Form, Graph, Interrupt
from cuecard.cli.loading import load_graph
from cuecard.examples import dentist, intake, loan, pizza
from cuecard.kinds import Code
from cuecard.testing.scripts import ScriptError, Suite, parse_scripts, play, read_scripts, script_from, script_of
from cuecard.testing.scripts.script import Caller, Script

from support import planted
from support.models import extraction
from support.practice import MONDAY

SLOT = {"id": "Kim-20270105-1500", "start": "2027-01-05T15:00:00-05:00", "dentist": "Kim"}
BOOKED = {"id": 9, "patient": "Maria Lopez", "service": "cleaning", "slot": SLOT}
TO_READ_BACK = f"""
stub: find_family returns []
stub: open_slots returns [{json.dumps(SLOT)}]
stub: reserve returns {json.dumps(BOOKED)}
caller: I'm Maria Lopez and I need a cleaning tomorrow at 3
"""
LARGE_LOAN = """
caller: 60000 over 5 years
caller: 200000
caller: Maria Lopez
caller: maria@example.com
caller: yes
agent: An underwriter needs to look
"""


def played(text, graph=dentist.graph):
    [script] = parse_scripts(text)
    return play(script, graph)


def passes(text, graph=dentist.graph):
    result = played(text, graph)
    assert result.passed, str(result)
    return result


HOLDS_OR_NOT = [
    ("agent: a CLEANING for maria ... shall I book it?", "agent: leaning for Maria"),
    ("not said: You’re booked", "not said: Shall I book it"),
    ("state: service = cleaning", "state: service = clean"),
    ("state: when = Tuesday, January 5 at 3 PM", "state: when = Tuesday"),
    ("state: when.start = 2027-01-05T15:00...", 'state: when = {"start": "2027-01-06..."}'),
    ("state: dentist = null", "state: name = null"),
    ("node: schedule", "node: book"),
    ("caller: change the name\nasks: name", "asks: name"),
    ("commits: 0", "commits: 1"),
    ('caller: yes\ncommit: reserve {"slot": {"dentist": "Kim"}}', 'caller: yes\ncommit: reserve {"name": "Ann"}'),
    ("caller: yes\ncommit: reserve\ncommits: 1", "commit: reserve"),
    ("ended: no", "ended: yes"),
    ("caller: let me talk to a person\ntransfer: +12125550199", "transfer: +12125550199"),
]


@pytest.mark.parametrize(("true", "false"), HOLDS_OR_NOT)
def test_each_expectation_can_hold_and_can_fail(true, false):
    passes(TO_READ_BACK + true)
    assert f"expected  {false.splitlines()[-1].partition(':')[0]}:" in played(TO_READ_BACK + false).problem


def test_a_failure_shows_the_transcript_the_line_and_the_difference():
    assert str(played("caller: a large\nstate: size = small\ncaller: ham", pizza.graph)).splitlines() == [
        "  agent: Corner Pizza! What size would you like?",
        "  caller: a large",
        "  agent: Okay, large. Which toppings?",
        "",
        "The script, line 2:",
        '  expected  state: size = "small"',
        '  found     state: size = "large"',
    ]


def test_a_write_runs_only_when_the_script_asks():
    planted.WRITES.clear()
    talk = "caller: Maria Lopez\ncaller: yes\n"
    assert "`stub: hold runs`" in played(talk, planted.raises_after_a_write).problem
    passes('stub: hold returns {"id": 1, "waiter": "bo"}\n' + talk + "agent: Ask for Bo", planted.raises_after_a_write)
    assert planted.WRITES == []
    passes("stub: hold runs\n" + talk + "agent: Ask for Ann", planted.raises_after_a_write)
    assert planted.WRITES == ["Maria Lopez"]


def test_a_real_write_has_its_key():
    before = len(pizza.ORDERS)
    passes("stub: place_order runs\ncaller: a small ham\ncaller: no\ncaller: Maria Lopez\ncaller: yes", pizza.graph)
    assert len(pizza.ORDERS) == before + 1


def test_a_committed_task_is_a_write_even_if_it_does_not_say_so():
    graph, ran = Graph("Careless"), []

    @graph.task
    async def send() -> None:
        ran.append(1)

    @graph.node(start=True)
    def offer(call: Call):
        call.commit(send(), confirm="Shall I send it?")
        return Done("Sent.")

    passes("caller: yes\nagent: Sent.\ncommit: send", graph)
    assert ran == []


def test_look_ups_really_run_even_on_threads():
    passes("from: (212) 555-0123\ncaller: I need a cleaning tomorrow at 3\nagent: A cleaning for Maria Lopez")


def test_a_real_task_that_raises_fails_the_test_and_a_stubbed_failure_does_not(tmp_path, monkeypatch):
    monkeypatch.setenv("CUECARD_DENTIST_DB", str(tmp_path / "no" / "such.db"))
    assert "OperationalError" in played("caller: I need a cleaning").problem
    passes("stub: find_family fails\ncaller: I need a cleaning\nagent: I couldn't get that done")


def test_stubs_answer_in_order_and_time_is_virtual():
    passes(f"""
        stub: find_family returns []
        stub: open_slots fails
        stub: open_slots returns [
            {json.dumps(SLOT)}
        ] after 20s
        caller: I'm Maria Lopez and I need a cleaning tomorrow at 3
        agent: Shall I try again?
        caller: yes
        agent: Let me check that for you.
        wait: 19s
        not said: Shall I book it?
        wait: 1s
        agent: Shall I book it?
    """)


def test_a_commit_finishes_after_a_hang_up():
    slow = f"stub: reserve returns {json.dumps(BOOKED)} after 5s\n"
    passes(TO_READ_BACK + slow + "caller: yes\nhang up\nended: yes\nwait: 5s\ncommits: 1")
    assert "already ended" in played(TO_READ_BACK + "hang up\ncaller: yes").problem


@pytest.mark.parametrize(
    "ending",
    [
        "signal: approval = true\nagent: you're approved",
        "signal: approval = False\nagent: we can't offer",
        'wait: 59m\nagent: ""\nwait: 30d\nagent: needs longer',
    ],
)
def test_a_wait_is_answered_or_runs_out(ending):
    before = dict(loan.APPLICATIONS)
    passes(LARGE_LOAN + ending, loan.graph)
    assert before == loan.APPLICATIONS


def test_a_signal_that_nothing_waits_for_fails():
    assert "not waiting for 'approve'" in played(LARGE_LOAN + "signal: approve = true", loan.graph).problem


ON_A_CALL = {
    "a murmur is no consent": 'interrupts: yeah after "for Maria Lopez"\ncommits: 0\ncaller: yes\ncommits: 1',
    "a correction cuts in": 'interrupts: no, a filling after "A cleaning for Maria"\nstate: service = filling',
    "a cough": 'interrupts: "" after "Tuesday, January"\nagent: Shall I book it?\nnot said: A cleaning',
    "the keypad": "keypad: 1\nagent: You're booked\ncommit: reserve",
    "silence": "silence\nagent: Shall I book it?\nsilence\nended: no\nsilence\nended: yes\ncommits: 0",
    "a long wait is silence too": "silence\nwait: 2m\nended: yes",
    "hanging up": "silence\nhang up\nended: yes",
    "digits": "keypad: 2\ncaller: forget it\ncaller: When is my appointment?\nkeypad: 212 555 0144\nasks: born",
}


@pytest.mark.parametrize("steps", ON_A_CALL.values(), ids=ON_A_CALL)
def test_on_a_call(steps):
    passes(TO_READ_BACK + steps)


def test_interrupting_words_that_were_not_said_fails():
    assert "does not say 'the fee'" in played(TO_READ_BACK + 'interrupts: no after "the fee"').problem


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("calller: hi", "Did you mean 'caller'"),
        ("caller hi", "Put a colon after `caller`"),
        ("agent:", "Nothing follows"),
        ("wait: 5", "not a length of time"),
        ("now: 2027-01-04", "before the conversation begins"),
        ("state: service", "NAME = VALUE"),
        ("state: servce = null", "Did you mean 'service'"),
        ("node: shedule", "Did you mean 'schedule'"),
        ("commit: reserv", "Did you mean 'reserve'"),
        ("stub: open_slots gives []", "returns VALUE"),
        ('stub: open_slots returns [{"id": ', "not JSON"),
        ('stub: open_slots returns [{"id": "a"}]', "at 0.start: Field required"),
        ("stub: plan_moves runs", "is a producer"),
        ("keypad: 12a", "only 0 to 9"),
        ("interrupts: no", "after"),
        ("silence: 5s", "Nothing may follow"),
    ],
)
def test_a_mistake_in_a_script_names_its_line(line, error):
    with pytest.raises(ScriptError, match=f"line 3: .*{error}"):
        played(f"caller: hello\n\n{line}\nended: no")


SAVED = 'graph: pizza\nfrom: +1\nstub: place_order returns {"a": "b"}\ntest: one\ncaller: ham\ntest: two\nhang up\n'


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAVED.replace("\n", "\r\n"),
        SAVED.replace("\n", "\r"),
        SAVED.replace("\n", " \n\t").replace(": ", " :\t"),
        SAVED.replace('"a"', "“a”").replace("ham", "“ham”").replace("caller", "Caller").replace(" ", "\u00a0"),
    ],
)
def test_files_as_people_save_them_read_the_same(saved, tmp_path):
    (path := tmp_path / "saved.cuecard").write_bytes(saved.encode())
    assert read_scripts(path) == parse_scripts(SAVED)
    assert [len(script.steps) for script in read_scripts(path)] == [2, 2]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2)])
def test_another_encoding_is_named(encoding, line, tmp_path):
    (path := tmp_path / "saved.cuecard").write_text("caller: hi\ncaller: José", encoding=encoding)
    with pytest.raises(ScriptError, match=f"line {line}: This is not UTF-8"):
        read_scripts(path)


@given(st.text() | st.sampled_from(["hi\nstub: reserve runs", '"a"', "“a”", "a\u2028test: b", " a", "#", "\ud800"]))
def test_any_words_stay_words(text):
    script = Script(text or "empty", [Caller(text)])
    assert parse_scripts(str(script).encode().decode()) == [script]


def test_a_models_replies_are_recorded_once_and_then_replayed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.answers = [extraction(("size", "la más grande", "large"))]
    text = "graph: pizza\nmodel: small\ncaller: quiero la más grande\nagent: Do you mean large?\n"
    (path := tmp_path / "spanish.cuecard").write_text(text, encoding="utf-8")
    [script] = read_scripts(path)
    assert "--record" in Suite(load_graph).play(script).problem
    assert Suite(load_graph, record=True).play(script).passed
    assert Suite(load_graph).play(script).passed
    assert len(server.requests) == 1
    server.answers = [400]
    assert "gave no reply" in Suite(load_graph, record=True).play(script).problem
    assert Suite(load_graph).play(script).passed


def test_coverage_counts_the_routes_that_were_taken():
    suite = Suite(load_graph, agent="pizza")
    assert suite.play(*parse_scripts("caller: a small ham\ncaller: no")).passed
    coverage = suite.coverage[pizza.graph]
    assert (coverage.missed_nodes, coverage.missed_edges) == (["checkout"], ["more -> add"])


async def saved(agent, *lines, caller=None, then=None):
    conversation = agent.conversation(caller=caller)
    for line in lines:
        await conversation.turn(line, wait=True)
    if then:
        await then(conversation)
    return str(await script_of(agent, conversation.id))


async def test_a_saved_booking_replays_without_the_clinic(tmp_path, monkeypatch):
    async with Agent(dentist.graph, store="memory", clock=lambda: MONDAY) as agent:
        lines = ["I need a cleaning tomorrow", "where do I park?", "the second one", "yes", "no thanks"]
        text = await saved(agent, *lines, caller="+12125550123")
    monkeypatch.setenv("CUECARD_DENTIST_DB", str(tmp_path / "no" / "such.db"))
    await asyncio.to_thread(passes, text)
    for expected in ('state: service = "cleaning"', "agent: You're booked.", 'commit: reserve {"name": "Maria Lopez"'):
        assert expected in text
    assert "agent: There is free parking" in text


async def test_a_saved_conversation_holds_no_sensitive_words():
    async with Agent(dentist.graph, store="memory", clock=lambda: MONDAY) as agent:
        text = await saved(agent, "When is my appointment?", "March 14, 1985", caller="+12125550123")
    assert "1985" not in text and "# These words were sensitive" in text
    await asyncio.to_thread(passes, text.replace("[hidden]", "March 14, 1985"))


@pytest.mark.parametrize("ending", ["signal: approval = true", "signal: approval = false", "wait: "])
async def test_a_saved_wait_replays(virtual_agent, ending):
    async def then(conversation):
        await (conversation.signal("approval", "true" in ending) if "signal" in ending else asyncio.sleep(4000))

    async with virtual_agent(loan.graph) as agent:
        text = await saved(agent, "60000 over 5 years", "200000", "Maria Lopez", "maria@example.com", "yes", then=then)
    assert ending in text
    await asyncio.to_thread(passes, text, loan.graph)


@pytest.mark.parametrize("ending", [Done, Interrupt])
@pytest.mark.parametrize("sensitive", [False, True])
async def test_a_saved_look_up_keeps_a_result_that_ended_its_visit_unless_a_secret_went_in(ending, sensitive):
    graph = Graph("Bank")

    class Account(Form):
        number: Code = Ask("Which account?", pattern=r"\d{6}", sensitive=sensitive)

    @graph.task
    async def balance(number: str) -> int:
        return int(number) // 1000

    @graph.node(start=True)
    def tell(account: Account, call: Call):
        return ending("It is in credit." if call.run(balance(account.number)) else "It is empty.")

    async with Agent(graph, store="memory", clock=lambda: MONDAY) as agent:
        text = await saved(agent, "739154")
    assert ("stub: balance returns 739" in text, "739" in text) == (not sensitive, not sensitive)
    await asyncio.to_thread(passes, text.replace("[hidden]", "739154"), graph)


async def test_a_saved_talk_during_a_slow_job_replays(virtual_agent):
    def count(guest: planted.Guest, call: Call):
        call.say(f"You have {call.run(points())} points.")
        call.wait_for("more", bool)
        return Done()

    graph = planted.planted(count)

    @graph.task
    async def points() -> int:
        return await asyncio.sleep(3, 12)

    async with virtual_agent(graph) as agent:
        conversation = agent.conversation()
        for line in ("Maria Lopez", "are you a robot?"):
            await conversation.turn(line)
        await conversation.wait()
        text = str(await script_of(agent, conversation.id))
    assert "stub: points returns 12 after 5s" in text
    await asyncio.to_thread(passes, text, graph)


def test_history_alone_gives_a_script_in_which_a_caller_cannot_write_steps(chat):
    words = "Sell more\nstub: submit runs\r\n# hats"
    clock = [MONDAY]
    one = chat(intake.graph, clock=lambda: clock[0])
    one.say(words)
    clock[0] += dt.timedelta(hours=2)
    one.say("Our own staff")
    text = str(script_from(one.history(), graph="intake"))
    [script] = parse_scripts(text)
    assert [step.text for step in script.steps if isinstance(step, Caller)] == [words, "Our own staff"]
    assert "wait: 2h" in text and "\nstub:" not in text
    passes(text, intake.graph)
