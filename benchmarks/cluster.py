"""Three servers and two workers on one PostgreSQL, under load, while each is killed and the database crashes."""

import tempfile
from pathlib import Path

from common import finish

from support.cluster import FAULTS, havoc
from support.postgres import Postgres

ROUNDS = 6

with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
    counts = havoc(postgres, Path(folder), rounds=ROUNDS, callers=24)
for name, count in counts.items():
    print(f"{name.replace('_', ' '):<20}{count:>8,}")
faults = sum(counts[fault] for fault in FAULTS)
finish(
    f"{faults} faults in {counts['turns']:,} turns, with {5 * ROUNDS} kills and {ROUNDS} database crashes", not faults
)
