"""`rebut init --client`, and the plugin."""

import json
import re
import tomllib

import pytest
import yaml

from imported import CHECKOUT
from rebut import __version__, api

SKILL = CHECKOUT / "agent-prompts/skills/rebut/SKILL.md"
SERVER = {"command": "rebut-mcp"}
JSON, TOML = ".mcp.json", ".codex/config.toml"
CLIENT_OF = {JSON: "claude", TOML: "codex"}


@pytest.fixture
def root(tmp_path):
    """A project that has a design."""
    put(tmp_path / "my project/design/a.rebut", "machine {")
    return tmp_path / "my project"


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def contents(root):
    return {file: file.is_file() and file.read_bytes() for file in root.rglob("*")}


def test_an_empty_project_gets_a_design_the_server_and_the_skill_once(tmp_path, rebut):
    first = rebut("init", tmp_path, "--client", "claude", "--client", "Codex")
    skills = [".claude/skills/rebut/SKILL.md", ".agents/skills/rebut/SKILL.md"]
    assert (first.exit, first.report["written"]) == (0, ["design/main.rebut", JSON, TOML, *skills])
    assert (tmp_path / JSON).read_text() == (CHECKOUT / "agent-prompts" / JSON).read_text()
    assert (tmp_path / TOML).read_text() == '[mcp_servers.rebut]\ncommand = "rebut-mcp"\n'
    assert {(tmp_path / skill).read_bytes() for skill in skills} == {SKILL.read_bytes()}

    before, second = contents(tmp_path), rebut("init", tmp_path, "--client", "claude,codex")
    assert (second.exit, "written" in second.report, len(second.report["kept"])) == (0, False, 4)
    assert contents(tmp_path) == before


def test_a_design_that_is_there_is_neither_touched_nor_vouched_for(root):
    report = api.init(root, client="codex")
    assert (report.written, report.digest) == ((TOML, ".agents/skills/rebut/SKILL.md"), "")
    assert "was not checked" in report.summary


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (JSON, "{}"),
        (JSON, '{"mcpServers":{}}'),
        (JSON, '{"é": 1.10, "x": {"mcpServers": {}}, "mcpServers": {"a": {"env": {"K": "\\u00e9 ${K}"}}}}'),
        (JSON, '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"a": {"args": ["{"]}\r\n\t}\r\n}\r\n'),
        (JSON, '\n{\n    "other": 1e400\n}'),
        (TOML, "# only a comment"),
        (
            TOML,
            'model = "é"  # why\n\n[mcp_servers.a]\ncommand = "a"\n\n# about b\n[profiles.b]\nx = 1\n',
        ),
        (TOML, '\ufeff[mcp_servers]\r\na = { command = "a" }\r\n'),
        (TOML, 'mcp_servers.a.command = "a"\nother = 1\n'),
        (TOML, 'mcp_servers = {a = { command = "a" }}  # inline\n'),
        (TOML, "mcp_servers = {}\n"),
        (TOML, "[mcp_servers.a]\n[x]\n[mcp_servers.b]\n[mcp_servers.a.env]\nK = '1'\n"),
    ],
)
def test_a_configuration_only_gains_the_server(root, name, text):
    (file := put(root / name, text)).chmod(0o600)
    assert name in api.init(root, client=CLIENT_OF[name]).written
    edited = file.read_bytes().decode()
    load, key = (json.loads, "mcpServers") if name == JSON else (tomllib.loads, "mcp_servers")
    old, new = (load(one.removeprefix("\ufeff")) for one in (text, edited))
    assert new == old | {key: old.get(key, {}) | {"rebut": SERVER}}
    assert any(edited.startswith(text[:at]) and edited.endswith(text[at:]) for at in range(len(text) + 1))
    assert "\r" not in text or not re.search("(?<!\r)\n", edited)
    assert file.stat().st_mode & 0o777 == 0o600
    assert api.init(root, client=CLIENT_OF[name]).written == ()


@pytest.mark.parametrize(
    ("name", "text", "client"),
    [
        (JSON, '{"mcpServers": {"rebut": {"command": "uvx"}}}', "claude"),
        (TOML, '[mcp_servers."rebut"]\nenabled = false\n', "codex"),
        (".claude/skills/rebut/SKILL.md", "My own words.", "claude"),
    ],
)
def test_what_the_user_has_made_their_own_is_kept(root, name, text, client):
    file = put(root / name, text)
    (kept,) = api.init(root, client=client).kept
    assert kept.startswith(name)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (JSON, '{\n"a": 1,\n}', ".mcp.json:3:1 `.mcp.json` is not JSON"),
        (JSON, "// mine\n{}", "JSON has no comments"),
        (JSON, "[]", "must hold a JSON object"),
        (JSON, '{"mcpServers": null}', "must be an object"),
        (JSON, '{"mcpServers": {}, "mcpServers": {}}', "already on line 1"),
        (JSON, "{}".encode("utf-16"), "not UTF-8"),
        (TOML, "a = 1\nb = \n", "config.toml:2:5 `.codex/config.toml` is not TOML"),
        (TOML, "[a]\nb = 1\nb = 2\n", "is not TOML"),
        (TOML, "[[mcp_servers]]\n", "must be a table"),
        (".codex", "", "`.codex` is not a folder"),
        (".mcp.json/x", "", "`.mcp.json` is not a file"),
    ],
)
def test_what_is_malformed_is_refused_and_nothing_is_written(tmp_path, name, text, cause):
    put(tmp_path / name, text)
    before, report = contents(tmp_path), api.init(tmp_path, client=["claude", "codex"])
    (finding,) = report.findings
    assert report.verdict == "refused"
    assert cause in f"{finding.location} {finding.message} {finding.fix}"
    assert contents(tmp_path) == before


def test_a_read_only_file_is_not_replaced(root):
    put(root / JSON, "{}").chmod(0o444)
    assert "read-only" in api.init(root, client="claude").summary


@pytest.mark.parametrize(("link", "target"), [(JSON, "config"), (JSON, "absent"), (".claude", ".")])
def test_no_link_is_followed_out_of_the_root(root, link, target):
    put(root.parent / "config", "{}")
    (root / link).symlink_to(root.parent / target)
    before = contents(root.parent)
    assert "not inside the project root" in api.init(root, client="claude").summary
    assert contents(root.parent) == before


def test_a_link_inside_the_root_stays_a_link(root):
    (root / JSON).symlink_to(put(root / "shared/servers", "{}"))
    assert "shared/servers" in api.init(root, client="claude").written
    assert (root / JSON).is_symlink()


def test_an_unknown_client_and_a_missing_command_are_named(root, monkeypatch):
    assert api.init(root, client="claud").findings[0].fix == "Did you mean `claude`?"
    monkeypatch.setenv("PATH", "")
    assert "`rebut-mcp` is not on this shell's PATH" in api.init(root, client="claude").summary


def test_the_marketplace_leads_to_a_plugin_of_this_version_with_the_skill():
    (listed,) = json.loads((CHECKOUT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = CHECKOUT / listed["source"]
    manifest = json.loads((plugin / ".claude-plugin/plugin.json").read_text())
    assert (manifest["name"], manifest["version"]) == (listed["name"], __version__)
    assert list(plugin.glob("skills/*/SKILL.md")) == [SKILL]
    header = yaml.safe_load(SKILL.read_text(encoding="utf-8").split("---\n")[1])
    assert header["name"] == SKILL.parent.name
    assert 0 < len(header["description"]) <= 1024
