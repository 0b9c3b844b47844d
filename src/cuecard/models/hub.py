"""Small models' files, and running them on ONNX Runtime."""

import os
from typing import Any

from .model import ModelError

THREADS = min(os.cpu_count() or 1, 4)  # for speech, where a caller is waiting


def fetched(repository: str, name: str) -> str:
    """From the Hugging Face cache, which is asked first so that a start needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return cached
    try:
        return str(hf_hub_download(repository, name))
    except Exception as error:
        advice = f"Check that huggingface.co/{repository} has it, and can be reached."
        raise ModelError(f"{name} could not be downloaded ({type(error).__name__}). {advice}") from error


def session(path: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Spinning starves the other models.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
