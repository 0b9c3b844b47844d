"""Jobs and waits: which ones a checkpoint wants, and what their results do to it."""

import datetime as dt
from collections.abc import Callable
from typing import Any, NamedTuple

from cuecard.graph.actions import Cue, Words
from cuecard.graph.lines import fill
from cuecard.graph.task import Job

from .advance import advance
from .checkpoint import Checkpoint, Commit, Flow, Line, Slot, Started, Step, copy, task_of
from .effects import Fault, Record, RunJob
from .events import Finished, Signalled
from .executor import CONVERSE, Run, Stop
from .trail import is_sealed
from .turn import Turn, line_of

LONG_PAUSE = dt.timedelta(minutes=15)  # after which look-ups are made again
MEMORY = 4  # exchanges that an open conversation remembers
MEMORY_CHARACTERS = 200


class Wait(NamedTuple):
    id: str
    name: str
    step: Step
    flow: Flow


def wanted(state: Checkpoint) -> dict[str, RunJob]:
    """The jobs that should be running. Comparing this before and after a step starts and cancels them."""
    jobs = {}
    for _, commit in _commits(state):
        if commit.status == "running":
            jobs[commit.key] = RunJob(commit.key, task_of(commit.job), commit.arguments, commit=True)
    for key, step in () if state.ended else _steps(state):
        if step.status == "running":
            jobs[key] = RunJob(key, task_of(key), step.arguments or {})
    return jobs


def is_busy(state: Checkpoint) -> bool:
    return bool(wanted(state) or waits(state))


def waits(state: Checkpoint) -> list[Wait]:
    return [
        Wait(f"{flow.visit.id}-{key[-8:]}", key.removeprefix("wait:").rpartition(":")[0], step, flow)
        for flow in state.stack
        for key, step in flow.visit.steps.items()
        if key.startswith("wait:") and step.status == "waiting" and not state.ended
    ]


class BadSignal(ValueError):
    """A signal's value is not of the type that the node waits for. This is for its sender, not for the caller."""


def signal(turn: Turn, event: Signalled) -> None:
    for wait in waits(turn.state):
        if wait.id == event.wait:
            wait.step.status, wait.step.result = "done", event.value
            # Only the node knows the type, and it may be under a digression, so try it on a copy.
            trial = Turn(turn.graph, copy(turn.state), turn.now)
            del trial.state.stack[turn.state.stack.index(wait.flow) + 1 :]
            trial.state.stack[-1].status = "active"
            advance(trial)
            if trial.bad_signal:
                raise BadSignal(trial.bad_signal)


def _steps(state: Checkpoint) -> list[tuple[str, Step]]:
    steps: list[tuple[str, Step]] = []
    for flow in state.stack:
        steps += flow.visit.steps.items()
    for key, started in state.started.items():
        steps.append((key, started.step))
    return steps


def _commits(state: Checkpoint) -> list[tuple[Flow, Commit]]:
    return [(flow, commit) for flow in state.flows for commit in flow.commits]


def finish(turn: Turn, event: Finished) -> None:
    state = turn.state
    if event.status == "done":  # A process that was taken for dead may yet report.
        settle(turn, event.job, True)
    for flow, commit in _commits(state):
        if commit.key == event.job and commit.status == "running":
            _conclude(turn, flow, commit, event)
    for key, step in _steps(state):
        if key == event.job and step.status == "running":
            if key.startswith(CONVERSE):
                _reply(turn, step, event)
            step.status, step.result, step.arguments = event.status, event.result, None
    if (started := state.started.get(event.job)) and started.visit:
        _announce(turn, event.job, started)


def _conclude(turn: Turn, flow: Flow, commit: Commit, event: Finished) -> None:
    # A task that raised or timed out may have written first. Only `Unavailable` says that it did not.
    commit.status = "done" if event.status == "done" else "not_done" if event.status == "unavailable" else "unknown"
    commit.status = "unknown" if commit.retried and commit.status == "not_done" else commit.status
    commit.result = event.result
    turn.effects.append(Record(commit))
    if commit.status == "not_done":
        flow.commits.remove(commit)
        flow.visit.steps[f"commit:{commit.job}"] = Step("unavailable")
    elif commit.status == "unknown":
        turn.state.doubts.append(commit)


