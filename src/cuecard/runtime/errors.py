"""Refusals that a server tells apart."""

from cuecard.understanding.reader import InputError


class UnknownConversation(InputError):
    def __init__(self, id: str) -> None:
        super().__init__(f"There is no conversation {id!r} in the store.")


class NotNow(InputError):
    """The request is sound, but the conversation is in no state for it."""


class SettingsError(InputError):
    """A server cannot start like this."""


class Closed(InputError):
    def __init__(self) -> None:
        super().__init__("The agent has been closed.")
