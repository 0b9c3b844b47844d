"""Where ids come from. A model may pass on an id that a tool gave it, and may never make one up."""

import re
from collections.abc import Iterator
from typing import Any

_ID = re.compile(r"(?:^|_)(?:id|ID|uuid)s?$|[a-z]I[dD]s?$")


def _leaves(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _leaves(value, key)
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(item, name)
    elif data is not None:
        yield name, data


def _entity(name: str) -> str:
    """ "visit" for visit_id and visitIds; "" for a bare id, which may be of anything."""
    return re.sub(r"_?(?:uu)?ids?$", "", name.lower())


class Provenance:
    def __init__(self) -> None:
        self._seen: dict[str, set[str]] = {}  # each id, with the entities that it was given for

    def learn(self, result: Any) -> None:
        for name, value in _leaves(result):
            if _ID.search(name):
                self._seen.setdefault(str(value), set()).add(_entity(name))
            elif not name:  # A result with no structure, such as an MCP tool's text.
                for word in [str(value), *re.findall(r"[\w-]+", str(value))]:
                    self._seen.setdefault(word, set()).add("")

    def invented(self, data: Any) -> list[str]:
        """The ids in a model's arguments or result that no tool gave it."""
        return [
            f"{name}={value}"
            for name, value in _leaves(data)
            if _ID.search(name) and not self._knows(_entity(name), str(value))
        ]

    def _knows(self, entity: str, value: str) -> bool:
        return any(entity.endswith(known) or known.endswith(entity) for known in self._seen.get(value, ()))
