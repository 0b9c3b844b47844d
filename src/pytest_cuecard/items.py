"""A file of scripts as pytest's items."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from cuecard import Graph
from cuecard.cli.loading import load_graph
from cuecard.testing.scripts import Script, ScriptError, Suite, read_scripts


class Session:
    """One suite for the whole run, and its coverage at the end."""

    def __init__(self, config: pytest.Config) -> None:
        self.suite = Suite(_load, record=config.getoption("cuecard_record"))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for coverage in self.suite.coverage.values():
            terminalreporter.write_line(str(coverage))


def _load(agent: str) -> Graph:
    """A file that the project has already imported is not run again, or its fixtures would patch another copy."""
    stem, suffix, name = agent.rpartition(".py")
    for key, module in list(sys.modules.items()) if suffix else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        if file and Path(file).resolve() == Path(stem + suffix):
            return load_graph(f"{key}{name or ':graph'}")
    return load_graph(agent)


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        plugins = self.config.pluginmanager
        if not (session := plugins.get_plugin("cuecard-session")):
            plugins.register(session := Session(self.config), "cuecard-session")
        try:
            scripts = read_scripts(self.path)
        except ScriptError as error:
            raise self.CollectError(str(error)) from None
        for script in scripts:
            yield ScriptTest.from_parent(self, name=script.name, callobj=_test(session.suite, script), script=script)


def _test(suite: Suite, script: Script) -> Any:
    def test() -> None:
        try:
            result = suite.play(script)
        except ScriptError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not result.passed:
            pytest.fail(str(result), pytrace=False)

    return test


class ScriptTest(pytest.Function):
    """A function, so that the project's autouse fixtures, such as a test database, apply."""

    def __init__(self, *, script: Script, **options: Any) -> None:
        super().__init__(**options)
        self._script = script

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._script.line - 1, self.name
