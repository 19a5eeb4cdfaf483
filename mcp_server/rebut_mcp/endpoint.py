"""Where the server may listen for HTTP, and whom it lets in. This is settled before any socket is opened."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

TOKEN_VARIABLE = "REBUT_MCP_TOKEN"
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
LEAST_TOKEN_LENGTH = 16

_TOKEN = re.compile(rf"[!-~]{{{LEAST_TOKEN_LENGTH},}}")
_HOST = re.compile(r"(?P<name>[\w.-]+|\[[\da-f:.]+\])(?P<port>:\d+)?", re.ASCII | re.IGNORECASE)


class UnfitEndpoint(ValueError):
    pass


def token_variable(seat: str) -> str:
    return f"{TOKEN_VARIABLE}_{seat.upper().replace('-', '_')}" if seat else TOKEN_VARIABLE


@dataclass(frozen=True)
class Endpoint:
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = field(default=None, repr=False)
    seat_tokens: Mapping[str, str | None] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if faults := self._faults():
            raise UnfitEndpoint("; ".join(faults))

    @property
    def is_loopback(self) -> bool:
        """No name but `localhost` is trusted to stay on this machine."""
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host.lower() == "localhost"

    @property
    def tokens(self) -> dict[str, str]:
        """By seat. The one that has no seat is under the empty name."""
        return {seat: x for seat, x in {"": self.token, **self.seat_tokens}.items() if x is not None}

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def host_headers(self) -> list[str]:
        """As the SDK writes them. A name without a port stands for any port."""
        local = ("localhost", "127.0.0.1", "[::1]", self.url_host) if self.is_loopback else ()
        return [
            header
            for host in (*local, *self.allowed_hosts)
            for header in ([host] if re.search(r":\d+$", host) else [host, f"{host}:*"])
        ]

    def _faults(self) -> list[str]:
        faults = [
            f"--allowed-host {host!r} is not of the form NAME, NAME:PORT or [IPv6]"
            for host in self.allowed_hosts
            if not _HOST.fullmatch(host)
        ]
        if not 0 <= self.port <= 65535:
            faults.append(f"--port {self.port} is not from 0 to 65535")
        faults += self._token_faults()
        if not self.is_loopback and not self.allowed_hosts:
            faults.append(f"--host {self.host!r} is not loopback, so it needs an --allowed-host")
        # On loopback, another host's name means a proxy, which lets others in just as well.
        if not self.tokens and (self.allowed_hosts or not self.is_loopback):
            faults.append(f"to be reached from elsewhere it needs a bearer token, in ${TOKEN_VARIABLE}")
        return faults

    def _token_faults(self) -> list[str]:
        faults = [
            f"${token_variable(seat)} must be {LEAST_TOKEN_LENGTH} or more ASCII characters, with no spaces"
            for seat, token in self.tokens.items()
            if not _TOKEN.fullmatch(token)
        ]
        faults += (
            f"over HTTP --seat {seat} needs a bearer token of its own, in ${token_variable(seat)}"
            for seat, token in self.seat_tokens.items()
            if token is None or list(self.tokens.values()).count(token) > 1
        )
        return faults
