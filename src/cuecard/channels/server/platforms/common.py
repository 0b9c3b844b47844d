"""What the platforms' protocols have in common."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from cuecard.graph.codec import digest
from cuecard.runtime.floor import Floor

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_WITHHELD = ("+266696687", "+7378742833", "+2562533", "+8656696")  # ANONYMOUS and the like, on a keypad


class Exchange(NamedTuple):
    heard: str | None  # what the agent last said, as far as it was played
    text: str  # all that the caller has said since
    mark: str  # the same for every version of those words

    def tell(self, floor: Floor) -> None:
        if self.text.strip(". …"):
            floor.exchange(*self)
        else:
            floor.silence(self.heard)


def last_exchange(transcript: Iterable[tuple[bool, str]]) -> Exchange:
    """From a whole call's lines, each with whether the caller said it."""
    lines = [(caller, text.strip()) for caller, text in transcript if text.strip()]
    turns = [(caller, " ".join(text for _, text in run)) for caller, run in groupby(lines, lambda line: line[0])]
    text = turns.pop()[1] if turns and turns[-1][0] else ""
    heard = turns[-1][1] if turns else None
    # A platform may still be correcting its record of the agent's words, so those cannot name the exchange.
    earlier = len(turns[-2][1]) if len(turns) > 1 else 0
    return Exchange(heard, text, digest(len(turns), earlier) if turns else digest(text.lower()[:3]))


def phone_number(claimed: object) -> str | None:
    """Only a real number counts as caller id. A SIP or browser caller chooses their own name."""
    is_number = isinstance(claimed, str) and re.fullmatch(r"\+\d{7,15}", claimed) and claimed not in _WITHHELD
    return str(claimed) if is_number else None


def other_party(direction: str | None, origin: str | None, destination: str | None) -> str | None:
    return phone_number(destination if (direction or "").startswith("outbound") else origin)


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def without_markup(text: str) -> str:
    """For platforms that act on tags in a reply but define no way to escape them."""
    return printable(text).translate(str.maketrans("<>", "  "))
