"""Pictures of a graph."""

from .as_mermaid import mermaid
from .as_svg import svg

__all__ = ["mermaid", "svg"]
