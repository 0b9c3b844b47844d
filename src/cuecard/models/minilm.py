"""The embedded sentence encoder: all-MiniLM-L6-v2, quantised, on ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from .hub import fetched, session
from .model import ModelError

if TYPE_CHECKING:
    from cuecard.understanding.meaning import Vectors

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
MOST_TOKENS = 48  # keeps the slowest call to a few milliseconds


class EncoderError(Exception):
    """The encoder's files are not to be had."""


class MiniLM:
    """Loads from `folder` or CUECARD_ENCODER, or else downloads 23 MB once into the Hugging Face cache."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = folder or os.environ.get("CUECARD_ENCODER")
        tokenizer, weights = (_in_folder(Path(folder), name) if folder else _from_hub(name) for name in FILES)
        from tokenizers import Tokenizer

        try:
            definition = Tokenizer.from_file(tokenizer)
            self._session = session(weights, threads=1)
        except Exception as error:
            raise EncoderError(
                f"The encoder in {Path(tokenizer).parent} is damaged. Delete it and fetch it again."
            ) from error
        definition.padding = None
        self._tokenizer = definition.compile()

    def encode(self, texts: Sequence[str]) -> "Vectors":
        import numpy as np

        # One at a time: the model quantises by batch, so a text's vector would depend on its neighbours.
        vectors = np.empty((len(texts), 384), np.float32)
        for row, text in enumerate(texts):
            tokens = list(self._tokenizer.encode(text).ids)
            ids = np.array([tokens[:-1][: MOST_TOKENS - 1] + tokens[-1:]], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            total = self._session.run(None, inputs)[0][0].sum(axis=0)
            vectors[row] = total / (total @ total) ** 0.5
        return vectors


def default_encoder() -> MiniLM:
    return _shared(os.environ.get("CUECARD_ENCODER"))


_shared = cache(MiniLM)


def _in_folder(folder: Path, name: str) -> str:
    for path in (folder / name, folder / Path(name).name):
        if path.is_file():
            return str(path)
    raise EncoderError(f"{folder} has no {name}. Copy {' and '.join(FILES)} there from huggingface.co/{REPOSITORY}.")


def _from_hub(name: str) -> str:
    try:
        return fetched(REPOSITORY, name)
    except ModelError as error:
        raise EncoderError(
            "Intents and answers need a 23 MB sentence encoder, which could not be downloaded "
            f"({type(error.__cause__).__name__}). "
            f"Connect once, or copy {' and '.join(FILES)} from huggingface.co/{REPOSITORY} "
            "into a folder and set CUECARD_ENCODER to it."
        ) from error
