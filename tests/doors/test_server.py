"""One real server on stdio, after a handshake. The demo speaks the stateless revision there."""

import json
import shutil

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from rebut import api, guide
from rebut.report.reports import Report
from rebut_mcp.paging import Pager
from rebut_mcp.schemas import output_schema
from serving import CASES, COMMAND, assert_every_tool_answers_as_the_api_does, session


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    root = shutil.copytree(CASES, folder / "project")
    for name in ("booking.rebut", "booking.jsonl"):
        (root / f"link-{name}").symlink_to(shutil.copy(CASES / name, folder))
    # A project's own modules must not be imported, even from the server's working directory.
    (folder / "lark.py").write_text("raise SystemExit('imported from the project')")
    return folder


@pytest.fixture(scope="module")
def server(outside):
    env = {"REBUT_STATE_DIR": str(outside / "state")}
    command = StdioServerParameters(command=COMMAND, args=["--root", "project"], env=env, cwd=outside)
    with session(Client(command, mode="legacy")) as server:
        yield server


def test_every_tool_answers_as_the_api_does(server):
    assert server.client.protocol_version < "2026"
    assert_every_tool_answers_as_the_api_does(server)


def test_nothing_outside_the_root_is_read(server, outside):
    for tool, arguments in [
        ("reach", {"path": "../booking.rebut"}),
        ("reach", {"path": str(outside / "booking.rebut")}),
        ("reach", {"path": "link-booking.rebut"}),
        ("reach", {"source": 'import "../booking.rebut"'}),
        ("conform", {"path": "booking.rebut", "oracle": "../booking.jsonl"}),
        ("conform", {"path": "booking.rebut", "oracle": "link-booking.jsonl"}),
    ]:
        answer = server.reply(tool, arguments)
        assert answer["verdict"] == "refused"
        assert "not inside the project root" in answer["summary"]


def test_a_long_witness_is_paged_even_by_a_server_that_has_restarted(server):
    question = {"path": "modes.rebut", "machine": "Counter", "expr": "n == 300"}
    pages = [Pager().first_page(api.cover(root=CASES, **question).to_json())]  # from before the restart
    while cursor := pages[-1]["page"].get("next"):
        pages.append(server.reply("cover", question | {"cursor": cursor}))
    steps = [step for page in pages for step in page["claims"][0]["witness"]["steps"]]
    assert [step["changed"]["n"] for step in steps] == list(range(1, 301))
    assert {page["verdict"] for page in pages} == {"covered"}
    assert server.reply("cover", question) == pages[0]
    assert server.reply("cover", question | {"cursor": "0123456789-1"})["verdict"] == "refused"


def test_the_witness_of_a_covered_claim_is_left_out_until_it_is_asked_for(server):
    question = {"path": "two_phase.rebut"}
    whole = api.check(root=CASES, **question).to_json()
    abridged = Pager().abridged(whole)
    assert (
        server.reply("check", question | {"cursor": abridged["abridged"]["cursor"]}).items() > whole.items()
    )
    assert server.reply("check", question) == abridged
    assert "witness" in json.dumps(whole["claims"])
    assert "witness" not in json.dumps(abridged["claims"])
    asked = server.reply("check", {"path": "work_run.rebut", "claim": "cover charges == 2"})
    assert asked["claims"][0]["witness"]["steps"]


def test_a_prompt_is_its_task_its_subject_and_the_skill(server):
    listed = server.list_prompts().prompts
    assert [prompt.name for prompt in listed] == ["mend", "model", "review"]
    for prompt in listed:
        (subject,) = prompt.arguments
        assert subject.description and not subject.required
        (alone,) = server.get_prompt(prompt.name).messages
        assert alone.content.text == f"{api.guide(prompt.name).text}\n{api.guide('skill').text}"
        (named,) = server.get_prompt(prompt.name, {"subject": "{a} $b.py"}).messages
        assert "\nSubject: {a} $b.py\n" in named.content.text


def test_the_guide_is_also_resources(server):
    def read(uri):
        return server.read_resource(uri).contents[0].text

    listed = server.list_resources().resources
    pages = {page.name: read(page.uri) for page in listed if page.uri.startswith("rebut://")}
    assert list(pages) == ["guide", *(entry.name for entry in (*guide.topics(), *guide.recipes()))]
    assert pages == {name: api.guide(name).text for name in pages}
    assert read("rebut://guide/INV-AUTH-3") == api.guide("INV-AUTH-3").text
    assert json.loads(read("rebut://schema/check")) == output_schema(Report)
    for misspelt, meant in [("rebut://guide/statechrats", "statecharts"), ("rebut://schema/chek", "check")]:
        with pytest.raises(MCPError, match=f"Did you mean `{meant}`"):
            read(misspelt)


def test_a_topic_is_completed(server):
    template = types.ResourceTemplateReference(uri="rebut://guide/{topic}")
    offered = server.complete(template, {"name": "topic", "value": "inv-auth"}).completion.values
    assert offered[:2] == ["INV-AUTH-1", "INV-AUTH-2"]
