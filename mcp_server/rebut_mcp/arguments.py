"""Reads a call's arguments, and refuses with every mistake in them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from rebut.calls import listed, unknown_arguments
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut_mcp.schemas import input_schema

Names = Annotated[
    list[str], BeforeValidator(lambda given: listed(given) if isinstance(given, str) else given)
]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            findings = (_explain(error, input_schema(cls)) for error in invalid.errors())
            raise Refusal(*dict.fromkeys(findings)) from None

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_them(cls, given: Any) -> Any:
        """Some clients send null for an argument that is left out, and a list or object as JSON text."""
        if not isinstance(given, dict):
            return given
        properties = input_schema(cls)["properties"]
        cleaned = {
            name: value for name, value in given.items() if value is not None or name not in properties
        }
        for name, value in cleaned.items():
            if isinstance(value, str) and properties.get(name, {}).get("type") in ("array", "object"):
                with suppress(ValueError):
                    cleaned[name] = (
                        decoded if isinstance(decoded := json.loads(value), list | dict) else value
                    )
        return cleaned


class Paged(Arguments):
    cursor: str | None = Field(None, description="From page.next")


def _explain(error: ErrorDetails, schema: dict[str, Any]) -> Finding:
    *parents, name = error["loc"]
    if error["type"] == "extra_forbidden":
        for parent in parents:
            schema = schema["items"] if isinstance(parent, int) else schema["properties"][parent]
        return unknown_arguments([str(name)], schema["properties"])[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    problem = "is required" if error["type"] == "missing" else f"is wrong: {error['msg']}"
    return Finding.of("input.argument", f"The argument `{place}` {problem}.")
