"""Values that fit a type, for the results of tasks that are not run."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

from pydantic import PydanticUserError

from cuecard.graph.codec import Codec

TRIES, DEEPEST = 30, 6
NAMES = ["Maria Lopez", "Sam Okafor", "Alex Chen"]
PHONES = ["+12125550123", "+12125550144"]
EMAILS = ["maria@example.com", "sam@example.org"]
_BY_HINT = {
    "phone": PHONES,
    "email": EMAILS,
    "name": NAMES,
    "currency": ["USD"],
    "uri": ["https://example.com/"],
    "url": ["https://example.com/"],
    "uuid": ["6f1c0c1e-5a0b-4c7d-9e2f-3b4a5c6d7e8f"],
    "duration": ["PT30M", "PT1H"],
}
Schema = Mapping[str, Any]


class TooVague(Exception):
    """The type does not say enough. A guess would blame the node for a result that it never gets."""


@cache
def _schema(codec: Codec) -> Schema:
    try:
        return codec.adapter.json_schema()
    except PydanticUserError:
        return {}


@dataclass
class Maker:
    random: Random
    now: dt.datetime
    constants: Sequence[Any]  # from the node, so that its comparisons go both ways
    echo: Mapping[str, Any]  # the job's arguments, which a result often repeats

    def make(self, codec: Codec) -> Any:
        schema = _schema(codec)
        self._definitions = schema.get("$defs", {})
        for _ in range(TRIES):
            try:
                codec.load(data := self._value(schema, "", 0))
                return data
            except (ValueError, RecursionError):
                self.echo = {}
        raise TooVague

    def _value(self, schema: Schema, name: str, depth: int, index: int | None = None) -> Any:
        random = self.random
        schema = self._resolved(schema)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            some = [one for one in options if one.get("type") != "null"]
            if len(some) < len(options) and (depth > DEEPEST or random.random() < 0.25):
                return None
            return self._value(random.choice(some), name, depth, index)
        if values := [schema["const"]] if "const" in schema else schema.get("enum") or schema.get("examples"):
            return random.choice(values)
        # Few ids, and none twice in a list, so that one task's records are often another's too.
        id = (random.randint(1, 3) if index is None else index + 1) if name == "id" or name.endswith("_id") else None
        match schema.get("type"):
            case "null":
                return None
            case "boolean":
                return random.random() < 0.7
            case "integer" | "number":
                return id or self._number(schema)
            case "string":
                return f"id-{id}" if id and "format" not in schema else self._text(schema, name)
            case "array":
                return self._list(schema, name, depth + 1)
            case "object":
                return self._object(schema, depth + 1, index)
        raise TooVague

    def _resolved(self, schema: Schema) -> Schema:
        return self._definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _number(self, schema: Schema) -> float:
        low = schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
        high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)
        number = a_number(self.random, self.constants, min(low, high), max(low, high))
        return round(number) if schema["type"] == "integer" else number

    def _text(self, schema: Schema, name: str) -> str:
        random, form = self.random, schema.get("format", "")
        if form in ("date-time", "date", "time"):
            moment = self.now.replace(hour=random.randint(9, 16), minute=random.choice((0, 30)), second=0)
            moment += dt.timedelta(random.randint(1, 9))
            return (moment.date() if form == "date" else moment.time() if form == "time" else moment).isoformat()
        hinted = next((values for hint, values in _BY_HINT.items() if hint in f"{form} {name}".lower()), None)
        words = [one for one in self.constants if isinstance(one, str)]
        if hinted or (words and random.random() < 0.6):
            return random.choice(hinted or words)
        return f"{name.replace('_', ' ') or 'text'} {random.randint(1, 99)}"

    def _list(self, schema: Schema, name: str, depth: int) -> list[Any]:
        size = max(self.random.choice((0, 1, 1, 2, 2, 3, 7)) if depth < DEEPEST else 0, schema.get("minItems", 0))
        items = schema.get("prefixItems") or [schema.get("items", {})] * min(size, schema.get("maxItems", size))
        return [self._value(item, name, depth, index) for index, item in enumerate(items)]

    def _object(self, schema: Schema, depth: int, index: int | None) -> dict[str, Any]:
        if "properties" not in schema:
            keys = self._resolved(schema.get("propertyNames", {})).get("enum")
            if not (keys and isinstance(values := schema.get("additionalProperties"), dict)):
                raise TooVague
            return {key: self._value(values, "", depth) for key in keys}
        made = {}
        for name, part in schema["properties"].items():
            try:
                echoed = self.echo.get(name) is not None and depth == 1
                made[name] = self.echo[name] if echoed else self._value(part, name, depth, index)
            except TooVague:
                if name in schema.get("required", ()):
                    raise
        return made


def a_number(random: Random, constants: Sequence[Any], low: float, high: float) -> float:
    """At a limit, beside a number that the code mentions, small, or of any size between the limits."""
    mentioned = [one + step for one in constants if not isinstance(one, str) for step in (-1, 0, 0, 1)]
    span = min(high - low, 500_000)
    anywhere = low + int(float(f"{random.random() ** 3 * span:.2g}"))
    pools: list[list[float]] = [[low, high], mentioned, [1, 2, 3, 4, 5], [anywhere], [anywhere]]
    fitting = [[one for one in pool if low <= one <= high and math.isfinite(one)] for pool in pools]
    return random.choice(random.choice([pool for pool in fitting if pool]))
