"""This process's part in a store that machines share: it hears their news, and runs jobs for any of them."""

import asyncio
from typing import TYPE_CHECKING

from cuecard.engine import jobs
from cuecard.engine.events import Waited
from cuecard.stores import Errand

from .machine import Machine

if TYPE_CHECKING:
    from .agent import Agent


class Crew:
    def __init__(self, agent: "Agent", *, works: bool) -> None:
        self._agent, self._works, self._queue = agent, works, agent.store.queue
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        if self._queue and not (self._tasks or self._agent.closed):
            self._tasks.append(asyncio.create_task(self._queue.listen(self._changed)))
            if self._works:
                self._tasks.append(asyncio.create_task(self._queue.work(self._agent.graph.name, self._handle)))

    def stop(self) -> list[asyncio.Task[None]]:
        """Take no more errands. What is given ends when those under way have."""
        for task in self._tasks:
            task.cancel()
        return self._tasks

    def _changed(self, id: str | None) -> None:
        machines = self._agent.machines
        for machine in [machines.get(id)] if id else list(machines.values()):
            # One that nobody is waiting on catches up when it is next spoken to.
            if machine and machine.journal.state and (machine.followers or machine.working or machine.writing.locked()):
                self._agent.spawn(machine.patiently(machine.refresh))

    async def _handle(self, errand: Errand) -> None:
        machine = self._agent.machine(errand.conversation)
        await machine.patiently(lambda: self._run(machine, errand))
        if self._agent.closed and (
            machine.journal.state is None or errand.at or errand.job in jobs.wanted(machine.state)
        ):
            raise RuntimeError("The process is stopping, so another must take this errand.")

    async def _run(self, machine: Machine, errand: Errand) -> None:
        await machine.load()
        if errand.at and any(wait.step.deadline == errand.at for wait in jobs.waits(machine.state)):
            await machine.apply(Waited(max(errand.at, self._agent.now())))
            await machine.publish()
        while not self._agent.closed and (job := jobs.wanted(machine.state).get(errand.job or "")):
            if job.id in machine.running:
                # The same job may be wanted afresh by the step that took its last result.
                await asyncio.wait([machine.running[job.id][1]])
                continue
            assert self._queue
            again = job.commit and await self._queue.claim(machine.id, job.id) > 0
            await asyncio.wait([machine.launch(job, again=again)])
            return
