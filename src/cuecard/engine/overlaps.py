"""What a live line adds: words that are talked over or taken back, silence, and an end that turns out not to be one."""

from . import flows
from .advance import advance
from .checkpoint import Checkpoint, Line, copy
from .events import Reopened
from .executor import said_key
from .jobs import waits
from .turn import Turn

MOST_SILENCES = 2
Unheard = list[tuple[Line, str | None]]  # each with the node that said it


def unsay(state: Checkpoint, lines: list[Line]) -> Unheard:
    """Forget that nodes said these, so that a node which runs again says them if they are still true."""
    visits = [visit for flow in state.stack for visit in (*flow.visits, *flow.undone.values())] if lines else []
    unheard: Unheard = []
    for line in lines:
        sayers = [visit.node for visit in visits if visit.steps.pop(said_key(line), None) is not None]
        unheard.append((line, sayers[0] if sayers else None))
    return unheard


def say_again(turn: Turn, unheard: Unheard) -> None:
    """The rest, which no node will say by itself."""
    if unheard:
        behind = {visit.node for flow in turn.state.stack for visit in flow.visits[:-1]} - turn.ran
        said = [line.text for line in turn.lines]
        turn.lines[:0] = [line for line, node in unheard if (node is None or node in behind) and line.text not in said]


def may_retract(state: Checkpoint, to: Checkpoint) -> bool:
    """Only talk can be undone: no commit has begun or ended since, and nobody can have answered a wait."""

    def commits(one: Checkpoint) -> set[tuple[str, str]]:
        return {(commit.key, commit.status) for flow in one.flows for commit in flow.commits}

    return commits(state) == commits(to) and len(state.doubts) == len(to.doubts) and not waits(to)


def retract(state: Checkpoint, to: Checkpoint) -> Checkpoint:
    earlier = copy(to if may_retract(state, to) else state)
    earlier.serial = state.serial  # No job's key is used twice.
    return earlier


def silence(turn: Turn) -> None:
    state = turn.state
    if state.question and state.question.kind in ("job", "signal"):
        turn.quiet = True
    elif state.silences < MOST_SILENCES:
        turn.lines.append(Line(turn.graph.lines("still_there", state.silences), passing=True))
        state.silences += 1
    else:
        turn.tell("nobody_there")
        flows.end(turn)


def reopen(turn: Turn, event: Reopened) -> None:
    state = turn.state
    state.ended, state.transfer, state.silences, state.misses, state.at = False, None, 0, 0, turn.now
    if event.afresh:
        state.stack = [flow for flow in state.stack if flow.committing]
        state.kept, state.finished, state.question, state.idle = {}, None, None, "how_can_i_help"
    # The flow that ended the call would only end it again.
    while state.flow and advance(Turn(turn.graph, copy(state), turn.now)) is None:
        flows.finish(turn, completed=False)
    if event.unanswered:
        turn.tell("nobody")
