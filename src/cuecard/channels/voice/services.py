"""Which recogniser and synthesiser a server's calls use. Pipecat takes seconds to import, so that waits for `load`."""

import os
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from loguru import logger

from cuecard.graph.graph import Graph
from cuecard.graph.plan import suggest
from cuecard.runtime.conversation import Conversation
from cuecard.runtime.errors import SettingsError

if TYPE_CHECKING:
    from pipecat.processors.frame_processor import FrameProcessor

    from cuecard.models.piper import Piper

if not (find_spec("pipecat") and find_spec("aiortc")):
    raise ModuleNotFoundError("Voice needs the `voice` extra.")

Maker = Callable[[Conversation], list["FrameProcessor"]]


class Hosted(NamedTuple):
    title: str  # as in the name of Pipecat's class
    has_default: bool = True


HOSTED = {
    "stt": {"assemblyai": Hosted("AssemblyAI"), "deepgram": Hosted("Deepgram"), "openai": Hosted("OpenAI")},
    "tts": {
        "cartesia": Hosted("Cartesia", has_default=False),
        "deepgram": Hosted("Deepgram"),
        "elevenlabs": Hosted("ElevenLabs", has_default=False),
        "openai": Hosted("OpenAI"),
    },
}
LOCAL = {"stt": "moonshine", "tts": "piper"}


class Services:
    """Each is a name, then any model or voice after a colon: "moonshine:base", "deepgram", "cartesia:VOICE_ID".

    For any other Pipecat service, pass a function that makes one for each call.
    """

    def __init__(
        self,
        stt: "str | Callable[[], FrameProcessor]" = "moonshine",
        tts: "str | Callable[[], FrameProcessor]" = "piper",
    ) -> None:
        self._stt, self._tts = stt, tts
        self._voice: Piper | None = None

    def load(self, graph: Graph) -> None:
        """Download and open the local models. It blocks, and raises if a service cannot be used."""
        if isinstance(self._stt, str) and self._stt.startswith("moonshine") and not graph.locale.startswith("en"):
            raise SettingsError(f"Moonshine hears only English, and this graph is in {graph.locale}. Choose an --stt.")
        logger.disable("pipecat")  # It logs what callers say.
        _ = self.hearing, self.speaking

    async def prepare(self, graph: Graph) -> None:
        if self._voice:
            from cuecard.channels.pipecat.piper import prepare

            await prepare(self._voice, graph)

    @cached_property
    def hearing(self) -> Maker:
        from cuecard.channels.pipecat import moonshine, quick_vad
        from cuecard.models.moonshine import Moonshine

        if (size := _local("stt", self._stt)) is None:
            make = _hosted("stt", self._stt)
            return lambda conversation: [quick_vad(), make()]
        model = Moonshine(*size)
        return lambda conversation: [quick_vad(moonshine.PAUSE), moonshine.MoonshineSTTService(model)]

    @cached_property
    def speaking(self) -> Maker:
        if (name := _local("tts", self._tts)) is None:
            make = _hosted("tts", self._tts)
            return lambda conversation: [make()]
        try:
            from cuecard.channels.pipecat.piper import PiperTTSService
            from cuecard.models.piper import Piper
        except ModuleNotFoundError:
            raise SettingsError(
                "The local voice is Piper, which is under the GPL and so installed apart: pip install '.[piper]'. "
                f"Or choose a hosted one with --tts: {', '.join(HOSTED['tts'])}."
            ) from None
        self._voice = voice = Piper(*name)
        return lambda conversation: [PiperTTSService(voice, conversation)]


def _local(job: str, choice: object) -> list[str] | None:
    """The local model's arguments, if that is the choice."""
    name, *rest = choice.split(":", 1) if isinstance(choice, str) else [""]
    return rest if name.lower() == LOCAL[job] else None


def _hosted(job: str, choice: "str | Callable[[], FrameProcessor]") -> Callable[[], "FrameProcessor"]:
    if callable(choice):
        return choice
    name, _, variant = choice.partition(":")
    if not (hosted := HOSTED[job].get(name := name.lower())):
        raise SettingsError(f"There is no --{job} {name!r}. {suggest(name, [LOCAL[job], *HOSTED[job]])}")
    if not (key := os.environ.get(variable := f"{name.upper()}_API_KEY", "").strip()):
        raise SettingsError(f"--{job} {name} needs {variable}.")
    if not (variant or hosted.has_default):
        raise SettingsError(f"{hosted.title} needs a voice, as in --{job} {name}:VOICE_ID.")
    try:
        service: Any = getattr(import_module(f"pipecat.services.{name}.{job}"), f"{hosted.title}{job.upper()}Service")
    except ImportError:
        raise SettingsError(f"--{job} {name} needs its client: pip install 'pipecat-ai[{name}]'.") from None
    settings = {"model" if job == "stt" else "voice": variant} if variant else {}
    return lambda: service(api_key=key, settings=service.Settings(**settings))
