"""Models: small protocols and their adapters."""

from .minilm import EncoderError, MiniLM
from .model import Model, ModelError, model_named
from .openai import OpenAI

__all__ = ["EncoderError", "MiniLM", "Model", "ModelError", "OpenAI", "model_named"]
