"""Cuecard as a LiveKit agent. LiveKit hears, speaks and finds the end of a turn, and the floor does the rest."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from livekit import agents, rtc
from livekit.agents import llm
from livekit.agents.voice import SpeechHandle

from cuecard.channels.speech.aloud import aloud
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.floor import End, Floor, Speak, Timing
from cuecard.runtime.reply import Reply


class _NoModel(llm.LLM[Any]):
    """A session takes typed messages only if it has an LLM."""

    def chat(self, **_: Any) -> llm.LLMStream:
        raise RuntimeError("A CuecardAgent answers from its graph.")


class CuecardAgent(agents.Agent):
    """Pass it to `AgentSession.start`. Other arguments go to LiveKit's `Agent`. Override `on_end` to transfer."""

    def __init__(self, conversation: Conversation, *, timing: Timing | None = None, **more: Any) -> None:
        # A turn that LiveKit runs ahead and then discards would already have been kept.
        handling = {**more.pop("turn_handling", {}), "preemptive_generation": {"enabled": False}}
        super().__init__(instructions="", llm=_NoModel(), turn_handling=handling, **more)  # type: ignore[arg-type]
        self.conversation, self._timing = conversation, timing
        self._playing: list[SpeechHandle] = []  # since the floor last began to speak
        self._said = ""  # by the last of those
        self._typed: asyncio.Future[Speak] | None = None  # the reply that a typed message is waiting for

    async def on_end(self, reply: Reply) -> None:
        """The last words have played. `reply.transfer` is where the caller should go, if anywhere."""
        self.session.shutdown()

    def press(self, key: str) -> None:
        """A key of the phone, as from the room's `sip_dtmf_received`."""
        for speech in self._playing:
            speech.interrupt()
        self._floor.key(key)

    async def on_enter(self) -> None:
        self._floor = Floor(self.conversation, self._timing, reports_playback=True)
        self.session.on("user_state_changed", self._voice)
        self.session.on("close", self._closed)
        await self._floor.open()
        self._speaking = self.conversation.machine.agent.spawn(self._speak())

    async def on_exit(self) -> None:
        self.session.off("user_state_changed", self._voice)
        self._speaking.cancel()
        await self._floor.close()

    def _closed(self, event: agents.CloseEvent) -> None:
        self.conversation.machine.agent.spawn(self.conversation.hang_up())

    def _voice(self, event: agents.UserStateChangedEvent) -> None:
        self._floor.sound(lasting=True) if event.new_state == "speaking" else self._floor.quiet()

    async def on_user_turn_completed(self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage) -> None:
        await self._tell(new_message.text_content or "")
        raise agents.StopResponse

    async def llm_node(
        self, chat_ctx: llm.ChatContext, tools: list[llm.Tool], model_settings: agents.ModelSettings
    ) -> AsyncIterator[str]:
        """A typed message. Its reply counts as read."""
        last = chat_ctx.items[-1] if chat_ctx.items else None
        if isinstance(last, llm.ChatMessage) and last.role == "user":
            self._typed = asyncio.get_running_loop().create_future()
            await self._tell(last.text_content or "")
            said = await self._typed
            self._floor.played()
            yield said.text

    async def _tell(self, text: str) -> None:
        while self._playing:  # How much was heard is known only once it has stopped.
            await self._playing[-1].interrupt()
            await asyncio.sleep(0)
        self._floor.words(text)
        if self.session.user_state == "speaking":
            self._floor.sound(lasting=True)

    async def _speak(self) -> None:
        async for one in self._floor:
            if isinstance(one, End):
                await self.on_end(one.reply)
            elif self._typed and not self._typed.done():
                self._typed.set_result(one)
            elif one.text:
                self._playing.append(speech := self.session.say(one.text))
                self._said = one.text
                speech.add_done_callback(self._stopped)
        self.session.shutdown()  # The conversation has been deleted, or its agent closed.

    def _stopped(self, _: SpeechHandle) -> None:
        if any(speech.interrupted for speech in self._playing):
            for speech in self._playing:
                speech.interrupt()
        if not (self._playing and all(speech.done() for speech in self._playing)):
            return
        speeches, self._playing = self._playing, []
        if not any(speech.interrupted or not speech.chat_items for speech in speeches):
            self._floor.played()
            return
        items = [item for speech in speeches for item in speech.chat_items if isinstance(item, llm.ChatMessage)]
        heard = " ".join(item.text_content or "" for item in items)
        # Where its transcript is not synchronised with the audio, LiveKit records all of a speech that was cut.
        self._floor.cut(None if heard.endswith(self._said) else heard)

    async def tts_node(
        self, text: AsyncIterable[str], model_settings: agents.ModelSettings
    ) -> AsyncIterator[rtc.AudioFrame]:
        async def spoken() -> AsyncIterator[str]:
            yield aloud("".join([piece async for piece in text]), self.conversation.machine.agent.graph.locale)

        async for frame in agents.Agent.default.tts_node(self, spoken(), model_settings):
            yield frame
