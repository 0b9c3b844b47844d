"""The same booking flow and the same callers through Cuecard and its peers. See docs/peers.md."""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import finish
from comparison import measures
from comparison.chart import chart
from comparison.dialogues import DIALOGUES
from comparison.endpoint import Real
from comparison.report import outcome, table
from comparison.start_up import start_up
from comparison.systems import CUECARD, PEERS, find_python, install, version_of

PARTS = ("calls", "long", "cpu", "idle", "doubles", "start", "real")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, help="default: all but real, or real alone with --model-url")
    add("--peers", nargs="*", choices=[peer.key for peer in PEERS], help="default: all; name none for Cuecard alone")
    add("--model-url", help="an OpenAI-compatible server for the part `real`, such as http://127.0.0.1:8080/v1")
    add("--model", default="local", help="that server's name for its model")
    add("--real-callers", type=int, default=1, help="how many of the dialogues the real model gets")
    add("--python", help="the Python 3.12 or 3.13 that every system runs on")
    add("--chart", type=Path, help="write the SVG chart here")
    add("--transcripts", type=Path, help="write the calls of the parts `calls` and `real` here")
    options = parser.parse_args()
    options.parts = options.parts or (["real"] if options.model_url else PARTS[:-1])
    if "real" in options.parts and not options.model_url:
        parser.error("the part `real` needs --model-url")
    return options


def each(measure, systems, at_once=1):
    with ThreadPoolExecutor(at_once) as pool:
        return dict(zip(systems, pool.map(measure, systems), strict=True))


def conversations(systems, transcripts, prefix="", at_once=1, **how):
    calls = each(partial(measures.converse, **how), systems, at_once)
    for system in systems:
        for turns, succeeded in calls[system]:
            transcripts.append(f"\n{system.name}: {'booked' if succeeded else 'FAILED'}")
            transcripts += [f"{'model' if turn.calls else '':<7}{turn.line.text}  ->  {turn.reply}" for turn in turns]
    return {
        system: {prefix + name: value for name, value in measures.summarise(calls[system], calls[CUECARD]).items()}
        for system in systems
    }


def main():
    options, transcripts = parse_options(), []
    systems = [CUECARD, *(peer for peer in PEERS if options.peers is None or peer.key in options.peers)]
    python = find_python(options.python)
    for system in systems:
        install(system, python)
    talk = partial(conversations, systems, transcripts)
    real_model, few = Real(options.model_url, options.model), DIALOGUES[: options.real_callers]
    # Parts that mostly wait, or that time nothing, run their systems side by side.
    parts = {
        "calls": partial(talk, at_once=len(systems), model=measures.DELAYED, dialogues=DIALOGUES),
        "long": partial(each, measures.long_call, systems, os.cpu_count()),
        "cpu": partial(each, measures.engine_cost, systems),
        "idle": partial(each, measures.idle_memory, systems, os.cpu_count()),
        "doubles": partial(each, measures.double_bookings, systems, len(systems)),
        "start": partial(each, start_up, [CUECARD]),
        "real": partial(talk, "real_", model=real_model, dialogues=few, spare_turns=0),
    }
    figures = {system: {} for system in systems}
    for part in options.parts:
        started = time.monotonic()
        for system, measured in parts[part]().items():
            figures[system] |= measured
        print(f"{part}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    if options.chart:
        options.chart.write_text(chart(figures))
    if options.transcripts:
        options.transcripts.write_text("\n".join(transcripts))
    print(f"{table(figures)}\n\nEvery system ran on Python {version_of(python)}.")
    finish(*outcome(figures))


main()
