"""`new`, `test`, `check`, `draw` and the pytest plugin, as an author uses them."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support.shell import cuecard


@pytest.fixture
def project(tmp_path):
    assert cuecard("new", "corner-barber", cwd=tmp_path).returncode == 0
    return tmp_path / "corner-barber"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "pytest_cuecard", *arguments]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, env=env, timeout=120)


def test_a_new_agent_passes_its_tests_and_is_never_overwritten(project):
    result = cuecard("test", "--min-coverage", 100, cwd=project.parent)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "2 passed, 0 failed")
    assert "Corner Barber: covered 1 of 1 nodes" in result.stdout
    (project / "agent.py").unlink()
    (project / "agent.cuecard").write_text("mine")
    again = cuecard("new", project)
    assert (again.returncode, "already exists" in again.stderr) == (1, True)
    assert (project / "agent.cuecard").read_text() == "mine" and not (project / "agent.py").exists()


def test_what_check_prints_is_a_test_that_fails_until_the_bug_is_fixed(project):
    bug = ('Done("You\'re booked.")', "Done(f'Thanks, {booking.name.split()[1]}.')")
    edit(project / "agent.py", *bug)
    found = cuecard("check", "agent.py", "-n", 100, cwd=project)
    assert (found.returncode, found.stderr.splitlines()[-1]) == (1, "Found: book raises.")
    (project / "found.cuecard").write_text(found.stdout)
    failing = cuecard("test", "found.cuecard", cwd=project)
    assert (failing.returncode, "IndexError" in failing.stdout) == (1, True)
    assert failing.stdout.count('File "') == 1
    edit(project / "agent.py", *reversed(bug))
    assert cuecard("test", cwd=project).returncode == 0
    (project / "found.cuecard").write_text(cuecard("check", "agent.py", "-n", 10, cwd=project).stdout)
    assert cuecard("test", cwd=project).stdout.endswith("2 passed, 0 failed\n")


def test_an_agent_that_does_not_load_fails_each_test_with_the_authors_line(project):
    edit(project / "agent.py", "class Booking(Form)", "class Booking(From)")
    for output in (cuecard("test", cwd=project).stdout, run_pytest(project, "-rN").stdout):
        assert "2 failed" in output and output.count("NameError") == output.count('File "') == 2
    assert "This is not a script" in cuecard("test", "agent.py", cwd=project).stderr


def test_thin_coverage_fails(tmp_path):
    (tmp_path / "one.cuecard").write_text("caller: a small ham")
    result = cuecard("test", tmp_path, "--agent", "pizza", "--min-coverage", 50)
    assert result.returncode == 1
    assert "nodes not run: more, checkout" in result.stdout and "coverage is under 50%" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["test"], "Found no .cuecard files"),
        (["test", "missing"], "no such file"),
        (["check", "pizza", "-n", "0"], "at least 1"),
        (["draw", "pizza", "-o", "pizza.png"], "Name it .svg"),
        (["draw", "pizza", "-o", "missing/pizza.svg"], "Cannot write"),
    ],
)
def test_bad_arguments_are_named(arguments, error, tmp_path):
    result = cuecard(*arguments, cwd=tmp_path)
    assert (result.returncode, error in result.stderr, "Traceback" in result.stderr) == (1, True, False)


def test_draw_goes_by_the_files_name(tmp_path):
    assert cuecard("draw", "pizza").stdout.startswith("flowchart LR")
    cuecard("draw", "pizza", "-o", tmp_path / "pizza.svg")
    assert ElementTree.parse(tmp_path / "pizza.svg").find(".//*[@data-node='checkout']") is not None


def test_pytest_runs_scripts_with_the_projects_fixtures(project):
    fixture = "import pytest\n@pytest.fixture(autouse=True)\ndef mark(request):\n    print('set up', request.node.name)"
    (project / "conftest.py").write_text(fixture)
    edit(project / "agent.cuecard", "asks: when", "asks: name")
    output = run_pytest(project).stdout
    assert "1 failed, 1 passed" in output
    for shown in ("set up asks for another time", "caller: Maria Lopez", "found     asks: when", "covered 1 of 1"):
        assert shown in output
    (project / "agent.cuecard").write_text("\ncalller: hi")
    assert "line 2: A line cannot begin with 'calller'" in run_pytest(project).stdout


def test_a_fixture_can_patch_the_agents_module(project):
    (project / "conftest.py").write_text(
        "import agent, pytest\n"
        "@pytest.fixture(autouse=True)\n"
        "def curt(monkeypatch):\n"
        "    monkeypatch.setattr(agent, 'Done', lambda words: agent.Interrupt('Patched.'))"
    )
    assert "found     agent: Patched." in run_pytest(project).stdout


def test_the_plugin_loads_nothing_until_there_is_a_script(tmp_path):
    (tmp_path / "test_it.py").write_text("import sys\ndef test():\n    assert 'cuecard' not in sys.modules")
    assert "1 passed" in run_pytest(tmp_path).stdout
