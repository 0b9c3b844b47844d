"""One of a fixed set of values: an enum or a `Literal`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from .kind import Context, Kind, Mention, Reading, Sure, one_of
from .language.lexicon import GLUE, is_ordinary, nearest, stem
from .language.speech import Speech


@dataclass(frozen=True, kw_only=True)
class ChoiceKind(Kind):
    choices: tuple[Any, ...] = ()
    synonyms: Mapping[Any, Sequence[str]] = field(default_factory=dict, compare=False)

    hint = "hint_choices"

    def __post_init__(self) -> None:
        plain = [_plain(choice) for choice in self.choices]
        if unknown := [key for key in self.synonyms if _plain(key) not in plain]:
            raise ValueError(f"synonyms= names {unknown[0]!r}, which is not one of {plain}")

    def phrases(self, choice: Any) -> list[str]:
        extra = [words for key, words in self.synonyms.items() if _plain(key) == _plain(choice)]
        return [_label(choice), *(word for words in extra for word in ([words] if isinstance(words, str) else words))]

    @cached_property
    def _whole(self) -> dict[str, list[Any]]:
        """Each phrase without its spaces, so that "check up", "check-up" and "checkup" are one."""
        table: dict[str, list[Any]] = {}
        for choice in self.choices:
            for phrase in self.phrases(choice):
                table.setdefault(stem("".join(Speech(phrase).figures)), []).append(choice)
        return table

    @cached_property
    def _pieces(self) -> dict[str, list[Any]]:
        """Single words of longer labels: "canal" for "root canal"."""
        table: dict[str, list[Any]] = {}
        for choice in self.choices:
            for word in set(Speech(_label(choice)).stems) - GLUE:
                table.setdefault(word, []).append(choice)
        return table

    @cached_property
    def _longest(self) -> int:
        return 1 + max(len(Speech(phrase)) for choice in self.choices for phrase in self.phrases(choice))

    @cached_property
    def _initials(self) -> set[str]:
        return {key[:1] for key in (*self._whole, *self._pieces)}

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        for start, word in enumerate(speech.figures):
            if word[0] not in self._initials and speech.stems[start][0] not in self._initials:
                continue
            joined, found = "", False
            for end, figure in enumerate(speech.figures[start : start + self._longest], start + 1):
                joined += figure
                if choices := self._whole.get(stem(joined)):
                    found = True
                    weak = joined in GLUE or joined.isdigit() or len(joined) == 1 or joined in ("other", "none")
                    yield Mention(start, end, _either(choices), Sure.BARE if weak else Sure.CERTAIN)
            if found:
                continue
            if choices := self._pieces.get(stem(word)):
                yield Mention(start, start + 1, _either(choices), Sure.BARE)
            elif len(word) > 2 and not is_ordinary(word) and (meant := self._mistyped(word)):
                yield Mention(start, start + 1, _either(self._whole[meant]), Sure.LIKELY)

    def _mistyped(self, word: str) -> str | None:
        known = [phrase for phrase in self._whole if phrase[:1] == word[0]]
        shortened = [phrase for phrase in known if re.sub("[aeiou]", "", phrase) == word]  # "lrg"
        return shortened[0] if shortened else nearest(stem(word), known) if known and len(word) > 3 else None

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        best = max((mention.sure for mention in mentions if not mention.rejected), default=None)
        wanted = [mention for mention in mentions if mention.sure == best and not mention.rejected]
        left = [choice for choice in self.choices if all(choice != mention.data for mention in mentions)]
        if not wanted and 0 < len(left) <= 4 and context.current not in left:
            return Reading(options=left)  # "Anyone but Dr Patel"
        if len(wanted) > 1 and set(speech.words[wanted[-2].end : wanted[-1].start]) - {"a", "an"} == {"and"}:
            return one_of(mention.data for mention in wanted)
        return super().resolve(wanted, speech, context)

    def say(self, value: Any, context: Context) -> str:
        return _label(value)

    def suggestions(self, context: Context) -> list[str]:
        return [_label(choice) for choice in self.choices]


def _either(choices: list[Any]) -> Any:
    reading = one_of(choices)
    return reading if reading.options else reading.value


def _plain(choice: Any) -> Any:
    return choice.value if isinstance(choice, Enum) else choice


def _label(choice: Any) -> str:
    if isinstance(choice, Enum) and not isinstance(choice.value, str):
        return choice.name.lower().replace("_", " ")
    return re.sub("_", " ", str(_plain(choice)))
