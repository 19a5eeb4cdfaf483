"""Streamable HTTP, on the stateless revision. Nothing here listens anywhere but on loopback."""

import os
import socket
import subprocess

import httpx2
import psutil
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from starlette.testclient import TestClient

from rebut_mcp import http, main
from rebut_mcp.endpoint import TOKEN_VARIABLE, Endpoint
from rebut_mcp.server import RebutServer
from serving import CASES, COMMAND, assert_every_tool_answers_as_the_api_does, session

TOKEN = "a-token-for-these-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ACCEPT = {"Accept": "application/json, text/event-stream"}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    env = os.environ | {TOKEN_VARIABLE: TOKEN, "REBUT_STATE_DIR": str(tmp_path_factory.mktemp("state"))}
    command = [COMMAND, "--root", CASES, "--http", "--port", "0", "--allowed-host", "rebut.test"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1]
            workers = psutil.Process(server.pid).children()
            assert not any(TOKEN_VARIABLE in worker.environ() for worker in workers)
        finally:
            server.terminate()
    assert not any(worker.is_running() for worker in workers)


@pytest.fixture(scope="module")
def web():
    with httpx2.Client(headers=ACCEPT, trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture
def start(monkeypatch):
    """Runs the command as far as the point where it would listen, and gives where that is."""
    endpoints = []
    monkeypatch.setattr(http, "serve", lambda _, endpoint: endpoints.append(endpoint))

    def run(*arguments, token=None):
        monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
        if token is not None:
            monkeypatch.setenv(TOKEN_VARIABLE, token)
        main(arguments)
        return endpoints.pop()

    yield run
    assert not endpoints


def test_every_tool_answers_as_the_api_does(url):
    assert url.startswith("http://127.0.0.1:")
    web = httpx2.AsyncClient(headers=BEARER, trust_env=False, timeout=60)
    with session(Client(streamable_http_client(url, http_client=web))) as server:
        assert server.client.protocol_version >= "2026"
        assert_every_tool_answers_as_the_api_does(server)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (BEARER, 200),
        ({"Authorization": f"bearer {TOKEN}"}, 200),
        (BEARER | {"Host": "rebut.test"}, 200),
        (BEARER | {"Host": "Rebut.test:443", "Origin": "https://rebut.test"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": "Bearer é".encode("latin-1")}, 401),
        (BEARER | {"Host": "other.test"}, 421),
        (BEARER | {"Origin": "https://other.test"}, 403),
    ],
)
def test_a_request_needs_the_token_and_an_allowed_host(url, web, headers, status):
    assert web.post(url, json=HELLO, headers=headers).status_code == status


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_no_method_does_without_the_token(url, web, method):
    answer = web.request(method, url)
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_by_default_it_is_on_loopback_and_needs_no_token_but_a_local_host(start):
    endpoint = start("--http")
    assert endpoint == Endpoint("127.0.0.1", 8000, (), None)
    with TestClient(http.application(RebutServer(CASES), endpoint), headers=ACCEPT) as client:
        answers = [
            client.post("/mcp", json=HELLO, headers={"Host": host}) for host in ("localhost:8000", "a.test")
        ]
    assert [answer.status_code for answer in answers] == [200, 421]


@pytest.mark.parametrize(
    ("arguments", "token", "causes"),
    [
        ("--http --host 0.0.0.0", None, ["--allowed-host", TOKEN_VARIABLE]),
        ("--http --host :: --allowed-host a.test", None, [TOKEN_VARIABLE]),
        ("--http --host=", TOKEN, ["not loopback"]),
        ("--http --host localhost.test", TOKEN, ["not loopback"]),
        ("--http --allowed-host a.test", None, [TOKEN_VARIABLE]),
        ("--http --host 0.0.0.0 --allowed-host *", TOKEN, ["not of the form"]),
        ("--http --allowed-host https://a.test", TOKEN, ["not of the form"]),
        ("--http", "", ["16 or more"]),
        ("--http", "too-short", ["16 or more"]),
        ("--http --port 70000", None, ["65535"]),
        ("--http --token x", None, ["unrecognized"]),
        ("--port 0", None, ["go with --http"]),
    ],
)
def test_it_refuses_to_start(start, capsys, arguments, token, causes):
    with pytest.raises(SystemExit, match="2"):
        start(*arguments.split(), token=token)
    complaint = capsys.readouterr().err.splitlines()[-1]
    assert all(cause in complaint for cause in causes)
    assert not token or token not in complaint


def test_another_address_answers_only_to_its_allowed_hosts(start):
    endpoint = start(
        "--http", "--host=0.0.0.0", "--allowed-host=a.test:81", "--allowed-host=b.test", token=TOKEN
    )
    assert (endpoint.token, endpoint.host_headers) == (TOKEN, ["a.test:81", "b.test", "b.test:*"])


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="cannot listen on"):
        http.serve(RebutServer(CASES), Endpoint(port=taken.getsockname()[1]))
