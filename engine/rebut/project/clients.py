"""The files that tell an agent's client about Rebut. An edit only adds, so comments and layout stay."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError
from tomlkit.items import InlineTable

from rebut.formats import documents
from rebut.formats.text import decode
from rebut.project.files import Project
from rebut.report.findings import Span
from rebut.report.refusals import Refusal, each
from rebut.report.wording import did_you_mean
from rebut.shipped import shipped

NAME = "rebut"
SERVER = {"command": "rebut-mcp"}  # no path of this machine, so that the file can be committed
BOM = "\ufeff"


@dataclass
class Setup:
    """What to write, and what is left as it is, with the reason."""

    files: dict[str, bytes] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Client:
    """`registered` gives a configuration's text with the server in it."""

    configuration: str
    registered: Callable[[str, str], str]
    skill: str


def set_up(project: Project, clients: tuple[str, ...]) -> Setup:
    setup = Setup()
    chosen = each(_client, dict.fromkeys(name.lower() for name in clients))
    each(lambda client: _register(project, client, setup), chosen)
    each(lambda client: _install_skill(project, client, setup), chosen)
    return setup


def _client(name: str) -> _Client:
    if name not in CLIENTS:
        raise Refusal.of("input.argument", f"There is no client `{name}`.", fix=did_you_mean(name, CLIENTS))
    return CLIENTS[name]


def _register(project: Project, client: _Client, setup: Setup) -> None:
    name = project.name(client.configuration)
    data = project.read(name) if project.is_file(name) else b""
    text = decode(data, name)
    if (edited := client.registered(text, client.configuration)) == text:
        setup.kept.append(f"{name}: it already has a server named `{NAME}`.")
    else:
        setup.files[name] = ((BOM if data.startswith(BOM.encode()) else "") + edited).encode()


def _install_skill(project: Project, client: _Client, setup: Setup) -> None:
    name = project.name(client.skill)
    skill = (shipped("agent-prompts") / "skills" / NAME / "SKILL.md").read_bytes()
    if not project.is_file(name):
        setup.files[name] = skill
    elif project.read(name).split() == skill.split():
        setup.kept.append(f"{name}: it is up to date.")
    else:
        setup.kept.append(f"{name}: it differs from this version's. To replace it, delete it and run again.")


def _in_json(text: str, file: str) -> str:
    text = text if text.strip() else "{}\n"
    document = documents.parse(text.encode(), file)
    if not isinstance(document, documents.Mapping):
        raise Refusal.of("input.format", f"`{file}` must hold a JSON object.", Span(file))
    if "mcpServers" not in document:
        return _with_member(text, document, {"mcpServers": {NAME: SERVER}})
    if not isinstance(servers := document["mcpServers"], documents.Mapping):
        raise Refusal.of("input.format", "`mcpServers` must be an object.", document.value_span("mcpServers"))
    return text if NAME in servers else _with_member(text, servers, {NAME: SERVER})


def _with_member(text: str, holder: documents.Mapping, member: dict[str, object]) -> str:
    """Puts it just after the opening brace, indented as the rest of the file is."""
    lines = io.StringIO(text, newline="").readlines()
    *above, line = lines[: holder.span.line]
    start = sum(map(len, above)) + holder.span.column
    margin = _line_end(text) + line[: len(line) - len(line.lstrip())]
    step = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    added = json.dumps(member, indent=step[1] if step else 2)[1:-2].replace("\n", margin)
    return text[:start] + added + ("," + text[start:] if holder else margin + text[start:].lstrip())


def _in_toml(text: str, file: str) -> str:
    try:
        document = tomlkit.parse(text)
        servers = document.get("mcp_servers", {})
    except TOMLKitError as error:
        span = Span(file, error.line, error.col + 1) if isinstance(error, ParseError) else Span(file)
        cause = re.sub(r" at line \d+ col \d+$", "", str(error)).rstrip(".")
        raise Refusal.of("input.format", f"`{file}` is not TOML: {cause}.", span) from None
    if not isinstance(servers, dict):
        raise Refusal.of("input.format", "`mcp_servers` must be a table.", Span(file))
    if NAME in servers:
        return text
    if isinstance(servers, InlineTable):  # TOML lets nothing add to one from outside
        servers[NAME] = SERVER
        return tomlkit.dumps(document)
    # At the end, because beside the other servers it could part a comment from the table below it.
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    return text + (gap + tomlkit.dumps({"mcp_servers": {NAME: SERVER}})).replace("\n", _line_end(text))


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


CLIENTS = {
    "claude": _Client(".mcp.json", _in_json, f".claude/skills/{NAME}/SKILL.md"),
    "codex": _Client(".codex/config.toml", _in_toml, f".agents/skills/{NAME}/SKILL.md"),
}
