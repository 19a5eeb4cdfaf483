"""The MCP App: what the server hands out, and what a host then shows."""

import pytest
from mcp import Client
from mcp.client.extension import advertise
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID

from rebut_mcp.server import RebutServer
from serving import session
from viewing import CASES, MAIL

HOST = """([html, result]) => {
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc: html });
  const send = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
  addEventListener("message", ({ data: { id, method, params } }) => {
    if (method === "ui/initialize") send({ id, result: { hostContext: { theme: "dark" } } });
    if (method === "ui/notifications/initialized")
      send({ method: "ui/notifications/tool-result", params: result });
    if (method === "ui/notifications/size-changed") frame.height = params.height;
  });
  document.body.append(frame);
}"""


@pytest.fixture(scope="module")
def served():
    """The app, and the results of one call for a client that shows apps and for one that does not."""
    server, results = RebutServer(CASES), []
    for extensions in ([advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})], []):
        with session(Client(server, extensions=extensions)) as client:
            listed = next(tool for tool in client.list_tools().tools if tool.name == "check")
            (app,) = client.read_resource(listed.meta["ui"]["resourceUri"]).contents
            results.append(client.call_tool("check", {"source": MAIL}))
    return app, *results


def hosted(tab, app, result):
    tab.evaluate(HOST, [app.text, result.model_dump(mode="json", by_alias=True)])
    return tab.frame_locator("iframe")


def test_the_model_reads_the_same_with_the_app_as_without(served):
    app, drawn, plain = served
    assert app.mime_type == APP_MIME_TYPE
    assert (drawn.content, drawn.structured_content) == (plain.content, plain.structured_content)
    assert "finish: busy -&gt; waiting" in drawn.meta["rebut/view"]
    assert "rebut/view" not in (plain.meta or {})


def test_a_host_shows_the_run_and_steps_through_it(served, tab):
    app, drawn, _ = served
    frame = hosted(tab, app, drawn)
    frame.locator(".player").press("ArrowLeft")
    assert frame.locator("output").text_content() == "Step 4 of 5"
    assert frame.locator("body").evaluate("x => getComputedStyle(x).backgroundColor") == "rgb(20, 23, 28)"
    tab.wait_for_function("document.querySelector('iframe').height > 500")


def test_a_result_without_a_view_still_shows_its_verdict(served, tab):
    app, _, plain = served
    assert hosted(tab, app, plain).get_by_text("fail: ").text_content().startswith("fail: ONCE")
