"""Plays a coding agent against the real `rebut-mcp` over stdio. Run it with `make demo`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from pydantic import TypeAdapter
from rich.console import Console

from rebut import api
from rebut.calls import report_type
from rebut.project.files import Project
from rebut.render.text import as_text

CASES = Path(__file__).parents[1] / "fixtures" / "cases"

console = Console(markup=False, highlight=False)


class Agent:
    def __init__(self, client, root):
        self._client, self._project = client, Project(root)

    async def call(self, thought, tool, expect, **arguments):
        """Calls a tool, shows its reply as the command line would, and stops if the verdict is a surprise."""
        console.rule(f"agent calls {tool}", align="left")
        console.print(thought, style="italic", soft_wrap=True)
        for number, op in enumerate(arguments.get("ops", []), 1):
            text = op["text"].replace("\n", "\n     ")
            console.print(f"  {number}. {op['op']} to {op['target']}: {text}", style="dim", soft_wrap=True)
        console.print()
        reply = (await self._client.call_tool(tool, arguments)).structured_content
        report = TypeAdapter(report_type(getattr(api, tool))).validate_python(reply)
        print(as_text(report, self._project), end="\n\n")
        assert reply["verdict"] == expect, f"expected {expect}"
        return reply


async def mend_the_token_handler(agent):
    patch = json.loads((CASES / "chat_token.patch.json").read_text())
    thought = "I will add a handler that issues realtime tokens to any user who is logged in."
    reply = await agent.call(thought, "propose_patch", "fail", path="chat.rebut", **patch)

    patch["ops"] += reply["findings"][0]["missing"][0]["ops"]
    thought = "Logged in is not enough: any user could join any room. I will add what `missing` gave."
    await agent.call(thought, "propose_patch", "pass", path="chat.rebut", **patch)


async def find_the_duplicate_charge(agent):
    thought = "The plan is a person's to approve. Meanwhile, can the worker charge a card twice?"
    await agent.call(thought, "check", "fail", path="work_run.rebut")


async def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(CASES, Path(scratch, "project")))
        server = StdioServerParameters(
            command=shutil.which("rebut-mcp", path=Path(sys.executable).parent),
            args=["--root", str(root)],
            env={"REBUT_STATE_DIR": str(Path(scratch, "state"))},
        )
        async with Client(server) as client:
            agent = Agent(client, root)
            await mend_the_token_handler(agent)
            await find_the_duplicate_charge(agent)


if __name__ == "__main__":
    anyio.run(main)
