"""What a node's code mentions, without running it."""

import inspect
import re
from collections.abc import Callable
from itertools import islice
from types import CodeType
from typing import Any

MOST_FROM_A_TABLE = 200


def code_of(function: Callable[..., Any]) -> list[CodeType]:
    """A function's code, with that of what it defines and of the helpers in its module that it names."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return []
    codes = [function.__code__]
    for code in codes:
        named = [function.__globals__.get(name) for name in code.co_names]
        helpers = [one.__code__ for one in named if inspect.isfunction(one) and one.__globals__ is function.__globals__]
        codes += [one for one in (*code.co_consts, *helpers) if isinstance(one, CodeType) and one not in codes]
    return codes


def constants_of(function: Callable[..., Any]) -> list[Any]:
    """The numbers and short words that a function may compare with, its module's constants among them."""
    scope, found = getattr(inspect.unwrap(function), "__globals__", {}), list[Any]()
    for code in code_of(function):
        for value in (*code.co_consts, *(scope.get(name) for name in code.co_names)):
            group = value if isinstance(value, tuple | list | set | frozenset | dict) else [value]
            found += sorted(
                (one for one in islice(group, MOST_FROM_A_TABLE) if type(one) in (str, int, float)), key=repr
            )
    return [one for one in found if (re.fullmatch(r"[\w-]{1,24}", one) if type(one) is str else abs(one) < 1e12)]
