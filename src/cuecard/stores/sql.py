"""Every query, once, in the SQL that SQLite and PostgreSQL share."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import msgspec

from .packing import pack_checkpoint, pack_moment, unpack_checkpoint, unpack_moment
from .store import Entry, Head, StoreError, Summary, Write

VERSION = 2
WHOLE_EVERY = 32  # checkpoints in history; those between are differences
Statement = tuple[str, Sequence[Any]]
_SUMMARY = ", ".join(Summary._fields)
_LAST = 2**31 - 1


def schema(*, blob: str, clustered: str) -> list[str]:
    return [
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, agent TEXT NOT NULL, number INTEGER NOT NULL, started DOUBLE PRECISION NOT NULL,
            updated DOUBLE PRECISION NOT NULL, outcome TEXT NOT NULL, node TEXT, field TEXT, stuck TEXT,
            busy BOOLEAN NOT NULL, private BOOLEAN NOT NULL, delivered INTEGER NOT NULL, checkpoint TEXT NOT NULL)""",
        "CREATE INDEX conversations_by_start ON conversations (agent, started, id)",
        f"""CREATE TABLE history (
            conversation TEXT, number INTEGER, moment {blob} NOT NULL, checkpoint {blob},
            PRIMARY KEY (conversation, number)) {clustered}""",
        f"""CREATE TABLE IF NOT EXISTS requests (
            conversation TEXT, id TEXT, reply TEXT NOT NULL, PRIMARY KEY (conversation, id)) {clustered}""",
        """CREATE TABLE IF NOT EXISTS writes (
            conversation TEXT, key TEXT, task TEXT, job TEXT, arguments TEXT, status TEXT, result TEXT, at TEXT,
            PRIMARY KEY (conversation, key))""",
        "ALTER TABLE writes ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX IF NOT EXISTS writes_by_status ON writes (status)",
    ]


