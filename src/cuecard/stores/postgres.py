"""A store that any number of machines share. All of it, Procrastinate's tables too, is in the schema `cuecard`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.schema import SchemaManager
from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg_pool import AsyncConnectionPool

from .postgres_queue import CHANNEL, PostgresQueue
from .sql import VERSION, SQLStore, Statement, schema
from .store import Conflict, Entry, StoreError

PATIENCE = 5  # seconds to wait for a connection or a lock
MOST_CONNECTIONS = 10
_SET_UP = 0x43554543  # the advisory lock under which tables are made
# So that a database which vanishes without a word is noticed. The URL may override each.
_DEFAULTS = {"connect_timeout": PATIENCE, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 10_000}


class PostgresStore(SQLStore):
    def __init__(self, url: str) -> None:
        try:
            settings: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except psycopg.Error:  # Its message would repeat the password.
            raise StoreError("The store's URL is not of the form postgresql://USER:PASSWORD@HOST/DATABASE.") from None
        self._address = make_conninfo(**settings)
        self._pool: AsyncConnectionPool = AsyncConnectionPool(
            self._address,
            min_size=1,
            max_size=MOST_CONNECTIONS,
            open=False,
            configure=_configure,
            timeout=PATIENCE,
            reconnect_timeout=PATIENCE,  # Its pauses double, so a longer series would notice a return late.
        )
        self._opening, self._opened = asyncio.Lock(), False
        self.queue = PostgresQueue(self._pool, self._address, self._connection)

    async def _open(self) -> None:
        async with await AsyncConnection.connect(self._address) as connection:
            await _configure(connection)
            async with connection.transaction():
                await connection.execute(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({_SET_UP})")
                in_schema, made = await _row(connection, "SELECT to_regnamespace('cuecard'), to_regclass('format')")
                if not made:
                    tables = [
                        *schema(blob="BYTEA", clustered=""),
                        f"CREATE TABLE format AS SELECT {VERSION} AS version",
                    ]
                    for statement in ["CREATE SCHEMA cuecard"] * (not in_schema) + [
                        *tables,
                        SchemaManager.get_schema(),
                    ]:
                        await connection.execute(statement)
                (version,) = await _row(connection, "SELECT version FROM format")
        if version > VERSION:
            raise StoreError(f"The database has format {version}, and this release reads {VERSION}. Upgrade Cuecard.")
        await self._pool.open()
        self._opened = True

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[AsyncConnection]:
        try:
            if not self._opened:
                async with self._opening:
                    await (asyncio.sleep(0) if self._opened else self._open())
            async with self._pool.connection() as connection:
                yield connection
        except psycopg.errors.UniqueViolation:
            raise Conflict from None
        except (psycopg.Error, ConnectorException) as error:
            # Only the first line: a later one may quote the row.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise StoreError(f"The PostgreSQL store failed: {cause}.") from None

    async def _rows(self, query: str, *parameters: Any) -> list[Any]:
        async with self._connection() as connection:
            return await (await connection.execute(query.replace("?", "%s"), parameters)).fetchall()

    async def _write(self, statements: list[Statement], *, guarded: bool = False, entry: Entry | None = None) -> None:
        async with self._connection() as connection, connection.transaction():
            for index, (query, parameters) in enumerate(statements):
                cursor = await connection.execute(query.replace("?", "%s"), parameters)
                if guarded and not (index or cursor.rowcount):
                    raise Conflict
            if entry:
                await self.queue.announce(connection, entry)

    async def delete(self, conversation: str, number: int) -> None:
        await super().delete(conversation, number)
        await self._rows("SELECT pg_notify(?, ?)", CHANNEL, conversation)

    async def scrub(self) -> None:
        """PostgreSQL's own vacuum does it."""

    async def close(self) -> None:
        await self._pool.close()


async def _configure(connection: AsyncConnection) -> None:
    await connection.set_autocommit(True)
    await connection.execute(f"SET search_path = cuecard; SET lock_timeout = '{PATIENCE}s'")


async def _row(connection: AsyncConnection, query: str) -> tuple[Any, ...]:
    return (await (await connection.execute(query)).fetchall())[0]
