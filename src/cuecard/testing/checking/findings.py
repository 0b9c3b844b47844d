"""What a simulated caller ran into."""

import inspect
import re
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cuecard.engine.advance import MOST_REVISITS
from cuecard.engine.checkpoint import Flow
from cuecard.engine.effects import Fault
from cuecard.graph.errors import GraphError
from cuecard.graph.graph import Graph
from cuecard.testing.runaway import Runaway

Sort = Literal["raises", "endless loop", "dead end", "repeated question"]


@dataclass(frozen=True)
class Finding:
    """Two are equal when they are the same bug, however it was reached."""

    sort: Sort
    node: str
    cause: str = ""
    detail: str = field(default="", compare=False)
    question: str = field(default="", compare=False)  # what the agent should not have asked again

    @property
    def hangs(self) -> bool:
        return self.cause == Runaway.__name__

    def __str__(self) -> str:
        return f"{self.node} raises" if self.sort == "raises" else f"{self.sort} at {self.node}"


def of_fault(fault: Fault, graph: Graph, flow: Flow | None, entered: list[str]) -> Finding:
    """`entered` is every node that the step went through."""
    error = fault.error
    named = re.search(r"node (.+) (?:failed$|stopped:)", fault.message)
    node = named[1] if named else entered[-1] if entered else flow.visit.node if flow else graph.name
    if isinstance(error, Runaway):
        return Finding("endless loop", node, Runaway.__name__, "The node does not return.")
    if isinstance(error, GraphError) and "routes loop" in str(error):
        again = [name for name in entered if entered.count(name) > 1]
        return Finding("endless loop", min(again, default=node), "routes", str(error))
    if error is None:
        return Finding("endless loop" if len(entered) > MOST_REVISITS else "raises", node, detail=f"{fault.message}.")
    own = inspect.getsourcefile(inspect.unwrap(graph.nodes[node].function)) if node in graph.nodes else None
    places = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == own]
    where = f" ({Path(places[-1].filename).name}, line {places[-1].lineno})" if places else ""
    return Finding("raises", node, f"{type(error).__name__}{where}", f"{type(error).__name__}: {error}{where}")