class SQLStore(ABC):
    @abstractmethod
    async def _rows(self, query: str, *parameters: Any) -> list[Any]: ...

    @abstractmethod
    async def _write(self, statements: list[Statement], *, guarded: bool = False, entry: Entry | None = None) -> None:
        """One transaction. Raises Conflict on a duplicate key, or if `guarded` and the first changes no row."""

    async def append(self, entry: Entry) -> None:
        now, checkpoint = entry.summary, entry.checkpoint.decode()
        id, number, delivered = now.id, now.number, now.number if entry.delivered else None
        head: Statement = (
            "UPDATE conversations SET number = ?, updated = ?, outcome = ?, node = ?, field = ?,"
            " stuck = coalesce(?, stuck), busy = ?, private = ?, delivered = coalesce(?, delivered), checkpoint = ?"
            " WHERE id = ? AND number = ?",
            (number, *now[4:], delivered, checkpoint, id, number - 1),
        )
        if number == 0:
            head = (f"INSERT INTO conversations VALUES (?{', ?' * 12})", (*now, entry.delivered - 1, checkpoint))
        difference = pack_checkpoint(entry.lasting, entry.moment, entry.previous if number % WHOLE_EVERY else b"")
        past = (id, number, pack_moment(entry.moment), difference)
        statements = [head, ("INSERT INTO history VALUES (?, ?, ?, ?)", past)]
        if entry.request:
            statements.append(("INSERT INTO requests VALUES (?, ?, ?)", (id, *entry.request)))
        statements += [
            (
                "INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT (conversation, key)"
                " DO UPDATE SET status = excluded.status, result = excluded.result",
                (*write[:4], _json(write.arguments), write.status, _json(write.result), write.at),
            )
            for write in entry.writes
        ]
        await self._write(statements, guarded=True, entry=entry)

    async def delivered(self, conversation: str, number: int, request: tuple[str, str] | None = None) -> None:
        statements: list[Statement] = [
            ("UPDATE conversations SET delivered = ? WHERE id = ? AND delivered < ?", (number, conversation, number))
        ]
        if request:
            query = "UPDATE requests SET reply = ? WHERE conversation = ? AND id = ?"
            statements.append((query, (request[1], conversation, request[0])))
        await self._write(statements)

    async def head(self, conversation: str) -> Head | None:
        query = "SELECT number, checkpoint, delivered, private FROM conversations WHERE id = ?"
        return next(map(Head._make, await self._rows(query, conversation)), None)

    async def reply_to(self, conversation: str, request: str) -> str | None:
        rows = await self._rows("SELECT reply FROM requests WHERE conversation = ? AND id = ?", conversation, request)
        return rows[0][0] if rows else None

    async def _history(self, columns: str, conversation: str, first: int, last: int) -> list[Any]:
        query = f"SELECT {columns} FROM history WHERE conversation = ? AND number BETWEEN ? AND ? ORDER BY number"
        return await self._rows(query, conversation, min(first, _LAST), min(last, _LAST))

    async def moments(self, conversation: str, first: int = 0, last: int | None = None) -> list[str]:
        rows = await self._history("moment", conversation, first, _LAST if last is None else last)
        return [unpack_moment(moment) for (moment,) in rows]

    async def checkpoint(self, conversation: str, number: int) -> bytes | None:
        rows = await self._history("number, checkpoint, moment", conversation, number - number % WHOLE_EVERY, number)
        if not rows or rows[-1][0] != number or rows[-1][1] is None:
            return None
        checkpoint = b""
        try:
            for _, difference, moment in rows:
                checkpoint = unpack_checkpoint(difference or b"", unpack_moment(moment), checkpoint)
        except zlib.error:
            raise StoreError(f"Checkpoint {number} in the history of {conversation!r} is damaged.") from None
        return checkpoint

    async def writes(
        self, *, conversation: str | None = None, status: str | None = None, agent: str | None = None
    ) -> list[Write]:
        filters = {"conversation": conversation, "status": status, "agent": agent}
        where, values = _equal({column: value for column, value in filters.items() if value})
        rows = await self._rows(
            f"SELECT {', '.join(Write._fields)} FROM writes CROSS JOIN conversations WHERE id = conversation {where}"
            " ORDER BY at, length(key), key",
            *values,
        )
        decode = msgspec.json.decode
        return [Write._make(row)._replace(arguments=decode(row[4]), result=decode(row[6])) for row in rows]

    async def summaries(
        self,
        agent: str,
        *,
        limit: int = 100,
        after: Summary | None = None,
        idle_since: float | None = None,
        **equal: Any,
    ) -> list[Summary]:
        where, values = _equal({_column(name): value for name, value in equal.items()})
        if after:
            where, values = f"{where} AND (started, id) < (?, ?)", [*values, after.started, after.id]
        if idle_since is not None:  # `started` has the index, and is never the later.
            where, values = f"{where} AND started < ? AND updated < ?", [*values, idle_since, idle_since]
        query = f"SELECT {_SUMMARY} FROM conversations WHERE agent = ? {where} ORDER BY started DESC, id DESC LIMIT ?"
        rows = await self._rows(query, agent, *values, limit)
        return [Summary._make((*row[:-2], *map(bool, row[-2:]))) for row in rows]

    async def tally(self, agent: str, fields: Sequence[str], latest: int) -> list[tuple[Any, ...]]:
        columns = ", ".join(map(_column, fields))
        recent = f"SELECT {columns} FROM conversations WHERE agent = ? ORDER BY started DESC LIMIT ?"
        query = f"SELECT {columns}, count(*) FROM ({recent}) AS recent GROUP BY {columns} ORDER BY count(*) DESC"
        return await self._rows(query, agent, latest)

    async def delete(self, conversation: str, number: int) -> None:
        rest = [(f"DELETE FROM {table} WHERE conversation = ?", [conversation]) for table in _PARTS]
        head = ("DELETE FROM conversations WHERE id = ? AND number = ?", [conversation, number])
        await self._write([head, *rest], guarded=True)


_PARTS = ("history", "requests", "writes")


def _column(name: str) -> str:
    if name not in Summary._fields:
        raise ValueError(f"A summary has no field {name!r}.")
    return name


def _equal(columns: dict[str, Any]) -> tuple[str, list[Any]]:
    return " ".join(f"AND {column} = ?" for column in columns), list(columns.values())


def _json(data: Any) -> str:
    return msgspec.json.encode(data).decode()
