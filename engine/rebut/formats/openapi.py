"""OpenAPI 3: each operation is a route, with the security that is in effect for it.

Webhooks and callbacks are requests that the service sends, so they are not routes.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote

from rebut.formats.documents import Mapping, Sequence, Value, parse
from rebut.formats.elements import ANY_METHOD, UNKNOWN_PATH, rules, settings, unread
from rebut.formats.files import Files, is_remote
from rebut.model.declarations import Declaration
from rebut.model.routes import shape
from rebut.model.structure import Effect, Route
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

METHODS = {
    **{word: word.upper() for word in ("get", "put", "post", "delete", "options", "head", "patch", "trace")},
    "query": "QUERY",
    "x-amazon-apigateway-any-method": ANY_METHOD,
}
OTHER_FIELDS = {"summary", "description", "servers", "parameters", "additionalOperations"}
ANONYMOUS = "anonymous"

Requirement = dict[str, list[str]]
"""Schemes that must all be met, each with its scopes."""


class _Unresolved(Exception):
    def __init__(self, reference: Value, span: Span) -> None:
        self.effect = unread(f"the reference {reference}", span)


def read(document: Mapping, files: Files) -> tuple[Declaration, ...]:
    key = "openapi" if "openapi" in document else "swagger"
    if not re.match(r"3(\.|$)", str(document[key])):
        message = f"Rebut reads OpenAPI 3, and this is `{key}: {document[key]}`."
        raise Refusal.of("input.format", message, document.key_span(key), "Convert it to OpenAPI 3.")
    return rules(document.span), *_Description(document, files).routes()


class _Description:
    def __init__(self, root: Mapping, files: Files) -> None:
        self._root, self._files = root, files
        self._documents: dict[str, Value] = {root.span.file: root}
        self._errors = Errors()

    def routes(self) -> list[Route]:
        routes: list[Route] = []
        try:
            paths = self._fields(self._root, "paths")
        except _Unresolved as failure:
            return [_unknown(UNKNOWN_PATH, failure.effect)]
        for path, holder in paths.items():
            if not path.startswith("x-"):
                with self._errors.collect():
                    routes += self._path(path, holder)
        self._errors.raise_if_any()
        return routes

    def _path(self, path: str, paths: Mapping) -> Iterator[Route]:
        try:
            item = self._fields(paths, path)
            further = self._fields(item.get("additionalOperations", paths), "additionalOperations")
        except _Unresolved as failure:
            yield _unknown(path, failure.effect)
            return
        methods = [(METHODS[key], key, holder) for key, holder in item.items() if key in METHODS]
        for method, key, holder in (*methods, *((key, key, holder) for key, holder in further.items())):
            with self._errors.collect():
                yield self._route(f"{method} {path}", holder, key, item)
        strays = [key for key in item if key not in {*METHODS, *OTHER_FIELDS} and not key.startswith("x-")]
        if strays:
            fields = (
                unread(f"`{key}`, which is no field of a path", item[key].key_span(key)) for key in strays
            )
            yield _unknown(path, *fields)

    def _route(self, name: str, holder: Mapping, key: str, item: dict[str, Mapping]) -> Route:
        span = holder.key_span(key)
        try:
            operation = self._fields(holder, key)
        except _Unresolved as failure:
            return Route(name, None, (*settings(span, origin="openapi"), failure.effect), span=span)
        secured = operation.get("security", self._root)
        requirements = _requirements(secured)
        schemes = {scheme: self._scheme(scheme) for requirement in requirements for scheme in requirement}
        method, _, path = name.partition(" ")
        bases = _base_paths(operation.get("servers") or item.get("servers") or self._root)
        attributes = settings(
            span,
            origin="openapi",
            auth=_auth(requirements, schemes),
            security=map(_spelled, requirements),
            served_as=(shape(f"{method} {base}{path}") for base in bases),
        )
        doubts = (
            unread(f"the security scheme {scheme}, whose definition is missing", secured.key_span("security"))
            for scheme, definition in schemes.items()
            if not definition
        )
        return Route(name, None, (*attributes, *doubts), span=span)

    def _scheme(self, name: str) -> dict[str, Value]:
        fields = {"components": self._root}
        with suppress(_Unresolved):
            for key in ("components", "securitySchemes", name):
                fields = self._fields(fields[key], key) if key in fields else {}
            return {key: holder[key] for key, holder in fields.items()}
        return {}

    def _fields(self, holder: Mapping, key: str) -> dict[str, Mapping]:
        """The fields of the object at `key`, through any `$ref`, each with the mapping that it stands in."""
        fields: dict[str, Mapping] = {}
        value, span, seen = holder.get(key), holder.key_span(key), set()
        while value is not None:
            if not isinstance(value, Mapping):
                raise Refusal.of("input.format", f"`{key}` must be a mapping.", span)
            if id(value) in seen:
                raise Refusal.of("input.format", "This `$ref` leads back to itself.", span)
            seen.add(id(value))
            for name in (*METHODS, "security"):
                if name in fields and name in value:
                    message = f"`{name}` stands both beside this `$ref` and behind it."
                    raise Refusal.of("input.format", message, span, "Keep one of the two.")
            fields = {name: value for name in value if name != "$ref"} | fields
            span = value.value_span("$ref")
            value = self._target(value["$ref"], span) if "$ref" in value else None
        return fields

    def _target(self, reference: Value, span: Span) -> Value:
        path, _, pointer = str(reference).partition("#")
        value = self._document(unquote(path), span) if pointer[:1] in ("", "/") else None
        for token in unquote(pointer).split("/")[1:]:
            value = (
                value.get(token.replace("~1", "/").replace("~0", "~")) if isinstance(value, dict) else None
            )
        if value is None:
            raise _Unresolved(reference, span)
        return value

    def _document(self, path: str, span: Span) -> Value:
        """None unless it is in the project."""
        if is_remote(path):
            return None
        try:
            file = self._files.name(str(PurePosixPath(span.file).parent / path)) if path else span.file
        except Refusal:
            return None
        if file not in self._documents and self._files.is_file(file):
            self._documents[file] = parse(self._files.read(file, span), file)
        return self._documents.get(file)


def _unknown(path: str, *effects: Effect) -> Route:
    span = effects[0].span
    return Route(f"{ANY_METHOD} {path}", None, (*settings(span, origin="openapi"), *effects), span=span)


def _requirements(holder: Mapping) -> list[Requirement]:
    """The alternatives, of which a request must meet one."""
    security = holder.get("security", Sequence(holder.span))
    if not isinstance(security, list) or not all(isinstance(one, Mapping) for one in security):
        fix = "Write `security: [{scheme: []}]`, or `security: []` for none."
        raise Refusal.of(
            "input.format", "`security` is a list of mappings.", holder.key_span("security"), fix
        )
    return [
        {scheme: list(map(str, scopes)) if isinstance(scopes, list) else [] for scheme, scopes in one.items()}
        for one in security
        if isinstance(one, Mapping)
    ]


def _spelled(requirement: Requirement) -> str:
    schemes = (f"{name}({', '.join(scopes)})" if scopes else name for name, scopes in requirement.items())
    return " and ".join(schemes) or ANONYMOUS


def _auth(requirements: list[Requirement], schemes: dict[str, dict[str, Value]]) -> str:
    """The weakest alternative decides. A scheme that has no definition protects nothing."""
    defined = [[schemes[name] for name in requirement if schemes[name]] for requirement in requirements]
    if not defined or not all(defined):
        return "public"
    return "service" if all(_is_for_machines(scheme) for one in defined for scheme in one) else "user"


def _is_for_machines(scheme: dict[str, Value]) -> bool:
    flows = scheme.get("flows")
    return scheme.get("type") == "mutualTLS" or (
        isinstance(flows, dict) and [*flows] == ["clientCredentials"]
    )


def _base_paths(holder: Mapping) -> Iterator[str]:
    """The path of each server's address, with its variables at their defaults."""
    servers = holder.get("servers")
    for server in servers if isinstance(servers, Sequence) else ():
        if isinstance(server, Mapping) and isinstance(url := server.get("url"), str):
            variables = server.get("variables")
            for name, variable in variables.items() if isinstance(variables, Mapping) else ():
                if isinstance(variable, Mapping):
                    url = url.replace(f"{{{name}}}", str(variable.get("default")))
            if base := re.sub(r"^([^/]*//)?[^/]*", "", url).rstrip("/"):
                yield base
