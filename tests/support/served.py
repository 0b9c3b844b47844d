"""The real server on a free port, in a thread or in a process of its own."""

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import httpx2
from websockets.sync.client import connect

from cuecard import Agent
from cuecard.channels.server import Server, run

from .practice import MONDAY
from .shell import COMMAND

KEY = "the-operators-own-key"


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"} if credential else {}


def receive(socket, seconds=15):
    return json.loads(socket.recv(seconds))


class Client:
    """`http` has the operator's key, if there is one, and `stranger` has none."""

    def _connect(self, url, key):
        self.url, self._key = url, key
        self.http = httpx2.Client(base_url=url, headers=bearer(key), timeout=40, trust_env=False)
        self.stranger = httpx2.Client(base_url=url, timeout=40, trust_env=False)

    def start(self, *lines, **body):
        id = self.http.post("/conversations", json=body).raise_for_status().json()["id"]
        for line in lines:
            self.turn(id, line)
        return id

    def turn(self, conversation, text, **more):
        response = self.http.post(f"/conversations/{conversation}/turns", json={"text": text, **more})
        return response.raise_for_status().json()

    def socket(self, path, headers=None, **options):
        headers = bearer(self._key) if headers is None else headers
        return connect(self.url.replace("http", "ws", 1) + path, additional_headers=headers, proxy=None, **options)


class Served(Client):
    def __init__(self, graph, *, store="memory", agent=None, add=None, **options):
        settings = {"store": store, "clock": lambda: MONDAY, **(agent or {})}
        self.agent = Agent(graph, **settings)
        self.server = Server(self.agent, **options)
        if add:
            add(self.server)
        listener, started = run.listen(self.server, "127.0.0.1", 0), threading.Event()
        self._uvicorn = run.Draining(self.server, drain=0.1, started=started.set)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],))
        self._thread.start()
        assert started.wait(60)
        self._connect(f"http://127.0.0.1:{listener.getsockname()[1]}", options.get("key"))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.http.close()
        self.stranger.close()
        self._uvicorn.should_exit = True
        self._thread.join()


class Process(Client):
    """`cuecard serve`, `cuecard worker` or the like."""

    def __init__(self, *arguments, env=None, command=COMMAND):
        self._command, self._env = [*command, *map(str, arguments)], os.environ | (env or {})
        self.launch()

    def launch(self):
        self._log = tempfile.NamedTemporaryFile("w")  # noqa: SIM115
        self.process = subprocess.Popen(self._command, stderr=self._log, env=self._env)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def ready(self):
        eventually(lambda: " is at " in self.log or "Working for" in self.log or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log
        if address := re.search(r"is at (http://[^/]+)", self.log):
            self._connect(address[1], self._env.get("CUECARD_KEY"))
        return self

    __enter__ = ready

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
