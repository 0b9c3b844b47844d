"""Random callers and failing tasks, straight against the pure core."""

import datetime as dt
import json
import re
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.engine import jobs
from cuecard.engine.checkpoint import decode, encode
from cuecard.engine.effects import Fault, RunJob, Say
from cuecard.engine.events import Finished, Heard, Opened, Resumed, Waited
from cuecard.engine.scene import Scene
from cuecard.engine.step import step
from cuecard.runtime.agent import meanings_for
from cuecard.understanding.reader import read

from support.practice import MONDAY, Calendar, Slot, practice

GRAPH = practice(Calendar(), amends=True, person=None)
MEANINGS = meanings_for(GRAPH)
PLAIN_YES = ["yes", "yes please, where do I park"]
WORDS = [
    *PLAIN_YES * 3,
    *["I'm Maria Lopez, I need a cleaning on Tuesday at 3", "book another filling on Friday", "the second one"] * 2,
    *["yes but Thursday", "actually a filling", "make it Wednesday", "no, it's for Leo Lopez", "make it Sunday", "no"],
    *[
        "none of those",
        "never mind",
        "start over",
        "sorry?",
        "hold on",
        "I need more floss",
        "2",
        "flurble",
        "the time",
    ],
]
MOVES = st.lists(
    st.sampled_from([*WORDS, *["<done>"] * 14, "<fail>", "<taken>", "<slow>", "<crash>", "<pause>"]),
    min_size=15,
    max_size=50,
)


def result_of(job, move):
    if job.task != "open_slots":
        return None if job.task == "rebook" else move != "<taken>"
    start, end = (dt.datetime.fromisoformat(job.arguments["when"][edge]) for edge in ("start", "end"))
    return [
        Slot(start=at, dentist="Kim").model_dump(mode="json")
        for at in sorted({start, min(end, start + dt.timedelta(hours=1))})
    ]


def walk(moves):
    """Each step as the move, the checkpoint before it, the event, the checkpoint after it and its effects."""
    now = MONDAY.replace(tzinfo=ZoneInfo("America/New_York"))
    state, _ = step(GRAPH, None, Opened(now, "nonce"))
    for move in moves:
        running = list(jobs.wanted(state).values())
        if move == "<pause>":
            now += dt.timedelta(minutes=20)
            continue
        if move in ("<done>", "<taken>", "<fail>"):
            if not running:
                continue
            event = (
                Finished(now, running[0].id, "failed")
                if move == "<fail>"
                else Finished(now, running[0].id, "done", result_of(running[0], move))
            )
        else:
            silent = {"<slow>": Waited(now), "<crash>": Resumed(now)}
            event = silent.get(move) or Heard(now, read(move, Scene(GRAPH, state, now), MEANINGS).commands)
        before, (state, effects) = state, step(GRAPH, state, event)
        yield move, before, event, state, effects


@settings(max_examples=400)
@given(MOVES)
def test_no_commit_without_current_consent(moves):
    last_asked, keys = "", set()
    for move, _, _, _, effects in walk(moves):
        assert not [effect.error for effect in effects if isinstance(effect, Fault) and effect.error]
        for job in (effect for effect in effects if isinstance(effect, RunJob) and effect.commit):
            if job.id in keys:
                assert move == "<crash>" and job.task == "reserve"
            elif job.task == "reserve":
                slot, arguments = Slot(**job.arguments["slot"]), job.arguments
                assert last_asked == f"A {arguments['service']} for {arguments['name']}, {slot}. Shall I book it?"
            assert job.id in keys or move in PLAIN_YES
            keys.add(job.id)
        last_asked = next(
            (effect.line.text for effect in effects if isinstance(effect, Say) and effect.asks), last_asked
        )


@settings(max_examples=400)
@given(MOVES)
def test_no_stale_fact_is_spoken(moves):
    booked = told = 0
    for move, before, event, state, effects in walk(moves):
        booked += (
            isinstance(event, Finished) and event.result is True and jobs.wanted(before)[event.job].task == "reserve"
        )
        for text in (effect.line.text for effect in effects if isinstance(effect, Say)):
            told += text == "You're booked." and move != "sorry?"
            if text.startswith(("I have ", "A ")):
                values = state.flow.data
                days = range(int(values["when"]["start"][8:10]), int(values["when"]["end"][8:10]) + 1)
                assert all(int(day) in days for day in re.findall(r"January (\d+)", text))
                assert text.startswith(("I have", f"A {values['service']} for {values['name']},"))
        assert told == booked


@settings(max_examples=200)
@given(MOVES)
def test_a_json_round_trip_changes_nothing_and_a_step_leaves_its_input_alone(moves):
    for _, before, event, state, effects in walk(moves):
        stored = encode(before)
        reloaded = decode(json.dumps(json.loads(stored)))
        again, its_effects = step(GRAPH, reloaded, event)
        assert (reloaded, encode(reloaded), encode(before)) == (before, stored, stored)
        assert (encode(again), its_effects) == (encode(state), effects)
