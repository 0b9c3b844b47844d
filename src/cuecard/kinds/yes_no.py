"""Yes and no. The reader decides what an answer is; this kind hears it inside a sentence about the field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .kind import Context, Kind, Mention, Sure
from .language.lexicon import stem
from .language.speech import Speech

_NEGATED = re.compile(r"\b(?:no|not|dont|doesnt|havent|isnt|arent|never|without|wont)\b")


@dataclass(frozen=True, kw_only=True)
class YesNoKind(Kind):
    hint = "hint_yes_no"

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        """Asked about `insured`, "I'm not insured" is a no."""
        label = [stem(word) for word in self.about.label.split() if word not in ("is", "has", "wants", "needs")]
        for start in range(len(speech) - len(label) + 1):
            if label and speech.stems[start : start + len(label)] == label:
                denied = _NEGATED.search(speech.before(start, 4))
                yield Mention(start, start + len(label), not denied, Sure.BARE)

    def say(self, value: bool, context: Context) -> str:
        return "yes" if value else "no"

    def suggestions(self, context: Context) -> list[str]:
        return ["Yes", "No"]
