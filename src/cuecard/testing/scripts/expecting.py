"""Whether what a script expects is so, and if not, the difference."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from cuecard.graph.graph import Graph
from cuecard.kinds import Context
from cuecard.runtime.reply import Reply
from cuecard.stores import Write

from .script import Expect, as_json

_PLAIN = str.maketrans("‘’“”„–—", '\'\'"""--')


@dataclass(frozen=True)
class Seen:
    graph: Graph
    context: Context
    said: str  # since the script last did anything
    reply: Reply
    commits: list[Write]


def difference(expect: Expect, seen: Seen) -> str | None:
    holds, found = _look(expect, seen)
    return None if holds else f"expected  {expect}\nfound     {found}"


def _look(expect: Expect, seen: Seen) -> tuple[bool, object]:
    key, wanted, reply = expect.key, expect.value, seen.reply
    match key:
        case "agent" | "not said":
            said = re.search(_pattern(wanted), _folded(seen.said)) if wanted else not seen.said
            return bool(said) == (key == "agent"), Expect("agent", seen.said)
        case "state":
            value = _at(reply.state, expect.name)
            holds = any(_fits(wanted, one) for one in (value, *_spoken(expect.name, value, seen)))
            return holds, Expect(key, value, expect.name)
        case "commit":
            if not seen.commits:
                return False, "no commit"
            last = seen.commits[-1]
            return last.task == expect.name and _fits(wanted, last.arguments), Expect(key, last.arguments, last.task)
    found = {
        "node": reply.node,
        "asks": reply.next_field,
        "transfer": reply.transfer,
        "ended": "yes" if reply.ended else "no",
        "commits": len(seen.commits),
    }[key]
    return found == wanted, f"{key}: {'nothing' if found is None else found}"


def find_words(wanted: str, said: str) -> str | None:
    """What is said up to the end of the wanted words."""
    words = said.split()
    beginnings = (" ".join(words[:count]) for count in range(len(words) + 1))
    return next((one for one in beginnings if re.search(_pattern(wanted), _folded(one))), None)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())


def _pattern(text: str) -> str:
    """Whole words, so that "3 PM" is not found in "13 PM". `...` stands for anything."""
    body = ".*".join(re.escape(part.strip()) for part in _folded(text).split("..."))
    return r"(?<!\w)" * body[:1].isalnum() + body + r"(?!\w)" * body[-1:].isalnum()


def _fits(wanted: Any, found: Any) -> bool:
    """Equal, except that an object may leave keys out, and text is compared as the agent's words are."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(key in found and _fits(one, found[key]) for key, one in wanted.items())
    if isinstance(wanted, list):
        return isinstance(found, list) and len(wanted) == len(found) and all(map(_fits, wanted, found))
    if isinstance(found, str) and wanted is not None:
        return bool(re.fullmatch(_pattern(wanted if isinstance(wanted, str) else as_json(wanted)), _folded(found)))
    return bool(wanted == found) and isinstance(wanted, bool) == isinstance(found, bool)


def _at(data: Any, path: str) -> Any:
    for part in path.split("."):
        parts = {str(index): item for index, item in enumerate(data)} if isinstance(data, list) else data
        data = parts.get(part) if isinstance(parts, dict) else None
    return data


def _spoken(name: str, value: Any, seen: Seen) -> list[str]:
    """The value as the agent would say it, by each flow that has such a field."""
    spoken = []
    for fields in seen.graph.plan.fields.values():
        with suppress(ValidationError):
            spoken += [fields[name].say(value, seen.context)] if name in fields and value is not None else []
    return spoken
