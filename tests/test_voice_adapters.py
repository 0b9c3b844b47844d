"""Cuecard inside other people's Pipecat pipelines and LiveKit sessions, and with hosted speech services."""

import asyncio
import time

import pytest
from livekit.agents import AgentSession
from pipecat.frames import frames as f
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.tests.utils import SleepFrame, run_test

from cuecard import Agent
from cuecard.channels.livekit import CuecardAgent
from cuecard.channels.pipecat import CuecardProcessor
from cuecard.channels.voice import Services, add_voice
from cuecard.runtime.errors import SettingsError

from support.audio import Phone
from support.hosted_speech import HostedSpeech
from support.livekit_room import Room
from support.platforms import OPTIONS
from support.practice import MONDAY, PARKING, TO_READ_BACK, at, practice


@pytest.fixture
def agent(calendar):
    return Agent(practice(calendar), store="memory", clock=lambda: MONDAY)


async def through(pipeline, *frames):
    """All that the pipeline gives a synthesiser."""
    spaced = [one for frame in frames for one in (SleepFrame(0.5), frame)]
    down, _ = await run_test(pipeline, frames_to_send=[*spaced, SleepFrame(1.5)], start_timeout=20)
    return " ".join(frame.text for frame in down if isinstance(frame, f.AggregatedTextFrame))


async def test_an_interim_transcript_has_no_effect(agent, calendar):
    async with agent:
        await (conversation := agent.conversation()).turn(TO_READ_BACK, wait=True)
        frames = f.InterimTranscriptionFrame("yes", "", ""), f.TranscriptionFrame("yes but Thursday", "", "")
        said = await through(CuecardProcessor(conversation), *frames)
        assert "Thursday, January seventh at three p.m." in said
        assert (calendar.attempts, (await conversation.current()).ended) == ([], True)


async def test_after_an_aggregator_a_speculation_keeps_nothing_and_a_turn_counts_once(agent):
    def context(text):
        return LLMContext([{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}])

    async with agent:
        conversation, final = agent.conversation(), context("I need a filling")
        pipeline = Pipeline([LLMUserAggregator(LLMContext()), CuecardProcessor(conversation)])
        frames = f.LLMContextFrame(context("I need a cleaning"), speculation=True), *map(f.LLMContextFrame, [final] * 2)
        assert (await through(pipeline, *frames)).endswith("filling. What day and time suit you?")
        assert [one.heard for one in await conversation.history() if one.heard] == ["I need a filling"]


@pytest.fixture
def hosted(serve, monkeypatch):
    with HostedSpeech() as service:
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "a-key")
        yield service, serve(add=lambda server: add_voice(server, Services("openai", "openai:nova")), **OPTIONS)


async def test_hosted_services_get_hints_and_words_to_say(hosted):
    service, api = hosted
    service.transcript = "The second one."
    async with Phone(api, "I'm Maria Lopez and I need a cleaning on Tuesday afternoon") as caller:
        await caller.listen()
        assert "Patel. Shall I book it?" in await caller.say("The second one.")
    assert b"Okafor" in service.heard[-1]
    assert {"voice": "nova", "input": "Shall I book it?"}.items() <= service.asked[-1].items()


async def test_a_read_back_that_could_not_be_synthesised_gets_no_consent(hosted, calendar, caplog):
    service, api = hosted
    service.transcript, service.refuses = "Yes.", "Maria"
    async with Phone(api, TO_READ_BACK) as caller:
        while not service.asked:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await caller.speak(1, "Yes.")
        await asyncio.wait_for(caller.over.wait(), 40)
    assert service.heard
    assert calendar.attempts == []
    assert "OpenAITTSService" in caplog.text


@pytest.mark.parametrize(
    ("services", "cause"),
    [
        (Services(stt="deepgrm"), "Did you mean 'deepgram'"),
        (Services(stt="assemblyai"), "needs ASSEMBLYAI_API_KEY"),
        (Services(stt="openai", tts="cartesia"), "cartesia:VOICE_ID"),
    ],
)
def test_a_service_that_cannot_be_used_says_why(services, cause, calendar, monkeypatch):
    monkeypatch.delenv("ASSEMBLYAI_API_KEY", raising=False)
    for name in ("OPENAI", "CARTESIA"):
        monkeypatch.setenv(f"{name}_API_KEY", "a-key")
    with pytest.raises(SettingsError, match=cause):
        services.load(practice(calendar))


async def test_livekit_takes_typed_messages(agent, calendar):
    async with agent, AgentSession(vad=None, turn_handling={"turn_detection": "manual"}) as session:
        await session.start(CuecardAgent(agent.conversation()))
        for line, said in ((TO_READ_BACK, "Shall I book it?"), ("where do I park?", PARKING), ("yes", "You're booked")):
            result = await session.run(user_input=line)
            assert said in result.events[-1].item.text_content
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(5, 15))]


async def test_a_livekit_call_with_a_murmur_a_correction_and_a_goodbye(agent, calendar):
    async with agent:
        await (conversation := agent.conversation()).turn(TO_READ_BACK, wait=True)
        async with Room(conversation) as caller:
            await asyncio.sleep(await caller.until_spoken_to() + 1 - time.monotonic())
            await caller.speak("Yes that's fine.")
            await caller.until_quiet(quiet=2.5)
            assert (len(caller.clears), calendar.attempts) == (1, [])
            for line in ("Make it Friday.", "Yes."):
                await caller.speak(line)
                await caller.until_quiet(quiet=1.5)
            await caller.speak("That's all.")
            await asyncio.wait_for(caller.over.wait(), 30)
        assert caller.sounds[-1] > caller.finished
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(8, 15))]
