"""An agent as an ASGI app: HTTP, server-sent events, WebSocket, and the phone platforms."""

from .app import Server
from .limits import Limits

__all__ = ["Limits", "Server"]
