"""Text to speech on this machine, with Piper. Piper is under the GPL, so nothing else depends on it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import numpy as np
from numpy.typing import NDArray
from piper import PiperConfig, PiperVoice
from platformdirs import user_cache_path

from cuecard.graph.codec import digest

from .hub import THREADS, fetched, session
from .model import ModelError

Samples = NDArray[np.int16]
DEFAULT_VOICE = "en_US-ljspeech-medium"
AUDIBLE = 400  # of 32,767
MARGINS = 0.01, 0.04  # seconds kept before and after what is audible


class Piper:
    """`voice` is a name from huggingface.co/rhasspy/piper-voices (a download of about 60 MB), or an .onnx file."""

    def __init__(self, voice: str = DEFAULT_VOICE) -> None:
        model, settings = _files(voice)
        config = PiperConfig.from_dict(json.loads(Path(settings).read_bytes()))
        self.rate: int = config.sample_rate
        self._voice = PiperVoice(session(model, THREADS), config)
        self._folder = user_cache_path("cuecard") / "speech" / digest(model, Path(model).stat().st_mtime)
        self.prepared: dict[str, Samples] = {}

    def synthesise(self, text: str) -> Samples:
        """With no silence before it, which the caller would have to wait through."""
        chunks = [chunk.audio_int16_array for chunk in self._voice.synthesize(text)]
        samples = np.concatenate([np.zeros(0, np.int16), *chunks])
        loud, (before, after) = np.flatnonzero(abs(samples) > AUDIBLE), (int(one * self.rate) for one in MARGINS)
        return samples[max(loud[0] - before, 0) : loud[-1] + after] if len(loud) else samples

    def prepare(self, text: str) -> None:
        """Keep its audio in `prepared`, and on disk for the next start. Not for words about a caller."""
        path = self._folder / digest(text)
        if path.exists():
            self.prepared[text] = np.fromfile(path, np.int16)
            return
        self.prepared[text] = self.synthesise(text)
        with suppress(OSError):  # With no disk to write to, it is only slower to start.
            self._folder.mkdir(parents=True, exist_ok=True)
            self.prepared[text].tofile(partial := path.with_name(token_hex()))
            partial.replace(path)


def _files(voice: str) -> tuple[str, str]:
    if voice.endswith(".onnx"):
        if missing := [name for name in (voice, f"{voice}.json") if not Path(name).is_file()]:
            raise ModelError(f"There is no file {missing[0]}.")
        return voice, f"{voice}.json"
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        raise ModelError(f"A Piper voice is a name such as {DEFAULT_VOICE} or an .onnx file, and not {voice!r}.")
    path = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{voice}.onnx"
    return fetched("rhasspy/piper-voices", path), fetched("rhasspy/piper-voices", f"{path}.json")
