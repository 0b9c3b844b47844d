"""Aids for testing agents."""

from .virtual_time import VirtualLoop, run_virtual

__all__ = ["VirtualLoop", "run_virtual"]
