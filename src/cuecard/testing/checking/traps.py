"""Dead ends: places that no good answer leads out of."""

from random import Random

from .callers import SimulatedCaller
from .findings import Finding
from .outside import Outside, Setting
from .progress import Spot, spot_of
from .simulation import Simulation

SUSPECT_AFTER = 3  # good answers to one question
ROUNDS = [4] * 4 + [50] + [4] * 25  # of each try. One is long, for a loop that ends on a count.
MOST_REFUSED = 25  # answers in a row, after which a try shows nothing


def suspect(simulation: Simulation) -> Spot | None:
    spot = spot_of(simulation.state)
    return spot if spot and not simulation.over and simulation.progress.answered[spot] >= SUSPECT_AFTER else None


def trap(simulation: Simulation, setting: Setting) -> Finding | None:
    """Send helpful callers on from here, with every task working. It is a trap if none gets any further."""
    if not (spot := suspect(simulation)):
        return None
    nodes = {spot[1]}
    for seed, rounds in enumerate(ROUNDS):
        if not _goes_round(simulation, setting, Random(seed), spot, rounds, nodes):
            return None
    question = simulation.scene.question.line.text
    if len(nodes) == 1:
        return Finding("dead end", spot[1], "", "No answer that was tried gets the caller any further.", question)
    detail = f"Whatever the caller answers, they go round {', '.join(sorted(nodes))}."
    return Finding("endless loop", min(nodes), "questions", detail, question)


def _goes_round(start: Simulation, setting: Setting, random: Random, spot: Spot, rounds: int, nodes: set[str]) -> bool:
    outside = Outside(setting, random, trouble=0)
    simulation, caller = start.fork(outside.stub), SimulatedCaller(setting, outside, random, mess=0)
    assert start.state.flow
    commits, before, refused = {commit.key for commit in start.state.flow.commits}, start.progress.answered, 0
    while simulation.progress.answered[spot] < before[spot] + rounds:
        simulation.do(caller.act(simulation.scene))
        flow, now = simulation.state.flow, spot_of(simulation.state)
        refused = 0 if simulation.well_answered else refused + 1
        if simulation.over or not flow or flow.id != spot[0] or refused > MOST_REFUSED:
            return False
        if any(commit.key not in commits for commit in flow.commits):
            return False
        if now and simulation.progress.answered[now] > before[now] + 2 * max(ROUNDS):
            return False  # Held somewhere further on, which is a matter of its own.
        nodes.add(flow.visit.node)
    return True
