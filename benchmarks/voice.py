"""From the end of the caller's speech to the start of the reply, on the waveform. See docs/benchmarks.md."""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import chain, product
from pathlib import Path

import aioice
import numpy as np
from common import finish
from speaking.lines import CALLS, CONSENTS, PAUSED

from support.audio import ON_LOOPBACK, VOICES, Peer, Phone, only_loopback, recording
from support.platforms import CALLER, PUBLIC, TOKEN
from support.served import KEY, Process

PAUSE = 0.7
DAYS = "Tuesday", "Wednesday", "Thursday"
BARGES = "Wait a moment please."
HOLDING = ("Let me check that", "One moment")
NOT_UNDERSTOOD = ("Sorry, I", "I'm sorry, I")
VERBOSE = "-v" in sys.argv
aioice.ice.get_host_addresses = only_loopback


class PlainPhone(Phone):
    async def dial(self):
        await self.stream(f"{self.api.url.replace('http', 'ws')}/call", {}, {})


async def converse(kind, api, scripts, turn):
    """Each turn's gap in milliseconds. Callers share the lock `turn`, so that no two replies compete for the CPU."""
    gaps = []
    for (voice, day), lines in product(zip(VOICES, DAYS, strict=True), scripts):
        async with kind(api, voice=voice) as caller:
            await caller.until_quiet()
            for line in lines:
                async with turn:
                    await caller.speak(line.format(day=day))
                    await asyncio.sleep(1.2)
                gap = 1000 * (await caller.until_spoken_to() - caller.finished)
                await caller.until_quiet()
                history = [] if kind is PlainPhone else await caller.get("/history")
                assert not any(one["said"].startswith(HOLDING) for one in history), "A filler was timed."
                missed = bool(history) and history[-1]["said"].startswith(NOT_UNDERSTOOD)
                gaps.append(("missed" if missed else "consent" if line in CONSENTS else "settled", gap))
                if VERBOSE:
                    heard = [one["heard"] for one in history if one["heard"]][-1:]
                    print(f"{kind.__name__:<11}{voice:<6}{gap:5.0f} {gaps[-1][0]:<8}{line} / {heard}")
    return gaps


async def pause_and_barge_in(api, voice, counts, stops):
    for so_far, answer in PAUSED:
        typed = await asyncio.to_thread(api.start, *so_far, answer.replace("|", " "), caller=CALLER)
        meant = (await asyncio.to_thread(api.http.get, f"/conversations/{typed}")).json()
        async with Phone(api, *so_far, voice=voice) as caller:
            await caller.until_quiet()
            await caller.speak(*[part for words in answer.split("|") for part in (PAUSE, words)][1:])
            await asyncio.sleep(await caller.until_spoken_to() + 0.3 - time.monotonic())
            now, heard = await caller.get(), (await caller.heard_by_agent())[len(so_far) :]
            wrong = (now["state"], now["node"]) != (meant["state"], meant["node"])
            cut = bool(caller.first_sound(caller.began) < caller.finished)
            faults = {"cut": cut, "misapplied": wrong and len(heard) > 1, "misheard": wrong and len(heard) == 1}
            counts.update(faults, answers=1)
            await caller.speak(BARGES)
            if any(caller.began - 0.2 < at < caller.finished for at in caller.sounds):
                stopped = next((at for at in caller.clears if at > caller.began), caller.finished)
                stops.append(1000 * (stopped - caller.began))
            if VERBOSE:
                print(f"{voice:<6}{stops[-1]:4.0f}", *filter(faults.get, faults), answer, heard)


def row(label, values):
    median, p95 = np.percentile(values, [50, 95])
    print(f"{label:<44} median {median:5.0f} ms   p95 {p95:5.0f} ms   most {max(values):5.0f} ms   n={len(values)}")
    return median, p95


def servers(stack, folder):
    def env(name):
        return {"CUECARD_DENTIST_DB": f"{folder}/{name}.db", "CUECARD_KEY": KEY, "TWILIO_AUTH_TOKEN": TOKEN}

    def ours(name):
        options = "--port", 0, "--store", f"{folder}/{name}-store.db", "--public-url", PUBLIC
        return Process("voice", "dentist", *options, env=env(name), command=ON_LOOPBACK)

    theirs = Process(Path(__file__).parent / "speaking/plain_pipecat.py", env=env("plain"), command=[sys.executable])
    return [stack.enter_context(one) for one in (ours("phone"), ours("browser"), theirs)]


def only(wanted, gaps):
    return [gap for kind, gap in gaps if kind == wanted]


async def pauses(phone):
    counts, stops = Counter(), []
    await asyncio.gather(*(pause_and_barge_in(phone, voice, counts, stops) for voice in VOICES))
    row("Barge-in, until the audio stops", stops)
    answers, cut, misapplied, misheard = (counts[name] for name in ("answers", "cut", "misapplied", "misheard"))
    print(f"Of {answers} answers with pauses, {cut} were cut short, {misapplied} misapplied and {misheard} misheard.")
    return cut < 0.05 * answers and not misapplied and max(stops) <= 200


async def measure(phone, browser, plain):
    patient, turn = await pauses(phone), asyncio.Lock()
    webrtc = await asyncio.gather(*(converse(Peer, browser, [lines], turn) for lines in CALLS))
    row("Cuecard, WebRTC: settled turns", only("settled", chain(*webrtc)))
    ours, theirs = await asyncio.gather(converse(Phone, phone, CALLS, turn), converse(PlainPhone, plain, CALLS, turn))
    median, p95 = row("Cuecard, phone: settled turns", only("settled", ours))
    same = [gap for (kind, _), (_, gap) in zip(ours, theirs, strict=True) if kind == "settled"]
    default, _ = row("Pipecat's defaults, phone: the same turns", same)
    row("Cuecard, phone: consent, held on purpose", only("consent", ours))
    print(f"{len(only('missed', ours))} turns on the phone were misheard and not understood.")
    row("Cuecard, phone: all turns", [gap for _, gap in ours])
    row("Pipecat's defaults, phone: all turns", [gap for _, gap in theirs])
    headline = f"{median:.0f} ms to the reply at the median, against {default:.0f} ms with Pipecat's defaults"
    return headline, patient and median <= min(300, default / 2) and p95 < 600


def warm_up():
    """The callers' words, and the agent's fixed lines as any earlier run of the server would have left them."""
    from cuecard.channels.pipecat.piper import prepare
    from cuecard.examples.dentist import graph
    from cuecard.models.piper import Piper

    asyncio.run(prepare(Piper(), graph))
    for voice, day in zip(VOICES, DAYS, strict=True):
        for line in [line.format(day=day) for lines in CALLS for line in lines]:
            recording(line, voice, Phone.rate), recording(line, voice, Peer.rate)
        for words in [BARGES, *(words for _, answer in PAUSED for words in answer.split("|"))]:
            recording(words, voice, Phone.rate)


warm_up()
with ExitStack() as stack:
    outcome = asyncio.run(measure(*servers(stack, stack.enter_context(tempfile.TemporaryDirectory()))))
finish(*outcome)
