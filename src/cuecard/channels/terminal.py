"""A conversation in the terminal. Results of slow jobs appear above the prompt while you type."""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator, Iterable

from rich.console import Console
from rich.text import Text

from cuecard.runtime.conversation import Conversation
from cuecard.runtime.reply import Reply
from cuecard.understanding.reader import InputError

VIEWS = ("state", "card", "timings")
HELP = "/state, /card and /timings show what goes on inside. /history lists what changed. /quit leaves."
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Terminal:
    def __init__(self, conversation: Conversation, title: str, views: Iterable[str] = ()) -> None:
        self._conversation, self._title, self._views = conversation, title, set(views)
        self._console = Console(highlight=False)
        self._interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._last: Reply | None = None

    async def run(self) -> None:
        self._print(
            Text.assemble((self._title, "bold"), (f"  (conversation {self._conversation.id})\n{HELP}\n", "dim"))
        )
        following = asyncio.create_task(self._follow(self._conversation.events()))
        await self._conversation.start(wait=not self._interactive)
        await asyncio.sleep(0)  # lets the greeting print, to be read while the encoder loads
        self._conversation.machine.agent.load_encoder()
        typing = asyncio.create_task(self._listen())
        done, pending = await asyncio.wait([following, typing], return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        await asyncio.wait(pending or done)
        for task in done:
            task.result()

    async def _follow(self, replies: AsyncIterator[Reply]) -> None:
        async for reply in replies:
            self._last = reply
            if reply.message:
                self._print(Text.assemble(("agent  ", "bold cyan"), reply.message))
            for view in VIEWS:
                if view in self._views:
                    self._show(view, reply)
            if reply.ended:
                self._note(f"Transferred to {reply.transfer}." if reply.transfer else "The conversation has ended.")

    async def _listen(self) -> None:
        async for line in self._typed() if self._interactive else self._piped():
            if line in ("/quit", "/exit"):
                break
            try:
                if line.startswith("/"):
                    await self._command(line[1:])
                elif line:
                    await self._conversation.turn(line, wait=not self._interactive)
            except InputError as error:
                self._note(str(error))
            await asyncio.sleep(0)  # lets the reply print before the next prompt
            if self._last and self._last.ended:
                break

    async def _typed(self) -> AsyncIterator[str]:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import DynamicCompleter, WordCompleter
        from prompt_toolkit.patch_stdout import patch_stdout

        def suggestions() -> list[str]:
            return self._last.suggestions if self._last else []

        session: PromptSession[str] = PromptSession(
            [("bold ansigreen", "you    ")],
            completer=DynamicCompleter(lambda: WordCompleter(suggestions(), ignore_case=True, sentence=True)),
            complete_while_typing=False,
            placeholder=lambda: [
                ("ansibrightblack", "Tab: " + " · ".join(suggestions())[:70] if suggestions() else "")
            ],
        )
        while True:
            try:
                with patch_stdout(raw=True):
                    line = await session.prompt_async()
            except (EOFError, KeyboardInterrupt):
                return
            yield line.strip()

    async def _piped(self) -> AsyncIterator[str]:
        for line in sys.stdin:
            self._print(Text.assemble(("you    ", "bold green"), line.strip()))
            yield line.strip()

    async def _command(self, name: str) -> None:
        if name in VIEWS:
            self._views ^= {name}
            if name in self._views and self._last:
                self._show(name, self._last)
        elif name == "history":
            for moment in await self._conversation.history():
                for change in moment.changes:
                    self._note(f"{moment.number}: {change.field} = {json.dumps(change.value)} ({change.why})")
        else:
            self._note(HELP)

    def _show(self, view: str, reply: Reply) -> None:
        trace = reply.trace
        if view == "state":
            known = [
                f"{name} = {json.dumps(value, ensure_ascii=False)}"
                for name, value in reply.state.items()
                if value is not None
            ]
            self._note("\n       ".join([f"node {reply.node or '-'}, asking for {reply.next_field or '-'}", *known]))
        elif view == "timings" and trace.timings:
            parts = ", ".join(f"{part} {seconds * 1000:.1f} ms" for part, seconds in trace.timings.items())
            self._note(f"read by the {trace.reader}: {parts}")
        elif view == "card":
            card = trace.prompt.messages[-1]["content"] if trace.prompt else self._conversation.card()
            self._note(
                "\n       ".join(
                    [*card.splitlines(), *([f"model: {trace.response}"] if trace.prompt else []), *trace.rejected]
                )
            )

    def _note(self, text: str) -> None:
        self._print(Text(f"       {text}", "dim"))

    def _print(self, text: Text) -> None:
        text.plain = _CONTROL.sub(" ", text.plain)  # A caller's escape codes stay text.
        self._console.print(text, soft_wrap=not self._interactive)
