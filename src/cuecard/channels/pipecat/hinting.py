"""Telling a recogniser what to expect, under whichever name its settings have for that."""

from pipecat.frames.frames import STTUpdateSettingsFrame
from pipecat.services.stt_service import STTService

from cuecard.channels.speech.hints import MOST

NAMES = ("hints", "keyterm", "keyterms", "keyterms_prompt", "keywords")


class Hinter:
    def __init__(self, recogniser: STTService) -> None:
        self._recogniser, settings = recogniser, recogniser.settings
        self._name = next((name for name in NAMES if hasattr(settings, name)), None)
        own = (self._name and getattr(settings, self._name)) or []
        self._own = self._given = [own] if isinstance(own, str) else list(own)

    def update(self, hints: list[str]) -> STTUpdateSettingsFrame | None:
        """Only for a real change, because some services reconnect to make one. The program's own hints stay."""
        hints = list(dict.fromkeys(self._own + hints))[:MOST]
        if not self._name or set(hints) == set(self._given):
            return None
        self._given, delta = hints, type(self._recogniser.settings).from_mapping({self._name: hints})
        return STTUpdateSettingsFrame(delta=delta, service=self._recogniser)  # type: ignore[arg-type]
