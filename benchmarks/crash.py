"""Kills a booking with SIGKILL at 200 seeded points, half with an idempotent write and half without."""

import logging
import random
import tempfile
from collections import Counter
from pathlib import Path

from common import finish

from support.crashing import crash_and_check, run

logging.disable()
POINTS = 200
outcomes = Counter()
with tempfile.TemporaryDirectory() as temporary:
    for idempotent in (True, False):
        folder = Path(temporary, str(idempotent))
        folder.mkdir()
        total = run(folder / "whole", idempotent, 0)
        chance = random.Random(idempotent)
        # Half of the points fall in the last quarter, where the consent and the write are.
        points = chance.sample(range(1, total * 3 // 4), POINTS // 4) + chance.sample(
            range(total * 3 // 4, total - 50), POINTS // 4
        )
        for point in points:
            try:
                outcomes[crash_and_check(folder / str(point), idempotent, point) or "missed"] += 1
            except AssertionError as fault:
                outcomes["faulty"] += 1
                print(f"point {point} of {total}, idempotent={idempotent}: {fault}")
print(
    f"booked once: {outcomes['booked']}; unknown, said so and listed: {outcomes['unknown']}; not reached: "
    f"{outcomes['missed']}"
)
killed = outcomes.total() - outcomes["missed"]
finish(
    f"{outcomes['faulty']} lost turns, double bookings or false reports in {killed} kills (bar: 0 in {POINTS})",
    not outcomes["faulty"] and killed == POINTS,
)
