"""Looking inside a SQLite store."""

import sqlite3
from contextlib import closing

from cuecard.stores.packing import unpack_checkpoint, unpack_moment


def history(path):
    """Each moment and its checkpoint, unpacked."""
    checkpoint = b""
    with closing(sqlite3.connect(path)) as db:
        for moment, packed in db.execute("SELECT moment, checkpoint FROM history ORDER BY conversation, number"):
            checkpoint = unpack_checkpoint(packed, unpack_moment(moment), checkpoint)
            yield unpack_moment(moment), checkpoint.decode()


def checkpoints(path):
    return [checkpoint for _, checkpoint in history(path)]


def all_that_is_stored(path):
    with closing(sqlite3.connect(path)) as db:
        return [*db.iterdump(), *(text for row in history(path) for text in row)]
