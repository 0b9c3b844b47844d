"""What the benchmarks share: the booking agent that the tests use, and the way that figures are reported."""

import os
import platform
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def spread(seconds):
    """Median and 99th percentile, in milliseconds."""
    ordered = sorted(seconds)
    return 1000 * statistics.median(ordered), 1000 * ordered[int(0.99 * (len(ordered) - 1))]


def row(label, seconds):
    median, p99 = spread(seconds)
    print(f"{label:<52} median {median:7.2f} ms   p99 {p99:7.2f} ms   n={len(seconds)}")
    return median, p99


def finish(headline, passed):
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(headline if passed else f"UNDER THE BAR: {headline}")
    sys.exit(not passed)
