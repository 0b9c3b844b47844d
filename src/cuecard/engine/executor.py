"""One run of a node. Steps are remembered by name and arguments, never by position."""

import datetime as dt
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from cuecard.graph.actions import Action, Done, Fields, Interrupt, Words, names
from cuecard.graph.call import Call
from cuecard.graph.codec import Codec, digest, plain
from cuecard.graph.errors import GraphError, JobFailed
from cuecard.graph.lines import fill
from cuecard.graph.plan import write_outside_commit
from cuecard.graph.task import Job
from cuecard.kinds import Speech

from .checkpoint import Commit, Flow, Line, Question, Started, Step, Visit, task_of
from .effects import Record
from .turn import Turn, line_of

T = TypeVar("T")
CONVERSE = "converse:"  # the step, and the built-in job, of an open conversation
codec_of = cache(Codec)


class Stop(BaseException):
    """Ends a node's run. It is no Exception, so an author's `except Exception` cannot swallow it."""

    def __init__(self, outcome: Question | Action | None) -> None:
        self.outcome = outcome  # a question to ask, an action to take, or None when a person must check


class Run(Call):
    def __init__(self, turn: Turn, flow: Flow) -> None:
        self.caller, self.now = turn.state.caller, flow.visit.now.astimezone(turn.graph.zone)
        self._turn, self._flow, self._visit = turn, flow, flow.visit
        self._node = turn.graph.nodes[flow.visit.node]
        self.reached: set[str] = set()
        self.recorded = next((commit for commit in flow.commits if commit.visit == flow.visit.id), None)
        self.committed = False
        turn.ran.add(self._node.name)

    @property
    def _own_values(self) -> dict[str, Any]:
        form = self._node.form
        return {name: data for name, data in self._flow.data.items() if form and name in form.fields}

    def _step(self, key: str) -> Step | None:
        self.reached.add(key)
        return self._visit.steps.get(key)

    def _wait(self, key: str, meanwhile: Words | None) -> NoReturn:
        raise Stop(Question("job", line_of(meanwhile or self._turn.text("one_moment")), key=key))

    def _read_only(self, job: Job[Any]) -> None:
        if not isinstance(job, Job):
            raise GraphError(
                f"The node {self._node.name} must pass a job, as in call.run(my_task(...)), and not {job!r}."
            )
        if job.task.writes:
            raise write_outside_commit(self._node, job.task.name)

    def run(self, job: Job[T], *, meanwhile: Words | None = None) -> T:
        self._read_only(job)
        # What was looked up before a commit may be wrong after it.
        key = job.key + "+" * self.committed
        step, started = self._step(key), self._turn.state.started.get(key)
        if step is None and started and not started.stale:
            # The node says the result itself now, so there is nothing left to announce.
            started.visit, started.values = None, {}
            if started.step.status == "running":
                self._wait(key, meanwhile)
            if started.step.status == "done":
                step = self._visit.steps[key] = Step(result=started.step.result)
        if step and step.status == "done":
            try:
                result: T = job.task.result.load(step.result)
                return result
            except ValidationError:
                step = None  # A deploy changed the result's type.
        if step is None:
            step = self._visit.steps[key] = Step("running", arguments=job.arguments)
        if step.status == "running":
            self._wait(key, meanwhile)
        raise JobFailed(job.task.name, unavailable=step.status == "unavailable")

    def start(self, job: Job[T], *, announce: Words | Callable[[T], Words | None] | None = None) -> None:
        self._read_only(job)
        self.reached.add(job.key)
        earlier = self._turn.state.started.get(job.key)
        if earlier is None or (earlier.stale and earlier.step.status != "running" and not self.recorded):
            started = Started(Step("running", arguments=job.arguments), self._flow.id, self._node.name)
            if announce is not None:
                visit = self._visit
                started.visit = Visit(visit.id, visit.node, visit.now, dict(visit.steps))
                if self.committed and self.recorded:
                    started.visit.steps["committed"] = Step(result=self.recorded.result)
                started.values = self._own_values
            self._turn.state.started[job.key] = started

    def choose(self, options: Sequence[T], say: str | None = None, *, again: Fields = (), at_once: int = 5) -> T:
        turn, options = self._turn, list(options)
        if not options:
            raise Stop(Interrupt(turn.text("no_options"), again) if again else Done(turn.text("no_options")))
        labels = [str(option) for option in options]
        key = f"choose:{digest(labels, plain(options) if len(set(labels)) < len(labels) else None, say)}"
        step = self._step(key) or self._hinted(key, labels)
        pool = step.result if step and step.status == "waiting" else list(range(len(options)))
        picked = step.result if step and step.status == "done" else None
        first = (picked or 0) // at_once * at_once
        shown, more = pool[first : first + at_once], pool[first + at_once :]
        offered = [labels[position] for position in shown]
        choice = Question("choice", Line(""), None, key, offered, shown, more, names(again))
        if picked is None:
            template = turn.text("which") if len(pool) == 1 else say or turn.text("choose")
            choice.line = Line(fill(template, options=turn.listed(offered, "or")), exact=True)
            raise Stop(choice)
        choice.picked, choice.more, self._flow.choice = shown.index(picked), [], choice
        chosen: T = options[picked]
        return chosen

    def _hinted(self, key: str, labels: list[str]) -> Step | None:
        """A lone option needs no question, and neither does one that the caller named in their request."""
        fitting = list(range(len(labels)))
        stems = [Speech(label).stems for label in labels] if self._flow.hints and 1 < len(labels) <= 50 else []
        for word in self._flow.hints if stems else ():
            named = [position for position in fitting if word in stems[position]]
            if 0 < len(named) < len(fitting):
                fitting, self._turn.picked = named, labels[named[0]] * (len(named) == 1)
        if len(fitting) == len(labels) > 1:
            return None
        self._flow.hints = [] if len(fitting) < len(labels) else self._flow.hints
        step = self._visit.steps[key] = Step(result=fitting[0]) if len(fitting) == 1 else Step("waiting", fitting)
        return step

    def commit(self, job: Job[T], *, confirm: str, meanwhile: Words | None = None) -> T:
        if not isinstance(job, Job) or not isinstance(confirm, str) or not confirm.strip():
            raise GraphError(f"In the node {self._node.name}, write call.commit(my_task(...), confirm='exact words').")
        if self.committed:
            raise GraphError(
                f"The node {self._node.name} commits twice in one visit. Route to another node for the second."
            )
        if (refused := self._step(f"commit:{job.key}")) and refused.status == "unavailable":
            raise JobFailed(job.task.name, unavailable=True)
        commit = self.recorded or self._consented(job, confirm)
        if commit.job != job.key:
            raise Stop(None)
        self.recorded, self.committed = commit, True
        if commit.status == "running":
            self._wait(commit.key, meanwhile)
        try:
            result: T = job.task.result.load(commit.result)
        except ValidationError:
            raise Stop(None) from None
        return result

    def _consented(self, job: Job[Any], confirm: str) -> Commit:
        turn, state, graph = self._turn, self._turn.state, self._turn.graph
        for earlier in self._flow.commits:
            gone = earlier.node not in graph.nodes or task_of(earlier.job) not in graph.tasks
            if gone or (earlier.job == job.key and earlier.node != self._node.name):
                raise Stop(None)
        if any(task_of(doubt.job) == job.task.name for doubt in state.doubts):
            raise Stop(None)
        consent = digest(self._visit.id, job.key, confirm)
        if turn.consent != consent:
            raise Stop(Question("consent", Line(confirm, exact=True), consent=consent))
        turn.consent = None
        commit = Commit(f"{state.nonce}-{state.next_serial()}", job.key, job.arguments, self._node.name, self._visit.id)
        self._flow.commits.append(commit)
        turn.effects.append(Record(commit))
        for started in state.started.values():
            started.stale = True
        return commit

    def say(self, words: Words) -> None:
        line = line_of(words)
        if self._step(key := said_key(line)) is None:
            self._visit.steps[key] = Step()
            self._turn.lines.append(line)

    def converse(self, say: Words | None = None) -> Action:
        turn, visit = self._turn, self._visit
        if turn.opening:
            talk(self._flow, turn.opening)
            turn.opening = ""
        self.reached.update(key for key in visit.steps if key.startswith(CONVERSE))
        if self._step(CONVERSE):
            return Done()
        for key, step in visit.steps.items():
            if key.startswith(CONVERSE) and step.status == "running":
                self._wait(key, None)
        raise Stop(Question("talk", line_of(turn.text("talk_more") if visit.memory else say or turn.text("talk"))))

    def wait_for(
        self, name: str, type: Any, *, timeout: dt.timedelta | float | None = None, say: Words | None = None
    ) -> Any:
        # An approval is for the values that led here: change one, and the wait starts again.
        read = {field for visit in self._flow.visits for field in visit.reads}
        key = f"wait:{name}:{digest(self._own_values, {f: v for f, v in self._flow.data.items() if f in read})}"
        step = self._step(key)
        if step is None:
            timeout = dt.timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout
            deadline = None if timeout is None else self._turn.now.astimezone(dt.UTC) + timeout
            step = self._visit.steps[key] = Step("waiting", deadline=deadline)
        if step.status == "failed":
            return None
        if step.status == "done":
            try:
                return codec_of(type).load(step.result)
            except ValidationError as error:
                step.status, step.result = "waiting", None
                self._turn.bad_signal = f"The value for {name!r} does not fit: {error.errors()[0]['msg']}"
        raise Stop(Question("signal", line_of(say or self._turn.text("waiting")), key=key))


def said_key(line: Line) -> str:
    return f"say:{digest(line.text, line.cue)}"


def talk(flow: Flow, text: str) -> None:
    """Have the model answer in an open conversation. Newer words replace any that it is still working on."""
    visit = flow.visit
    visit.steps = {key: step for key, step in visit.steps.items() if not key.startswith(CONVERSE)}
    arguments = {"node": visit.node, "text": text, "memory": visit.memory, "values": flow.data}
    visit.steps[CONVERSE + digest(text, visit.memory)] = Step("running", arguments=plain(arguments))
