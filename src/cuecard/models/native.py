"""Providers' own APIs, through Pydantic AI. Its types go no further than this folder."""

from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from cuecard.understanding.prompt import Prompt

from .model import NATIVE, ModelError
from .openai import OpenAI

try:
    import pydantic_ai
    from pydantic_ai.direct import model_request_stream
    from pydantic_ai.models import ModelRequestParameters, infer_model
    from pydantic_ai.output import OutputObjectDefinition
except ImportError as error:
    raise ModelError(
        "The slow model, tools and native providers need Cuecard's `ai` extra: pip install '.[ai]'"
    ) from error

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Provided


class Native:
    """A name such as "anthropic:claude-haiku-4-5", or a Pydantic AI model that you have set up yourself."""

    def __init__(self, model: Any) -> None:
        self.given = model
        self._model = provided(model)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        parameters = ModelRequestParameters()
        if prompt.schema and self._model.profile.get("supports_json_schema_output"):
            parameters = ModelRequestParameters(
                output_mode="native", output_object=OutputObjectDefinition(prompt.schema, name="turn")
            )
        async with model_request_stream(
            self._model, messages_of(prompt), model_request_parameters=parameters
        ) as events:
            async for event in events:
                if isinstance(event, pydantic_ai.PartStartEvent) and isinstance(event.part, pydantic_ai.TextPart):
                    yield event.part.content
                elif isinstance(event, pydantic_ai.PartDeltaEvent) and isinstance(
                    event.delta, pydantic_ai.TextPartDelta
                ):
                    yield event.delta.content_delta
            if (reason := events.finish_reason) in ("length", "content_filter"):
                raise ModelError(f"The model gave no whole answer: {reason}")


def messages_of(prompt: Prompt) -> list[pydantic_ai.ModelMessage]:
    parts = {"system": pydantic_ai.SystemPromptPart, "user": pydantic_ai.UserPromptPart}
    return [
        pydantic_ai.ModelRequest([parts[message["role"]](message["content"])])
        if message["role"] in parts
        else pydantic_ai.ModelResponse([pydantic_ai.TextPart(message["content"])])
        for message in prompt.messages
    ]


def provided(model: Any) -> "Provided":
    """Any way of naming a model as a Pydantic AI one, with a client of its own."""
    model = model.given if isinstance(model, Native) else model
    if isinstance(model, str) and not model.startswith(NATIVE):
        model = OpenAI(model)
    if isinstance(model, OpenAI):
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIChatModel(
            model.name, provider=OpenAIProvider(base_url=model.base_url, api_key=model.api_key or "none")
        )
    if not isinstance(model, str | pydantic_ai.models.Model):
        raise ModelError(f"{type(model).__name__} cannot call tools. Use a model's name, OpenAI(...) or Native(...).")
    try:
        return infer_model(model)
    except (ImportError, pydantic_ai.UserError) as error:
        raise ModelError(f"Cannot set up the model {model}: {error}") from error
