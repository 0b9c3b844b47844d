"""Twilio: calls through ConversationRelay or Media Streams, and SMS."""

from .routes import Twilio

__all__ = ["Twilio"]
