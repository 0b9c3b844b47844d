"""Twilio's signatures, and the URLs that they cover."""

from fastapi import HTTPException, Request, Response
from starlette.datastructures import FormData
from starlette.requests import HTTPConnection
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from twilio.request_validator import RequestValidator
from twilio.twiml import TwiML


class Account:
    def __init__(self, public_url: str, token: str) -> None:
        self.token, self._public, self._validator = token, public_url.rstrip("/"), RequestValidator(token)

    def url(self, path: str, *, socket: bool = False) -> str:
        return (self._public.replace("http", "ws", 1) if socket else self._public) + path

    def check(self, connection: HTTPConnection, form: FormData | None = None) -> None:
        """Against the public URL, because a proxy changes the one that arrives."""
        query = connection.scope["query_string"].decode("latin-1")
        url = self.url(get_route_path(connection.scope), socket=form is None) + f"?{query}" * bool(query)
        if not self._validator.validate(url, form or {}, connection.headers.get("x-twilio-signature", "")):
            raise HTTPException(403, f"The X-Twilio-Signature is missing, or is not this account's for {url}.")

    async def form(self, request: Request, *needed: str) -> dict[str, str]:
        form = await request.form(max_files=0)
        self.check(request, form)
        if missing := [name for name in needed if not form.get(name)]:
            raise HTTPException(422, f"The request has no {missing[0]}.")
        return {name: str(value) for name, value in form.items()}


def twiml(response: TwiML) -> Response:
    return Response(str(response), media_type="text/xml")
