"""Real kills. `make bench-crash` runs 200 points; these are a quick subset."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest


def in_a_clean_process(code, *arguments):
    """Forking is safe only in a process with no other threads."""
    program = f"from support.crashing import *\nfolder = Path(sys.argv[1])\n{code}"
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(("idempotent", "outcome"), [(True, "booked"), (False, "unknown")])
def test_w6_a_kill_between_the_side_effect_and_the_checkpoint(tmp_path, idempotent, outcome):
    (tmp_path / "die-after-booking").touch()
    assert in_a_clean_process(f"print(json.dumps(crash_and_check(folder, {idempotent}, 0)))", tmp_path) == outcome
    assert len((tmp_path / "booked").read_text().splitlines()) == 1


@pytest.mark.parametrize("idempotent", [True, False])
def test_kills_at_seeded_points(tmp_path, idempotent):
    shares = [random.Random(seed).uniform(0.05, 0.95) for seed in range(6)]
    code = f"""total = run(folder / "whole", {idempotent}, 0)
points = [int(total * share) for share in {shares}]
print(json.dumps([crash_and_check(folder / str(point), {idempotent}, point) for point in points]))"""
    assert set(in_a_clean_process(code, tmp_path)) <= {"booked", "unknown"}
