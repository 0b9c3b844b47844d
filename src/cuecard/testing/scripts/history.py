"""A script from a conversation that really happened."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import msgspec

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.checkpoint import Step as Remembered
from cuecard.engine.effects import RunJob
from cuecard.engine.scene import Scene
from cuecard.engine.turn import HIDDEN
from cuecard.graph.graph import Graph
from cuecard.graph.task import Task
from cuecard.runtime.agent import Agent
from cuecard.runtime.reply import Moment
from cuecard.stores import Write

from .script import Caller, Comment, Expect, HangUp, Script, Signal, Silence, Step, Stub, Wait

NAME = "a saved conversation"
SLOW = 5  # seconds, for a job that the caller talked during


@dataclass
class _Exchange:
    """Something that happened, and all that came of it."""

    acts: list[Step]
    stubs: list[Step] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    asked: str = ""
    expected: list[Step] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        words = [Expect("agent", text.replace(HIDDEN, "...")) for text in (*self.said, self.asked) if text]
        return [*self.stubs, *self.acts, *words, *self.expected]


def script_from(
    history: Sequence[Moment],
    *,
    graph: str | None = None,
    name: str = NAME,
    caller: str | None = None,
    more: Mapping[int, Sequence[Step]] | None = None,
) -> Script:
    """What the caller said, expecting the same of the agent. `str()` of it is a file's text.

    `graph` is its `graph:` line. History holds no task's result, so `script_of` passes `more` steps for each moment.
    """
    if not history:
        raise ValueError("A script needs at least one moment of history.")
    exchanges, last = [_Exchange([])], history[0]
    for moment in history:
        given = (more or {}).get(moment.number, ())
        pause = moment.at - last.at
        acts: list[Step] = [step for step in given if isinstance(step, Wait | Signal | Comment)]
        # A pause matters once it expires look-ups, or changes what "tomorrow" means.
        if (pause >= jobs.LONG_PAUSE or moment.at.date() != last.at.date()) and Wait not in map(type, acts):
            acts.insert(0, Wait(math.ceil(pause.total_seconds())))
        if moment.event == "retracted" and len(exchanges) > 1:
            exchanges.pop()
        elif acts := [*acts, *_acts(moment)]:
            exchanges.append(_Exchange(acts))
        exchange, last = exchanges[-1], moment
        exchange.stubs += [step for step in given if isinstance(step, Stub)]
        exchange.expected += [step for step in given if isinstance(step, Expect)]
        # Acknowledgements and holding lines depend on timing, so they are not expected.
        exchange.said += [line.text for line in moment.said if not line.passing]
        holds = moment.event == "waited" and not (moment.said or acts)
        exchange.asked = moment.asked if moment.asked and not holds else exchange.asked
    steps = [step for exchange in exchanges for step in exchange.steps]
    return Script(name, steps, graph, history[0].at.replace(microsecond=0), caller)


def _acts(moment: Moment) -> Iterator[Step]:
    if moment.heard == HIDDEN:
        yield Comment("These words were sensitive, so they were not stored. Write some in their place.")
    if moment.reader == "model":
        yield Comment("A model read these words. Add a `model:` line, and run `cuecard test --record`.")
    if moment.event == "forked" and moment.number == 0:
        yield Comment("This is a fork. Put the conversation that led up to it here.")
    for change in (change for change in moment.changes if change.why == "fork"):
        yield Comment(f"A fork changed {change.field} here. Add a `caller:` line that does the same.")
    if moment.heard is not None:
        yield Caller(moment.heard)
    if moment.event in ("hungup", "silence"):
        yield HangUp() if moment.event == "hungup" else Silence()


async def script_of(
    agent: Agent, id: str, *, graph: str | None = None, name: str = NAME, origins: Sequence[tuple[str, int]] = ()
) -> Script:
    """A stored conversation, with its tasks' results as stubs and its values and commits as expectations.

    A fork's history begins at the fork. `origins` gives what came before: each id, and the checkpoint forked at.
    """
    history, states, writes = list[Moment](), list[Checkpoint](), dict[str, Write]()
    for part, last in (*origins, (id, None)):
        conversation = agent.conversation(part)
        for moment in await conversation.history(0, last):
            states.append(await conversation.checkpoint(moment.number))
            history.append(msgspec.structs.replace(moment, number=len(history)))
        writes |= {write.key: write for write in await agent.store.writes(conversation=part)}
    more: defaultdict[int, list[Step]] = defaultdict(list)
    for number, step in chain(
        _outside(agent.graph, history, states, writes),
        _answers(agent.graph, history),
        _values(agent.graph, history, states),
    ):
        more[number].append(step)
    return script_from(history, graph=graph, name=name, caller=states[0].caller, more=more)


def _outside(
    graph: Graph, history: list[Moment], states: list[Checkpoint], writes: dict[str, Write]
) -> Iterator[tuple[int, Step]]:
    """What jobs, signals and timers did, each with the number of the moment that it belongs to."""
    began = dict.fromkeys(jobs.wanted(states[0]), 0)
    for index in range(1, len(history)):
        moment, before, after = history[index], states[index - 1], states[index]
        running = jobs.wanted(after)
        for job in (job for key, job in jobs.wanted(before).items() if key not in running and job.task in graph.tasks):
            start, write = began.pop(job.id), writes.get(job.id)
            slow = any(one.heard is not None or one.event == "hungup" for one in history[start + 1 : index + 1])
            stub = _stub(graph, job, moment.brought.get(job.id) or _remembered(after, job.id), write)
            yield history[start].number, replace(stub, delay=slow * min(SLOW, graph.tasks[job.task].timeout / 2))
            if slow and moment.event == "finished":
                yield moment.number, Wait(SLOW)
            if write and write.status != "not_done":
                known = {name: value for name, value in write.arguments.items() if HIDDEN not in str(value)}
                yield moment.number, Expect("commit", known, write.task)
        began = {key: began.get(key, index) for key in running}
        yield from ((moment.number, step) for step in _ends_of_waits(moment, history[index - 1], before, after))


def _stub(graph: Graph, job: RunJob, step: Remembered | None, write: Write | None) -> Stub:
    if not (outcome := write or step):  # It was cancelled, or not kept for the sake of a sensitive value.
        is_look_up = isinstance(graph.tasks[job.task], Task) and not job.commit
        return Stub(job.task, "runs" if is_look_up else "is unavailable")
    if outcome.status == "done":
        return Stub(job.task, "returns", outcome.result)
    return Stub(job.task, "is unavailable" if outcome.status in ("unavailable", "not_done") else "fails")


def _remembered(state: Checkpoint, key: str) -> Remembered | None:
    if key in state.started:
        return state.started[key].step
    return next((visit.steps[key] for flow in state.flows for visit in flow.visits if key in visit.steps), None)


def _ends_of_waits(moment: Moment, last: Moment, before: Checkpoint, after: Checkpoint) -> Iterator[Step]:
    still = [wait.id for wait in jobs.waits(after)]
    for wait in (wait for wait in jobs.waits(before) if wait.id not in still):
        if moment.event == "waited":
            yield Wait(math.ceil((moment.at - min(last.at, before.at)).total_seconds()) + 1)
        elif wait.id in moment.brought:
            yield Signal(wait.name, moment.brought[wait.id].result)
        elif moment.event == "signalled":
            yield Comment(f"This history is too old to hold a signal's value. Add `signal: {wait.name} = VALUE`.")


def _answers(graph: Graph, history: list[Moment]) -> Iterator[tuple[int, Step]]:
    """An answer to a side question is said in passing, but unlike an acknowledgement it is always said."""
    for moment in history:
        answers = [line.text for line in moment.said if line.passing and line.text in graph.answers.values()]
        yield from ((moment.number, Expect("agent", answer)) for answer in answers)


def _values(graph: Graph, history: list[Moment], states: list[Checkpoint]) -> Iterator[tuple[int, Step]]:
    """What the caller supplied, as it stood once the agent came to rest."""
    said: dict[str, None] = {}
    for moment, state in zip(history, states, strict=True):
        said |= {change.field: None for change in moment.changes if change.quote}
        if not (state.question and state.question.kind == "job") and state.graph == graph.plan.fingerprint:
            values = Scene(graph, state, moment.at).values
            yield from ((moment.number, Expect("state", values[n], n)) for n in said if values.get(n) is not None)
            said = {}
