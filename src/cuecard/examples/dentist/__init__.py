"""A dental practice's receptionist. Start with agent.py."""

from .agent import graph

__all__ = ["graph"]
