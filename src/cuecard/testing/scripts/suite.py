"""Many scripts, which share their graphs, the encoder's work and a count of coverage."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cuecard.graph.errors import GraphError
from cuecard.graph.graph import Graph
from cuecard.models.minilm import default_encoder
from cuecard.testing.coverage import Coverage
from cuecard.testing.tracebacks import explained

from .playing import Result, play
from .script import Script, ScriptError

if TYPE_CHECKING:
    from cuecard.understanding.meaning import Vectors


class Suite:
    """`load` turns the value of `graph:` into its graph. `agent` is for scripts that have no such line."""

    def __init__(self, load: Callable[[str], Graph], *, agent: str | None = None, record: bool = False) -> None:
        self._load, self._agent, self._record = cache(load), agent, record
        self._encoder = _Remembering()
        self.coverage: dict[Graph, Coverage] = {}

    def play(self, script: Script) -> Result:
        try:
            graph = self._load(self._agent_of(script))
            coverage = self.coverage[graph] = self.coverage.get(graph) or Coverage(graph)
        except GraphError as error:
            raise ScriptError(script.path, script.line, str(error)) from None
        except Exception as error:
            raise ScriptError(script.path, script.line, f"Its agent does not load.\n{explained(error)}") from None
        encoder = self._encoder if graph.plan.intents or graph.answers else None
        return play(script, coverage.graph, record=self._record, encoder=encoder)

    def _agent_of(self, script: Script) -> str:
        """A file is looked for beside the script, and then in the current folder."""
        if not (agent := script.graph or self._agent):
            raise GraphError("It names no agent. Begin the file with a line such as `graph: agent.py`.")
        file, suffix, name = agent.rpartition(".py")
        folders = [script.path.parent] if script.graph and script.path else []
        places = [folder / f"{file}.py".replace("\\", "/") for folder in [*folders, Path()]] if suffix else []
        return next((f"{place.resolve()}{name}" for place in places if place.is_file()), agent)


class _Remembering:
    """Each test has a new agent, which would encode all of its graph's examples again."""

    def __init__(self) -> None:
        self._encode = cache(lambda texts: default_encoder().encode(texts))

    def encode(self, texts: Sequence[str]) -> "Vectors":
        return self._encode(tuple(texts))
