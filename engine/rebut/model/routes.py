"""When two spellings mean one route."""

import re

_PARAMETER = re.compile(r"\{[^{}]*\}|<[^<>]*>|(?<=/):\w+")


def shape(route: str) -> str:
    """`get /users/:id/` and `GET /users/{user}` both have the shape `GET /users/{}`."""
    method, _, path = route.strip().partition(" ")
    return f"{method.upper()} {_PARAMETER.sub('{}', path.strip()).rstrip('/') or '/'}" if path else route
