"""The command that serves an agent with its own audio."""

from argparse import Namespace
from urllib.parse import urlencode

from cuecard.runtime.errors import SettingsError

from . import serving
from .options import Commands


def register(commands: Commands) -> None:
    command = commands.add("voice", voice, models=True, creates=True)
    serving.server_options(command)
    option = command.add_argument
    option("--stt", default="moonshine", metavar="NAME[:MODEL]", help="moonshine, assemblyai, deepgram or openai")
    option("--tts", default="piper", metavar="NAME[:VOICE]", help="piper, cartesia, deepgram, elevenlabs or openai")
    option("--caller", metavar="PHONE", help="the number that calls from the printed page come from")


def voice(options: Namespace) -> None:
    """Talk to an agent in the browser, and serve its phone calls, with speech on this machine or hosted."""
    try:
        from cuecard.channels.voice import Services, add_voice
    except ModuleNotFoundError:
        raise SettingsError("Voice needs its extras: pip install '.[voice,piper]'. Piper is under the GPL.") from None
    server = serving.server_for(options)
    query = f"?{urlencode({'caller': options.caller})}" if options.caller else ""
    serving.run(server, options, f"/voice/{query}", add_voice(server, Services(options.stt, options.tts)).ready)
