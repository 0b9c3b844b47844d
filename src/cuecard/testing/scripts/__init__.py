"""Conversations as scripts, and running them as tests."""

from .history import script_from, script_of
from .playing import Result, play
from .reading import parse_scripts, read_scripts, script_files
from .script import Script, ScriptError
from .suite import Suite

__all__ = [
    "Result",
    "Script",
    "ScriptError",
    "Suite",
    "parse_scripts",
    "play",
    "read_scripts",
    "script_files",
    "script_from",
    "script_of",
]
