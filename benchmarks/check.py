"""CPU time of `cuecard check` on each shipped agent, from the start of its process, and how much of it is reached."""

import re
import resource
import subprocess
import sys

from common import finish

from cuecard.cli.loading import EXAMPLES

CONVERSATIONS, BAR = 1000, 20


def cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


seconds, sound = {}, True
for name in EXAMPLES:
    started = cpu()
    command = [sys.executable, "-m", "cuecard", "check", name, "-n", str(CONVERSATIONS)]
    result = subprocess.run(command, capture_output=True, text=True)
    seconds[name] = cpu() - started
    print(f"{name:<8} {seconds[name]:5.1f} s   {' '.join(result.stderr.split())}")
    sound &= result.returncode == 0 and bool(re.search(r"covered (\d+) of \1 nodes", result.stderr))
finish(
    f"{CONVERSATIONS:,} dentist conversations take {seconds['dentist']:.1f} s of CPU (bar: {BAR}); "
    + ("every node runs and nothing is found" if sound else "a node was missed or something was found"),
    seconds["dentist"] < BAR and sound,
)
