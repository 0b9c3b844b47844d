"""Scoring an agent on labelled utterances."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cuecard.understanding.reader import InputError

LABELS = ("want", "want_quotes", "want_intent", "want_commit")


class Mark(NamedTuple):
    field: str
    wanted: Any  # None when nothing was wanted
    given: Any  # None when nothing was given
    right: bool


@dataclass
class Tally:
    marks: list[Mark] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return _share(sum(mark.right for mark in self.marks), sum(mark.given is not None for mark in self.marks))

    @property
    def recall(self) -> float:
        return _share(sum(mark.right for mark in self.marks), sum(mark.wanted is not None for mark in self.marks))

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


def mark(case: dict[str, Any], heard: dict[str, Any]) -> list[Mark]:
    """One mark for each field, intent or commit that was wanted or given."""
    if not any(label in case for label in LABELS):
        raise InputError(f"The case needs a label: one of {', '.join(LABELS)}.")
    if not all(isinstance(case.get(label, {}), dict) for label in LABELS[:2]):
        raise InputError('"want" and "want_quotes" must be objects, from each field to what is right for it.')
    marks = []
    if "want" in case:
        marks += [_value(name, case["want"].get(name), heard) for name in {**case["want"], **heard["values"]}]
    if "want_quotes" in case:
        wanted, given = case["want_quotes"], heard["quotes"]
        marks += [
            Mark(name, wanted.get(name), given.get(name), _overlaps(name, wanted.get(name), given.get(name)))
            for name in {**wanted, **given}
        ]
    if "want_intent" in case:
        marks.append(Mark("intent", case["want_intent"], heard["intent"], case["want_intent"] == heard["intent"]))
    if "want_commit" in case:
        read_back = case.get("confirming") or {}
        changed = heard["unclear"] or any(
            name in read_back and not _equal(value, read_back[name]) for name, value in heard["values"].items()
        )
        commits = heard["answer"] == "yes" and not changed
        marks.append(Mark("commit", case["want_commit"] or None, commits or None, commits == bool(case["want_commit"])))
    return [one for one in marks if one.wanted is not None or one.given is not None]


def _value(name: str, label: Any, heard: dict[str, Any]) -> Mark:
    accepted = [] if label is None else label if isinstance(label, list) else [label]
    if name in heard["values"]:
        value = heard["values"][name]
        return Mark(name, label, value, any(_equal(value, one) for one in [*accepted, label]))
    # Asking back is right only where the label itself allows two readings.
    readings = heard["unclear"].get(name, [])
    fair = (
        len(accepted) > 1
        and len(readings) <= 2
        and any(_equal(reading, one) for reading in readings for one in accepted)
    )
    return Mark(name, label, readings if fair else None, fair)


def _words(value: Any) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", str(value).casefold())


def _equal(value: Any, label: Any) -> bool:
    if isinstance(value, dict) and isinstance(label, dict):
        return all(_equal(value.get(key), part) for key, part in label.items())
    if isinstance(value, list) or isinstance(label, list):
        return (
            isinstance(value, list)
            and isinstance(label, list)
            and sorted(map(_words, value)) == sorted(map(_words, label))
        )
    given, wanted = (re.sub(r"(\d\d:\d\d):00", r"\1", str(one)) for one in (value, label))
    if all(re.fullmatch(r"-?\d+(?:\.\d+)?", one) for one in (given, wanted)) and "." in given + wanted:
        return float(given) == float(wanted)
    return "".join(_words(given)) == "".join(_words(wanted)) and given.startswith("-") == wanted.startswith("-")


def _overlaps(name: str, wanted: str | None, given: str | None) -> bool:
    """A name must be exact. Any other quote needs a word-level F1 of a half."""
    if wanted is None or given is None:
        return False
    a, b = Counter(_words(wanted)), Counter(_words(given))
    return a == b if name == "name" else 4 * (a & b).total() >= a.total() + b.total() > 0
