"""One system in a process of its own, with its own model endpoint and calendar, and the calls made to it."""

import json
import os
import secrets
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from .callers import Caller, asked_for
from .dialogues import Line
from .endpoint import Endpoint
from .flow import Calendar

# An editable install has no bytecode until it has run, where pip compiles any other.
UNSET = ("VIDEOSDK", "LIVEKIT", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(UNSET)},
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
    "PYTHONPATH": str(Path(__file__).parents[1]),
}
SPARE_TURNS = 10  # A caller gives up after this many more than the dialogue has.


class Turn(NamedTuple):
    line: Line
    reply: str
    first_word: float
    cpu: float
    calls: int
    tokens: int


class Rig(ExitStack):
    def __init__(self, system, model, *, on_disk=False, calendar_delay=0, metered=False, environment=None):
        super().__init__()
        self.system, self.environment = system, ENVIRONMENT | (environment or {})
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.endpoint, self.calendar = self.enter_context(Endpoint(model)), Calendar(self.folder / "calendar")
        (self.folder / "store").mkdir()
        self.options = {"on_disk": on_disk, "calendar_delay": calendar_delay, "metered": metered}
        self.start()

    def start(self):
        options = json.dumps({"module": self.system.module, "url": self.endpoint.url, **self.options})
        self.process = subprocess.Popen(
            [self.system.bin / "python", "-m", f"{__package__}.worker", options],
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.enter_context((self.folder / "log").open("a")),
        )
        self.enter_context(self.process)
        self.callback(self.process.kill)

    def send(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def ask(self, *request):
        self.send(*request)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"{self.system.name} stopped:\n{(self.folder / 'log').read_text()[-3000:]}")
        return json.loads(answer)

    def stored_bytes(self):
        """Close the store, and give the size of its files."""
        self.process.stdin.close()
        self.process.wait()
        return sum(file.stat().st_size for file in (self.folder / "store").iterdir())


class Call:
    def __init__(self, rig, dialogue, spare_turns=SPARE_TURNS):
        self.rig, self.id, self.caller, self.turns = rig, secrets.token_hex(8), Caller(dialogue), []
        self.most_turns = len(dialogue) + spare_turns
        self.dial()

    def dial(self):
        self.reply = self.rig.ask("open", self.id)

    def say(self, line):
        endpoint = self.rig.endpoint
        calls, tokens = endpoint.calls, endpoint.tokens
        self.caller.say(line)
        result = self.rig.ask("say", self.id, line.text)
        self.turns.append(Turn(line, **result, calls=endpoint.calls - calls, tokens=endpoint.tokens - tokens))
        self.reply = result["reply"]

    def talk(self, *, until_consent=False):
        """Go on to the end, or stop before the yes that would book."""
        while len(self.turns) < self.most_turns and (line := self.caller.answer(self.reply)):
            if until_consent and "yes" in line.acts and asked_for(self.reply) == "consent":
                break
            self.say(line)
        return self
