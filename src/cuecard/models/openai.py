"""Any OpenAI-compatible endpoint, through the official SDK."""

import os
from collections.abc import AsyncGenerator
from typing import Any

from cuecard.understanding.prompt import Prompt

from .model import ModelError


class OpenAI:
    """`base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY. `options` go into each request."""

    def __init__(self, name: str, *, base_url: str | None = None, api_key: str | None = None, **options: Any) -> None:
        from openai import AsyncOpenAI

        self.name, self.options = name.removeprefix("openai:"), options
        self.base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        # The environment's key is not sent to an address that only the code names.
        self.api_key = api_key or (None if base_url else os.environ.get("OPENAI_API_KEY"))
        if not (self.api_key or self.base_url):
            raise ModelError(f"The model {name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
        # The SDK's retries would outlast a live turn.
        self._client = AsyncOpenAI(base_url=self.base_url, api_key=self.api_key or "none", max_retries=0)
        self._completions = self._client.chat.completions  # loaded now and not during the first turn

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        request: dict[str, Any] = {"model": self.name, "messages": prompt.messages, **self.options}
        if prompt.schema:
            schema = {"name": "turn", "strict": True, "schema": prompt.schema}
            request.setdefault("response_format", {"type": "json_schema", "json_schema": schema})
        async with await self._completions.create(stream=True, **request) as chunks:
            async for chunk in chunks:
                for choice in chunk.choices[:1]:
                    if choice.delta.refusal or choice.finish_reason in ("length", "content_filter"):
                        raise ModelError(f"{self.name} gave no whole answer: {choice.finish_reason or 'refusal'}")
                    yield choice.delta.content or ""

    async def close(self) -> None:
        await self._client.close()
