"""An utterance with a mark on each word that some reader has accounted for."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from cuecard.kinds import Speech

from .phrases import FILLER, SIGN, WEIGHTY, phrase

_ASKS = phrase(
    r"(?<!is )(?<!thats )(?<!know )(?<!exactly )(?<!just )(?:whats?|wheres?|hows?|why|whos?|which|whens?)(?! about"
    r"| not| if| i | we | a | im )",
    r"(?<!that )(?<!it )(?<!this )(?<!i )(?<!name )(?<!everything )(?:is|are|does|do|did|will|would|can|could|may"
    r"|should|have|has)"
    r" (?:you|u|they|i|we|he|she|it|that|there|this|the|their|his|her|your|my)(?! (?:is|will|would|works|sounds))",
    r"(?:tell|give|get|find|send|text|email|remind) me|let me know"
    r"|(?:to know|wondering|to ask|curious|a question|some questions)",
    r"(?:need|want|like) (?:is )?(?:their|his|her|your|the) (?:address|phone|number|contact|location|rating"
    r"|directions)",
)
_JOINER = phrase(
    r"(?:and (?:then|also)|and|also|then|plus|after that"
    r"|but first)(?= (?:i|id|im|can|could|to|please|also|book|cancel|move"
    r"|change|reschedule|order|make|get|check|pay|add|ask|what|where|how|do)\b)"
)


WANTS = phrase(r"i (?:\w+ ){0,2}(?:need|want|hoping|wondering)|id like|(?:can|could) (?:i|you|we)|so just")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, index: int) -> bool:
        return self.start <= index < self.end


class Sheet:
    def __init__(self, speech: Speech, familiar: frozenset[str] = frozenset()) -> None:
        self.speech = speech
        self.familiar = familiar  # stems that this flow itself uses
        self.used = [False] * len(speech.words)

    def mark(self, start: int, end: int) -> None:
        self.used[start:end] = [True] * (end - start)

    def is_free(self, start: int, end: int) -> bool:
        return not any(self.used[start:end])

    def leftover(self, start: int = 0, end: int | None = None) -> list[int]:
        """The words that mean something and that no reader has explained."""
        words, stems, used = self.speech.words, self.speech.stems, self.used
        return [
            index
            for index in range(start, len(words) if end is None else end)
            if not used[index]
            and (words[index] in WEIGHTY or not (stems[index] in FILLER or stems[index] in self.familiar))
            and words[index] != "one"
            and not (words[index] == "opening" and self.speech.at(index - 1) in ("an", "any"))
        ]

    @cached_property
    def signals_change(self) -> bool:
        return self.speech.has(SIGN)

    @cached_property
    def sentence_starts(self) -> list[int]:
        tokens, text = self.speech.tokens, self.speech.text
        return [
            index
            for index in range(1, len(tokens))
            if tokens[index].pause
            and re.search(r"[.?!;\n]", text[tokens[index - 1].end : tokens[index].start])
            and tokens[index - 1].word not in ("dr", "mr", "mrs", "ms", "st")
        ]

    @cached_property
    def questions(self) -> list[Span]:
        """From each opening of a question or a request to the end of its sentence."""
        spans: list[Span] = []
        for match in self.speech.find(_ASKS):
            if spans and spans[-1].start + 2 < match.start < spans[-1].end and self._after_and(match.start):
                spans[-1:] = [Span(spans[-1].start, match.start - 1), Span(match.start, spans[-1].end)]
            elif not spans or match.start >= spans[-1].end:
                spans.append(
                    Span(match.start, next((i for i in self.sentence_starts if i > match.start), len(self.speech)))
                )
        speech, tokens = self.speech, self.speech.tokens
        for start, end in pairwise([0, *self.sentence_starts, len(speech)]) if "?" in speech.text else ():
            # "Yes, they have parking?" asks, with only its mark to show it.
            marked = (
                end > start
                and "?" in speech.text[tokens[end - 1].end : tokens[end].start if end < len(speech) else None]
            )
            start = max([start, *(index for index in range(start, end) if tokens[index].pause)])
            if marked and start and not any(span.holds(end - 1) for span in spans) and end - start > 1:
                spans.append(Span(start, end))
        return sorted(spans)

    def _after_and(self, index: int) -> bool:
        return self.speech.at(index - 1) == "and"

    def in_question(self, index: int) -> bool:
        return any(span.holds(index) for span in self.questions)

    def asks(self, span: Span) -> bool:
        marked = span.end == len(self.speech) and self.speech.text.endswith("?")
        return marked or any(span.start < one.end and one.start < span.end for one in self.questions)

    def inquires(self, span: Span) -> bool:
        """Whether it opens a question with "what", "how" and the like, as opposed to making a request."""
        return any(span.holds(q.start) and self.speech.words[q.start].startswith(("wh", "how")) for q in self.questions)

    def requests(self, span: Span) -> bool:
        words = ("can", "could", "may", "would", "give", "get")
        return any(span.holds(one.start) and self.speech.words[one.start] in words for one in self.questions)

    def joins(self, first: Span, second: Span) -> bool:
        """Whether two clauses are set side by side, as two requests are."""
        between = self.speech.words[first.end - 1 : second.start + 4]
        return not {"and", "also", "then", "plus", "too"}.isdisjoint([*between, self.speech.words[second.end - 1]])

    def clauses(self) -> list[Span]:
        """The parts that may each mean something of their own."""
        opened = [
            span.start for span in self.questions if self.speech.pauses_at(span.start) or any(self.used[: span.start])
        ]
        joined = [match.start for match in self.speech.find(_JOINER)]
        joined += [span.start - 1 for span in self.questions[1:] if self._after_and(span.start)]
        # Unpunctuated rambling comes to its point where the caller says what they want.
        points = [match.start for match in self.speech.find(WANTS) if match.start > 6][-1:]
        cuts = sorted({0, len(self.speech), *self.sentence_starts, *opened, *joined, *points * (not joined)})
        return [Span(start, end) for start, end in pairwise(cuts)]

    def text(self, span: Span, without: Iterable[int] = ()) -> str:
        """Plain lower-case words, so that capitals and punctuation cannot change what the encoder sees."""
        skipped, text, tokens = set(without), self.speech.text, self.speech.tokens
        return " ".join([text[tokens[i].start : tokens[i].end].lower() for i in range(*span) if i not in skipped])
