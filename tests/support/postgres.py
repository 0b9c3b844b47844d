"""A real PostgreSQL of the tests' own, in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __enter__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        assert found, "The tests need PostgreSQL's server: install it, or put its pg_ctl on PATH."
        self._pg_ctl, self._folder, self.port = found, Path(tempfile.mkdtemp()), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self._names = itertools.count()
        self._control("init", "-o", "--auth=trust --username=tester --encoding=UTF8 --no-sync")
        self.start()
        return self

    def _control(self, *arguments):
        command = [self._pg_ctl, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "-w", "-l", self._folder / "log", "-o", options)

    def crash(self):
        """With no checkpoint, so that it must recover from its log."""
        self._control("stop", "-m", "immediate")

    def new_database(self):
        name = f"test_{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://tester:hush@127.0.0.1:{self.port}/{name}"

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self._folder)
