"""Where checkpoints are kept."""

from .sqlite import SQLiteStore, open_store
from .store import Conflict, Entry, Store, StoreError, Write

__all__ = ["Conflict", "Entry", "SQLiteStore", "Store", "StoreError", "Write", "open_store"]
