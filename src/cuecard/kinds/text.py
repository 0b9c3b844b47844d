"""Free text: the caller's own words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .kind import Context, Kind, Mention, Reading, Sure
from .language.speech import Pattern, Speech

_HESITATION = Pattern(
    r"umm?|uh|erm?|hmm|oh|(?:like|as) i said|good question|so basically"
    r"|(?:ok|okay|well|so|hi|hello|hey)(?: there)?(?=,)"
)


@dataclass(frozen=True, kw_only=True)
class TextKind(Kind):
    opening: bool = False  # take the words that started the flow, and ask only when there were none

    open_ended = True

    @cached_property
    def _named(self) -> Pattern:
        first, *rest = map(re.escape, Speech(self.about.label).figures)
        # "The timeline or deadline" gives it a second name.
        others = re.findall(r"\bor (\w+)", self.about.description.lower())
        label = "(?:" + "|".join([first + "".join(f"(?: {word})?" for word in rest), *others]) + ")"
        return Pattern(
            rf"(?:(?:change|make|set|update) )(?:the|my|our) {label}s?(?: to(?: be)?)?"
            rf"|(?:(?:the|my|our) (?:\w+ )?|(?<=^.)|(?<=^.no.)|(?<=,)){label}s? (?:is|are|will be|would be"
            r"|should be)"
            r"(?: (?:wrong|incorrect|not right) (?:it should be|its|it is|make it)|(?! (?:wrong|incorrect)$))"
            r"(?: actually| really)?"
        )

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        """The words after "the goal is", or the whole answer. The reader cuts them where another field starts."""
        for match in speech.find(self._named):
            if match.end < len(speech):
                yield Mention(match.start, len(speech), match.end, Sure.LIKELY)
        if context.asked and len(speech):
            start = 0
            while (lead := speech.match(_HESITATION, start)) and lead.end < len(speech):
                start = lead.end
            yield Mention(0, len(speech), start, Sure.BARE)

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        mention = mentions[-1]
        end = mention.end
        while (
            end > mention.data and end < len(speech) and speech.at(end - 1) in ("and", "but", "oh", "actually", "also")
        ):
            end -= 1
        if end <= mention.data:
            return None
        # Up to the next token, so that a closing bracket or a percent sign is kept.
        stop = speech.tokens[end].start if end < len(speech) else len(speech.text)
        start = speech.tokens[mention.data].start if mention.data else 0
        return Reading(speech.text[start:stop].rstrip(" ,.;"))

    def suggestions(self, context: Context) -> list[str]:
        return list(self.about.examples)
