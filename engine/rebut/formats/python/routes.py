"""The routes of FastAPI and Flask applications, with the prefixes and logins that their routers give them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rebut.formats.elements import ANY_METHOD, UNKNOWN_PATH, settings, unread
from rebut.formats.python.logins import Dependencies, Protection, of_view
from rebut.formats.python.routers import APPLICATIONS, FOREIGN, VERBS, Registration, Wiring, as_router
from rebut.formats.python.values import UNKNOWN, FunctionNode, Made, Program, Scope, Value
from rebut.model.structure import Route
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

# These come from Starlette, and run none of FastAPI's dependencies.
BARE = {"route", "add_route", "websocket_route", "add_websocket_route"}
STATIC_FILES = {"fastapi.StaticFiles", "starlette.StaticFiles"}
MAX_PLACES = 1000
OPEN = Protection()


@dataclass(frozen=True)
class _Place:
    """Where a router is served, and what is known of all that it holds there."""

    prefix: str = ""
    protection: Protection = OPEN
    unlisted: bool = False


@dataclass(frozen=True)
class _Endpoint:
    name: str
    span: Span
    protection: Protection = OPEN
    unlisted: bool = False
    source: str = ""
    gap: str = ""


def routes_of(program: Program) -> Iterator[Route]:
    """Of several with one method and path, the least protected stands for all."""
    wiring = Wiring(program)
    wiring.read()
    weakest: dict[str, _Endpoint] = {}
    for endpoint in _Routing(wiring).endpoints():
        earlier = weakest.get(endpoint.name, endpoint)
        shown = endpoint if earlier.protection.login > endpoint.protection.login else earlier
        weakest[endpoint.name] = replace(shown, protection=earlier.protection.weakest(endpoint.protection))
    return map(_declared, weakest.values())


def _declared(endpoint: _Endpoint) -> Route:
    span, protection = endpoint.span, endpoint.protection
    members = settings(
        span,
        origin="code",
        auth="user" if protection.login else "public",
        guards=() if protection.login else sorted(protection.guards),
        unlisted=endpoint.unlisted,
        source=endpoint.source,
    )
    gaps = [unread(endpoint.gap, span)] if endpoint.gap else []
    return Route(endpoint.name, None, (*members, *gaps), span=span)


class _Routing:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._dependencies = wiring, Dependencies()
        self._overridden = [one for one in wiring.modules if ".dependency_overrides" in (one.text or "")]
        self._places: dict[Made, list[_Place]] = {}
        self._mounts: dict[Value, list[Registration]] = {}
        for mount in wiring.mounts:
            self._mounts.setdefault(mount.target, []).append(mount)

    def endpoints(self) -> Iterator[_Endpoint]:
        for route in self._wiring.routes:
            for place in self._places_of(route.owner):
                yield from self._endpoints(route, place)
        for mount in self._wiring.mounts:
            if not as_router(mount.target):
                yield from (self._beyond(mount, place) for place in self._places_of(mount.owner))
        for router in self._wiring.prefilled:
            yield _unknown("", router.scope.span(router.call), "the list of routes that this is given")
        for module in self._overridden:
            yield _unknown("", Span(module.file), "which logins `dependency_overrides` replaces")
        for module in self._wiring.unparsed:
            gap = "the routes of a module that this version of Python cannot parse"
            yield _unknown("", Span(module.file), gap)

    def _places_of(self, router: Made | None) -> list[_Place]:
        if router is None:
            return [_Place(UNKNOWN_PATH)]
        if router not in self._places:
            self._places[router] = [_Place(UNKNOWN_PATH)]  # which ends a circle
            places = [
                self._mounted(router, mount, outer)
                for mount in self._mounts.get(router, ())
                for outer in self._places_of(mount.owner)
            ]
            alone = _Place("" if router.kind in APPLICATIONS else UNKNOWN_PATH)
            self._places[router] = list(
                dict.fromkeys(places or [self._inside(router, alone, _prefix(router))])
            )
            if len(self._places[router]) > MAX_PLACES:
                message = f"This router is served under more than the limit of {MAX_PLACES:,} prefixes."
                raise Refusal.of("input.limit", message, router.scope.span(router.call))
        return self._places[router]

    def _mounted(self, router: Made, mount: Registration, outer: _Place) -> _Place:
        call, own = mount.call, _prefix(router)
        if mount.method == "register_blueprint":
            given = call.argument("url_prefix")
            return self._inside(router, outer, own if given is None else _text(given))
        if mount.method == "mount":  # another application, which nothing of this one guards
            return self._inside(router, _Place(_mount_path(mount, outer), unlisted=True), own)
        between = _Place(
            outer.prefix + _text(call.argument("prefix")),
            outer.protection | self._listed(call),
            outer.unlisted or _is_unlisted(call),
        )
        return self._inside(router, between, own)

    def _inside(self, router: Made, outer: _Place, prefix: str) -> _Place:
        protection = outer.protection | self._listed(router)
        for hook, mark in self._wiring.hooks.get(router, ()):
            protection |= of_view(hook, mark, is_hook=True)
        return _Place(_join(router, outer.prefix, prefix), protection, outer.unlisted or _is_unlisted(router))

    def _listed(self, call: Made) -> Protection:
        return self._unless_overridden(self._dependencies.listed(call.argument("dependencies")))

    def _unless_overridden(self, protection: Protection) -> Protection:
        return OPEN if self._overridden else protection

    def _endpoints(self, route: Registration, place: _Place) -> Iterator[_Endpoint]:
        call, span = route.call, route.call.scope.span(route.call.call)
        if route.method in FOREIGN:
            yield _unknown("", span, f"the routes that `{route.method}` adds")
            return
        is_flask = (
            route.owner.kind.startswith("flask") if route.owner else route.method in ("route", "add_url_rule")
        )
        is_bare = not is_flask and route.method in BARE
        written = _text(call.argument("rule" if is_flask else "path", 0, UNKNOWN))
        prefix = UNKNOWN_PATH if is_bare and route.owner and _prefix(route.owner) else place.prefix
        path = _tidy(_join(route.owner, prefix, written)) or "/"
        protection = OPEN if is_bare else place.protection | self._own_protection(route, is_flask)
        unlisted = place.unlisted or _is_unlisted(call) or is_bare or "websocket" in route.method
        for method in _methods(route):
            gap = "this route's methods" if method == ANY_METHOD else ""
            gap = "this route's whole path" if UNKNOWN_PATH in path else gap
            # Flask's extensions let OPTIONS through, for the sake of CORS.
            applied = OPEN if is_flask and method == "OPTIONS" else protection
            yield _Endpoint(f"{method} {path}", span, applied, unlisted, _source(route.target), gap)

    def _own_protection(self, route: Registration, is_flask: bool) -> Protection:
        if is_flask:
            return of_view(route.target, route.call.call)
        return self._listed(route.call) | self._unless_overridden(self._dependencies.before(route.target))

    def _beyond(self, mount: Registration, place: _Place) -> _Endpoint:
        """For something mounted whose routes are not in the tree."""
        call, span = mount.call, mount.call.scope.span(mount.call.call)
        if mount.method == "mount":
            if isinstance(mount.target, Made) and mount.target.kind in STATIC_FILES:
                return _Endpoint(_tidy(f"GET {_mount_path(mount, place)}/{{path}}"), span, unlisted=True)
            return _unknown(_mount_path(mount, place), span, "the application that is mounted here")
        prefix = _text(call.argument("prefix" if mount.method == "include_router" else "url_prefix"))
        endpoint = _unknown(place.prefix + prefix, span, "the router that is added here")
        return replace(endpoint, protection=place.protection | self._listed(call))


def _unknown(prefix: str, span: Span, gap: str) -> _Endpoint:
    """Named after its file as well, so that no other hides it."""
    return _Endpoint(f"{ANY_METHOD} {_tidy(prefix + UNKNOWN_PATH)} in {span.file}", span, gap=gap)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else "" if value is None else UNKNOWN_PATH


def _tidy(path: str) -> str:
    """Unknown parts that touch become one."""
    return re.sub(r"\.{3}(?:/?\.{3})+", UNKNOWN_PATH, path)


def _join(router: Made | None, prefix: str, path: str) -> str:
    """Flask puts exactly one slash between the two, and FastAPI none."""
    if router and router.kind.startswith("flask") and prefix and path:
        return f"{prefix.rstrip('/')}/{path.lstrip('/')}"
    return prefix + path


def _prefix(router: Made) -> str:
    if router.kind in APPLICATIONS:
        return ""
    return _text(
        router.argument("url_prefix", 5) if router.kind == "flask.Blueprint" else router.argument("prefix")
    )


def _mount_path(mount: Registration, outer: _Place) -> str:
    return outer.prefix + _text(mount.call.argument("path", 0, UNKNOWN)).rstrip("/")


def _is_unlisted(call: Made) -> bool:
    return call.argument("include_in_schema") is False


def _methods(route: Registration) -> list[str]:
    view = route.target
    if isinstance(view, Made) and of_view(view).login:
        view = view.argument("view", 0)
    is_function = isinstance(view, Scope) and isinstance(view.node, FunctionNode)
    if route.method in VERBS or "websocket" in route.method:
        return [route.method.upper() if route.method in VERBS else "WEBSOCKET"]
    listed = route.call.argument("methods", {"route": 1, "add_route": 2}.get(route.method))
    if listed is None:
        return ["GET" if is_function else ANY_METHOD]  # a class decides for itself
    items = listed if isinstance(listed, tuple) else (listed,)
    return [item.upper() if isinstance(item, str) else ANY_METHOD for item in items]


def _source(handler: Value) -> str:
    if not isinstance(handler, Scope):
        return ""
    file, names = handler.module.file, []
    while handler.outer:
        names.append(getattr(handler.node, "name", ""))
        handler = handler.outer
    return f"{file}::{'.'.join(reversed(names))}"
