"""Every line that a caller can say, with its labels."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from . import flow

SPAN = re.compile(r"\[(.*?)\]\((\w+)=(.*?)\)")


class Line(NamedTuple):
    text: str
    acts: list[str]
    values: dict[str, str]
    quotes: dict[str, str]

    @property
    def topics(self):
        return [act for act in self.acts if act in flow.SIDE_QUESTIONS]


def labelled(words, acts=""):
    spans = SPAN.findall(words)
    values, quotes = {field: value for _, field, value in spans}, {field: quote for quote, field, _ in spans}
    return Line(SPAN.sub(r"\1", words), acts.split(), values, quotes)


def plainly(field, value, lead=""):
    """A value said again, for an agent that missed it."""
    return labelled(f"{lead}[{flow.spoken(field, value)}]({field}={value}).")


def values_of(lines):
    return {field: value for line in lines for field, value in line.values.items()}


_ROWS = [row.split("\t") for row in (Path(__file__).with_name("data") / "dialogues.tsv").read_text().splitlines()[1:]]
DIALOGUES = [
    [labelled(words, acts) for _, acts, words in rows] for _, rows in itertools.groupby(_ROWS, lambda row: row[0])
]
PUBLIC = [line for dialogue in DIALOGUES for line in dialogue]

YES, NO = labelled("Yes.", "yes"), labelled("No.", "no")
REQUEST = labelled("I want to book an appointment.", "book")
YES_BUT_THURSDAY = labelled("Yes but [Thursday](day=2019-03-07)")
_PLAIN = [
    plainly(field, value, lead)
    for line in (*PUBLIC, YES_BUT_THURSDAY)
    for field, value in line.values.items()
    for lead in ("", "No, ")
]
# The same words can be labelled twice, and then the first labels count.
BY_TEXT = {line.text: line for line in reversed([*PUBLIC, YES, NO, REQUEST, YES_BUT_THURSDAY, *_PLAIN])}
