"""How a script's caller reaches the agent: by chat, or on a call with its turn-taking."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from cuecard.runtime.conversation import Conversation
from cuecard.runtime.floor import Floor, Speak
from cuecard.runtime.reply import Reply
from cuecard.understanding.reader import InputError

from .expecting import find_words
from .script import Act, Caller, HangUp, Interrupts, Keypad, Signal, Silence, Wait

Told = Callable[[str, Reply], None]
INSTANT = 1e-6  # long enough for all that takes no time
FOLLOWED = 60  # seconds of a wait. A follower looks at the store each second, which would slow a wait of days.
BETWEEN_KEYS, PATIENCE = 0.3, 60


class ChatLine:
    def __init__(self, conversation: Conversation, told: Told) -> None:
        self._conversation, self._told = conversation, told
        self._ended = False

    async def open(self) -> None:
        self._follow()
        await self._conversation.start()

    def _follow(self) -> None:
        async def listen() -> None:
            async for reply in following:
                self._ended = reply.ended
                self._told(reply.message, reply)

        following = self._following = self._conversation.events()
        self._listening = asyncio.create_task(listen())

    async def perform(self, act: Act) -> None:
        match act:
            case Caller() if self._ended:
                raise InputError("The conversation has already ended.")
            case Caller():
                await self._conversation.turn(act.text)
            case Wait():
                await self._wait(act.seconds)
            case Signal():
                await self._conversation.signal(act.name, act.value)
            case HangUp():
                await self._conversation.hang_up()

    async def _wait(self, seconds: float) -> None:
        await asyncio.sleep(min(seconds, FOLLOWED))
        if seconds > FOLLOWED:
            await asyncio.sleep(INSTANT)
            self._following.close()
            self._listening.cancel()
            await asyncio.sleep(seconds - FOLLOWED)
            self._follow()


class PhoneLine(ChatLine):
    """What the agent says goes on playing until the next step, which either hears it out or interrupts it."""

    async def open(self) -> None:
        self._floor = Floor(self._conversation, reports_playback=True)
        self._playing, self._spoke = "", asyncio.Event()
        self._listening = asyncio.create_task(self._listen())
        await self._floor.open()

    async def _listen(self) -> None:
        async for one in self._floor:
            text = one.text if isinstance(one, Speak) else ""
            self._playing, self._ended = f"{self._playing} {text}".strip(), not isinstance(one, Speak)
            self._told(text, one.reply)
            self._spoke.set()

    async def perform(self, act: Act) -> None:
        floor = self._floor
        if self._ended and not isinstance(act, Wait | HangUp):
            raise InputError("The call has already ended.")
        if isinstance(act, Interrupts):
            self._cut(act.after)
        else:
            self._hear_out()
        match act:
            case Caller() | Interrupts():
                floor.words(act.text)
            case Keypad():
                for key in act.keys:
                    await asyncio.sleep(BETWEEN_KEYS)
                    self._spoke.clear()
                    floor.key(key)
            case Silence():
                pass
            case HangUp():
                await floor.close()
                await self._conversation.hang_up()
                self._ended = True
                return self._told("", await self._conversation.current())
            case _:
                return await super().perform(act)
        return await self._until_it_speaks(PATIENCE)

    def _cut(self, after: str) -> None:
        if not self._playing:
            raise InputError("The agent is not speaking, so there is nothing to interrupt.")
        if (heard := find_words(after, self._playing)) is None:
            raise InputError(f"The agent does not say {after!r}, so the caller cannot interrupt after it.")
        self._floor.cut(heard)
        self._playing = ""

    def _hear_out(self) -> None:
        self._playing = ""
        self._floor.played()

    async def _until_it_speaks(self, seconds: float) -> None:
        self._spoke.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._spoke.wait(), seconds)

    async def _wait(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        end = loop.time() + seconds
        while (left := end - loop.time()) > INSTANT:
            if not self._playing:
                await self._until_it_speaks(left)
                continue
            takes = len(self._playing) * self._floor.timing.pace
            await asyncio.sleep(min(takes, left))
            if takes <= left:
                self._hear_out()
