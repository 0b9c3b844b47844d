"""Speech to text on this machine, with Moonshine. It is decoded here so that hints can steer it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .hub import THREADS, fetched, session
from .model import ModelError

RATE = 16_000
SIZES = ("tiny", "base")
FRAME, MARGIN = RATE // 50, RATE // 8  # in samples
START, END = 1, 2
TOKENS_A_SECOND = 10  # at most; past that the model is repeating itself
# Added to the scores of tokens that begin a hint, and that go on with one.
BEGINS, GOES_ON = 2.5, 4.0
Trie = dict[int, "Trie"]


class Moonshine:
    """English. `size` is "tiny" (a 50 MB download) or "base" (120 MB, more accurate, and twice as slow)."""

    def __init__(self, size: str = "tiny") -> None:
        if size not in SIZES:
            raise ModelError(f"Moonshine comes as {' and '.join(SIZES)}, and not as {size!r}.")
        repository = f"onnx-community/moonshine-{size}-ONNX"
        self._encoder = session(fetched(repository, "onnx/encoder_model.onnx"), THREADS)
        self._decoder = session(fetched(repository, "onnx/decoder_model_merged_quantized.onnx"), 1)
        self._tokenizer = Tokenizer.from_file(fetched(repository, "tokenizer.json")).compile()
        self._empty = {
            one.name: np.zeros((1, one.shape[1], 0, one.shape[3]), np.float32)
            for one in self._decoder.get_inputs()
            if one.name.startswith("past_key_values")
        }
        self._trie = lru_cache(maxsize=256)(self._build_trie)

    def transcribe(self, samples: NDArray[np.float32], hints: Sequence[str] = ()) -> str:
        """`samples` are at 16 kHz."""
        samples = _framed(samples)
        heard = self._encoder.run(None, {"input_values": samples[None]})[0]
        root, tokens = self._trie(tuple(hints)), [START]
        past: dict[str, Any] = dict(self._empty)
        inside: Trie = {}
        for step in range(4 + TOKENS_A_SECOND * len(samples) // RATE):
            inputs = {"input_ids": [tokens[-1:]], "encoder_hidden_states": heard, "use_cache_branch": [step > 0]}
            logits, *present = self._decoder.run(None, inputs | past)
            scores = logits[0, -1]
            scores[[*root.keys() - inside.keys()]] += BEGINS
            scores[[*inside]] += GOES_ON
            if (token := int(scores.argmax())) == END:
                break
            tokens.append(token)
            inside = inside.get(token) or root.get(token, {})
            # What it has worked out about the audio is given only by the first step.
            past |= {name: one for name, one in zip(past, present, strict=True) if not step or ".decoder." in name}
        return str(self._tokenizer.decode(tokens[1:])).strip()

    def _build_trie(self, hints: tuple[str, ...]) -> Trie:
        root: Trie = {}
        for form in {*hints, *(hint[:1].upper() + hint[1:] for hint in hints)}:
            branch = root
            for token in self._tokenizer.encode(form).ids:
                branch = branch if token == START else branch.setdefault(token, {})
        return root


def _framed(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """With a little quiet on either side. Given much, the model hears nothing at all."""
    samples = np.pad(samples, MARGIN)
    level = np.sqrt(np.square(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1))
    loud = np.flatnonzero(level >= level.max() / 30) * FRAME
    return samples[max(loud[0] - MARGIN, 0) : loud[-1] + FRAME + MARGIN]
