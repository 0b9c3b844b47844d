"""The table of figures, and the bars that Cuecard's must meet."""

from collections.abc import Callable
from typing import NamedTuple

from .measures import ROUND, ROUNDS, TRIALS
from .systems import BASELINE, CUECARD

FLAT = 1.1  # The same words may cost this much more at the end of a long call.


class Bar(NamedTuple):
    words: str
    holds: Callable  # of Cuecard's figure, the peers' figures and all of Cuecard's


def at_most(limit):
    return Bar(f"≤ {limit:,}" if limit else "0", lambda ours, theirs, figures: ours <= limit)


def of_best(share, words):
    return Bar(words, lambda ours, theirs, figures: ours <= share * min(theirs) if theirs else None)


QUARTER, HALF, NO_MORE = of_best(1 / 4, "≤ ¼ of best"), of_best(1 / 2, "≤ ½ of best"), of_best(1, "≤ best")
NO_LOWER = Bar("≥ best", lambda ours, theirs, figures: ours >= max(theirs) if theirs else None)
STAYS_FLAT = Bar("flat", lambda ours, theirs, figures: ours <= FLAT * figures["tokens_early"])


class Row(NamedTuple):
    key: str
    label: str
    bar: Bar | None = None
    decimals: int = 0
    of_engines: bool = False  # The baseline has no engine and no checkpoints, so it sets no bar for them.

    def values(self, figures):
        return {system: own[self.key] for system, own in figures.items() if own.get(self.key) is not None}

    def show(self, value):
        return "–" if value is None else f"{value:,.{self.decimals}f}"

    def met(self, figures):
        """None for a row that has no bar, or nothing to compare."""
        theirs = self.values(figures)
        ours = theirs.pop(CUECARD, None)
        if self.of_engines:
            theirs.pop(BASELINE, None)
        return self.bar.holds(ours, list(theirs.values()), figures[CUECARD]) if self.bar and ours is not None else None


ROWS = {
    row.key: row
    for row in (
        Row("first_word", "First word, mean (ms)", QUARTER),
        Row("first_word_p95", "First word, p95 (ms)"),
        Row("unsettled", "Unsettled turns, mean (ms)"),
        Row("unsettled_p95", "Unsettled turns, p95 (ms)"),
        Row("success", "Task success (%)", NO_LOWER),
        Row("answered", "Side questions answered (%)"),
        Row("turns", "Turns per conversation", decimals=1),
        Row("calls", "Model calls per turn", at_most(0.3), 2),
        Row("tokens", "Tokens per conversation", QUARTER),
        Row("tokens_early", f"Tokens per turn, 1 to {ROUND}"),
        Row("tokens_late", f"Tokens per turn, {ROUND * (ROUNDS - 1) + 1} to {ROUND * ROUNDS}", STAYS_FLAT),
        Row("cpu_memory", "Engine CPU per turn, memory (ms)", HALF, 2, of_engines=True),
        Row("cpu_disk", "Engine CPU per turn, disk (ms)", HALF, 2),
        Row("bytes", "Bytes stored per turn", NO_MORE),
        Row("idle", "Idle conversation (KiB)", NO_MORE, 1, of_engines=True),
        Row("killed", f"Double bookings in {TRIALS}: `kill -9`", at_most(0)),
        Row("two_at_once", f'Double bookings in {TRIALS}: two "yes"', at_most(0)),
        Row("yes_but_thursday", f'Double bookings in {TRIALS}: "yes but Thursday"', at_most(0)),
        Row("importing", "`import cuecard` (ms)", at_most(200)),
        Row("greeting", "`cuecard chat dentist` (ms)", at_most(1000)),
        Row("real_first_word", "Real model: first word, mean (ms)", QUARTER),
        Row("real_first_word_p95", "Real model: first word, p95 (ms)"),
        Row("real_unsettled", "Real model: unsettled turns, mean (ms)"),
        Row("real_success", "Real model: task success (%)", NO_LOWER),
        Row("real_calls", "Real model: calls per turn", decimals=2),
    )
}


def table(figures):
    """In Markdown, to be pasted into the docs."""
    lines = [["Measure", *(system.name for system in figures), "Bar"]]
    for row in ROWS.values():
        if values := row.values(figures):
            met = row.met(figures)
            verdict = "" if met is None else f"{row.bar.words}: {'met' if met else '**missed**'}"
            lines.append([row.label, *(row.show(values.get(system)) for system in figures), verdict])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def outcome(figures):
    """The headline, and whether every bar that was measured is met."""
    verdicts = [met for row in ROWS.values() if (met := row.met(figures)) is not None]
    headline = f"{sum(verdicts)} of {len(verdicts)} bars met"
    waits = ROWS["first_word"].values(figures) or ROWS["real_first_word"].values(figures)
    if (ours := waits.pop(CUECARD, None)) and waits:
        best = min(waits, key=waits.get)
        headline += f"; {ours:,.0f} ms to the first word on average, {ours / waits[best]:.2f} of the best peer's"
        headline += f" ({best.name}; bar: 0.25)"
    return headline, all(verdicts)
