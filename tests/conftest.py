import asyncio
import datetime as dt
import functools
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from cuecard import Agent, Chat
from cuecard.testing import run_virtual

from support.browser import chromium, tab
from support.models import ModelServer
from support.postgres import Postgres
from support.practice import MONDAY, Calendar, practice
from support.served import Served

OWN_SETTINGS = ["CUECARD_KEY", "CUECARD_STORE", "CUECARD_PUBLIC_URL", "PORT"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("CUECARD_DENTIST_DB", str(tmp_path / "dentist.db"))
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "TWILIO_", "OTEL_"))] + OWN_SETTINGS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def calendar():
    return Calendar()


@pytest.fixture
def chat():
    """Opens chats on a Monday at 9, each with a `say` that gives the reply to the last of its lines."""
    with ExitStack() as stack:

        def open_chat(graph, now=MONDAY, **options):
            one = stack.enter_context(Chat(graph, **{"store": "memory", "clock": lambda: now, **options}))
            one.say = lambda *lines: [one.turn(line) for line in lines][-1]
            return one

        yield open_chat


@pytest.fixture
def say(chat, calendar):
    return chat(practice(calendar)).say


@pytest.fixture
def server():
    with ModelServer() as one:
        yield one
        one.shutdown()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as one:
        yield one


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def any_store(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return "memory" if request.param == "memory" else tmp_path / "store.db"


@pytest.fixture
def serve(calendar):
    """Starts real servers on free ports, on a Monday at 9."""
    with ExitStack() as stack:
        yield lambda graph=None, **options: stack.enter_context(Served(graph or practice(calendar), **options))


@pytest.fixture(scope="session")
def local_speech():
    """One copy of the speech models, with WebRTC kept to loopback."""
    from cuecard.channels.voice import Services

    from support.audio import only_loopback

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("aioice.ice.get_host_addresses", only_loopback)
        yield Services()


@pytest.fixture(scope="module")
def browser():
    """For one module, because Playwright holds this thread's event loop meanwhile."""
    with chromium() as one:
        yield one


@pytest.fixture
def page(browser):
    with tab(browser) as one:
        yield one


@pytest.fixture
def virtual_agent():
    """An agent whose clock is the event loop's."""

    def clock():
        return MONDAY + dt.timedelta(seconds=asyncio.get_running_loop().time())

    return functools.partial(Agent, store="memory", isolate_tasks=False, clock=clock)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Async tests run on a virtual clock if they use `virtual_agent`, and on the real one if not."""
    if not asyncio.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    (run_virtual if "virtual_agent" in arguments else asyncio.run)(pyfuncitem.obj(**arguments))
    return True
