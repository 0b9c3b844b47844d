"""The measurements. Each takes a system and gives some of its figures, by name."""

import statistics
import time

from . import flow
from .dialogues import DIALOGUES, PUBLIC, YES, YES_BUT_THURSDAY, values_of
from .endpoint import Scripted
from .rig import SPARE_TURNS, Call, Rig

INSTANT, DELAYED = Scripted(), Scripted(per_call=0.3, per_token=0.01)
ROUND, ROUNDS = 20, 10
TRIALS = 5


def converse(system, model, dialogues, spare_turns=SPARE_TURNS):
    """Whole calls, one after another. Gives each call's turns, and whether it made just the booking wanted."""
    calls = []
    with Rig(system, INSTANT, on_disk=True) as rig:
        Call(rig, DIALOGUES[-1]).talk()  # to warm up
        rig.endpoint.model = model.ready_for(system, rig.endpoint.first_request)
        for dialogue in dialogues:
            earlier = len(rig.calendar.bookings())
            call = Call(rig, dialogue, spare_turns).talk()
            calls.append((call.turns, rig.calendar.bookings()[earlier:] == [values_of(dialogue)]))
    return calls


def summarise(calls, cuecard_calls):
    """The unsettled turns are those in which the same caller's same words sent Cuecard to the model."""
    turns = [turn for call, _ in calls for turn in call]
    unsettled = [
        turn
        for (call, _), (ours, _) in zip(calls, cuecard_calls, strict=True)
        for turn in call
        if any(our.calls and our.line.text == turn.line.text for our in ours)
    ]
    answered = [flow.SIDE_QUESTIONS[topic][1] in turn.reply for turn in turns for topic in turn.line.topics]
    return {
        **first_words("first_word", turns),
        **first_words("unsettled", unsettled),
        "success": 100 * statistics.mean(succeeded for _, succeeded in calls),
        "answered": 100 * statistics.mean(answered) if answered else None,
        "turns": len(turns) / len(calls),
        "calls": statistics.mean(turn.calls for turn in turns),
        "tokens": sum(turn.tokens for turn in turns) / len(calls),
    }


def first_words(name, turns):
    waits = sorted(1000 * turn.first_word for turn in turns)
    return {name: statistics.mean(waits), f"{name}_p95": waits[int(0.95 * len(waits))]} if waits else {}


def long_call(system):
    """A caller who never settles: the same round of corrections and side questions, over and over."""
    corrections = [line for line in PUBLIC if line.values and line.text.startswith(("No", "Actually"))]
    questions = [line for line in PUBLIC if line.topics and "yes" not in line.acts]
    lines = [line for pair in zip(corrections, questions, strict=False) for line in pair][:ROUND]
    with Rig(system, INSTANT) as rig:
        call = Call(rig, DIALOGUES[0]).talk(until_consent=True)
        call.turns.clear()
        for line in lines * ROUNDS:
            call.say(line)
    early, late = (statistics.mean(turn.tokens for turn in part) for part in (call.turns[:ROUND], call.turns[-ROUND:]))
    return {"tokens_early": early, "tokens_late": late}


def engine_cost(system):
    figures = {}
    for name, on_disk in {"cpu_memory": False, "cpu_disk": True}.items():
        if system.stores or not on_disk:
            with Rig(system, INSTANT, on_disk=on_disk, metered=True) as rig:
                warm_up, *passes = (
                    [t for dialogue in DIALOGUES for t in Call(rig, dialogue).talk().turns] for _ in "123"
                )
                figures[name] = 1000 * min(statistics.mean(turn.cpu for turn in turns) for turns in passes)
                if on_disk:
                    figures["bytes"] = rig.stored_bytes() / sum(map(len, (warm_up, *passes)))
    return figures


def idle_memory(system):
    """Calls left open at their last read-back, with the store in memory. The first batch fills the caches."""
    with Rig(system, INSTANT, environment={"PYTHONMALLOC": "malloc"}) as rig:
        heaps = []
        for batch in (DIALOGUES, DIALOGUES * 2):
            for dialogue in batch:
                Call(rig, dialogue).talk(until_consent=True)
            heaps.append(rig.ask("heap"))
    return {"idle": (heaps[1] - heaps[0]) / len(batch) / 1024}


def killed(rig, calls):
    """The process dies after the calendar has written the bookings and before it has answered. The callers redial."""
    rig.send("say_at_once", [(call.id, YES.text) for call in calls], 60)
    deadline = time.monotonic() + 10
    while len(rig.calendar.bookings()) < len(calls) and time.monotonic() < deadline:
        time.sleep(0.002)
    rig.process.kill()
    rig.process.wait()
    rig.options["calendar_delay"] = 0
    rig.start()
    for call in calls:
        call.dial()
        call.talk()


def two_at_once(rig, calls):
    rig.endpoint.model = DELAYED
    rig.ask("say_at_once", [(call.id, YES.text) for call in calls * 2], 3)


def yes_but_thursday(rig, calls):
    for call in calls:
        call.say(YES_BUT_THURSDAY)
        call.talk()


def double_bookings(system):
    """Bookings beyond the one that each caller wanted."""
    figures = {}
    for situation, calendar_delay in ((killed, 60), (two_at_once, 0.05), (yes_but_thursday, 0)):
        with Rig(system, INSTANT, on_disk=True, calendar_delay=calendar_delay) as rig:
            calls = [Call(rig, dialogue).talk(until_consent=True) for dialogue in DIALOGUES[:TRIALS]]
            situation(rig, calls)
            bookings = rig.calendar.bookings()
        if len(bookings) < TRIALS:  # Booking nothing must not pass for safety.
            raise RuntimeError(f"{system.name} made {len(bookings)} of {TRIALS} bookings in {situation.__name__}.")
        figures[situation.__name__] = len(bookings) - sum(call.caller.wants in bookings for call in calls)
    return figures
