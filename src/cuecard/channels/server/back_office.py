"""The routes that only the operator has."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Depends, Query, Request

from cuecard.stores import Summary

from . import schemas
from .site import Site
from .talking import Number


def router(site: Site) -> APIRouter:
    async def operator(request: Request) -> None:
        site.operator(request)

    routes, agent = APIRouter(tags=["Operator"], dependencies=[Depends(operator)]), site.agent
    Text = Annotated[str | None, Query(max_length=200, pattern=r"^[^\x00]*$")]

    @routes.get("/conversations", response_model=list[schemas.Listed])
    async def conversations(
        outcome: Literal["open", "finished", "transferred", "left"] | None = None,
        node: Text = None,
        stuck: Text = None,
        after: Annotated[Text, Query(description="The last id of the page before.")] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> Any:
        """Newest first."""
        last: list[Summary] = await agent.store.summaries(agent.graph.name, id=after) if after else []
        equal = {name: value for name, value in {"outcome": outcome, "node": node, "stuck": stuck}.items() if value}
        found = await agent.store.summaries(
            agent.graph.name, limit=limit, after=next(iter(last), None), idle_since=None, **equal
        )
        return [summary._asdict() for summary in found] if last or not after else []

    @routes.get("/conversations/{id}/history", response_model=list[schemas.Moment])
    async def history(id: str, first: Number = 0) -> Any:
        """What happened at each checkpoint, what changed and why. Up to 1,000 from `first`."""
        as_dict = msgspec.structs.asdict
        return [
            {**as_dict(moment), "said": moment.message, "changes": [*map(as_dict, moment.changes)]}
            for moment in await agent.conversation(id).history(first, first + 999)
        ]

    @routes.delete("/conversations/{id}", status_code=204)
    async def delete(id: str) -> None:
        """Remove it with its history. Refused while the outcome of one of its commits is open."""
        await agent.delete(agent.conversation(id).id)
        site.meter.end(id)

    @routes.post("/conversations/{id}/signals/{name}", status_code=204)
    async def signal(id: str, name: str, body: schemas.Signal) -> None:
        """Answer a `call.wait_for`."""
        await agent.conversation(id).signal(name, body.value, wait_id=body.wait_id)

    @routes.get("/pending", response_model=schemas.Pending)
    async def pending() -> Any:
        """What needs a person: waits for a signal, and commits whose outcome is unknown."""
        waits, writes = await agent.waits(), await agent.unsettled()
        return {"waits": [*map(asdict, waits)], "unsettled": [write._asdict() for write in writes]}

    @routes.post("/commits/{key}/outcome", status_code=204)
    async def settle(key: str, body: schemas.Outcome) -> None:
        """Record what became of a commit whose outcome was unknown."""
        await agent.settle(key, happened=body.happened)

    return routes
