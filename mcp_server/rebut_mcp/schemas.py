"""JSON Schemas for arguments and replies, in the small subset that every client understands."""

from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from rebut.report.reports import Report
from rebut_mcp.paging import Page

Schema = dict[str, Any]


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
    schema, page = (_inlined(TypeAdapter(t).json_schema(schema_generator=_Lean)) for t in (report, Page))
    schema["properties"]["page"] = page
    return _as_serialised(schema)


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
