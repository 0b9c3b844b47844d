"""Calls from headless Chromium, with a recording for its microphone."""

import numpy as np
import soundfile
from playwright.sync_api import expect

from cuecard.studio import Studio

from support.audio import ON_LOOPBACK, recording
from support.browser import chromium, tab
from support.served import Process

RATE = 48_000
PATIENCE = 60_000  # ms
ENERGY_HEARD = """async () => {
    const reports = [...(await window.peer.getStats()).values()];
    return reports.find((one) => one.type === "inbound-rtp").totalAudioEnergy;
}"""
KEEP_THE_PEER = """window.RTCPeerConnection = class extends RTCPeerConnection {
    constructor() { super(); window.peer = this; }
}"""


def with_microphone(path, *parts):
    """Words, and seconds of quiet in which the agent can answer."""
    audio = [recording(one, "john", RATE) if isinstance(one, str) else np.zeros(one * RATE) for one in parts]
    soundfile.write(path, np.concatenate(audio).astype(np.int16), RATE)
    return chromium(
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={path}%noloop",
        "--allow-loopback-in-peer-connection",
    )


def test_a_whole_call_with_the_voice_command(tmp_path):
    parts = 6, "I need a cleaning on Tuesday at three.", 12, "Yes please.", 7, "That's all.", 5
    options = "--port", 0, "--now", "2027-01-04T09:00", "--caller", "+12125550123"
    with (
        Process("voice", "dentist", *options, command=ON_LOOPBACK) as server,
        with_microphone(tmp_path / "caller.wav", *parts) as browser,
        tab(browser) as page,
    ):
        page.add_init_script(KEEP_THE_PEER)
        page.goto(server.log.split(" is at ")[1].split()[0])
        page.get_by_role("button", name="Call").click()
        expect(page.get_by_role("log")).to_contain_text("You're booked", timeout=PATIENCE)
        assert page.evaluate(ENERGY_HEARD) > 0.01
        expect(page.get_by_role("status")).to_have_text("The call has ended.", timeout=PATIENCE)
        said = page.locator(".agent").all_text_contents()
    assert said[0] == "Elm Street Dental, how can I help?"
    assert said[1].startswith("A cleaning for Maria Lopez, Tuesday, January 5 at 3 PM")
    assert said[-1].endswith("Goodbye!")
    assert "cleaning" not in server.log


def test_the_studios_microphone(serve, local_speech, tmp_path):
    api = serve(add=Studio().add_to)
    parts = [4, "I need a filling.", 4] * 5  # The models load only once the call has begun.
    with with_microphone(tmp_path / "caller.wav", *parts) as browser, tab(browser) as page:
        page.goto(api.url)
        (microphone := page.get_by_role("button", name="Microphone")).click()
        expect(page.locator("li .agent").last).to_contain_text("What day and time", timeout=PATIENCE)
        microphone.click()
        expect(page.get_by_role("textbox", name="Message")).to_be_visible()
