"""Turn-taking on a live line, written once for every spoken channel."""

from .floor import End, Floor, Speak
from .timing import Timing

__all__ = ["End", "Floor", "Speak", "Timing"]
