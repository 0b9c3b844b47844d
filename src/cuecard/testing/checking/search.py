"""Many simulated conversations, and the shortest that shows each bug."""

import datetime as dt
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from random import Random

from cuecard.graph.graph import Graph
from cuecard.graph.plan import suggest
from cuecard.graph.task import Task
from cuecard.runtime.agent import meanings_for
from cuecard.testing.coverage import Coverage
from cuecard.testing.runaway import nodes_must_return
from cuecard.testing.scripts.names import check_names
from cuecard.testing.scripts.script import MONDAY, Caller, Comment, Script, ScriptError
from cuecard.understanding.reader import InputError

from .callers import SimulatedCaller
from .findings import Finding
from .made_up import PHONES
from .outside import Outside, Setting
from .progress import spot_of
from .shrinking import MOST_TRIES, shrink
from .simulation import Simulation, replay
from .traps import suspect, trap

MOST_TURNS = 30  # besides two for each field of the largest flow
TRIES_FOR_A_HANG = 12  # each takes a second


@dataclass
class Report:
    found: dict[Finding, Script]  # each script fails under `cuecard test` until the bug is fixed
    coverage: Coverage
    conversations: int
    turns: int
    notes: list[str]  # what kept the callers from going further

    def __str__(self) -> str:
        found = (
            f"Found: {'; '.join(script.name for script in self.found.values())}." if self.found else "Found nothing."
        )
        ran = f"Simulated {self.conversations:,} conversations, {self.turns:,} turns in all."
        return "\n".join([ran, str(self.coverage), *self.notes, found])


def check(
    graph: Graph,
    *,
    conversations: int = 1000,
    seed: int = 0,
    real: Collection[str] = (),
    now: dt.datetime | None = None,
    agent: str | None = None,
) -> Report:
    """No task runs but the look-ups named in `real`. `agent` is the scripts' `graph:` line. Raises GraphError."""
    for name in real:
        if name not in graph.tasks:
            raise InputError(f"The graph has no task {name!r}. {suggest(name, graph.tasks)}")
        if graph.tasks[name].writes or not isinstance(graph.tasks[name], Task):
            raise InputError(f"Only look-ups can really run, and {name} writes or needs a model.")
    search = _Search(graph, real, Script("", [], agent, now or MONDAY))
    with nodes_must_return():
        while search.conversations < conversations and not any(finding.hangs for finding in search.found):
            search.converse(Random(f"{seed} {search.conversations}"))
        found = dict(search.shortest(finding) for finding in search.found)
    return Report(_named(found), search.coverage, search.conversations, search.turns, search.notes())


class _Search:
    def __init__(self, graph: Graph, real: Collection[str], blank: Script) -> None:
        self.coverage = Coverage(graph)
        self.found: dict[Finding, Simulation] = {}
        self.conversations = self.turns = 0
        self._graph, self._blank = self.coverage.graph, blank
        self._setting, self._meanings = Setting(self._graph, real), meanings_for(graph)
        self._most_turns = MOST_TURNS + 2 * max(map(len, graph.plan.fields.values()))
        self._reached: dict[str, Simulation] = {}  # the quickest way known to a question at each node
        self._resumed: Counter[str] = Counter()
        self._asked: Counter[str] = Counter()
        self._answered: set[str] = set()
        self._trapped: set[str] = set()

    def converse(self, random: Random) -> None:
        outside = Outside(self._setting, random, trouble=random.choice((0, 0, 0.1, 0.4)))
        caller = SimulatedCaller(self._setting, outside, random, mess=random.choice((0, 0.15, 0.3, 0.5)))
        simulation, suspected = self._begin(outside, random), set[object]()
        first = simulation.turns
        while not simulation.over and simulation.turns < first + self._most_turns:
            self._remember(simulation)
            field, act = simulation.scene.question.field, caller.act(simulation.scene)
            simulation.do(act)
            if field and isinstance(act, Caller):
                self._asked[field] += 1
                self._answered |= {field} if simulation.well_answered else set()
            if (spot := suspect(simulation)) and spot not in suspected and spot[1] not in self._trapped:
                suspected.add(spot)
                simulation.finding = trap(simulation, self._setting)
                self._trapped |= {spot[1]} if simulation.finding else set()
        if (finding := simulation.finding) and simulation.turns <= self.found.get(finding, simulation).turns:
            self.found[finding] = simulation
        self.conversations, self.turns = self.conversations + 1, self.turns + simulation.turns - first

    def _begin(self, outside: Outside, random: Random) -> Simulation:
        """Half of the callers follow an earlier one to a node, so that the deep ones get their share."""
        if self._reached and random.random() < 0.5:
            node = min(self._reached, key=self._resumed.__getitem__)
            self._resumed[node] += 1
            return self._reached[node].fork(outside.stub)
        blank = replace(self._blank, caller=random.choice((None, PHONES[0], PHONES[0])))
        simulation = Simulation(self._graph, self._meanings, blank, outside.stub)
        simulation.do(None)
        return simulation

    def _remember(self, simulation: Simulation) -> None:
        if (spot := spot_of(simulation.state)) and (
            spot[1] not in self._reached or simulation.turns <= self._reached[spot[1]].turns
        ):
            self._reached[spot[1]] = simulation.fork(simulation.supply)

    def _replayed(self, script: Script) -> Simulation:
        simulation = replay(script, self._graph, self._meanings)
        simulation.finding = simulation.finding or trap(simulation, self._setting)
        return simulation

    def shortest(self, finding: Finding) -> tuple[Finding, Script]:
        def shows(script: Script) -> bool:
            try:
                check_names(script, self._graph)  # A shorter result may no longer fit its type.
            except ScriptError:
                return False
            return self._replayed(script).finding == finding

        small = shrink(self.found[finding].script, shows, TRIES_FOR_A_HANG if finding.hangs else MOST_TRIES)
        simulation = self._replayed(small)
        if simulation.finding != finding:  # A node that is not pure may not do the same twice.
            simulation = self.found[finding]
        assert simulation.finding
        return simulation.finding, simulation.script

    def notes(self) -> list[str]:
        unanswered = [field for field, count in self._asked.items() if count >= 20 and field not in self._answered]
        advice = "No answer for the field {} was accepted. Give its Ask() valid examples=[...]."
        return [*self._setting.notes.values(), *map(advice.format, unanswered)]


def _named(found: dict[Finding, Script]) -> dict[Finding, Script]:
    """Each with a name of its own, so that they can share a file."""
    named, counts = {}, Counter[str]()
    for finding, script in found.items():
        counts[name := str(finding)] += 1
        name += f" ({counts[name]})" if counts[name] > 1 else ""
        named[finding] = replace(script, name=name, steps=[Comment(finding.detail), *script.steps])
    return named
