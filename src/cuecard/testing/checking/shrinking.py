"""The shortest script that still shows a bug."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from cuecard.testing.scripts.script import Comment, Expect, Script, Step, Stub

MOST_TRIES = 3000


def shrink(script: Script, shows: Callable[[Script], bool], tries: int = MOST_TRIES) -> Script:
    script = replace(script, steps=[step for step in script.steps if not isinstance(step, Comment | Expect)])
    failed: set[str] = set()
    while True:
        for smaller in _smaller(script):
            if len(failed) >= tries:
                return script
            if (text := str(smaller)) not in failed:
                if shows(smaller):
                    script = smaller
                    break
                failed.add(text)
        else:
            return script


def _smaller(script: Script) -> Iterator[Script]:
    """Long runs of steps first. A detour goes only whole, so short runs of every length are tried everywhere."""
    steps = script.steps
    halves = [len(steps) >> shift for shift in range(1, 9) if len(steps) >> shift > 6]
    for size in (*halves, 6, 5, 4, 3, 2, 1):
        for start in range(0, len(steps) - size + 1, size // 2 if size > 6 else 1):
            yield replace(script, steps=steps[:start] + steps[start + size :])
    for index, step in enumerate(steps):
        for plainer in _plainer(step):
            yield replace(script, steps=[*steps[:index], plainer, *steps[index + 1 :]])
    if script.caller:
        yield replace(script, caller=None)


def _plainer(step: Step) -> Iterator[Step]:
    if isinstance(step, Stub):
        yield from [replace(step, delay=0)] if step.delay else []
        yield from (replace(step, result=result) for result in _shorter(step.result))


def _shorter(data: Any) -> Iterator[Any]:
    if isinstance(data, list):
        yield from ([*data[:index], *data[index + 1 :]] for index in range(len(data)))
    elif isinstance(data, dict):
        yield from ({**data, key: shorter} for key, value in data.items() for shorter in _shorter(value))
