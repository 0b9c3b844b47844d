"""Running the encoder beside the event loop, so that one caller's question does not hold up the others."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from cuecard.understanding.meaning import Meanings


class EncoderThread:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "cuecard-encoder")  # The shared pool may be busy with speech.
        self._closed = False

    async def prepare(self, meanings: Meanings, texts: list[str]) -> None:
        """Have these encoded by the time that they are asked for."""
        if not self._closed and (new := meanings.unknown(texts)):
            vectors = await asyncio.get_running_loop().run_in_executor(self._pool, meanings.encoder.encode, new)
            meanings.learn(new, vectors)

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False)
