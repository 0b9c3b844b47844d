"""What the benchmarks share: the booking agent that the tests use, and the way that figures are reported."""

import itertools
import os
import platform
import statistics
import sys
from pathlib import Path

from cuecard.kinds.language.lexicon import lexicon

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


DAYS = ["Tuesday", "next Wednesday", "the 14th", "Friday next week", "January 20th", "tomorrow"]
TIMES = ["at 3", "at half past ten", "at 2:15 pm", "around eleven", "in the afternoon"]
NOTES = ["about my", "to discuss", "regarding"]
TOPICS = "parking toys music lifts bicycles invoices braces crowns gift cards buses students sedation".split()


def caller(chance):
    """The words of one booking, varied so that no cache can flatter them."""
    pick, names = chance.choice, lexicon()
    name = f"{pick([*itertools.islice(names.given, 500)])} {pick([*itertools.islice(names.surnames, 500)])}"
    return [
        pick(["I'd like to come and see the dentist", "can I make an appointment please"])
        + f" {pick(NOTES)} {pick(TOPICS)} {pick(TOPICS)}",
        pick(["a cleaning please", "I need a filling", "just a cleaning"]),
        f"{pick(['', 'how about ', 'can you do '])}{pick(DAYS)} {pick(TIMES)}",
        f"{pick(['is there', 'do you have'])} anywhere to leave my {pick(TOPICS)} car number {chance.randrange(999)}",
        f"{pick(['', 'it is ', 'my name is '])}{name}",
        f"{pick(['actually make it', 'sorry, I meant'])} {pick(['Thursday', 'the 21st'])} {pick(TIMES[:4])}",
        pick(["yes", "yes that's right", "perfect, thanks"]),
        pick(["no thanks", "that's all"]),
    ]


def spread(seconds):
    """Median and 99th percentile, in milliseconds."""
    ordered = sorted(seconds)
    return 1000 * statistics.median(ordered), 1000 * ordered[int(0.99 * (len(ordered) - 1))]


def row(label, seconds):
    median, p99 = spread(seconds)
    print(f"{label:<52} median {median:7.2f} ms   p99 {p99:7.2f} ms   n={len(seconds)}")
    return median, p99


def finish(headline, passed):
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(headline if passed else f"UNDER THE BAR: {headline}")
    sys.exit(not passed)
