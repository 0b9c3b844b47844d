"""The fast model's whole interface."""

from collections.abc import AsyncGenerator
from typing import Protocol

from cuecard.understanding.prompt import Prompt

# Names with one of these prefixes go through Pydantic AI. Others, such as "llama3:8b", are OpenAI-compatible.
NATIVE = ("anthropic:", "google:", "google-cloud:", "bedrock:", "groq:", "mistral:")


class ModelError(Exception):
    """A model cannot be set up, or refused to answer."""


class Model(Protocol):
    def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        """The answer's text, piece by piece. The runtime closes the generator at its deadline."""


def model_named(name: str) -> Model:
    if name.startswith(NATIVE):
        from .native import Native

        return Native(name)
    from .openai import OpenAI

    return OpenAI(name)
