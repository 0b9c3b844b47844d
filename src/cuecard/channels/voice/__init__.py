"""Calls whose audio this server handles itself: from a browser over WebRTC, and from Twilio's Media Streams."""

from .routes import add_voice
from .services import Services

__all__ = ["Services", "add_voice"]
