"""Where checkpoints are kept."""

import os
from pathlib import Path

from .sqlite import SQLiteStore
from .store import Conflict, Entry, Errand, Head, Queue, Store, StoreError, Summary, Write

__all__ = [
    "IN_MEMORY",
    "Conflict",
    "Entry",
    "Errand",
    "Head",
    "Queue",
    "SQLiteStore",
    "Store",
    "StoreError",
    "Summary",
    "Write",
    "open_store",
]
IN_MEMORY = ("memory", ":memory:", "memory://")


def open_store(place: str | os.PathLike[str] | None) -> Store:
    """A path, a sqlite:/// or postgresql:// URL, "memory", or None for a file in the user's data folder."""
    if place is None:
        from platformdirs import user_data_path

        return SQLiteStore(user_data_path("cuecard") / "conversations.db")
    text = os.fspath(place).removeprefix("sqlite:///")
    if text in IN_MEMORY:
        return SQLiteStore(":memory:")
    if text.startswith(("postgresql://", "postgres://")):
        try:
            from .postgres import PostgresStore
        except ModuleNotFoundError:
            raise StoreError("A PostgreSQL store needs the `postgres` extra: pip install '.[postgres]'.") from None
        return PostgresStore(text)
    if "://" in text:
        raise StoreError(
            f"There is no store for {text.partition('://')[0]}:// addresses. "
            "Give a file's path, a postgresql:// URL, or 'memory'."
        )
    return SQLiteStore(Path(text).expanduser())
