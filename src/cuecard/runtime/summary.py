"""What the store notes beside each checkpoint, so that conversations can be listed without opening them."""

from typing import Literal

from cuecard.engine import jobs
from cuecard.engine.checkpoint import Checkpoint
from cuecard.engine.events import Event, HungUp, Silence
from cuecard.stores import Summary


def summary(id: str, agent: str, before: Checkpoint | None, event: Event, state: Checkpoint, private: bool) -> Summary:
    node = state.flow.visit.node if state.flow else None
    field = state.question.field if state.question else None
    outcome: Literal["open", "finished", "transferred", "left"] = "open"
    if state.transfer:
        outcome = "transferred"
    elif state.ended:
        walked_away = isinstance(event, HungUp | Silence) and (state.flow or state.idle == "how_can_i_help")
        outcome = "left" if walked_away else "finished"
        field = before.question.field if before and before.question else None
    elif state.flow is None and state.idle == "anything_else":
        outcome = "finished"
    stuck = ".".join(filter(None, [node, field])) if before and state.misses > before.misses else None
    busy, now = jobs.is_busy(state), event.now.timestamp()
    return Summary(id, agent, state.number, now, now, outcome, node, field, stuck, busy, private)
