"""A conversation as lines of JSON on standard input and output."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from cuecard.runtime.chat import Chat
from cuecard.understanding.reader import InputError

LONGEST_LINE = 100_000  # bytes
_OUT = sys.stdout  # taken early, because an agent's own prints are sent to standard error


def lines() -> Iterator[bytes]:
    """Non-blank lines of standard input. One over the limit is cut short, and so refused, without being held whole."""
    while line := sys.stdin.buffer.readline(LONGEST_LINE + 1):
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(LONGEST_LINE + 1)
        if line.strip():
            yield line


def parse(line: bytes) -> dict[str, Any]:
    """An object with a `text`, and well-formed `alternatives` if it has any."""
    if len(line) > LONGEST_LINE:
        raise InputError(f"That line is over the limit of {LONGEST_LINE:,} bytes.")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f'That line is not JSON ({error}). Send lines like {{"text": "hello"}}.') from None
    if not isinstance(message, dict) or not isinstance(message.get("text"), str):
        raise InputError('Each line needs a "text" that is a string, as in {"text": "hello"}.')
    others = message.get("alternatives") or []
    if not isinstance(others, list) or not all(isinstance(other, str) for other in others):
        raise InputError('"alternatives" must be a list of strings.')
    return {**message, "alternatives": others}


def write(data: dict[str, Any]) -> None:
    print(json.dumps(data), file=_OUT, flush=True)


def serve(chat: Chat) -> None:
    """One line for the opening and one for each line read. A bad line changes nothing and gets an `error`."""
    reply = chat.opening
    write(reply.as_dict())
    for line in lines():
        try:
            message = parse(line)
            id = None if message.get("id") is None else str(message["id"])
            reply = chat.turn(message["text"], id=id, alternatives=message["alternatives"])
            write(reply.as_dict())
        except InputError as error:
            print(f"cuecard: {error}", file=sys.stderr)
            write({**reply.as_dict(), "message": "", "model_calls": 0, "error": str(error)})
