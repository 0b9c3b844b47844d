"""A script against its graph, before it runs. A misspelt name must be an error, and never a test that passes."""

from collections.abc import Collection

from pydantic import ValidationError

from cuecard.graph.graph import Graph
from cuecard.graph.plan import suggest
from cuecard.graph.task import Task

from .script import Expect, Script, ScriptError, Step, Stub


def check_names(script: Script, graph: Graph) -> None:
    for step in script.steps:
        try:
            _check(step, graph)
        except ValidationError as error:
            problem = error.errors()[0]
            where = f" at {'.'.join(map(str, problem['loc']))}" if problem["loc"] else ""
            raise ScriptError(
                script.path, step.line, f"The task cannot return this{where}: {problem['msg']}."
            ) from None
        except ValueError as error:
            raise ScriptError(script.path, step.line, str(error)) from None


def _check(step: Step, graph: Graph) -> None:
    fields = dict.fromkeys(name for flow in graph.plan.fields.values() for name in flow)
    match step:
        case Stub():
            _known("task", step.task, graph.tasks)
            task = graph.tasks[step.task]
            if step.outcome == "returns":
                task.result.load(step.result)
            elif step.outcome == "runs" and not isinstance(task, Task):
                raise ValueError(f"{step.task} is a producer, and scripts have no slow model. Give it a result.")
        case Expect("node"):
            _known("node", step.value, graph.nodes)
        case Expect("asks"):
            _known("field", step.value, fields)
        case Expect("state"):
            _known("field", step.name.partition(".")[0], fields)
        case Expect("commit"):
            _known("task", step.name, graph.tasks)


def _known(sort: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise ValueError(f"The graph has no {sort} {name!r}. {suggest(name, known)}")
