"""The default store. With ":memory:" it is the in-memory one too."""

import asyncio
import os
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .store import Conflict, Entry, StoreError, Write

T = TypeVar("T")
VERSION = 1
APPLICATION = 0x43554543  # "CUEC"
PATIENCE = 5.0  # seconds to wait for another process's lock
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS checkpoints (
    conversation TEXT, number INTEGER, checkpoint TEXT NOT NULL, moment TEXT NOT NULL, delivered INTEGER NOT NULL,
    PRIMARY KEY (conversation, number));
CREATE TABLE IF NOT EXISTS requests (
    conversation TEXT, id TEXT, reply TEXT NOT NULL, PRIMARY KEY (conversation, id));
CREATE TABLE IF NOT EXISTS writes (
    conversation TEXT, key TEXT, task TEXT, job TEXT, arguments TEXT, status TEXT, result TEXT, at TEXT,
    PRIMARY KEY (conversation, key));
CREATE INDEX IF NOT EXISTS writes_by_status ON writes (status);
CREATE TABLE IF NOT EXISTS busy (conversation TEXT PRIMARY KEY);
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
"""


def open_store(place: str | os.PathLike[str] | None) -> "SQLiteStore":
    """A path, a sqlite:/// URL, "memory", or None for a file in the user's data folder."""
    if place is None:
        from platformdirs import user_data_path

        return SQLiteStore(user_data_path("cuecard") / "conversations.db")
    text = os.fspath(place).removeprefix("sqlite:///")
    if text in ("memory", ":memory:", "memory://"):
        return SQLiteStore(":memory:")
    if "://" in text:
        raise StoreError(
            f"There is no store for {text.partition('://')[0]}:// addresses. Give a file's path, or 'memory'."
        )
    return SQLiteStore(Path(text).expanduser())


class SQLiteStore:
    """Calls take microseconds, so they run on the event loop. Waiting for a lock does not block it."""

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
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = self._db.execute(query).fetchone()
        if tables and application != APPLICATION:
            raise StoreError(f"{self.path} is another program's database. Give the store a file of its own.")
        if version > VERSION:
            raise StoreError(f"{self.path} has format {version}, and this release reads {VERSION}. Upgrade Cuecard.")
        if not tables:
            self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA busy_timeout "
            "= 0;"
        )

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

    async def append(
        self,
        entry: Entry,
        *,
        writes: Sequence[Write] = (),
        busy: bool | None = None,
        request: tuple[str, str] | None = None,
        previous: str | None = None,
    ) -> None:
        def work() -> None:
            execute, id = self._db.execute, entry.conversation
            execute("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", entry)
            if previous:
                execute(
                    "UPDATE checkpoints SET checkpoint = ? WHERE conversation = ? AND number = ?",
                    (previous, id, entry.number - 1),
                )
            if request:
                execute("INSERT INTO requests VALUES (?, ?, ?)", (id, *request))
            if busy is not None:
                execute(
                    "INSERT OR IGNORE INTO busy VALUES (?)" if busy else "DELETE FROM busy WHERE conversation = ?",
                    (id,),
                )
            for write in writes:
                execute(
                    "INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET status = excluded.status, result = excluded.result",
                    (*write[:4], _json(write.arguments), write.status, _json(write.result), write.at),
                )

        # Any turn survives a crash of the process. Consent must also survive a power cut, or it could be given twice.
        await self._do(work, durable=any(write.status == "running" for write in writes))

    async def delivered(self, conversation: str, number: int, request: tuple[str, str] | None = None) -> None:
        def work() -> None:
            self._db.execute(
                "UPDATE checkpoints SET delivered = 1 WHERE conversation = ? AND number = ?", (conversation, number)
            )
            if request:
                self._db.execute("INSERT OR REPLACE INTO requests VALUES (?, ?, ?)", (conversation, *request))

        await self._do(work)

    async def reply_to(self, conversation: str, request: str) -> str | None:
        rows = await self._rows("SELECT reply FROM requests WHERE conversation = ? AND id = ?", conversation, request)
        return rows[0][0] if rows else None

    async def recent(self, conversation: str) -> list[Entry]:
        query = "SELECT number FROM checkpoints WHERE conversation = ? AND delivered ORDER BY number DESC LIMIT 1"
        rows = await self._rows(query, conversation)
        return await self.entries(conversation, rows[0][0] if rows else 0)

    async def entries(self, conversation: str, first: int = 0, count: int = -1) -> list[Entry]:
        query = "SELECT * FROM checkpoints WHERE conversation = ? AND number >= ? ORDER BY number LIMIT ?"
        return [Entry(*row) for row in await self._rows(query, conversation, first, count)]

    async def writes(self, *, conversation: str | None = None, status: str | None = None) -> list[Write]:
        filters = {column: value for column, value in (("conversation", conversation), ("status", status)) if value}
        where = " AND ".join(f"{column} = ?" for column in filters) or "1"
        rows = await self._rows(f"SELECT * FROM writes WHERE {where} ORDER BY rowid", *filters.values())
        writes = [Write(*row) for row in rows]
        return [
            w._replace(arguments=msgspec.json.decode(row[4]), result=msgspec.json.decode(row[6]))
            for w, row in zip(writes, rows, strict=True)
        ]

    async def busy(self) -> list[str]:
        return [row[0] for row in await self._rows("SELECT conversation FROM busy")]

    async def close(self) -> None:
        self._db.close()


def _json(data: Any) -> str:
    return msgspec.json.encode(data).decode()
