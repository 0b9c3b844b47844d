"""Values to plain JSON and back, through Pydantic."""

from hashlib import blake2b
from typing import Annotated, Any

import msgspec
from pydantic import GetCoreSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema, to_jsonable_python


def timeless(schema: Any) -> Any:
    """Strip the checks that read the real clock. The kinds judge past and future once, when a date is said."""
    if isinstance(schema, dict):
        schema.pop("now_op", None)
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list | tuple) else ():
        timeless(part)
    return schema


class _Timeless:
    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema: CoreSchema = timeless(handler(source))
        return schema


class Codec:
    def __init__(self, annotation: Any) -> None:
        self.adapter: TypeAdapter[Any] = TypeAdapter(Annotated[annotation, _Timeless()])

    def dump(self, value: Any) -> Any:
        return self.adapter.dump_python(
            self.adapter.validate_python(value), mode="json", by_alias=True, round_trip=True
        )

    def load(self, data: Any) -> Any:
        return self.adapter.validate_json(msgspec.json.encode(data))


def plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str)


def digest(*parts: Any) -> str:
    """A short name for JSON data that is the same in every process."""
    return blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=8).hexdigest()
