"""Compose files: each service is a node, which depends on the services that Compose would start first.

No variable is given a value: neither the environment nor any `.env` file is read.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from rebut.formats.documents import Mapping, Sequence, Tagged, Value, parse
from rebut.formats.elements import opaque, rules, settings, unread
from rebut.formats.files import Files, is_remote
from rebut.model.declarations import Declaration
from rebut.model.limits import check_chain
from rebut.model.structure import Component, Effect
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean

DEFAULT_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
OVERRIDE_NAMES = tuple(
    f"{stem}.override.{suffix}" for stem in ("compose", "docker-compose") for suffix in ("yml", "yaml")
)
NAMESPACES = ("network_mode", "ipc", "pid", "uts", "cgroup")
SINGLE_FIELDS = ("image", *NAMESPACES)
LIST_FIELDS = ("depends_on", "links", "volumes_from", "networks", "ports", "expose", "profiles")

_PORT = re.compile(r"(?:(?:(?P<host>.+):)?(?P<published>[\d-]*):)?(?P<target>[\d-]+)(?:/(?P<protocol>\w+))?")


@dataclass(frozen=True)
class _Service:
    """`fields` holds each field's entries as text, and `resets` those that discard what came before."""

    span: Span
    fields: dict[str, dict[str, Span]] = field(default_factory=dict)
    resets: frozenset[str] = frozenset()
    gaps: tuple[Effect, ...] = ()

    def overlaid(self, later: "_Service") -> "_Service":
        kept = {name: entries for name, entries in self.fields.items() if name not in later.resets}
        merged = {name: kept.get(name, {}) | entries for name, entries in later.fields.items()}
        return _Service(self.span, kept | merged, self.resets | later.resets, self.gaps + later.gaps)

    def entries(self, name: str) -> dict[str, Span]:
        return self.fields.get(name, {})


def read(document: Mapping, files: Files) -> tuple[Declaration, ...]:
    reader, path = _Reader(files), PurePosixPath(document.span.file)
    overrides = (str(path.with_name(name)) for name in OVERRIDE_NAMES if path.name in DEFAULT_NAMES)
    override = next((name for name in overrides if files.is_file(name)), None)
    layers = [document, *([reader.document(files.name(override), document.span)] if override else [])]
    services = reader.project(layers, ())
    reader.errors.raise_if_any()
    return rules(document.span), *(_node(name, service, services) for name, service in services.items())


class _Reader:
    def __init__(self, files: Files) -> None:
        self.errors = Errors()
        self._files = files
        self._documents: dict[str, Mapping] = {}
        self._included: set[tuple[str, ...]] = set()

    def document(self, file: str, span: Span) -> Mapping:
        if file not in self._documents:
            document = parse(self._files.read(file, span), file)
            self._documents[file] = _mapping(document, f"`{file}`", Span(file))
        return self._documents[file]

    def project(self, layers: list[Mapping], including: tuple[str, ...]) -> dict[str, _Service]:
        """The services of files that are laid one over another."""
        services: dict[str, _Service] = {}
        for layer in layers:
            for name, service in self._includes(layer, (*including, layer.span.file)):
                _lay(services, name, service)
            written = _services(layer)
            for name, value in written.items():
                if isinstance(value, Tagged):
                    services.pop(name, None)
                if not _is_reset(value):
                    with self.errors.collect():
                        _lay(services, name, self._service(written, name, ()))
        return services

    def _includes(self, document: Mapping, including: tuple[str, ...]) -> Iterator[tuple[str, _Service]]:
        for entry, span in _items(document.get("include"), document.key_span("include")):
            paths = [
                str(one)
                for one, _ in _items(entry.get("path") if isinstance(entry, Mapping) else entry, span)
            ]
            names = tuple(filter(None, (self._beside(span, path) for path in paths)))
            if not paths or len(names) < len(paths):
                yield f"include {', '.join(paths)}", _Service(span, gaps=(unread("an included file", span),))
            elif any(name in including for name in names):
                raise Refusal.of("input.format", "This `include` leads back to its own file.", span)
            elif names not in self._included:
                check_chain(len(including), "includes", span)
                self._included.add(names)
                yield from self.project([self.document(name, span) for name in names], including).items()

    def _service(self, services: Mapping, name: str, extending: tuple[Span, ...]) -> _Service:
        span, value = services.key_span(name), services[name]
        if span in extending:
            raise Refusal.of("input.format", f"`{name}` extends itself.", span)
        written = _mapping(value.value if isinstance(value, Tagged) else value, f"The service `{name}`", span)
        service = _as_written(written, span)
        if written.get("extends") is None:
            return service
        return replace(self._base(written, services, (*extending, span)).overlaid(service), span=span)

    def _base(self, written: Mapping, services: Mapping, extending: tuple[Span, ...]) -> _Service:
        extends, span = written["extends"], written.key_span("extends")
        check_chain(len(extending), "services that extend another", span)
        name, path = (
            (extends.get("service"), extends.get("file")) if isinstance(extends, Mapping) else (extends, "")
        )
        file = self._beside(span, str(path)) if path else ""
        if file is None or "$" in str(name):
            return _Service(span, gaps=(unread(f"the service {name} that it extends", span),))
        if file:
            services = _services(self.document(file, span))
        if str(name) not in services:
            message = f"There is no service `{name}` to extend."
            raise Refusal.of("input.format", message, span, did_you_mean(str(name), services))
        return self._service(services, str(name), extending)

    def _beside(self, span: Span, path: str) -> str | None:
        """None unless it is surely a file of the project."""
        try:
            name = self._files.name(str(PurePosixPath(span.file).parent / path))
        except Refusal:
            return None
        return name if not is_remote(path) and self._files.is_file(name) else None


