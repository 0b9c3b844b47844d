"""A web page for trying an agent and looking inside its conversations."""

from .routes import Studio

__all__ = ["Studio"]
