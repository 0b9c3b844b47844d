"""From AGENT on the command line to its graph."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from cuecard import Graph, GraphError

EXAMPLES = ("dentist", "intake", "pizza", "loan")


def load_graph(agent: str) -> Graph:
    """A Python file, a `module:name`, or a shipped example's name."""
    source, colon, name = agent.rpartition(":")
    if not colon or not name.isidentifier():
        source, name = agent, "graph"
    if source.endswith(".py") or Path(source).is_file():
        module = _from_file(Path(source))
    elif source in EXAMPLES and not colon:
        module = importlib.import_module(f"cuecard.examples.{source}")
    else:
        module = _from_name(source)
    graph = getattr(module, name, None)
    if not isinstance(graph, Graph):
        raise GraphError(f"{source} does not define `{name} = Graph(...)`.")
    return graph


def _from_file(path: Path) -> ModuleType:
    name = path.stem if path.stem not in sys.modules else f"_agent_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise GraphError(f"There is no Python file {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # as `python FILE` does, for the modules beside it
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]  # as `import` does, so that nobody takes up half of it
        raise
    return module


def _from_name(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    unknown = GraphError(
        f"There is no agent {name!r}. Give a Python file, a module:name, or one of: {', '.join(EXAMPLES)}."
    )
    if not all(part.isidentifier() for part in name.split(".")):
        raise unknown
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise unknown from None
