"""One utterance through the parsers and the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cuecard.engine.commands import Answer, Change, Choose, Command, Either, No, Repair, Set, Start, Talk, Yes, sets_in
from cuecard.engine.scene import Listener, Scene
from cuecard.graph.codec import plain
from cuecard.kinds import Speech, Sure
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.language.lexicon import is_ordinary
from cuecard.kinds.number import NumberKind
from cuecard.kinds.text import TextKind

from . import free_text, rounds, set_phrases
from .asides import read_asides, still_values, unexplained, wants_the_impossible
from .assent import is_unconditional, yes_or_no
from .meaning import Meanings, Sense
from .phrases import ANYWHERE, WANTS_CHANGE, phrase
from .picking import read_pick
from .sheet import WANTS, Sheet, Span
from .situation import Situation, stems_of
from .small_talk import without_small_talk
from .topics import SURE, Topics, first_tried
from .values import Found, read_change, read_values

LONGEST = 2000  # characters in one utterance
MOST_ALTERNATIVES = 5
GUESSES = (Repair("unknown"), Repair("question"), Repair("missed_part"))  # what a model's reading may replace
_STRINGS = phrase(r"if(?! you| possible| that| she| he)|unless|except|provided|as long as|with(?! my| the| that)|half")
_PLAIN = frozenset(
    "yes yeah yep no nope ok okay sure please thanks thank you thats that is right perfect great fine".split()
)
_STILL_WANTS = phrase(r"(?:i|we) (?:do|still|also) (?:want|need)(?! to (?:go|run|think))")
_ASKS_FOR_MORE = phrase(
    r"y+e+s+|yeah?|yah?|yep|yup|yeh|y|aye|sure|please|si|oui|ja|(?:i|we) (?:do|have|would)|there is|absolutely"
)
_BYGONE = phrase(r"yesterdays?|last night|ago|visited")


class InputError(ValueError):
    """An utterance is refused. The conversation is unchanged."""


@dataclass
class Understood:
    commands: list[Command]
    settled: bool  # the parsers and the encoder account for all of it, so no model is needed
    sheet: Sheet
    listeners: list[Listener]
    candidates: list[Sense]  # what the encoder found nearest, if it was asked
    private: bool  # it may hold a sensitive value

    @property
    def known(self) -> set[str]:
        """The fields that the parsers have read in these words. Free text is left for a model to divide."""
        fields = {one.field.name for one in self.listeners if not isinstance(one.field.kind, TextKind)}
        return fields.intersection(command.field for command in self.commands if isinstance(command, Set))


def check_size(text: str, alternatives: Sequence[str] = ()) -> None:
    if (longest := max(map(len, [text, *alternatives]))) > LONGEST:
        raise InputError(f"That message has {longest:,} characters, and the limit is {LONGEST:,}. Send it in parts.")


@dataclass(slots=True)
class _Parts:
    """What each parser has found in an utterance that may mean several things."""

    repairs: list[Command]
    choice: Choose | None
    next_round: list[Command]
    found: list[Found]
    answer: str | None
    unconditional: bool
    unexplained: list[Span]


class Parsed:
    """An utterance between the parsers and the encoder."""

    def __init__(self, text: str, scene: Scene, alternatives: Sequence[str] = ()) -> None:
        check_size(text, alternatives)
        heard = Situation(Speech(text), scene, alternatives[:MOST_ALTERNATIVES])
        if rest := without_small_talk(heard):
            heard = Situation(Speech(rest), scene, alternatives[:MOST_ALTERNATIVES])
        self._heard, self._found = heard, _as_a_whole(heard) or _in_parts(heard)

    @property
    def left(self) -> list[str]:
        """The texts that the encoder is about to be asked for first."""
        spans = self._found.unexplained if isinstance(self._found, _Parts) else []
        return [self._heard.sheet.text(span) for span in first_tried(self._heard, spans)] if spans else []

    def understood(self, meanings: Meanings | None, *, can_talk: bool = False) -> Understood:
        heard, scene, found, topics = self._heard, self._heard.scene, self._found, Topics()
        if isinstance(found, _Parts):
            topics = read_asides(heard, meanings, found.unexplained, can_talk=can_talk)
            found = _together(heard, found, topics)
        if isinstance(found, list):
            commands, settled = _talk(heard, found, can_talk) or _rest(heard, found, meanings)
        else:
            commands, settled = [found], True
        named = {one.field for one in sets_in(commands)}
        secret = scene.graph.plan.sensitive
        private = bool(secret) and (
            not secret.isdisjoint({*named, heard.question.field}) or _may_hold_a_secret(heard, commands)
        )
        model_leads = named and (node := scene.node) and node.lead == "model" and len(scene.missing) > 1
        settled = private or (settled and (topics.sure or heard.free_text) and not model_leads)
        return Understood(commands, settled, heard.sheet, heard.listeners, topics.candidates, private)


def read(
    text: str, scene: Scene, meanings: Meanings | None, alternatives: Sequence[str] = (), *, can_talk: bool = False
) -> Understood:
    return Parsed(text, scene, alternatives).understood(meanings, can_talk=can_talk)


def _may_hold_a_secret(heard: Situation, commands: list[Command]) -> bool:
    """A PIN that comes a question early is no value, and is still not for history or a model."""
    for listener in heard.listeners:
        if (kind := listener.field.kind) and listener.field.declared.sensitive and not kind.open_ended:
            for mention in kind.find(heard.speech, replace(listener.context, asked=True)):
                if mention.sure is Sure.CERTAIN and (
                    heard.sheet.is_free(mention.start, mention.end) or any(_is_refused(heard, c) for c in commands)
                ):
                    return True
    return False


def _is_refused(heard: Situation, command: Command) -> bool:
    if not isinstance(command, Set):
        return False
    if not command.complete or not (listener := heard.listener(command.field)):
        return not command.complete
    known = {one.field.name: one.data for one in heard.listeners if one.data is not None}
    try:
        listener.field.form.check(command.field, {**known, command.field: command.value})
    except Exception:  # The engine says why.
        return True
    return False


def _as_a_whole(heard: Situation) -> Command | None:
    """Utterances that mean just one thing."""
    if not len(heard.speech):
        return Repair("repeat" if "?" in heard.speech.text else "unknown")
    command = set_phrases.keypad(heard) or set_phrases.repair_alone(heard)
    if command is None and rounds.is_about_an_earlier_item(heard):
        return Repair("earlier_item")
    if heard.free_text and command in (None, Repair("that_is_all")) and not heard.speech.has(ANYWHERE["why"]):
        return free_text.not_an_answer(heard) or command
    return command


def _in_parts(heard: Situation) -> _Parts | list[Command]:
    sheet, kind = heard.sheet, heard.question.kind
    repairs = set_phrases.repairs_anywhere(heard)
    if repairs and heard.free_text:
        return repairs
    # A plain "yes please" or "no thanks" is most read-backs' answer, and holds no value or pick.
    bare = heard.asked is None and _PLAIN.issuperset(heard.speech.words)
    choice = None if bare else read_pick(heard)
    repairs += rounds.one_at_a_time(heard)
    next_round = rounds.next_round(heard)
    aside = heard.free_text and free_text.asks_the_agent(heard)
    found = [] if aside or bare else read_values(sheet, heard.listeners, open_to_change=kind not in ("field", "which"))
    if Repair("person") in repairs:
        sheet.mark(*heard.whole)
        return [*(one.command for one in found if isinstance(one.command, Set)), *repairs]
    answer = None if heard.free_text else yes_or_no(sheet, read_back=kind == "consent")
    # Judged before the encoder explains anything away: "yes, provided parking is free" is no side question.
    unconditional = (
        answer == "yes"
        and kind == "consent"
        and is_unconditional(sheet, heard.asked_words, paused=heard.question.paused)
    )
    left = unexplained(heard, found, answered=bool(found or choice or answer or repairs or next_round))
    return _Parts(repairs, choice, next_round, found, answer, unconditional, left)


def _together(heard: Situation, parts: _Parts, topics: Topics) -> list[Command]:
    sheet, kind, choice, answer = heard.sheet, heard.question.kind, parts.choice, parts.answer
    values = still_values(heard, parts.found, topics)
    commands: list[Command] = [*parts.next_round, *(rounds.one_more(heard, values) or (one.command for one in values))]
    for topic in topics.found if answer == "yes" else ():
        # A yes is not held up, nor a task begun, for the sake of a guess at the words beside it.
        if parts.unconditional and isinstance(topic.command, Either):
            topic.command = Repair("question")
        elif kind == "open" and isinstance(topic.command, Start) and topic.score < SURE and _is_empty(topic.command):
            topic.command = Repair("carry_on")
    if not (commands or choice or topics.found) and heard.scene.flow:
        commands += filter(None, [read_change(sheet, heard.listeners, invited=kind == "change" or answer == "no")])
    commands += filter(None, [choice])
    if answer == "yes" and kind == "consent" and not parts.unconditional:
        explained = topics.found or heard.question.paused or any(_changes(heard, other) for other in commands)
        commands += [Repair("carry_on" if explained else "unsure")]
    elif answer and not parts.next_round:
        commands += _answer(heard, answer == "yes", commands)
    if not (commands or topics.found) and wants_the_impossible(heard):
        sheet.mark(*heard.whole)
        commands.append(Repair("cannot"))
    return [*commands, *(topic.command for topic in topics.found), *parts.repairs]


def _is_empty(start: Start) -> bool:
    """Whether it has no value but the very words that began it."""
    return bool(start.values) and all(value.value == value.quote for value in start.values)


def _answer(heard: Situation, yes: bool, others: list[Command]) -> list[Command]:
    if heard.question.kind == "open" and heard.scene.state.idle == "anything_else":
        if not yes and heard.speech.has(_STILL_WANTS):
            return [Yes()]
        if yes and not heard.speech.has(_ASKS_FOR_MORE):
            return [Repair("carry_on")]  # "Perfect" is about what was just done.
    if heard.asks_a_bool and heard.asked:
        told = any(isinstance(other, Set) and other.field == heard.asked.field.name for other in others)
        # "No, make that a large" corrects the pizza, and does not yet say whether there are more.
        corrects = not yes and others and (heard.speech.has(WANTS_CHANGE) or "make" in heard.speech.words)
        return [] if told or corrects else [heard.plain_answer(yes)]
    counts = isinstance(heard.asked_kind, NumberKind) and heard.question.kind == "field"
    if not yes and counts and heard.asked and len(heard.speech) == 1:
        return [Set(heard.asked.field.name, heard.speech.text, options=[0], by="guess")]
    return [heard.plain_answer(yes)]


def _changes(heard: Situation, command: Command) -> bool:
    if isinstance(command, Set):
        return (listener := heard.listener(command.field)) is None or command.value != listener.data
    return command.positions != [heard.question.picked] if isinstance(command, Choose) else True


def _talk(heard: Situation, commands: list[Command], can_talk: bool) -> tuple[list[Command], bool] | None:
    """In an open conversation, whatever is not for the graph is for the model."""
    for_graph = any(
        isinstance(c, Start | Either | Answer | Repair) or (isinstance(c, Set) and c.correction) for c in commands
    )
    if heard.question.kind != "talk" or for_graph or (commands == [No()] and not heard.sheet.leftover()):
        return None
    heard.sheet.mark(*heard.whole)
    if can_talk:
        return [Talk(heard.speech.text)], True
    # With no model, there is no more to say here than the answers hold.
    return [Repair("carry_on")] if commands == [Yes()] else [Repair("question"), Repair("that_is_all")], True


def _rest(heard: Situation, commands: list[Command], meanings: Meanings | None) -> tuple[list[Command], bool]:
    """Say what could not be understood, and whether a model might do better."""
    sheet, speech, kind = heard.sheet, heard.speech, heard.question.kind
    doubtful = len(commands) == 1 and isinstance(commands[0], Either) and isinstance(commands[0].commands[0], Start)
    if (not commands or doubtful) and meanings and (choice := _by_meaning(heard, meanings, 0.45 if doubtful else 0.35)):
        return [choice], False
    valued = any(isinstance(command, Set | Choose | Change | Either) for command in commands)
    unanswered = [] if Repair("unsure") in commands else _unanswered(heard, valued, anything=bool(commands))
    leftover = [] if Yes() in commands and kind == "consent" else sheet.leftover()
    if unanswered:
        # A plain question that no answer is near needs no model. A request, or one with a value in it, may.
        requests = any(speech.words[span.start] in ("can", "could", "may", "would") for span in unanswered)
        mixed = valued and not all(sheet.is_free(*span) for span in unanswered)
        odd = [i for i in leftover if not sheet.in_question(i) or _is_foreign_or_a_number(speech, i)]
        return [*commands, Repair("question")], not (mixed or odd or (requests and leftover))
    if not commands:
        polite = not leftover and heard.active and len(speech) > 2
        # "I'd like a loan" only says what an agent that does one thing is there for.
        restates = heard.active and speech.has(WANTS) and not stems_of(heard.scene.graph.name).isdisjoint(speech.stems)
        return [Repair("carry_on" if polite or restates else "unknown")], not leftover
    strings = any(0 <= index - match.end < 3 for match in speech.find(_STRINGS) for index in leftover[:20])
    if kind != "consent" and (strings or any(":" in speech.figures[index] for index in leftover)):
        commands = [*commands, Repair("missed_part")]
    # "I booked it yesterday" may not be the field's day, and a long answer may hold other fields' too.
    several = len(heard.scene.missing) > 1 and len(speech) > 12 if heard.free_text else valued and speech.has(_BYGONE)
    return commands, not (leftover or several or Repair("unsure") in commands)


def _unanswered(heard: Situation, valued: bool, *, anything: bool) -> list[Span]:
    sheet = heard.sheet
    spans = [
        span
        for span in sheet.questions
        if not sheet.used[span.start]
        and (sheet.inquires(span) or (sheet.leftover(*span) and sheet.is_free(*span)))
        and not (valued and not sheet.leftover(*span))
    ]
    return spans or [heard.whole] * (not anything and heard.speech.text.endswith("?") and bool(sheet.leftover()))


def _is_foreign_or_a_number(speech: Speech, index: int) -> bool:
    return (len(speech.words[index]) > 7 and not is_ordinary(speech.words[index])) or speech.figures[index][0].isdigit()


def _by_meaning(heard: Situation, meanings: Meanings, least: float) -> Set | None:
    """ "My teeth need a scrub" may mean a cleaning. It is put to the caller before it is used."""
    kind = heard.asked_kind
    if not (heard.asked and isinstance(kind, ChoiceKind) and Sheet(heard.speech).leftover()) or heard.sheet.questions:
        return None
    phrases = [kind.phrases(choice) for choice in kind.choices[:50]]
    (best, index), *others = meanings.closest(heard.sheet.text(heard.whole), phrases)
    if best < least or (others and best - others[0][0] < 0.05):
        return None
    return Set(heard.asked.field.name, heard.speech.text, options=[plain(kind.choices[index])], by="encoder")
