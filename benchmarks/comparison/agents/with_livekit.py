"""A LiveKit `Agent` with two function tools, in a text-only `AgentSession` with no room."""

from contextlib import AsyncExitStack, asynccontextmanager

from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.voice.io import TextOutput
from livekit.plugins import openai

from .. import flow
from .desk import BOOK, CHECK_TIME, INSTRUCTIONS, Desk


class Receptionist(Agent):
    def __init__(self, desk):
        super().__init__(instructions=INSTRUCTIONS)
        self.desk = desk

    @function_tool(raw_schema=CHECK_TIME)
    async def check_time(self, raw_arguments: dict[str, object]):
        return await self.desk.check_time(**raw_arguments)

    @function_tool(raw_schema=BOOK)
    async def book(self, raw_arguments: dict[str, object]):
        return await self.desk.book()


class Speaker(TextOutput):
    def __init__(self, speak):
        super().__init__(label="speaker", next_in_chain=None)
        self.speak = speak

    async def capture_text(self, text):
        self.speak(text)

    def flush(self):
        pass


@asynccontextmanager
async def agent(client, calendar, folder):
    model = openai.LLM(model=flow.MODEL, client=client)

    async def pick_up(id, speak):
        session = AgentSession(llm=model, vad=None, turn_handling={"turn_detection": "manual"}, user_away_timeout=None)
        session.output.transcription = Speaker(speak)
        await sessions.enter_async_context(session)
        await session.start(Receptionist(Desk(calendar)), record=False)
        await session.say(flow.GREETING)

        async def turn(text):
            await session.generate_reply(user_input=text)

        return turn

    async with AsyncExitStack() as sessions:
        yield pick_up
