"""Looking inside a SQLite store."""

import sqlite3
import zlib
from contextlib import closing


def checkpoints(path):
    """Each checkpoint of history, unpacked."""
    checkpoint = b""
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT checkpoint FROM history ORDER BY conversation, number")
        return [(checkpoint := zlib.decompressobj(zdict=checkpoint).decompress(packed)).decode() for (packed,) in rows]


def all_that_is_stored(path):
    with closing(sqlite3.connect(path)) as db:
        return [*db.iterdump(), *checkpoints(path)]
