"""Cuecard: voice and chat agents that get a task done."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .graph.actions import END, Action, Cue, Done, Interrupt, Route, Transfer
from .graph.call import Call
from .graph.errors import GraphError, JobFailed, Unavailable
from .graph.form import Ask, Fact, Form
from .graph.graph import Graph
from .graph.producer import MCP
from .graph.task import job_key

if TYPE_CHECKING:
    from .runtime.agent import Agent
    from .runtime.chat import Chat
    from .runtime.conversation import Conversation
    from .runtime.hooks import Hooks
    from .runtime.reply import Reply
    from .understanding.prompt import Prompt
    from .understanding.reader import InputError

# A file that only defines a graph does not pay for loading the runtime.
_LAZY = {
    "Agent": "runtime.agent",
    "Chat": "runtime.chat",
    "Conversation": "runtime.conversation",
    "Hooks": "runtime.hooks",
    "InputError": "understanding.reader",
    "Prompt": "understanding.prompt",
    "Reply": "runtime.reply",
}

__all__ = [
    "END",
    "MCP",
    "Action",
    "Agent",
    "Ask",
    "Call",
    "Chat",
    "Conversation",
    "Cue",
    "Done",
    "Fact",
    "Form",
    "Graph",
    "GraphError",
    "Hooks",
    "InputError",
    "Interrupt",
    "JobFailed",
    "Prompt",
    "Reply",
    "Route",
    "Transfer",
    "Unavailable",
    "job_key",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'cuecard' has no attribute {name!r}")
        return getattr(import_module(f"cuecard.{_LAZY[name]}"), name)
