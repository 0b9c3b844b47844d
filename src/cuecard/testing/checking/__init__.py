"""Finding a graph's bugs with simulated callers."""

from .findings import Finding
from .search import Report, check

__all__ = ["Finding", "Report", "check"]
