"""Whose turn it is. A channel reports what happens on the line, and carries out what comes of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace

from cuecard.engine.checkpoint import CheckpointError
from cuecard.engine.events import Retracted, Silence
from cuecard.engine.overlaps import may_retract
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.following import Following
from cuecard.runtime.hooks import log
from cuecard.runtime.reply import Reply
from cuecard.stores import StoreError
from cuecard.understanding.reader import LONGEST, InputError

from . import cues, keypad
from .playback import Playback
from .timing import Timing
from .turn import Turn, last_turn

BARELY = 2  # words of a reply, after which the caller may still be finishing their own turn
SAME_BREATH = 4.0  # seconds within which they may
RINGS_FOR = 5.0  # seconds after a transfer, from when a caller who is still there has come back
LONGEST_SOUND = 20.0  # seconds, in case its end is never reported
HASTE = 1.5  # how much faster than the estimate a platform may speak


@dataclass(frozen=True)
class Speak:
    """Say this. Words that call for nothing new get one with no text, for a platform that awaits an answer."""

    text: str
    reply: Reply  # where the conversation stands
    more: bool = False  # a job's result will follow


@dataclass(frozen=True)
class End:
    """The last words have played: hang up, or transfer."""

    reply: Reply


class Floor:
    """Feed it with `sound`, `words`, `key`, `cut` and `played`, and read `Speak` and `End` with `async for`.

    With `reports_playback`, the channel calls `played`. Without, playback is estimated, and words that come
    with no `cut` before them are taken to follow a reply that was heard. With `ends_turns`, `words` come at every
    pause, and not only once the channel holds that the caller has finished.
    """

    def __init__(
        self,
        conversation: Conversation,
        timing: Timing | None = None,
        *,
        reports_playback: bool = False,
        ends_turns: bool = False,
    ) -> None:
        self.conversation, self.timing, self.reports_playback = conversation, timing or Timing(), reports_playback
        self._ends_turns = ends_turns
        self._machine, self._agent = conversation.machine, conversation.machine.agent
        self._loop, self._out = asyncio.get_running_loop(), asyncio.Queue[Speak | End | None]()
        self._playback = Playback(-1, self.timing.pace)
        self._pending: Turn | None = None  # heard, and not yet kept
        self._last: Turn | None = None
        self._digits, self._voice = "", False  # whether the caller is typing, or may be speaking
        self._ended_at: float | None = None
        self._next: asyncio.Task[None] | None = None  # the one thing that is waiting to happen
        self._writing: asyncio.Task[object] | None = None  # which new words wait for, and never cancel
        self._following: Following | None = None

    async def open(self, *, greet: bool = True) -> None:
        """Without `greet`, take over a line on which another process or the platform has done the talking."""
        known = await self._agent.store.head(self.conversation.id)
        # A page may have begun it, and then nothing has been played.
        if greet and self.reports_playback and known and known.number == known.delivered == 0:
            await self.conversation.open()
            self._playback = Playback.of(self._machine.state, self.timing.pace)
            self._say(self._playback.play())
        elif greet:
            self._present(await self.conversation.start())
        else:
            await (self.conversation.open() if known else self.conversation.start())
            self._playback = Playback.of(self._machine.state, self.timing.pace)
            self._last = await last_turn(self.conversation, self.timing.pace)
            if (state := self._machine.state).ended:
                ago = (self._agent.now() - state.at).total_seconds() - self._playback.seconds_left
                self._ended_at = self._loop.time() - ago
        self._following = Following(self._machine, past_the_end=True)
        self._agent.spawn(self._follow(self._following))

    async def close(self) -> None:
        """The line is gone. Final words that were only being held back still count."""
        if self._pending and not self._voice:
            self.timing = replace(self.timing, consent=0, unfinished=0)
            await asyncio.wait([self._after(0, self._answer)])
        self.abandon()

    def abandon(self) -> None:
        """Stop, and keep nothing more."""
        self._cancel()
        if self._following:
            self._following.close()
        self._out.put_nowait(None)

    async def __aiter__(self) -> AsyncIterator[Speak | End]:
        while one := await self._out.get():
            yield one

    # What happens on the line

    def sound(self, *, lasting: bool = False) -> None:
        """The caller may be speaking: a voice, or an interim transcript. If `lasting`, `quiet` will follow."""
        if not self._digits:
            if self.reports_playback:
                self._playback.note_onset()
            self._voice = True
            self._after(LONGEST_SOUND if lasting else self.timing.resume, self._carry_on)

    def quiet(self) -> None:
        if self._voice:
            self.sound()

    def cut(self, heard: str | None = None) -> None:
        """Playback was stopped, after the words `heard` if the channel knows them."""
        self._playback.stop(heard)
        if not self._voice:
            self.sound()

    def played(self) -> None:
        if self._playback.playing:
            self._playback.finish()
            if not self._busy:
                self._listen()

    def words(self, text: str, *, mark: str | None = None, revises: str = "") -> None:
        """A final transcript. It may stand for the one that it `revises` as well."""
        if self._digits:
            return  # People mutter as they type.
        if text and revises and (turn := self._pending) and turn.parts == ("", revises) and not turn.before:
            self._pending = None  # What sounded like the start of a turn may prove to be a murmur.
        text, earlier, self._voice = text.strip()[:LONGEST], self._pending or self._last, False
        if self._is_backchannel(text):
            self._after(0, self._carry_on)
            return
        self._yield()
        if earlier and (earlier is self._pending or (mark is None and self._goes_on(earlier, text))):
            lead = earlier.parts[0] if revises and revises.strip() == earlier.parts[1] else earlier.text
            whole = cues.joined(lead, text)[:LONGEST]
            self._take(Turn(whole, earlier.playback, mark, (lead, text), before=earlier.before))
        else:
            self._take(Turn(cues.joined("", text) if revises else text, self._playback, mark, ("", text)))

    def exchange(self, heard: str | None, text: str, mark: str) -> None:
        """From a platform's transcript: what it last played, and all that the caller has said since.

        The same `mark` may come again, and its text then replaces the earlier version.
        """
        earlier = self._pending or self._last
        if earlier is None or earlier.mark != mark:
            self._playback.finish() if heard is None else self._playback.stop(heard)
            self.words(text, mark=mark)
            return
        earlier.playback.finish() if heard is None else earlier.playback.stop(heard)
        self._playback.stop("")
        self._voice = False
        if earlier is self._last and text == earlier.text:
            self._after(0, self._carry_on)
        else:
            self._take(Turn(text[:LONGEST], earlier.playback, mark, before=earlier.before))

    def key(self, digit: str) -> None:
        if self._playback.playing and not self._playback.has_yielded(HASTE):
            self._playback.stop()  # A key pressed twice is no yes to the read-back that the first press led to.
        self._yield()
        self._voice, self._pending = False, None
        self._digits = "" if digit == "*" else (self._digits + digit)[:LONGEST]
        self._after(0, self._typed)

    def silence(self, heard: str | None = None) -> None:
        """For a platform that keeps that time itself. `heard` is what it last played, if it says."""
        self._voice = False
        self.played() if heard is None else self._playback.stop(heard)
        self._after(0, self._carry_on if self._pending else self._silence)

    # The caller's turn

    @property
    def _busy(self) -> bool:
        return bool(self._voice or self._pending or self._digits)

    def _yield(self) -> None:
        if self._playback.playing:
            self._playback.stop() if self.reports_playback else self._playback.finish()

    def _is_backchannel(self, text: str) -> bool:
        if self._pending or not text:
            return not text
        if self._playback.playing and not self.reports_playback:
            # Nothing cut the reply, so the platform holds that it was heard. A murmur this soon says otherwise.
            return cues.is_murmur(text) and not self._playback.has_yielded(HASTE)
        return cues.is_agreement(text) and not self._playback.has_yielded()

    def _goes_on(self, earlier: Turn, text: str) -> bool:
        at, pause = self._playback.at, self._loop.time() - earlier.at - len(text) * self.timing.pace
        barely = at == 0 or (at <= BARELY and not self._playback.over and not cues.objects(text))
        return barely and pause < SAME_BREATH and not earlier.keyed

    def _take(self, turn: Turn) -> None:
        self._pending = turn
        self._after(0, self._answer)

    async def _typed(self) -> None:
        await self._written()
        digits = self._digits
        text = digits.rstrip("#") if "#" in digits else digits and await keypad.whole_answer(self.conversation, digits)
        if text is None:
            await asyncio.sleep(self.timing.keypad)
        self._digits = ""
        if text := digits if text is None else text:
            self._pending = Turn(text, self._playback, keyed=True)
        await self._carry_on()

    async def _answer(self) -> None:
        started, timing = self._loop.time(), self.timing
        await self._written()
        await self._write(self._make_way())
        while turn := self._pending:
            utterance = turn.utterance(self._machine.state.number)
            proposal = await self.conversation.consider(utterance)
            unfinished = self._ends_turns and cues.is_unfinished(proposal)
            hold = max(timing.consent * cues.commits(proposal), timing.unfinished * unfinished)
            if hold and not turn.keyed:
                await asyncio.sleep(started + hold - self._loop.time())
            if (hearing := turn.playback.hearing()) == utterance.hearing:  # If not, news came in the meantime.
                turn.before, turn.at, self._pending, self._last = proposal.scene.state, self._loop.time(), None, turn
                self._playback = Playback(-1 if hearing.partly or hearing.seen is None else hearing.seen, timing.pace)
                await self._write(self.conversation.keep(proposal))
                return
        await self._carry_on()

    async def _make_way(self) -> None:
        """Undo the turn that the pending one replaces, or an end that it speaks over. It may prove to be no turn."""
        machine, turn, now = self._machine, self._pending, self._agent.now()
        if turn and turn.before:
            await machine.load()
            if may_retract(machine.state, turn.before):
                await machine.apply(Retracted(now, turn.before))
                self._playback = turn.playback
            elif self._pending and self._last:  # The world has changed since, so only the new words are a turn.
                added = self._pending.text.removeprefix(self._last.text.rstrip(".?!")).lstrip(" ,.")
                self._pending = None if cues.is_agreement(added) else Turn(added, self._playback, self._pending.mark)
            self._last = None
            if self._pending:
                self._pending.before = None
        if (turn := self._pending) and machine.state.ended:
            transfer = machine.state.transfer is not None
            back = transfer and self._loop.time() - (self._ended_at or self._loop.time()) > RINGS_FOR
            if back or (cues.objects(turn.text) if transfer else not cues.is_parting(turn.text)):
                await self.conversation.reopen(unanswered=back)
                turn.playback = self._playback = Playback(-1, self.timing.pace)
                self._ended_at = None
            else:
                self._pending = None

    # The agent's turn

    async def _follow(self, replies: Following) -> None:
        async for reply in replies:
            self._present(reply)
        self._out.put_nowait(None)

    def _present(self, reply: Reply) -> None:
        playing = self._playback.playing
        self._playback.add(reply.parts, reply.number, read_back=reply.suggestions == ["Yes", "No"])
        if playing or not self._busy:
            self._say(reply.message if playing else self._playback.play(), reply)

    async def _carry_on(self) -> None:
        """Nothing more has come of a sound, so go on with whatever it held up."""
        self._voice = False
        if self._pending:
            await self._answer()
        else:
            self._playback.forget_onset()
            self._say("" if self._playback.playing else self._playback.play())

    def _say(self, text: str, reply: Reply | None = None) -> None:
        scene = self._machine.scene()
        self._out.put_nowait(Speak(text, reply or Reply.of(scene, text), scene.question.kind == "job"))
        if self._busy:
            return
        if not self._playback.playing:
            self._listen()
        elif self.reports_playback:
            self._cancel()
        else:
            self._after(self._playback.seconds_left, self._has_played)

    async def _has_played(self) -> None:
        self.played()

    def _listen(self) -> None:
        scene, timing = self._machine.scene(), self.timing
        if scene.state.ended:
            self._ended_at = self._ended_at or self._loop.time()
            self._after(0 if scene.state.transfer else timing.goodbye, self._end)
        elif timing.silence is not None and scene.question.kind not in ("job", "signal"):
            self._after(timing.asked_for_time if scene.question.paused else timing.silence, self._silence)

    async def _silence(self) -> None:
        await self._written()
        machine, self._last = self._machine, None
        if machine.state.ended and machine.state.transfer and self._ended_at:
            await self._write(self.conversation.reopen(unanswered=True))
        elif not machine.state.ended:
            await self._write(machine.apply(Silence(self._agent.now())))
        await (self._write(machine.publish()) if machine.journal.unsaid else self._carry_on())

    async def _end(self) -> None:
        self._out.put_nowait(End(Reply.of(self._machine.scene(), "")))

    # One thing at a time

    def _after(self, seconds: float, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        async def later() -> None:
            if seconds:
                await asyncio.sleep(seconds)
            try:
                await work()
            except (StoreError, CheckpointError, InputError) as error:
                log.error("%s", error)
                self._pending, self._last, self._digits = None, None, ""
                self._say(self._agent.graph.lines("say_again"))

        self._cancel()
        self._next = self._agent.spawn(later())
        return self._next

    def _cancel(self) -> None:
        if self._next and self._next is not asyncio.current_task():
            self._next.cancel()

    async def _write(self, work: Awaitable[object]) -> None:
        self._writing = asyncio.ensure_future(work)
        await asyncio.shield(self._writing)

    async def _written(self) -> None:
        if self._writing and not self._writing.done():
            await asyncio.wait([self._writing])
