"""Hearing the built-in repairs and the keypad."""

from cuecard.engine.commands import Command, Repair
from cuecard.kinds.language.lexicon import GLUE
from cuecard.kinds.language.speech import Match
from cuecard.kinds.number import NumberKind

from . import phrases
from .assent import yes_or_no
from .sheet import Sheet
from .situation import Situation, vocabulary

_COURTESIES = ("hello", "thanks", "goodbye", "that_is_all")
_TIMELY = ("morning", "afternoon", "evening", "later", "earliest", "anytime")
_GIVES_UP = phrases.phrase(r"(?:as it is|leave it|forget it|any more|anymore|dont bother)$")
_MAY_AGREE = ("good", "fine", "ok", "okay", "it", "thats", "that", "is")


def keypad(heard: Situation) -> Command | None:
    key, kind = heard.speech.text.rstrip("#"), heard.question.kind
    if key == "0" and kind in ("open", "consent", "offer", "choice"):
        return Repair("person")
    # At a read-back a digit could also be a time or a number, unless the keypad was just offered.
    offered = heard.asks_a_bool or kind == "offer" or (kind == "consent" and heard.scene.state.misses > 1)
    return heard.plain_answer(key == "1") if offered and key in ("1", "2") else None


def repair_alone(heard: Situation) -> Command | None:
    """A set phrase with nothing else of substance. Beside other words it is only accounted for."""
    speech, kind = heard.speech, heard.question.kind
    trial, names = Sheet(speech, frozenset() if heard.free_text else heard.sheet.familiar), []
    for name, pattern in phrases.ALONE.items() if speech.has(phrases.ANY_ALONE) else ():
        for match in speech.find(pattern):
            if trial.is_free(match.start, match.end) and not _is_literal(heard, name, match):
                trial.mark(match.start, match.end)
                names.append(name)
    if not names or (kind == "consent" and names[0] in ("thanks", "that_is_all") and len(names) == 1):
        return None
    marks, name, answer = list(trial.used), names[0], yes_or_no(trial)
    courtesy = name in _COURTESIES
    rest = [word for word, used in zip(speech.figures, trial.used, strict=True) if not used and word not in GLUE]
    closes = name == "that_is_all" and not any(word[0].isdigit() for word in rest)
    substance = trial.leftover() or any((courtesy and not closes) or w[0].isdigit() or w in _TIMELY for w in rest)
    # "None of those work, just leave it" ends on what the caller has decided.
    gives_up = [name for name in names if name in ("never_mind", "cancel")]
    if (
        gives_up
        and marks[-1]
        and names[-1] in gives_up
        and heard.active
        and not heard.free_text
        and speech.has(_GIVES_UP)
    ):
        return Repair(gives_up[-1])
    if kind == "consent" and not substance and (name, answer) in (("never_mind", "yes"), ("goodbye", "no")):
        return Repair(name if answer == "no" else "carry_on")  # "Never mind, that's fine" keeps what was read back.
    greets_and_asks = name == "hello" and any(not trial.used[span.start] for span in trial.questions)
    if closes and heard.wants_yes_or_no and kind != "consent" and not substance and answer != "yes":
        return heard.plain_answer(False)
    answers = answer and courtesy and (heard.wants_yes_or_no or (answer == "no" and name in ("hello", "thanks")))
    answers = answers or (answer and heard.wants_yes_or_no and name == "one_more_thing")
    if not (substance or greets_and_asks or answers):
        return Repair(name)
    if not heard.free_text and (courtesy or kind != "consent"):
        heard.sheet.used = [
            used and not (courtesy and word in _MAY_AGREE) for word, used in zip(speech.words, marks, strict=True)
        ]
    return None


def _is_literal(heard: Situation, name: str, match: Match) -> bool:
    """ "Cancel it" drops a task, unless cancelling is the task, or is another one that the agent has."""
    said, plan = match.found[0], heard.scene.graph.plan
    if name == "cancel" and said.startswith("cancel"):
        names_a_thing = heard.speech.at(match.end) in ("my", "our", "an", "a", "another") or len(heard.speech) > 3
        is_a_task = any("cancel" in vocabulary(plan, node.name) for node in plan.intents)
        return (
            "cancel" in heard.sheet.familiar
            or len(heard.speech) > 8
            or (is_a_task and names_a_thing)
            or not heard.active
        )
    if heard.speech.text[heard.speech.tokens[match.end - 1].end :][:1].isdigit():
        return True  # the "ta" of the code TA65
    if said.startswith("say th") and not said.endswith(("again", "back", "time")):  # "Say the 15th"
        return heard.speech.at(match.end - 1)[0].isdigit() or heard.speech.noun_at(match.end)
    if name == "help":
        return len(heard.sheet.questions) > 1  # Each may have an answer of the author's.
    if said == "just the one":
        return isinstance(heard.asked_kind, NumberKind)
    if said == "wait" and not heard.active:
        return "want" in heard.speech.words
    if name == "dont_know" and not heard.active:
        return heard.speech.at(match.end) in ("when", "what", "where", "which", "if", "whether", "my")
    if name == "not_yet":
        return heard.question.kind != "consent"
    return name == "that_is_all" and said.endswith("it") and heard.question.kind == "consent"


def repairs_anywhere(heard: Situation) -> list[Command]:
    speech, repairs = heard.speech, list[Command]()
    trial = Sheet(speech)
    for name, pattern in phrases.ANYWHERE.items():
        for match in speech.find(pattern):
            denied = phrases.NEGATION.intersection(speech.before(match.start, 4).split()) - {"cant"}
            if trial.is_free(match.start, match.end) and not denied:
                trial.mark(match.start, match.end)
                repairs += [Repair(name)] * (Repair(name) not in repairs)
    if not repairs or (heard.free_text and len(trial.leftover()) > 1):
        return []
    heard.sheet.used = [a or b for a, b in zip(heard.sheet.used, trial.used, strict=True)]
    return repairs
