"""The `cuecard` command, in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "cuecard"]


def cuecard(*arguments, lines=(), env=None, cwd=None):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, input=text, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd, timeout=120
    )


def replies(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def said(*texts):
    return [{"text": text} for text in texts]
