"""One utterance through the parsers and the encoder."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from cuecard.engine.commands import Answer, Change, Choose, Command, Either, No, Repair, Set, Start, Talk, Yes
from cuecard.engine.hearing import cleared_by
from cuecard.engine.scene import Listener, Scene
from cuecard.graph.codec import plain
from cuecard.kinds import Context, Speech
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.language.days import Days
from cuecard.kinds.language.lexicon import GLUE, is_ordinary
from cuecard.kinds.language.speech import Match
from cuecard.kinds.text import TextKind
from cuecard.kinds.when import Draft, WhenKind
from cuecard.kinds.yes_no import YesNoKind

from . import phrases
from .assent import is_unconditional, yes_or_no
from .meaning import Meanings, Sense
from .picking import labels_of, pick
from .sheet import Sheet, Span
from .topics import Topics, read_topics, start_of, vocabulary
from .values import Found, read_change, read_values

LONGEST = 2000  # characters in one utterance
MOST_ALTERNATIVES = 5
GUESSES = (Repair("unknown"), Repair("question"), Repair("missed_part"))  # what a model's reading may replace
_STRINGS = phrases.phrase(r"if|unless|but|also|except|provided|as long as")
_BYGONE = phrases.phrase(r"yesterdays?|last night|ago|visited")
_EDITS = phrases.phrase(r"add|drop|remove|without|no|extra|put|take|on (?:it|that|there)|too|as well")
_CORRECTS = phrases.phrase(r"actually|instead|change|meant|make (?:it|that|the)|(?:first|last|that) one")
_NEXT_ITEM = phrases.phrase(r"(?:and|plus)(?: also| then)?(?= (?:a|an|one|another) )")
_RELATIVE = phrases.phrase(r"earlier|later|sooner")


class InputError(ValueError):
    """An utterance is refused. The conversation is unchanged."""


@dataclass
class Understood:
    commands: list[Command]
    settled: bool  # the parsers and the encoder account for all of it, so no model is needed
    sheet: Sheet
    listeners: list[Listener] = field(default_factory=list)
    candidates: list[Sense] = field(default_factory=list)
    private: bool = False  # it may hold a sensitive value
    encoded: bool = False


def check_size(text: str, alternatives: Sequence[str] = ()) -> None:
    if (longest := max(map(len, [text, *alternatives]))) > LONGEST:
        raise InputError(
            f"That message has {longest:,} characters, and the limit is {LONGEST:,}. Send it in shorter parts."
        )


def read(
    text: str, scene: Scene, meanings: Meanings | None, alternatives: Sequence[str] = (), *, can_talk: bool = False
) -> Understood:
    check_size(text, alternatives)
    return _Reading(Speech(text), scene, meanings, alternatives[:MOST_ALTERNATIVES], can_talk).understood()


@lru_cache(maxsize=256)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word for word in Speech(text).stems if word.isalpha())


class _Reading:
    def __init__(
        self, speech: Speech, scene: Scene, meanings: Meanings | None, alternatives: Sequence[str], can_talk: bool
    ) -> None:
        self.speech, self.scene, self.meanings, self.can_talk = speech, scene, meanings, can_talk
        self.question, self.active = scene.question, scene.state.flow is not None
        self.asked_words = _stems(self.question.line.text) if self.question.kind != "open" else frozenset()
        familiar = vocabulary(scene.graph.plan, scene.state.flow.entry) if scene.state.flow else frozenset()
        self.sheet = Sheet(speech, familiar | self.asked_words)
        self.listeners = scene.listeners()
        others = [Speech(alternative) for alternative in alternatives]
        for listener in self.listeners:
            listener.context.alternatives = others
        self.asked = next((listener for listener in self.listeners if listener.context.asked), None)
        self.free_text = self.asked is not None and isinstance(self.asked.field.kind, TextKind)
        self.topics = Topics()

    def understood(self) -> Understood:
        commands, settled = self._commands()
        sets = [
            value
            for c in commands
            for value in (c.values if isinstance(c, Start) else c.commands if isinstance(c, Either) else [c])
        ]
        named = {value.field for value in sets if isinstance(value, Set)} | {self.question.field}
        private = not self.scene.graph.plan.sensitive.isdisjoint(named)
        node = self.scene.node
        if node and node.lead == "model" and len(self.scene.missing) > 1 and any(isinstance(c, Set) for c in commands):
            settled = False
        return Understood(
            commands,
            settled or private,
            self.sheet,
            self.listeners,
            self.topics.candidates,
            private,
            bool(self.topics.candidates),
        )

    def _commands(self) -> tuple[list[Command], bool]:
        sheet, kind = self.sheet, self.question.kind
        if not len(self.speech):
            return [Repair("repeat" if "?" in self.speech.text else "unknown")], True
        if key := self._keypad():
            return self._answer(key), True
        if alone := self._repair_alone():
            return [alone], True
        repairs = self._repairs_anywhere()
        if Repair("person") in repairs or (repairs and self.free_text):
            found = [] if self.free_text else read_values(sheet, self.listeners, open_to_change=False)
            return [*(one.command for one in found if isinstance(one.command, Set)), *repairs], True
        choice = self._choice()
        repairs += self._one_at_a_time()
        next_round = self._next_round()
        found = read_values(sheet, self.listeners, open_to_change=kind != "field")
        answer = None if self.free_text and found else yes_or_no(sheet, read_back=kind == "consent") or next_round
        if (
            self.free_text
            and len(self.speech) <= 3
            and not (bare := Sheet(self.speech)).leftover()
            and (word := yes_or_no(bare))
        ):
            return [Yes() if word == "yes" else No()], True
        found = self._read_topics(found, answered=bool(found or choice or answer or repairs))
        commands: list[Command] = [one.command for one in found]
        if not commands and not choice and not self.topics.commands and (self.active or self.scene.state.finished):
            commands += filter(None, [read_change(sheet, self.listeners, invited=kind == "change" or answer == "no")])
        commands += filter(None, [choice])
        commands += self._answer(answer, commands) if answer else []
        commands += [*self.topics.commands, *repairs]
        return self._finish(commands)

    def _keypad(self) -> str | None:
        yes_no = self.question.kind in ("consent", "offer") or (
            self.asked and isinstance(self.asked.field.kind, YesNoKind)
        )
        key = self.speech.text.rstrip("#")
        if key == "0" and self.question.kind in ("open", "consent", "offer", "choice"):
            return "person"
        # At a read-back a digit could also be a time or a number, unless the keypad was just offered.
        return (
            {"1": "yes", "2": "no"}.get(key)
            if yes_no and (self.question.kind != "consent" or self.scene.state.misses > 1)
            else None
        )

    def _answer(self, answer: str, others: Sequence[Command] = ()) -> list[Command]:
        if answer == "person":
            return [Repair("person")]
        if self.asked and isinstance(self.asked.field.kind, YesNoKind) and self.question.kind == "field":
            name = self.asked.field.name
            told = any(isinstance(other, Set) and other.field == name for other in others)
            # "No, make that a large" corrects the pizza, and does not yet say whether there are more.
            corrects = (
                (answer == "no"
                and self.speech.has(phrases.WANTS_CHANGE))
                or ("make" in self.speech.words
                and answer == "no")
            )
            return [] if told or (corrects and others) else [Set(name, self.speech.text[:80], answer == "yes")]
        if answer == "yes" and self.question.kind == "consent" and not is_unconditional(self.sheet, self.asked_words):
            changed = any(
                isinstance(c, Change | Either) or (isinstance(c, Set) and c.value != self._value(c.field))
                for c in others
            )
            repicked = any(isinstance(c, Choose) and c.positions != [self.question.picked] for c in others)
            return [] if changed or repicked or self.topics.commands else [Repair("unsure")]
        return [Yes() if answer == "yes" else No()]

    def _value(self, name: str) -> object:
        return next((listener.data for listener in self.listeners if listener.field.name == name), None)

    def _repair_alone(self) -> Command | None:
        """A set phrase with nothing else of substance. Otherwise its words are only accounted for."""
        speech, kind = self.speech, self.question.kind
        trial = Sheet(speech, self.sheet.familiar if not self.free_text else frozenset())
        names = []
        for name, pattern in phrases.ALONE.items():
            for match in speech.find(pattern):
                if trial.is_free(match.start, match.end) and not self._is_literal(name, match):
                    trial.mark(match.start, match.end)
                    names.append(name)
        if not names:
            return None
        marks = list(trial.used)
        answer, name = yes_or_no(trial), names[0]
        yes_no = kind in ("consent", "offer", "which") or (self.asked and isinstance(self.asked.field.kind, YesNoKind))
        courtesy = name in ("hello", "thanks", "goodbye", "that_is_all")
        rest = [word for word, used in zip(speech.words, trial.used, strict=True) if not used]
        if kind == "consent" and names == ["thanks"]:
            return None
        substance = trial.leftover() or any(
            word not in GLUE for word in rest if courtesy or word[0].isdigit() or word in _TIMELY
        )
        substance = substance or (name == "hello" and trial.questions and not trial.used[trial.questions[0].start])
        if yes_no and courtesy and not answer and not substance and name == "that_is_all" and kind != "consent":
            return self._answer("no")[0]
        if substance or (courtesy and answer and yes_no) or (name in ("hello", "thanks") and answer == "no"):
            if not self.free_text and not (kind == "consent" and not courtesy):
                self.sheet.used = [
                    used
                    and not (
                        courtesy and speech.words[i] in ("good", "fine", "ok", "okay", "it", "thats", "that", "is")
                    )
                    for i, used in enumerate(marks)
                ]
            return None
        if name == "thanks" and (kind == "talk" or (not self.active and self.scene.state.idle == "anything_else")):
            return Repair("thanks")
        if name == "that_is_all" and kind == "consent":
            return None
        return Repair(name)

    def _is_literal(self, name: str, match: Match) -> bool:
        """ "Cancel it" drops a task, unless cancelling is the task, or there is none to drop."""
        said, plan = match.found[0], self.scene.graph.plan
        if name == "cancel" and said.startswith("cancel"):
            names_a_thing = self.speech.at(match.end) in ("my", "our", "an", "a", "another")
            is_a_task = any("cancel" in vocabulary(plan, node.name) for node in plan.intents)
            return (
                "cancel" in self.sheet.familiar
                or len(self.speech) > 8
                or (is_a_task and (names_a_thing or not self.active))
            )
        return name == "that_is_all" and said.endswith("it") and self.question.kind == "consent"

    def _repairs_anywhere(self) -> list[Command]:
        repairs: list[Command] = []
        trial = Sheet(self.speech)
        for name, pattern in phrases.ANYWHERE.items():
            for match in self.speech.find(pattern):
                denied = (
                    not phrases.NEGATION.isdisjoint(self.speech.before(match.start, 4).split())
                    and "cant" not in self.speech.words
                )
                if trial.is_free(match.start, match.end) and not denied:
                    trial.mark(match.start, match.end)
                    repairs += [Repair(name)] * (Repair(name) not in repairs)
        if not repairs or (self.free_text and len(trial.leftover()) > 1):
            return []
        self.sheet.used = [a or b for a, b in zip(self.sheet.used, trial.used, strict=True)]
        return repairs

    def _next_round(self) -> str | None:
        """Asked "another?", "a small olive" is a yes, and is read afresh and not as a change to the last one."""
        asked, scene = self.asked, self.scene
        if (
            not (asked and scene.node and isinstance(asked.field.kind, YesNoKind) and scene.node.to)
            or len(self.speech) < 2
        ):
            return None
        trial = Sheet(self.speech)
        found = [one for one in read_values(trial, self.listeners, open_to_change=True) if one.listener is not asked]
        said = yes_or_no(trial)
        if not found or (said is None and self.speech.has(_EDITS)) or self.speech.has(_CORRECTS):
            return None
        cleared = cleared_by(scene.graph, scene.state, scene.now, Set(asked.field.name, "", said != "no"))
        if not any(one.listener.field.name in cleared for one in found):
            return None
        for listener in self.listeners:
            if listener.field.name in cleared:
                listener.data = listener.context.current = None
        return said or "yes"

    def _one_at_a_time(self) -> list[Command]:
        """In "a large ham and a small olive", take the first and leave the second to be asked for."""
        node = self.scene.node
        for match in (
            self.speech.find(_NEXT_ITEM) if node and node.to and self.scene.graph.plan.loops(node.name) else ()
        ):
            sides = []
            for blocked in (Span(match.start, len(self.speech)), Span(0, match.end)):
                (side := Sheet(self.speech)).mark(*blocked)
                found = read_values(side, self.listeners, open_to_change=True)
                sides.append({one.listener for one in found if isinstance(one.listener.field.kind, ChoiceKind)})
            if sides[0] & sides[1]:
                self.sheet.mark(match.start, len(self.speech))
                return [Repair("one_at_a_time")]
        return []

    def _choice(self) -> Choose | None:
        question = self.question
        if not question.options:
            return None
        context = Context(self.scene.now, self.scene.graph.locale)
        if choice := pick(self.sheet, question, context):
            return choice
        # "At 2" and "an hour later" are about the day and times that were just offered.
        labels = labels_of(question, context)
        labels = labels if question.picked is None else [labels[question.picked]]
        days, times = {label.day for label in labels}, sorted(label.time for label in labels if label.time)
        for listener in self.listeners:
            when = listener.context.current
            if (
                isinstance(listener.field.kind, WhenKind)
                and when
                and question.kind != "which"
                and len(days) == 1
                and times
            ):
                day: dt.date = days.pop() or when.start.date()
                draft = Draft.of(when)
                if self.speech.has(_RELATIVE):
                    draft = Draft(clock=(times[-1] if "later" in self.speech.words else times[0],))
                listener.context.parts = Draft(Days(day, day), draft.clock, draft.daily).dump()
        return None

    def _read_topics(self, found: list[Found], *, answered: bool) -> list[Found]:
        """Ask the encoder about what is left, and take back values that were only part of a side question."""
        sheet, scene = self.sheet, self.scene
        whole = Span(0, len(self.speech))
        clauses = sheet.clauses()
        valued = {index for one in found for span in one.spans for index in range(*span)}
        if self.free_text:
            spans = [whole]
        elif not self.active:
            late = self._is_late_correction(found)
            spans = (
                []
                if late or (answered and not found and not sheet.leftover() and self._only_assent())
                else [c for c in clauses if self._has_substance(c)] or [whole]
            )
        else:
            spans = [c for c in clauses if sheet.leftover(*c) or (self._inquires(c) and valued.isdisjoint(range(*c)))]
            spans = spans or ([] if answered else [whole])
        if self.meanings and spans:
            self.topics = read_topics(sheet, scene, self.meanings, spans, free_text=self.free_text)
        topics = self.topics
        for position, command in enumerate(topics.commands):
            if (
                isinstance(command, Start)
                and scene.state.flow
                and command.node == scene.state.flow.entry
                and not command.another
            ):
                # Naming the task under way adds nothing to what its fields heard.
                topics.commands[position] = Repair("carry_on")
                topics.spans[position] = Span(0, 0)
            elif isinstance(command, Start) and (self.can_talk or sheet.questions):
                topics.commands[position] = replace(command, said=self.speech.text)
        if not self.active and not topics.commands and self.speech.has(phrases.ANOTHER) and scene.state.finished:
            self._another()
        for span in topics.spans:
            sheet.mark(*span)
        begins = any(isinstance(command, Start | Either) for command in topics.commands)
        return [
            one
            for one in found
            if not any(span.holds(one.spans[0].start) for span in topics.spans)
            and not (begins and not self.active and one.listener.field.name not in scene.graph.plan.kept)
            and not self._only_asked_about(one)
        ]

    def _another(self) -> None:
        finished = self.scene.state.finished
        if finished and finished.origin in self.scene.graph.plan.flows and len(self.sheet.leftover()) <= 2:
            self.topics.commands.append(start_of(self.sheet, self.scene, finished.origin, Span(0, len(self.speech)))[0])
            self.topics.spans.append(Span(0, len(self.speech)))

    def _has_substance(self, span: Span) -> bool:
        return any(word not in GLUE for word in self.speech.words[span.start : span.end]) or self._inquires(span)

    def _only_assent(self) -> bool:
        return (
            all(used or word in GLUE for word, used in zip(self.speech.words, self.sheet.used, strict=True))
            and not self.sheet.questions
        )

    def _inquires(self, span: Span) -> bool:
        return any(
            span.holds(q.start)
            and self.speech.words[q.start].startswith(("wh", "how"))
            and not self.sheet.used[q.start]
            for q in self.sheet.questions
        )

    def _is_late_correction(self, found: list[Found]) -> bool:
        """After a booking, "actually, can we make the appointment Friday" is not a request for a second one."""
        finished = self.scene.state.finished
        if not found or self.speech.has(phrases.ANOTHER):
            return False
        own = Sheet(self.speech, vocabulary(self.scene.graph.plan, finished.entry) if finished else frozenset())
        own.used = self.sheet.used
        bare = all(
            used or word in GLUE or word == "see" for word, used in zip(self.speech.words, own.used, strict=True)
        )
        if finished is None:
            return bare and not self.sheet.questions
        timely = any(one.listener.data is not None and not one.listener.field.declared.keep for one in found)
        wants = not {"need", "want", "like"}.isdisjoint(self.speech.words)
        return not own.leftover() and ((self.sheet.signals_change and (timely or bare)) or (bare and not wants))

    def _only_asked_about(self, found: Found) -> bool:
        """ "How much is a filling?" does not choose one, and no question about something else overwrites a value."""
        start, kind = found.spans[0].start, found.listener.field.kind
        question = next((span for span in self.sheet.questions if span.holds(start)), None)
        if question is None or isinstance(kind, TextKind):
            return False
        inquires = self._inquires(question) and self.speech.at(question.start + 1) not in ("about", "time")
        if isinstance(getattr(kind, "item", kind), ChoiceKind) and inquires:
            return True
        overwrites = (
            found.listener.data is not None and not found.listener.context.asked and not self.sheet.signals_change
        )
        return overwrites and self.question.kind != "consent" and bool(self.sheet.leftover(*question))

    def _finish(self, commands: list[Command]) -> tuple[list[Command], bool]:
        """Say what could not be understood, and whether a model might do better."""
        sheet, kind = self.sheet, self.question.kind
        if (
            kind == "talk"
            and not any(
                isinstance(c, Start | Either | Answer | Repair) or (isinstance(c, Set) and c.correction)
                for c in commands
            )
            and commands != [No()]
        ):
            if self.can_talk:
                return [Talk(self.speech.text)], True
            if commands == [Yes()]:
                return [Repair("carry_on")], True
            # With no model, there is no more to say here than the answers hold.
            return [Repair("question"), Repair("that_is_all")], True
        if self.asked and not commands and (choice := self._by_meaning()):
            return [choice], False
        valued = any(isinstance(command, Set | Choose | Change | Either) for command in commands)
        unanswered = [
            span
            for span in sheet.questions
            if not sheet.used[span.start]
            and (self._inquires(span) or (sheet.leftover(*span) and sheet.is_free(*span)))
            and not (valued and not sheet.leftover(*span))
            and Repair("unsure") not in commands
        ]
        if not commands and not unanswered and self.speech.text.endswith("?") and sheet.leftover():
            unanswered = [Span(0, len(self.speech))]
        leftover = sheet.leftover()
        if Yes() in commands and kind == "consent":
            leftover = []
        if unanswered:
            commands.append(Repair("question"))
            informative = all(
                self.speech.words[span.start] not in ("can", "could", "may", "would") for span in unanswered
            )
            leftover = [
                index for index in leftover if not (informative and sheet.in_question(index) and not self._odd(index))
            ]
        elif not commands:
            polite = not leftover and self.active and len(self.speech) > 2
            return [Repair("carry_on" if polite else "unknown")], not leftover
        elif len(leftover) > 1 and kind != "consent" and any(m.start < leftover[0] for m in self.speech.find(_STRINGS)):
            commands.append(Repair("missed_part"))
        # "When are you open on Friday?" and "I booked it yesterday" may or may not give the field's value.
        incidental = (
            any(self._inquires(span) and not sheet.is_free(*span) for span in sheet.questions)
            and valued
            and bool(unanswered)
        )
        incidental |= valued and self.speech.has(_BYGONE) and not self.free_text
        several = incidental or (self.free_text and len(self.scene.missing) > 1 and len(self.speech) > 12)
        return commands, not leftover and self.topics.sure and not several and Repair("unsure") not in commands

    def _odd(self, index: int) -> bool:
        """A number, or a word that is not English, which a model may be able to read."""
        return (
            (not is_ordinary(self.speech.words[index])
            and len(self.speech.words[index]) > 7)
            or self.speech.figures[index][0].isdigit()
        )

    def _by_meaning(self) -> Set | None:
        """ "My teeth need a polish" may mean a cleaning. It is put to the caller before it is used."""
        assert self.asked
        kind = self.asked.field.kind
        if not (self.meanings and isinstance(kind, ChoiceKind) and self.sheet.leftover()) or self.sheet.questions:
            return None
        text = self.sheet.text(Span(0, len(self.speech)))
        (best, index), *others = self.meanings.closest(text, [kind.phrases(choice) for choice in kind.choices[:50]])
        if best < 0.35 or (others and best - others[0][0] < 0.05):
            return None
        return Set(self.asked.field.name, self.speech.text, options=[plain(kind.choices[index])], by="encoder")


_TIMELY = ("morning", "afternoon", "evening", "later", "earliest", "anytime")
