"""How long the agent waits for what."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Timing:
    """All in seconds."""

    consent: float = 0.9  # between the transcript of a yes and its commit, to catch "yes... but"
    unfinished: float = 1  # after words that sound unfinished, where nothing else detects the end of a turn
    resume: float = 2  # after a sound with no words in it
    keypad: float = 5  # after a digit, if more may follow
    silence: float | None = 7  # before asking again; None leaves it to the platform
    asked_for_time: float = 30  # the same, after "hold on"
    goodbye: float = 0.8  # between the last word and hanging up
    pace: float = 0.07  # that one character takes to say, where a platform does not report playback
