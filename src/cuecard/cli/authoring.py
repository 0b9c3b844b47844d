"""Commands for the author of an agent. Each imports what it needs, so that the others start quickly."""

from argparse import Namespace
from pathlib import Path

from cuecard.understanding.reader import InputError

from .loading import EXAMPLES, load_graph
from .options import Commands

AGENT = f"a Python file, a module:name, or one of {', '.join(EXAMPLES)}"


def register(commands: Commands) -> None:
    option = commands.bare("draw", draw).add_argument
    option("agent", metavar="AGENT", help=AGENT)
    option("--format", choices=("mermaid", "svg"), help="default: svg for a .svg file, or else mermaid")
    option("-o", "--output", type=Path, metavar="FILE", help="write it here, and not to the screen")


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