def _lay(services: dict[str, _Service], name: str, service: _Service) -> None:
    services[name] = services[name].overlaid(service) if name in services else service


def _is_reset(value: Value) -> bool:
    return isinstance(value, Tagged) and value.tag == "!reset"


def _services(document: Mapping) -> Mapping:
    return _mapping(document.get("services"), "`services`", document.key_span("services"))


def _mapping(value: Value, what: str, span: Span) -> Mapping:
    if value is None or isinstance(value, Mapping):
        return value or Mapping(span)
    raise Refusal.of("input.format", f"{what} must be a mapping in a Compose file.", span)


def _items(value: Value, span: Span) -> Iterable[tuple[Value, Span]]:
    """The items of a list, the keys of a mapping, or one scalar."""
    if isinstance(value, Mapping):
        return [(key, value.key_span(key)) for key in value]
    return value.located() if isinstance(value, Sequence) else [] if value is None else [(value, span)]


def _as_written(written: Mapping, span: Span) -> _Service:
    fields, resets = {}, set()
    for name in (*SINGLE_FIELDS, *LIST_FIELDS):
        value = written.get(name)
        if isinstance(value, Tagged) or (name in SINGLE_FIELDS and value is not None):
            resets.add(name)
        if isinstance(value, Tagged):
            value = None if _is_reset(value) else value.value
        items = _items(value, written.value_span(name))
        fields[name] = {text: at for item, at in items for text in _texts(name, item, at)}
    return _Service(span, fields, frozenset(resets))


def _texts(name: str, item: Value, span: Span) -> list[str]:
    if name == "ports" and isinstance(item, Mapping):
        parts = (str(item.get(key) or "") for key in ("host_ip", "published", "target", "protocol"))
        return [_port(*parts)]
    if not isinstance(item, str | int):
        raise Refusal.of("input.format", f"An entry of `{name}` must be text.", span)
    port = _PORT.fullmatch(str(item)) if name == "ports" else None
    return [_port(*port.groups("")) if port else str(item)]


def _port(host: str, published: str, target: str, protocol: str) -> str:
    return f"{host}:{published}:{target}/{protocol.lower() or 'tcp'}".lstrip(":" if not host else "")


def _dependencies(service: _Service) -> Iterator[tuple[str, Span]]:
    """An entry with a variable in it is given whole, since it may stand for any service."""
    yield from service.entries("depends_on").items()
    for name in ("links", "volumes_from"):
        for entry, span in service.entries(name).items():
            if name == "links" or not entry.startswith("container:"):
                yield entry if "$" in entry.partition(":")[0] else entry.partition(":")[0], span
    for name in NAMESPACES:
        for entry, span in service.entries(name).items():
            if entry.startswith(("service:", "$")):
                yield entry.removeprefix("service:"), span


def _node(name: str, service: _Service, services: dict[str, _Service]) -> Component:
    dependencies = dict(_dependencies(service))
    unknown = {
        entry: unread(f"the dependency {entry}", span)
        for entry, span in dependencies.items()
        if entry not in services and ("$" in entry or any(one.gaps for one in services.values()))
    }
    image, mode = (next(iter(service.entries(key)), "") for key in ("image", "network_mode"))
    attributes = settings(
        service.span,
        depends=sorted(dependencies.keys() - unknown),
        networks=sorted(service.entries("networks")) or ([] if mode else ["default"]),
        network_mode=mode,
        published=service.entries("ports"),
        exposed=service.entries("expose"),
        profiles=service.entries("profiles"),
    )
    members = (*attributes, opaque(image or "its container", service.span), *service.gaps, *unknown.values())
    return Component("Node", name, members, span=service.span)
