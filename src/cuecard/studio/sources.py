"""The author's own files: which they are, when they change, and running them afresh."""

import importlib
import linecache
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, suppress
from pathlib import Path

from watchfiles import awatch

from cuecard.graph.answers import load_answers
from cuecard.graph.errors import GraphError
from cuecard.graph.graph import Graph
from cuecard.testing.tracebacks import is_authors


class Sources:
    """Make one before the agent is first imported."""

    def __init__(self) -> None:
        # Cached bytecode is matched by size and whole seconds, so it can hide a quick edit.
        sys.dont_write_bytecode = True
        self._before, self._path = set(sys.modules), list(sys.path)
        self._answers: set[Path] = set()

    def _modules(self) -> dict[str, Path]:
        new = {name: module for name, module in list(sys.modules.items()) if name not in self._before}
        files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in new.items()}
        return {name: Path(file).resolve() for name, file in files.items() if file and is_authors(file)}

    def folders(self) -> set[Path]:
        return {path.parent for path in self._modules().values() if path.parent.is_dir()}

    def find_answers(self, graph: Graph) -> None:
        """By their content, so that a CSV file that a task writes to is not taken for them."""
        self._answers = set()
        for path in (path for folder in self.folders() if graph.answers for path in folder.iterdir()):
            with suppress(GraphError):
                if load_answers(path).keys() <= graph.answers.keys():
                    self._answers.add(path)

    def matters(self, path: Path) -> bool:
        return (path.suffix == ".py" and not path.name.startswith(".")) or path in self._answers

    async def changes(self) -> AsyncIterator[set[Path]]:
        """Folders are watched without those below them, which may be a whole home or a virtual environment."""
        while folders := self.folders():
            async with aclosing(awatch(*folders, recursive=False)) as batches:
                async for batch in batches:
                    yield {Path(path) for _, path in batch}
                    if folders != self.folders():
                        break

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Imports inside this run the author's modules again. If that fails, the old ones are put back."""
        old, path = {name: sys.modules.pop(name) for name in self._modules()}, list(sys.path)
        sys.path[:] = self._path
        importlib.invalidate_caches()
        linecache.clearcache()
        try:
            yield
        except BaseException:
            sys.modules.update(old)
            sys.path[:] = path
            raise
