"""A form as the engine sees it: each field's kind, question and validators."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import SchemaValidator, core_schema

from cuecard.kinds import Context, Kind, Speech
from cuecard.kinds.kind import About
from cuecard.kinds.language.lexicon import GLUE
from cuecard.kinds.lookup import configured, kind_of

from .codec import Codec, plain
from .errors import GraphError
from .form import Declared, Form


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    form: "FormSpec"
    info: FieldInfo
    declared: Declared
    kind: Kind | None  # None for a fact

    @cached_property
    def label(self) -> str:
        return self.info.title or self.name.replace("_", " ")

    @cached_property
    def called(self) -> str:
        """After "the". Fields are often named for their question."""
        return {"when": "time", "where": "place", "who": "person", "people": "number of people"}.get(
            self.label, self.label
        )

    @cached_property
    def required(self) -> bool:
        return self.info.is_required() and not self.declared.fact

    @cached_property
    def nullable(self) -> bool:
        return NoneType in get_args(self.info.annotation)

    @cached_property
    def type(self) -> tuple[Any, type]:
        """What must agree between two fields of one name. Being optional does not count."""
        return _bare(self.info.annotation), type(kind_of(_annotation(self.info)))

    @cached_property
    def codec(self) -> Codec:
        return Codec(self.info.annotation)

    def say(self, data: Any, context: Context, *, spelled: bool = False) -> str:
        value = self.codec.load(data)
        if self.declared.say or not self.kind:
            return (self.declared.say or str)(value)
        return self.kind.spell(value, context) if spelled else self.kind.say(value, context)


class _Watched:
    def __init__(self, values: dict[str, Any]) -> None:
        self._values, self.read = values, list[str]()

    def __getattr__(self, name: str) -> Any:
        self.read.append(name)
        return self._values[name]


class FormSpec:
    def __init__(self, model: type[Form]) -> None:
        self.model = model
        if not model.__pydantic_fields_complete__:
            model.model_rebuild()
        self.fields = {name: self._field(name, info) for name, info in model.model_fields.items()}
        self.asked = [name for name, field in self.fields.items() if field.kind]
        self.required = [name for name, field in self.fields.items() if field.required]
        self._unset: dict[str, Any] = {
            name: None if field.nullable else False if kind is bool else []
            for name, field in self.fields.items()
            if field.declared.fact and field.info.is_required()
            if (kind := get_origin(field.info.annotation) or field.info.annotation) in (bool, list) or field.nullable
        }

    def _field(self, name: str, info: FieldInfo) -> Field:
        where = f"{self.model.__name__}.{name}"
        declared = next((item for item in info.metadata if isinstance(item, Declared)), Declared())
        if declared.fact:
            return Field(name, self, info, declared, None)
        kind = kind_of(_annotation(info))
        if kind is None:
            raise GraphError(
                f"{where} has the type {info.annotation}, which cannot be heard. Use a plain type or one from "
                "cuecard.kinds (When for a date with a time), or declare it with Fact() if nodes set it."
            )
        label, examples = info.title or name.replace("_", " "), tuple(map(str, info.examples or ()))
        words = {
            word for word in Speech(" . ".join([label, info.description or "", *examples])).stems if word.isalpha()
        }
        question = declared.question if isinstance(declared.question, str | None) else declared.question.fallback
        try:
            about = About(
                label, frozenset(words - GLUE - {"number", "many"}), question or "", examples, info.description or ""
            )
            return Field(name, self, info, declared, configured(kind, about, declared.options))
        except ValueError as error:
            raise GraphError(f"{where}: {error}.") from None

    def build(self, values: Mapping[str, Any]) -> Form:
        """The complete form. Raises ValidationError."""
        data = {**self._unset, **{name: values[name] for name in self.fields if name in values}}
        return self.model.model_validate_json(msgspec.json.encode(data), by_name=True)

    def check(self, name: str, values: Mapping[str, Any]) -> Any:
        """Run one field's validators while the form is still incomplete. Raises ValidationError."""
        try:
            return self._validated(values)[name]
        except ValidationError as error:
            if any(problem["loc"][:1] == (name,) for problem in error.errors()):
                raise
        except (KeyError, TypeError, AttributeError):
            pass  # A validator wants another field; it runs again when the form is complete.
        return self.fields[name].codec.load(values[name])

    def transformed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values as the fields' validators leave them, as JSON, if they may differ from what was heard."""
        try:
            return dict(plain(self._validated(values))) if self._transforms else {}
        except Exception:  # The engine reports it when the form is built.
            return {}

    def _validated(self, values: Mapping[str, Any]) -> Any:
        known = {name: values[name] for name in self.fields if name in values}
        return self._partial.validate_json(msgspec.json.encode(known))

    def involved(self, values: Mapping[str, Any]) -> list[str]:
        """The fields that a failing model validator looked at, so that an unrelated one is not blamed."""
        for decorator in self.model.__pydantic_decorators__.model_validators.values():
            watched = _Watched(
                {name: self.fields[name].codec.load(data) for name, data in values.items() if name in self.fields}
            )
            try:
                decorator.func(watched)
            except (ValueError, AssertionError):
                return watched.read
            except Exception:
                break  # It needs more than plain values.
        return []

    @cached_property
    def _transforms(self) -> bool:
        """Whether validation may turn what was heard into something else."""
        metadata = [item for field in self.fields.values() for item in field.info.metadata]
        return bool(self.model.__pydantic_decorators__.field_validators) or any(
            hasattr(item, "func") for item in metadata
        )

    @cached_property
    def _partial(self) -> SchemaValidator:
        """The fields' own schemas, all optional, without the model's validators."""
        self.model.model_rebuild()
        schema: Any = self.model.__pydantic_core_schema__
        definitions = schema.get("definitions", [])
        config = None
        while schema["type"] != "model-fields":
            config = schema.get("config", config)
            reference = schema.get("schema_ref")
            schema = next(one for one in definitions if one["ref"] == reference) if reference else schema["schema"]
        fields = {
            name: core_schema.typed_dict_field(one["schema"], required=False) for name, one in schema["fields"].items()
        }
        return SchemaValidator(
            core_schema.definitions_schema(core_schema.typed_dict_schema(fields, config=config), definitions)
        )


@cache
def spec_of(model: type[Form]) -> FormSpec:
    return FormSpec(model)


def _annotation(info: FieldInfo) -> Any:
    return Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation


def _bare(annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _bare(arguments[0])
    if origin in (Union, UnionType):
        members = tuple(_bare(member) for member in arguments if member is not NoneType)
        return members[0] if len(members) == 1 else members
    return annotation
