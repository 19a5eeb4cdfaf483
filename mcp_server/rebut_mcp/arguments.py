"""Reads a call's arguments, and refuses with every mistake in them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from rebut.calls import listed
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.wording import closest, listing
from rebut_mcp.schemas import input_schema


def _as_list(given: Any) -> Any:
    return listed(given) if isinstance(given, str) else given


def _as_constant(given: Any) -> Any:
    """One complaint, in place of one for each member of the union."""
    if not isinstance(given, int | str):
        raise PydanticCustomError("constant_type", "Input should be an integer, a boolean or an expression")
    return given


Names = Annotated[list[str], BeforeValidator(_as_list)]
Constant = Annotated[int | bool | str, BeforeValidator(_as_constant)]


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
        """Some clients send null or "" for what is left out, and a list or an object as JSON text."""
        if not isinstance(given, dict):
            return given
        properties = input_schema(cls)["properties"]
        left_out = {name for name in properties if given.get(name) in (None, "")}
        if given.get("source") == "" and "path" in left_out:
            left_out.remove("source")  # an empty design must not stand for the stored one
        return {
            name: _decoded(value) if properties.get(name, {}).get("type") in ("array", "object") else value
            for name, value in given.items()
            if name not in left_out
        }


class Paged(Arguments):
    cursor: str | None = None


def _decoded(value: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(decoded := json.loads(value), list | dict):
            return decoded
    return value


def _explain(error: ErrorDetails, schema: dict[str, Any]) -> Finding:
    *parents, name = error["loc"]
    if error["type"] == "extra_forbidden":
        for parent in parents:
            schema = schema["items"] if isinstance(parent, int) else schema["properties"][parent]
        known = schema["properties"]  # all are named, since the one that was meant may be any of them
        fix = closest(str(name), known) or f"Choose from {listing(known, 'or', most=len(known))}."
        return Finding.of("input.argument", f"There is no argument `{name}`.", fix=fix)
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    problem = "is required" if error["type"] == "missing" else f"is wrong: {error['msg']}"
    return Finding.of("input.argument", f"The argument `{place}` {problem}.")
