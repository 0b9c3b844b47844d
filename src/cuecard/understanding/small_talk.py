"""Pleasantries beside a request. They are cut out, so that "how are you today?" names no day and asks nothing."""

from .phrases import PLEASANTRY, phrase
from .situation import Situation

_BARE_GREETING = phrase(
    r"(?<=^.)(?:(?:hi|hey|hello|oh) )?(?:morning|afternoon|evening)(?=,\w+ \w+ \w+)"
    r"(?! (?:any\w*|on|next|this (?!is)\w+|if|or|please|ideally|preferably|\w+day|tomorrow|around|after|before|\d+)\b)"
)


def without_small_talk(heard: Situation) -> str | None:
    """The rest of the words, if there is small talk and anything besides."""
    speech = heard.speech
    matches = speech.find(PLEASANTRY)
    if not heard.active and not heard.scene.state.finished:  # Later, it would be the part of the day that they want.
        matches = speech.find(_BARE_GREETING) + matches
    if heard.free_text:  # A message may well pass one on.
        matches = [match for match in matches if match.start <= 4 and heard.speech.at(0) in ("hi", "hey", "hello")]
    if not matches or heard.question.kind == "talk" or sum(m.end - m.start for m in matches) == len(speech):
        return None
    text = speech.text
    for match in reversed(matches):
        rest = speech.tokens[match.end].start if match.end < len(speech) else len(speech.text)
        text = text[: speech.tokens[match.start].start] + text[rest:]
    return text
