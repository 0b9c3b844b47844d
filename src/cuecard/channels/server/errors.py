"""Failures as responses. None repeats what was sent, which may be sensitive."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from cuecard.engine.checkpoint import CheckpointError
from cuecard.runtime.errors import Closed, NotNow, UnknownConversation
from cuecard.runtime.hooks import log
from cuecard.stores import StoreError
from cuecard.understanding.reader import InputError

from .schemas import Problem

EXPECTED = (
    HTTPException,
    RequestValidationError,
    ValidationError,
    InputError,
    StoreError,
    CheckpointError,
    TimeoutError,
)
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body cannot be read",
        401: "The key or token is missing or wrong",
        403: "Not allowed from there",
        404: "There is no such conversation",
        409: "The conversation is in no state for that, or is damaged",
        413: "The body is over the limit",
        422: "The request does not fit",
        429: "Over a limit of rate or number",
        503: "The store is away or the server is stopping. Send it again under the same id.",
    }.items()
}


def explained(error: Exception, *, operator: bool) -> tuple[int, str, Mapping[str, str]]:
    """The status, the message and any headers."""
    match error:
        case HTTPException(status_code=400) if isinstance(error.__cause__, UnicodeError):
            return 400, "The body must be UTF-8.", {}
        case HTTPException():
            return error.status_code, error.detail, error.headers or {}
        case RequestValidationError() | ValidationError():
            return 422, _misfit(error.errors()), {}
        case StoreError() | TimeoutError():
            cause = str(error) or "It took too long: the store is slow, or the server is overloaded."
            log.error("%s", cause)
            cause = cause if operator else "The conversation cannot be reached just now."  # It names a file or a host.
            return 503, f"{cause} Send it again under the same id.", {"Retry-After": "1"}
        case CheckpointError():
            log.error("%s", error)
    statuses = {UnknownConversation: 404, NotNow: 409, CheckpointError: 409, Closed: 503}
    return statuses.get(type(error), 422), str(error), {}


def _misfit(problems: Sequence[Any]) -> str:
    problem = problems[0]
    place = ".".join(str(part) for part in problem["loc"][:4] if part != "body")[:100]
    if problem["type"] in ("json_invalid", "model_attributes_type") or not place:
        return 'Send a JSON object such as {"text": "hello"}. A request needs Content-Type: application/json.'
    return f"{place}: {problem['msg']}.".encode(errors="replace").decode()
