"""Commands for the author of an agent. Each imports what it needs, so that the others start quickly."""

import shlex
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from textwrap import indent

from cuecard.understanding.reader import InputError

from .loading import EXAMPLES, load_graph
from .options import Commands


def register(commands: Commands) -> None:
    commands.bare("new", new).add_argument("name", metavar="NAME", type=Path, help="the folder to make")

    option = commands.bare("test", test).add_argument
    option("paths", metavar="PATH", type=Path, nargs="*", help="scripts, or folders of them (default: this folder)")
    option("-k", dest="words", metavar="WORDS", default="", help="only the tests whose names hold these words")
    option("-v", "--verbose", action="store_true", help="show the transcripts of those that pass too")
    option("--agent", metavar="AGENT", help="for scripts that have no `graph:` line")
    option("--record", action="store_true", help="ask the scripts' real models, and keep their replies")
    option("--min-coverage", type=float, default=0, metavar="PERCENT", help="fail below this share of nodes and edges")

    option = commands.add("check", check, store=False).add_argument
    option("-n", "--conversations", type=int, default=1000, metavar="N", help="how many to simulate (default: 1000)")
    option("--seed", type=int, default=0, help="another number brings other callers")
    option("--real", action="append", default=[], metavar="TASK", help="really run this look-up; may be repeated")

    option = commands.bare("draw", draw).add_argument
    option("agent", metavar="AGENT", help=f"a Python file, a module:name, or one of {', '.join(EXAMPLES)}")
    option("--format", choices=("mermaid", "svg"), help="default: svg for a .svg file, or else mermaid")
    option("-o", "--output", type=Path, metavar="FILE", help="write it here, and not to the screen")


def new(options: Namespace) -> None:
    """Write a small working agent with a test."""
    from cuecard.examples.starter import write_starter

    agent, script = write_starter(options.name)
    print(f"Wrote {agent} and {script}. Try:\n")
    for command, path in (("chat", agent), ("studio", agent), ("test", script), ("check", agent), ("draw", agent)):
        print(f"  cuecard {command} {shlex.quote(str(path))}")


def test(options: Namespace) -> int:
    """Play conversation scripts against their agents."""
    from cuecard.testing.scripts import ScriptError, Suite, read_scripts, script_files

    files = script_files(options.paths or [Path()])
    scripts = [one for file in files for one in read_scripts(file) if options.words.lower() in one.name.lower()]
    if not scripts:
        missing = f"No test has {options.words!r} in its name." if options.words else "The scripts are empty."
        raise InputError(missing if files else "Found no .cuecard files.")
    suite, failed = Suite(load_graph, agent=options.agent, record=options.record), 0
    for script in scripts:
        try:
            result = suite.play(script)
            passed, detail = result.passed, str(result)
        except ScriptError as error:
            passed, detail = False, str(error)
        failed += not passed
        print(f"{'ok  ' if passed else 'FAIL'}  {script.path}: {script.name}")
        if options.verbose or not passed:
            print(f"\n{indent(detail, '    ')}\n")
    thin = any(coverage.percent < options.min_coverage for coverage in suite.coverage.values())
    print("", *suite.coverage.values(), sep="\n")
    print(f"{len(scripts) - failed} passed, {failed} failed" + f"; coverage is under {options.min_coverage:g}%" * thin)
    return int(failed > 0 or thin)


def check(options: Namespace) -> int:
    """Look for bugs with simulated callers, and print a failing script for each."""
    from cuecard.testing import checking

    if options.conversations < 1:
        raise InputError("--conversations must be at least 1.")
    with redirect_stdout(sys.stderr):  # Only scripts go to the output, so that it can be saved as a test.
        report = checking.check(
            load_graph(options.agent),
            conversations=options.conversations,
            seed=options.seed,
            real=options.real,
            now=options.now,
            agent=options.agent,
        )
    for script in report.found.values():
        print(script, flush=True)
    print(report, file=sys.stderr)
    return int(bool(report.found))


def draw(options: Namespace) -> None:
    """Draw an agent's graph as Mermaid or SVG."""
    from cuecard.testing import drawing

    output: Path | None = options.output
    suffix = output.suffix.lower() if output else ""
    if not options.format and suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise InputError(f"Cannot draw a {suffix} file. Name it .svg, or .mmd for Mermaid.")
    as_svg = options.format == "svg" or (not options.format and suffix == ".svg")
    picture = (drawing.svg if as_svg else drawing.mermaid)(load_graph(options.agent))
    if output is None:
        print(picture, end="")
        return
    try:
        output.write_text(picture, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
