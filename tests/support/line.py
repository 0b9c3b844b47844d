"""A phone line in virtual time, straight onto the turn-taking."""

import asyncio

from cuecard.runtime.floor import End, Floor


class Line:
    def __init__(self, conversation, timing=None, ends_turns=False):
        self.floor = Floor(conversation, timing, reports_playback=True, ends_turns=ends_turns)
        self.said, self.end, self.reply = [], None, None

    async def open(self):
        await self.floor.open()
        self._reading = asyncio.create_task(self._read())
        await self.listen()
        return self

    async def _read(self):
        async for one in self.floor:
            self.reply = one.reply
            if isinstance(one, End):
                self.end = one
            elif one.text:
                self.said.append(one.text)

    async def after(self, seconds):
        """What is said in that time, none of which has been played."""
        count = len(self.said)
        await asyncio.sleep(seconds)
        return " ".join(self.said[count:])

    async def listen(self, seconds=1.5):
        said = await self.after(seconds)
        self.floor.played()
        return said

    async def say(self, text):
        self.floor.words(text)
        return await self.listen()

    async def prompt(self, text):
        self.floor.words(text)
        return await self.after(0.1)

    async def barge_in(self, heard, text):
        self.floor.cut(heard)
        self.floor.sound(lasting=True)
        await asyncio.sleep(0.5)
        return await self.say(text)
