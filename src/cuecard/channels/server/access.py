"""Who may do what.

The operator has the key, or with no key set, is any program on this machine. A visitor has a token for one
conversation, and may start one only from a page at an allowed origin.
"""

import hmac
import logging
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from cuecard.engine.turn import HIDDEN

_IN_A_URL = re.compile(r"(?<=[?&]token=)[^&]+|(?<=/retell/)[^/]+")
_FORWARDED = frozenset({"forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"})


class Access:
    def __init__(self, key: str | None, origins: Collection[str]) -> None:
        self.key, self.origins = key, origins
        self._secret = key or secrets.token_hex()

    def is_operator(self, connection: HTTPConnection) -> bool:
        if self.key:
            return _same(bearer(connection), self.key)
        return not _is_foreign(connection)

    def is_platform(self, connection: HTTPConnection, secret: str = "") -> bool:
        return self.is_operator(connection) or _same(secret or bearer(connection), platform_key(self._secret))

    def is_welcome(self, connection: HTTPConnection) -> bool:
        return "*" in self.origins or connection.headers.get("origin") in self.origins

    def token(self, id: str, nonce: str) -> str:
        """The nonce ties it to this conversation, and not to a later one under the same id."""
        tag = _signed(self._secret, nonce)[:12]
        return f"{tag}.{_signed(self._secret, f'{tag} {id}')}"

    def shown_token(self, connection: HTTPConnection, id: str) -> str:
        """A token for this id, checked without the store. Browsers' streams can carry one only in the URL."""
        token = bearer(connection) or connection.query_params.get("token", "")
        tag, _, signature = token.partition(".")
        if not _same(signature, _signed(self._secret, f"{tag} {id}")):
            raise refusal("this conversation's token, or the operator's key")
        return token

    def objection(self, connection: HTTPConnection) -> str | None:
        """Why a server with no key must not answer this."""
        headers, host = connection.headers, connection.headers.get("host", "")
        near = connection.client and is_loopback(connection.client.host)
        # A page's DNS can point at this machine.
        named = (host[-1:].isdigit() and is_loopback(host.rpartition(":")[0])) or is_loopback(host)
        if not (near and named and _FORWARDED.isdisjoint(headers)):
            return "With no key set, this server answers only programs on its own machine. Set CUECARD_KEY."
        if _is_foreign(connection) and not self.is_welcome(connection):
            return "Pages at other origins cannot use this server. Allow yours with --origin."
        # A link or a script tag sends no origin, and can read nothing. Only a stream would change anything.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and "origin" not in headers
        return "Other sites cannot embed this." if embedded and "/conversations" in connection.url.path else None


class LocalOnly:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and (objection := self._access.objection(HTTPConnection(scope))):
            app = JSONResponse({"detail": objection}, 403) if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send)


def hide_credentials(record: logging.LogRecord) -> bool:
    """A filter for Uvicorn's logs, which quote each URL. A browser's token and Retell's key can travel only there."""
    if isinstance(record.args, tuple):
        record.args = tuple(_IN_A_URL.sub(HIDDEN, one) if isinstance(one, str) else one for one in record.args)
    return True


def refusal(needed: str) -> HTTPException:
    return HTTPException(401, f"This needs {needed}, as `Authorization: Bearer ...`.", {"WWW-Authenticate": "Bearer"})


def platform_key(key: str) -> str:
    """For a voice platform: it can hold its own calls with this, and do nothing else."""
    return _signed(key, "platform")


def bearer(connection: HTTPConnection) -> str:
    scheme, _, credentials = connection.headers.get("authorization", "").partition(" ")
    return credentials.strip() if scheme.lower() == "bearer" else ""


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host.lower() == "localhost" or ip_address(host.strip("[]").removeprefix("::ffff:")).is_loopback
    return False


def origin_of(url: str) -> str:
    """As a browser would send it."""
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def _is_foreign(connection: HTTPConnection) -> bool:
    """Whether it comes from a page that this server did not serve."""
    origin = connection.headers.get("origin")
    return origin is not None and origin != f"http{'s' * connection.url.is_secure}://{connection.headers.get('host')}"


def _signed(secret: str, text: str) -> str:
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()[:40]


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())
