"""Runs `.cuecard` scripts under pytest. It lies outside the package so that other test runs do not load Cuecard."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--cuecard-record", action="store_true", help="ask the scripts' real models and keep their replies"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".cuecard":
        return None
    from .items import ScriptFile

    return ScriptFile.from_parent(parent, path=file_path)
