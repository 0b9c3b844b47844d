"""The caller's turn, which may arrive in pieces and in several versions."""

import asyncio
from dataclasses import dataclass, field

from cuecard.engine.checkpoint import Checkpoint
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.proposal import Utterance

from .playback import Playback

LOOKS_BACK = 12  # checkpoints, for the caller's last turn


@dataclass
class Turn:
    text: str
    playback: Playback  # what the agent had said before it
    mark: str | None = None  # a platform's name for this exchange, if it sends the whole utterance each time
    parts: tuple[str, str] = ("", "")  # the words before its latest transcript, and that transcript
    keyed: bool = False
    before: Checkpoint | None = None  # what to go back to, once a version of it has been kept
    at: float = field(default_factory=lambda: asyncio.get_running_loop().time())

    def utterance(self, number: int) -> Utterance:
        """Two servers that get the same request give it the same id."""
        id = self.mark and f"{self.mark}@{number}"
        return Utterance(self.text, (), id, self.playback.hearing(), self.keyed)


async def last_turn(conversation: Conversation, pace: float) -> Turn | None:
    """From the store, for a process that did not take it."""
    moments = await conversation.history(conversation.machine.state.number - LOOKS_BACK)
    last = next((moment for moment in reversed(moments) if moment.event in ("heard", "retracted")), None)
    if not (last and last.request):
        return None
    before = await conversation.checkpoint(last.number - 1)
    changed = {change.field for moment in moments if moment.number >= last.number for change in moment.changes}
    _put_back(conversation.machine.agent.graph.plan.sensitive - changed, before, conversation.machine.state)
    return Turn(last.heard or "", Playback.of(before, pace), last.request.partition("@")[0], before=before)


def _put_back(names: set[str], past: Checkpoint, state: Checkpoint) -> None:
    """History has no sensitive values, and going back to it must not lose those that earlier turns gave."""
    flows = {flow.id: flow.values for flow in state.flows}
    for then, now in [(past.kept, state.kept), *((flow.values, flows.get(flow.id, {})) for flow in past.flows)]:
        then.update({name: slot for name, slot in now.items() if name in names})
