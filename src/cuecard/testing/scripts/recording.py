"""The fast model's replies, kept in a file beside a script so that tests need no model."""

from collections.abc import AsyncGenerator

import msgspec

from cuecard.graph.codec import digest
from cuecard.models import OpenAI, model_named
from cuecard.testing.real_time import in_real_time
from cuecard.understanding.prompt import Prompt

from .script import Script, ScriptError

TIMEOUT = 120  # seconds for a real call


class _Exchange(msgspec.Struct):
    about: str  # the prompt's last line, for whoever reads the file
    reply: str


_Tape = dict[str, dict[str, _Exchange]]  # by test, then by a digest of the prompt


class Recording:
    """A model that replays, or with `record`, asks the script's real one."""

    def __init__(self, script: Script, *, record: bool) -> None:
        if script.path is None:
            raise ScriptError(None, script.line, "A script with a model must be in a file, to keep replies beside it.")
        self._script, self._record, self._path = script, record, script.path.with_suffix(".replies.json")
        try:
            self._tape = msgspec.json.decode(self._path.read_text(encoding="utf-8-sig"), type=_Tape)
        except FileNotFoundError:
            self._tape = {}
        except (OSError, ValueError) as error:
            raise ScriptError(self._path, 0, f"It cannot be read: {error}. Delete it and record again.") from None
        self._exchanges = {} if record else self._tape.get(script.name, {})
        self.problems: list[str] = []

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        key = digest(self._script.model, prompt.messages, prompt.schema)
        if self._record and key not in self._exchanges:
            try:
                reply = in_real_time(self._ask(prompt), TIMEOUT)
                self._exchanges[key] = _Exchange(prompt.messages[-1]["content"].rpartition("\n")[2], reply)
            except Exception as error:
                self.problems.append(f"The model {self._script.model} gave no reply to record: {error!r}")
        elif key not in self._exchanges:
            self.problems.append(f"{self._path.name} has no reply to this turn's prompt. Run `cuecard test --record`.")
        yield self._exchanges[key].reply if key in self._exchanges else ""

    async def _ask(self, prompt: Prompt) -> str:
        model = model_named(self._script.model or "")
        try:
            return "".join([piece async for piece in model.stream(prompt)])
        finally:
            if isinstance(model, OpenAI):
                await model.close()

    def save(self) -> None:
        """A run that lost the model leaves the earlier recording as it was."""
        if self._record and not self.problems:
            tape = msgspec.json.encode({**self._tape, self._script.name: self._exchanges})
            try:
                self._path.write_bytes(msgspec.json.format(tape) + b"\n")
            except OSError as error:
                raise ScriptError(self._path, 0, f"It cannot be written: {error.strerror}.") from None
