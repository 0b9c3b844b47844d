"""Cuecard in a Pipecat pipeline. The local speech services are in `moonshine` and `piper`."""

from .processor import CuecardProcessor, quick_vad

__all__ = ["CuecardProcessor", "quick_vad"]
