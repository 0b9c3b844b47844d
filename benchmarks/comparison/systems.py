"""The systems under test, and the virtual environment of each."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

ROOT = Path(__file__).parents[2]
CACHE = user_cache_path("cuecard") / "peers"
VERSIONS = ("3.12", "3.13")  # VideoSDK's graph has wheels for no others


class System(NamedTuple):
    key: str
    name: str
    module: str
    stores: bool

    @property
    def bin(self):
        return CACHE / self.key / "bin"


CUECARD = System("cuecard", "Cuecard", "with_cuecard", stores=True)
BASELINE = System("prompt", "One prompt", "one_prompt", stores=False)
PEERS = (
    System("pipecat", "Pipecat Flows", "with_pipecat", stores=False),
    System("langgraph", "LangGraph", "with_langgraph", stores=True),
    System("burr", "Burr", "with_burr", stores=True),
    System("livekit", "LiveKit Agents", "with_livekit", stores=False),
    System("videosdk", "VideoSDK graph", "with_videosdk", stores=True),
    BASELINE,
)


def version_of(python):
    found = subprocess.run([python, "--version"], capture_output=True, text=True)
    return found.stdout.removeprefix("Python ").strip()


def find_python(given):
    """One interpreter for everyone, so that CPU figures compare."""
    candidates = [sys.executable, *(f"python{version}" for version in VERSIONS)]
    candidates += [path for v in VERSIONS for path in sorted(Path.home().glob(f".pyenv/versions/{v}.*/bin/python"))]
    for python in filter(None, map(shutil.which, [given] if given else candidates)):
        if version_of(python).startswith(VERSIONS):
            return python
    sys.exit(f"The peers need Python {' or '.join(VERSIONS)}. Give its path with --python.")


def install(system, python):
    """Build the system's environment, unless the one in the cache was built from the same things."""
    if system is CUECARD:
        source, wanted = ROOT / "pyproject.toml", ["--editable", ROOT]
    else:
        source = Path(__file__).with_name("pins") / f"{system.key}.txt"
        wanted = ["--no-deps", "--requirement", source]
    checkout = ROOT if system is CUECARD else ""
    stamp = system.bin.parent / hashlib.sha256(f"{python}{checkout}{source.read_text()}".encode()).hexdigest()
    if not stamp.exists():
        print(f"Installing {system.name} in {system.bin.parent}", file=sys.stderr)
        subprocess.run([python, "-m", "venv", "--clear", system.bin.parent], check=True)
        subprocess.run([system.bin / "pip", "install", "--quiet", *wanted], check=True)
        stamp.touch()
