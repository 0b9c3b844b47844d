"""A Burr application for each call, on one shared graph, run until it has a reply."""

from contextlib import asynccontextmanager, contextmanager

from burr.core import ApplicationBuilder, GraphBuilder, action, when
from burr.core.persistence import InMemoryPersister, SQLitePersister

from . import steps

KEYS = list(steps.START)


@action(reads=KEYS, writes=KEYS)
async def listen(state, client, text: str):
    return state.update(**await steps.listen(state, client, text))


@action(reads=KEYS, writes=KEYS)
async def reply(state, step, calendar):
    return state.update(**await step(state, calendar))


@contextmanager
def persister(folder):
    """The blocking persisters, which cost less CPU than Burr's async ones."""
    if not folder:
        yield InMemoryPersister()
        return
    with SQLitePersister(folder / "store.db") as sqlite:
        sqlite.connection.executescript(steps.PRAGMAS)
        sqlite.initialize()
        yield sqlite


@asynccontextmanager
async def agent(client, calendar, folder):
    replies = {name: reply.bind(step=step, calendar=calendar) for name, step in steps.REPLIES.items()}
    graph = (
        GraphBuilder()
        .with_actions(listen=listen.bind(client=client), **replies)
        .with_transitions(*(("listen", name, when(stage=name)) for name in replies), (list(replies), "listen"))
        .build()
    )

    async def pick_up(id, speak):
        app = (
            ApplicationBuilder()
            .with_graph(graph)
            .with_identifiers(app_id=id)
            .initialize_from(store, resume_at_next_action=True, default_state=steps.START, default_entrypoint="listen")
            .with_state_persister(store)
            .build()
        )
        speak(app.state["reply"])

        async def turn(text):
            *_, state = await app.arun(halt_after=list(replies), inputs={"text": text})
            speak(state["reply"])

        return turn

    with persister(folder) as store:
        yield pick_up