def _reply(turn: Turn, step: Step, event: Finished) -> None:
    text = event.result if event.status == "done" else turn.text("no_answer")
    turn.lines.append(Line(text, exact=True))
    for flow in turn.state.stack:
        if flow.visit.steps.get(event.job) is step:
            exchange = ((step.arguments or {})["text"][:MEMORY_CHARACTERS], text[:MEMORY_CHARACTERS])
            flow.visit.memory = [*flow.visit.memory, exchange][-MEMORY:]


def orphan(turn: Turn) -> None:
    """After a crash, look-ups and idempotent commits run again. Any other commit has an unknown outcome."""
    for flow, commit in _commits(turn.state):
        task = turn.graph.tasks.get(task_of(commit.job))
        commit.retried = commit.status == "running"
        if commit.status == "running" and not (task and task.idempotent):
            turn.effects.append(Fault(f"The process died during {task_of(commit.job)}, so its outcome is unknown"))
            _conclude(turn, flow, commit, Finished(turn.now, commit.key, "failed"))


def settle(turn: Turn, key: str, happened: bool) -> None:
    state = turn.state
    for doubt in [doubt for doubt in state.doubts if doubt.key == key]:
        state.doubts.remove(doubt)
        doubt.status = "done" if happened else "not_done"
        turn.effects.append(Record(doubt))
        state.notices.append(("", Line(turn.text("went_through" if happened else "did_not_go_through"), exact=True)))
        if state.finished and any(commit.key == key for commit in state.finished.commits):
            state.finished = None


def expire(turn: Turn) -> None:
    """After a long pause, what was looked up may have changed. What the caller said has not."""
    state = turn.state
    if turn.now - state.at < LONG_PAUSE:
        return
    turn.expired = True
    state.started = {key: one for key, one in state.started.items() if one.step.status == "running"}
    for flow in state.stack:
        for visit in (*flow.visits, *flow.undone.values()):
            if not is_sealed(flow, visit):
                visit.now = turn.now
                # A wait that has begun rests on the look-ups before it.
                if not any(key.startswith("wait:") for key in visit.steps):
                    visit.steps = {
                        k: s
                        for k, s in visit.steps.items()
                        if s.status == "running" or task_of(k) not in turn.graph.tasks
                    }


def _announce(turn: Turn, key: str, started: Started) -> None:
    """A function cannot be stored, so the node runs again, as it was, to word its announcement."""
    state, visit = turn.state, started.visit
    assert visit
    words: Words | None = turn.text("job_failed")
    if started.step.status == "done":
        flow = Flow(started.flow, "", [visit], {name: Slot(value) for name, value in started.values.items()})
        replay = _Replay(Turn(turn.graph, copy(state), turn.now), flow, key, started.step.result)
        try:
            node = turn.graph.nodes[started.node]
            node.run(node.form.build(started.values) if node.form else None, replay)
        except Stop:
            pass
        except Exception as error:
            turn.effects.append(Fault(f"The announcement of the node {started.node} failed", error))
        words = replay.words
    started.visit, started.values = None, {}
    if words:
        state.notices.append((key if any(flow.id == started.flow for flow in state.stack) else "", line_of(words)))
        turn.news_from = started.flow
    if all(flow.id != started.flow for flow in state.stack):
        del state.started[key]


class _Replay(Run):
    def __init__(self, turn: Turn, flow: Flow, key: str, result: Any) -> None:
        super().__init__(turn, flow)
        self._key, self._result = key, result
        self.words: Words | None = None

    def commit(self, job: Job[Any], *, confirm: str, meanwhile: Words | None = None) -> Any:
        return job.task.result.load(self._visit.steps["committed"].result)

    def start(self, job: Job[Any], *, announce: Words | Callable[[Any], Words | None] | None = None) -> None:
        if job.key != self._key or announce is None:
            return
        result = job.task.result.load(self._result)
        if isinstance(announce, str):
            self.words = fill(announce, result=str(result))
        elif isinstance(announce, Cue):
            self.words = Cue(
                fill(announce.instruction, result=str(result)), fallback=fill(announce.fallback, result=str(result))
            )
        else:
            self.words = announce(result)
        raise Stop(None)
