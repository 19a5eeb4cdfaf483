"""JSON Schemas for arguments and replies, in the small subset that every client understands."""

from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from rebut.report.reports import Report
from rebut_mcp.paging import Abridgement, Page

Schema = dict[str, Any]

OUTLINE_DEPTH = 2  # a report's fields, and those of its findings and claims
UNDETAILED = {"machines"}  # every tool would repeat its many fields


class _Lean(GenerateJsonSchema):
    """No titles, and neither null nor a default: what is absent is simply left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


@cache
def input_schema(arguments: type[BaseModel]) -> Schema:
    return _inlined(arguments.model_json_schema(schema_generator=_Lean))


def output_schema(report: type[Report]) -> Schema:
    schema = _schema_of(report)
    added = {"page": _schema_of(Page), "abridged": _schema_of(Abridgement)}
    return _as_serialised(schema | {"properties": schema["properties"] | added})


def outline(schema: Schema, depth: int = OUTLINE_DEPTH) -> Schema:
    """A looser schema, so true of whatever `schema` is: an object below `depth` others is just an object."""
    options = schema.get("anyOf", [schema])
    if depth == 0 and all(option.get("type") == "object" for option in options):
        return {"type": "object"}
    brief = {key: value for key, value in schema.items() if key != "additionalProperties"}
    if "items" in schema:
        brief["items"] = outline(schema["items"], depth)
    if "properties" in schema:
        brief["properties"] = {
            name: outline(part, 0 if name in UNDETAILED else depth - 1)
            for name, part in schema["properties"].items()
        }
    return brief


def _schema_of(record: type) -> Schema:
    return _inlined(TypeAdapter(record).json_schema(schema_generator=_Lean))


def _inlined(schema: Schema) -> Schema:
    """Some clients mangle a value whose schema is a `$ref`. A class's name and docstring are dropped."""
    definitions = schema.pop("$defs", {})

    def nameless(definition: Schema) -> Schema:
        return {key: value for key, value in definition.items() if key not in ("title", "description")}

    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        referred = nameless(definitions[part["$ref"].rpartition("/")[2]]) if "$ref" in part else {}
        return {key: inline(value) for key, value in (referred | part).items() if key != "$ref"}

    return dict(inline(nameless(schema)))


def _as_serialised(schema: Schema) -> Schema:
    """A reply has no field that its type lacks, and leaves out any that is empty or on another page."""
    schema = dict(schema)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _as_serialised(schema[key])
    if "anyOf" in schema:
        schema["anyOf"] = [_as_serialised(option) for option in schema["anyOf"]]
    if "properties" in schema:
        fields = schema["properties"] = {name: _as_serialised(f) for name, f in schema["properties"].items()}
        schema["additionalProperties"] = False
        if required := [name for name in schema.pop("required", ()) if _never_empty(fields[name])]:
            schema["required"] = required
    return schema


def _never_empty(field: Schema) -> bool:
    return "enum" in field or field.get("type") in ("integer", "boolean")
