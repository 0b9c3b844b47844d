"""What words say about whose turn it is, apart from what they mean."""

import re

from cuecard.engine.commands import Repair, sets_in
from cuecard.engine.effects import Changed, Record
from cuecard.graph.lines import QUESTIONS
from cuecard.kinds import Speech
from cuecard.kinds.text import TextKind
from cuecard.runtime.proposal import Proposal

_MURMURS = frozenset(
    "m mm mmm mhm mhmm mmhm mmhmm hm hmm uh huh um uhhuh ah oh yeah yea yay ya yah yep yup ok okay right".split()
)
_AGREEMENT = _MURMURS | set("yes sure alright all i see got it great good fine perfect cool thanks thank you".split())
_PARTING = _AGREEMENT | set(
    "bye goodbye too have a nice day take care cheers very much so no thats and to the same lovely one night".split()
)
_OBJECTIONS = frozenset("no nope wait stop hang hold dont actually sorry wrong".split())
_YES_OR_NO = frozenset("yes yeah yep no nope ok okay".split())
_DANGLING = frozenset(
    """
    a an and about around at because before after between but by called dot dr except for from half if im in is its
    like maybe my need next of on or past quarter so the thee this to uh um er unless until want with
    double triple make
    """.split()
)
_MAY_GO_ON = frozenset("actually nineteen twenty forty fifty sixty seventy eighty ninety hundred".split())
_FALSE_STOP = re.compile(rf"\b({'|'.join(_DANGLING)})[,.?!…]+(?= )", re.IGNORECASE)
_CLOSING = frozenset(
    "please thanks then instead again works good fine great ok okay yes yeah too people oclock".split()
)
_WHOLE = ("it is", "id like to", "i want to")  # They end on such a word, and may be a plain yes.


def is_murmur(text: str) -> bool:
    """A listener's noise, which is hardly ever an answer while the agent still speaks."""
    return _MURMURS.issuperset(Speech(text).words)


def is_agreement(text: str) -> bool:
    return _AGREEMENT.issuperset(Speech(text).words)


def is_parting(text: str) -> bool:
    return _PARTING.issuperset(Speech(text).words)


def objects(text: str) -> bool:
    return not _OBJECTIONS.isdisjoint(Speech(text).words[:2])


def joined(first: str, second: str) -> str:
    """A recogniser ends each piece as if it were a sentence."""
    first = first.rstrip(" .…-")
    whole = f"{first}{',' * (first.lower() in _YES_OR_NO)} {second}" if first and second else first or second
    return _FALSE_STOP.sub(r"\1", whole)


def is_unfinished(proposal: Proposal) -> bool:
    """Knowing the question, whether the caller is likely to go on: "Tuesday at", or six digits of ten."""
    text, commands, scene = proposal.utterance.text, proposal.decision.commands, proposal.scene
    values = [*sets_in(commands)]
    free_text = {one.field.name for one in scene.listeners() if isinstance(one.field.kind, TextKind)}
    # "It's for my son", when asked for a day
    beside_the_point = scene.question.kind == "field" and all(
        one.field != scene.question.field and not one.correction for one in values
    )
    return (
        _trails_off(text, [one.quote for one in values], yes_or_no=scene.suggestions == ["Yes", "No"])
        or any(one.problem in QUESTIONS or one.field in free_text for one in values)
        or (bool(values) and beside_the_point)
        or any(Repair(name) in commands for name in ("unknown", "unsure", "question"))
        or commands in ([Repair("carry_on")], [Repair("hello")])
    )


def _trails_off(text: str, quotes: list[str], *, yes_or_no: bool) -> bool:
    *_, third, before, last = ["", "", "", *_words(text)]
    if yes_or_no and f"{third} {before} {last}".endswith(_WHOLE):
        return False
    quoted = {word for quote in quotes for word in _words(quote)}
    # A word that is cut short is often misheard: "Tuesday at" comes as "Tuesday it".
    stray = before in quoted and last not in quoted and last not in _CLOSING
    return (
        stray
        or last in _DANGLING
        or last in _MAY_GO_ON
        or (before, last) == ("make", "it")
        or text.rstrip().endswith(("...", "…", "-"))
    )


def _words(text: str) -> list[str]:
    """As they were said, with no number read."""
    return re.findall(r"\w+", re.sub("['’]", "", text.lower()))


def commits(proposal: Proposal) -> bool:
    return any(isinstance(effect, Record) for effect in proposal.effects)


def answers(proposal: Proposal) -> bool:
    asked = proposal.scene.question.field
    return any(isinstance(effect, Changed) and effect.field == asked for effect in proposal.effects)
