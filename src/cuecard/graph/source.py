"""Mistakes that show in a node's source, so that they are found at load and not by a caller."""

import ast
import inspect
import linecache
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from .actions import Route
from .errors import GraphError
from .node import Node
from .plan import Plan, undeclared_target, unknown_field, write_outside_commit
from .task import Runnable


class Source(NamedTuple):
    """A node's syntax, with the names that it can see."""

    node: Node
    parts: list[ast.AST]
    scope: Mapping[str, Any]

    def calls(self, *, bare: bool = False) -> list[ast.Call]:
        """A `bare` one's result is not used."""
        parts = [part.value for part in self.parts if isinstance(part, ast.Expr)] if bare else self.parts
        return [part for part in parts if isinstance(part, ast.Call)]


def sources_of(nodes: Iterable[Node]) -> Iterator[Source]:
    functions_in = cache(lambda file: _functions("".join(linecache.getlines(file))))
    for node in nodes:
        if inspect.isfunction(function := inspect.unwrap(node.function)):
            code = function.__code__
            body = functions_in(code.co_filename).get(code.co_firstlineno)
            cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
            scope = ChainMap({name: cell.cell_contents for name, cell in cells.items()}, function.__globals__)
            yield Source(node, list(ast.walk(body)) if body else [], scope)


def check_routes(source: Source, nodes: Mapping[str, Node]) -> None:
    node, _, scope = source
    for call in source.calls():
        target = call.args[0] if call.args else None
        if _named(call.func, scope) is Route and isinstance(target, ast.Constant) and target.value not in node.to:
            raise undeclared_target(node, str(target.value), nodes)


def check_steps(source: Source, plan: Plan) -> None:
    node, _, scope = source
    for call in source.calls(bare=True):
        if isinstance(task := _named(call.func, scope), Runnable):
            step = "commit" if task.writes else "run"
            raise GraphError(
                f"The node {node.name} builds the job {task.name} and drops it. Pass it to call.{step}(...)."
            )
    for call in source.calls():
        job = call.args[0] if call.args else None
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("run", "start") and isinstance(job, ast.Call):
            task = _named(job.func, scope)
            if isinstance(task, Runnable) and task.writes:
                raise write_outside_commit(node, task.name)
        for name in _cleared(call):
            if not any(name in fields for fields in _fields_around(node, plan)):
                raise unknown_field(node, name, sorted(set().union(*_fields_around(node, plan))))


def _fields_around(node: Node, plan: Plan) -> Iterator[Iterable[str]]:
    return (plan.fields[entry] for entry, flow in plan.flows.items() if node.name in flow)


def _named(expression: ast.expr, scope: Mapping[str, Any]) -> Any:
    return scope.get(expression.id) if isinstance(expression, ast.Name) else None


def _cleared(call: ast.Call) -> list[str]:
    values = [keyword.value for keyword in call.keywords if keyword.arg == "again"]
    items = [item for value in values for item in (value.elts if isinstance(value, ast.List | ast.Tuple) else [value])]
    return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]


@lru_cache(maxsize=8)
def _functions(source: str) -> dict[int, ast.FunctionDef]:
    """Each function by the line that it starts on, decorators included."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return {}
    functions = [part for part in ast.walk(tree) if isinstance(part, ast.FunctionDef)]
    return {
        min([function.lineno, *(part.lineno for part in function.decorator_list)]): function for function in functions
    }
