"""Digits from a phone's keypad."""

from cuecard.runtime.conversation import Conversation
from cuecard.runtime.proposal import Utterance

from .cues import answers

_FOR_YES_OR_NO = {"1": "yes", "2": "no", "0": "0"}
_FURTHER = ("0", "1", "15")  # enough to show that a count, or a date with a short year, could go on


async def whole_answer(conversation: Conversation, digits: str) -> str | None:
    """What to submit, once no further digit could belong to the answer."""
    scene = conversation.machine.scene()
    if scene.suggestions == ["Yes", "No"]:
        return _FOR_YES_OR_NO.get(digits, "?")  # which has the question repeated
    if scene.question.kind != "field":
        return digits if len(scene.question.options) < 10 or len(digits) > 1 else None

    async def fits(typed: str) -> bool:
        return answers(await conversation.consider(Utterance(typed, keyed=True)))

    if not await fits(digits):
        return None
    for more in _FURTHER:
        if await fits(digits + more):
            return None
    return digits
