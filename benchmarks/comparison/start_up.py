"""Cuecard's two start-up times, each the median of fresh processes after one that fills the caches."""

import os
import pty
import statistics
import subprocess
import tempfile
import time

from cuecard.examples.dentist import graph

from .rig import ENVIRONMENT

RUNS = 5
TIMED_IMPORT = "import time; started = time.perf_counter(); import cuecard; print(time.perf_counter() - started)"


def importing(system):
    return float(subprocess.check_output([system.bin / "python", "-c", TIMED_IMPORT], env=ENVIRONMENT))


def greeting(system):
    """From launch until the greeting's first words are on a terminal."""
    screen, terminal = pty.openpty()
    with tempfile.TemporaryDirectory() as data, open(screen, "rb", buffering=0) as output:
        started, shown = time.perf_counter(), b""
        with subprocess.Popen(
            [system.bin / "cuecard", "chat", "dentist"],
            stdin=terminal,
            stdout=terminal,
            env=ENVIRONMENT | {"XDG_DATA_HOME": data},
        ) as chat:
            os.close(terminal)
            while graph.greeting[:30].encode() not in shown:
                shown += output.read(4096)
            seconds = time.perf_counter() - started
            chat.kill()
    return seconds


def start_up(system):
    return {
        measure.__name__: 1000 * statistics.median([measure(system) for _ in range(RUNS + 1)][1:])
        for measure in (importing, greeting)
    }
