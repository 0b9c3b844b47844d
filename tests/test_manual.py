"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.shell import COMMAND

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


BLOCKS = {f"{page.stem}-{number}": code for page in PAGES for number, code in enumerate(blocks(page, "python"))}


@pytest.mark.parametrize("name", BLOCKS)
def test_the_manuals_code_runs(tmp_path, name):
    is_an_agent = "intent=" in BLOCKS[name] or "start=True" in BLOCKS[name]
    (tmp_path / "example.py").write_text(BLOCKS[name] + "graph.check()\n" * is_an_agent)
    result = subprocess.run([sys.executable, tmp_path / "example.py"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("command", [["test"], ["check", "bistro.py", "-n", "200"]])
def test_the_tutorials_agent_passes_its_test_and_its_check(tmp_path, command):
    tutorial = ROOT / "docs/tutorial.md"
    (tmp_path / "bistro.py").write_text(blocks(tutorial, "python")[-1])
    (tmp_path / "bistro.cuecard").write_text(blocks(tutorial, "yaml")[0])
    result = subprocess.run([*COMMAND, *command], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert not [*tmp_path.glob("booking-*")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
