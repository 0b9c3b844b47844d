"""Failures as an agent's author wants to read them."""

import sysconfig
from itertools import dropwhile
from pathlib import Path
from traceback import StackSummary, TracebackException

from cuecard.graph.errors import GraphError

_PYTHON = Path(sysconfig.get_path("stdlib")).resolve()
_CUECARD = Path(__file__).resolve().parents[1]


def explained(error: BaseException) -> str:
    """A traceback that begins where the author's code does."""
    trace = TracebackException.from_exception(error)
    frames = list(dropwhile(lambda frame: not is_authors(frame.filename), trace.stack))
    if frames or isinstance(error, SyntaxError | GraphError):  # These two say where the mistake is.
        trace.stack = StackSummary.from_list(frames)
    return "".join(trace.format()).rstrip()


def is_authors(file: str) -> bool:
    path = Path(file).resolve()
    installed = path.is_relative_to(_PYTHON) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    ours = path.parent.name == "pytest_cuecard" or path.is_relative_to(_CUECARD)
    return path.suffix == ".py" and not installed and (not ours or path.is_relative_to(_CUECARD / "examples"))
