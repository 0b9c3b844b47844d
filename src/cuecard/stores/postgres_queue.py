"""Jobs and timers on Procrastinate, and news between machines by LISTEN and NOTIFY."""

import asyncio
import datetime as dt
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from hashlib import blake2b
from typing import Any

import psycopg
from procrastinate import App, PsycopgConnector, RetryStrategy
from procrastinate.exceptions import ConnectorException
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from .store import Entry, Errand, StoreError

log = logging.getLogger("cuecard")
CHANNEL = "cuecard"
TASK = "errand"
CONCURRENCY = 100  # errands at once in one process
HEARTBEAT = 2.0  # seconds
TAKEN_FOR_DEAD = 10.0  # seconds without a heartbeat
RECONNECT = 0.5


class PostgresQueue:
    def __init__(
        self,
        pool: AsyncConnectionPool,
        address: str,
        connection: Callable[[], AbstractAsyncContextManager[AsyncConnection]],
    ) -> None:
        self._pool, self._address, self._connection = pool, address, connection
        self._app = App(connector=PsycopgConnector())
        self._handlers: dict[str, Callable[[Errand], Awaitable[None]]] = {}
        self._task = self._app.task(name=TASK, retry=RetryStrategy(wait=1))(self._handle)

    async def announce(self, connection: AsyncConnection, entry: Entry) -> None:
        """Part of the step's own transaction, so its work is queued if and only if it is stored."""
        agent = entry.summary.agent
        for conversation, job, at in entry.errands:
            delay = {"seconds": int(at.timestamp() - entry.summary.updated) + 1} if at else None
            options: dict[str, Any] = {"queue": _queue(agent), "schedule_in": delay, "connection": connection}
            await self._task.configure(**options).defer_async(
                agent=agent, conversation=conversation, job=job, at=at.isoformat() if at else None
            )
        await connection.execute("SELECT pg_notify(%s, %s)", (CHANNEL, entry.summary.id))

    async def _handle(self, agent: str, conversation: str, job: str | None, at: str | None) -> None:
        await self._handlers[agent](Errand(conversation, job, dt.datetime.fromisoformat(at) if at else None))

    async def claim(self, conversation: str, key: str) -> int:
        query = "UPDATE writes SET attempts = attempts + 1 WHERE conversation = %s AND key = %s RETURNING attempts - 1"
        async with self._connection() as connection:
            return int((await (await connection.execute(query, (conversation, key))).fetchall())[0][0])

    async def listen(self, changed: Callable[[str | None], None]) -> None:
        async def once() -> None:
            async with await AsyncConnection.connect(self._address, autocommit=True) as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                await self._pool.check()  # If this connection was lost, so were the others.
                changed(None)
                async for notice in connection.notifies():
                    changed(notice.payload)

        await self._for_ever(once)

    async def work(self, agent: str, handle: Callable[[Errand], Awaitable[None]]) -> None:
        self._handlers[agent] = handle
        queue, jobs = _queue(agent), self._app.job_manager
        await self._app.open_async(self._pool)

        async def run() -> None:
            await self._app.run_worker_async(
                queues=[queue],
                concurrency=CONCURRENCY,
                fetch_job_polling_interval=0.5,
                update_heartbeat_interval=HEARTBEAT,
                delete_jobs="always",
                install_signal_handlers=False,
            )

        async def rescue() -> None:
            # After an outage every heartbeat is old, so the living get time to show themselves first.
            await asyncio.sleep(2 * HEARTBEAT)
            while True:
                for job in await jobs.get_stalled_jobs(queue=queue, seconds_since_heartbeat=TAKEN_FOR_DEAD):
                    await jobs.retry_job(job)
                await asyncio.sleep(HEARTBEAT)

        async with asyncio.TaskGroup() as group:
            group.create_task(self._for_ever(run))
            group.create_task(self._for_ever(rescue))

    async def _for_ever(self, work: Callable[[], Awaitable[None]]) -> None:
        """Procrastinate's worker, like a listener, stops when it loses the database."""
        task = asyncio.current_task()
        while task and not task.cancelling():
            try:
                async with self._connection():  # The first use makes the tables.
                    pass
                await work()
            except (psycopg.Error, ConnectorException, StoreError) as error:
                log.warning("Lost the database, and will try again: %s", str(error).strip().partition("\n")[0])
            await asyncio.sleep(RECONNECT)


def _queue(agent: str) -> str:
    """Procrastinate makes a channel's name of it, which must be short."""
    return blake2b(agent.encode(), digest_size=8).hexdigest()
