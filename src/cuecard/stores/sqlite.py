"""The default store. With ":memory:" it is the in-memory one too."""

import asyncio
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .packing import pack_checkpoint, pack_moment
from .sql import VERSION, SQLStore, Statement, schema
from .store import Conflict, Entry, StoreError

T = TypeVar("T")
APPLICATION = 0x43554543  # "CUEC"
PATIENCE = 5.0  # seconds to wait for another process's lock

# Format 1 had a row for each whole checkpoint. Its last may hold a sensitive value, which history must not.
_FROM_FORMAT_1 = [
    """INSERT INTO conversations
    SELECT conversation, coalesce(json_extract(readable, '$.agent'), ''), number, at, at,
        CASE WHEN json_extract(readable, '$.ended') THEN 'finished' ELSE 'open' END, NULL, NULL, NULL,
        conversation IN busy, private, reached, checkpoint
    FROM (SELECT *, iif(json_valid(checkpoint), checkpoint, '{}') AS readable,
            coalesce(strftime('%s', iif(json_valid(moment), json_extract(moment, '$.at'), NULL)), 0) AS at,
            max(number) OVER whole AS last, max(iif(delivered, number, -1)) OVER whole AS reached,
            max(instr(moment, '[hidden]') > 0) OVER whole AS private
        FROM checkpoints WINDOW whole AS (PARTITION BY conversation))
    WHERE number = last""",
    """INSERT INTO history
    SELECT conversation, old.number, pack_moment(moment),
        iif(private AND old.number = head.number, NULL, pack_checkpoint(old.checkpoint))
    FROM checkpoints AS old JOIN conversations AS head ON id = conversation""",
    "DROP TABLE checkpoints",
    "DROP TABLE busy",
]


class SQLiteStore(SQLStore):
    """Calls take microseconds, so they run on the event loop. Waiting for a lock does not block it."""

    queue = None

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        try:
            if self.path != ":memory:":
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                if not Path(path).exists():
                    Path(path).touch(mode=0o600)  # Conversations hold personal data.
            self._db = sqlite3.connect(self.path, timeout=PATIENCE, check_same_thread=False)
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot open the store {self.path}: {error}.") from error

    def _prepare(self) -> None:
        db = self._db
        db.execute("PRAGMA secure_delete = ON")
        if self._version() < VERSION:
            db.create_function("pack_moment", 1, pack_moment)
            db.create_function("pack_checkpoint", 1, lambda text: pack_checkpoint(text.encode()))
            with db:
                db.execute("BEGIN IMMEDIATE")
                if (version := self._version()) < VERSION:  # Another process may have got there first.
                    stamps = [f"PRAGMA application_id = {APPLICATION}", f"PRAGMA user_version = {VERSION}"]
                    for statement in schema(blob="BLOB", clustered="WITHOUT ROWID") + _FROM_FORMAT_1 * version + stamps:
                        db.execute(statement)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 0;")

    def _version(self) -> int:
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = self._db.execute(query).fetchone()
        if tables and application != APPLICATION:
            raise StoreError(f"{self.path} is another program's database. Give the store a file of its own.")
        if version > VERSION:
            raise StoreError(f"{self.path} has format {version}, and this release reads {VERSION}. Upgrade Cuecard.")
        return int(version) if tables else 0

    async def _do(self, work: Callable[[], T], *, durable: bool = False) -> T:
        waited, pause = 0.0, 0.002
        while True:
            try:
                if durable:
                    self._db.execute("PRAGMA synchronous = FULL")
                with self._db:
                    return work()
            except sqlite3.IntegrityError:
                raise Conflict from None
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY or waited > PATIENCE:
                    raise StoreError(f"The store {self.path} failed: {error}.") from error
            finally:
                if durable:
                    self._db.execute("PRAGMA synchronous = NORMAL")
            await asyncio.sleep(pause)
            waited, pause = waited + pause, min(2 * pause, 0.1)

    async def _rows(self, query: str, *parameters: Any) -> list[Any]:
        return await self._do(lambda: self._db.execute(query, parameters).fetchall())

    async def _write(self, statements: list[Statement], *, guarded: bool = False, entry: Entry | None = None) -> None:
        def work() -> None:
            if not self._db.execute(*statements[0]).rowcount and guarded:
                raise Conflict
            for statement in statements[1:]:
                self._db.execute(*statement)

        # Any turn survives a crash of the process. Consent must also survive a power cut, or it could be given twice.
        await self._do(work, durable=entry is not None and any(write.status == "running" for write in entry.writes))

    async def scrub(self) -> None:
        await self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    async def close(self) -> None:
        self._db.close()
