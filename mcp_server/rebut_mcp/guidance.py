"""Serves the guide as prompts and resources, for the clients that show those to a person."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ResourceNotFoundError
from pydantic import Field

from rebut import api, guide
from rebut.calls import report_type
from rebut.report.wording import did_you_mean
from rebut_mcp.schemas import output_schema
from rebut_mcp.tools import Tool

GUIDE = "rebut://guide"
TOPIC = f"{GUIDE}/{{topic}}"
SCHEMA = "rebut://schema/{tool}"
MARKDOWN = "text/markdown"


def add_guidance(server: MCPServer[Any], tools: Mapping[str, Tool]) -> None:
    for prompt in guide.prompts():
        _add_prompt(server, prompt)
    _add_page(server, GUIDE, "guide", api.guide().summary)
    for entry in (*guide.topics(), *guide.recipes()):
        _add_page(server, TOPIC.format(topic=entry.name), entry.name, entry.description)
    server.resource(TOPIC, name="topic", mime_type=MARKDOWN)(_topic)
    _add_schemas(server, tools)
    server.completion()(partial(_complete, tools))  # type: ignore[no-untyped-call]


def _add_prompt(server: MCPServer[Any], prompt: guide.Prompt) -> None:
    @server.prompt(prompt.name, description=prompt.description)
    def ask(subject: Annotated[str, Field(description=prompt.subject)] = "") -> str:
        named = f"Subject: {subject}\n\n" if subject.strip() else ""
        return f"{prompt.text}\n{named}{guide.skill().text}"  # the client may not have the skill


def _add_page(server: MCPServer[Any], uri: str, name: str, description: str) -> None:
    @server.resource(uri, name=name, description=description, mime_type=MARKDOWN)
    def read() -> str:
        return _topic(name)


def _topic(topic: str) -> str:
    """Whatever `guide` explains: a topic, recipe, module, invariant or code."""
    report = api.guide(topic)
    if not report.text:
        raise ResourceNotFoundError(f"{report.summary} {report.findings[0].fix}")
    return report.text


def _add_schemas(server: MCPServer[Any], tools: Mapping[str, Tool]) -> None:
    @server.resource(SCHEMA, name="schema", mime_type="application/schema+json")
    def schema(tool: str) -> str:
        """The JSON Schema of a tool's reply, to its full depth."""
        if tool not in tools:
            raise ResourceNotFoundError(f"There is no tool `{tool}`. {did_you_mean(tool, tools)}")
        return json.dumps(output_schema(report_type(tools[tool].function)))


async def _complete(
    tools: Mapping[str, Tool],
    reference: types.PromptReference | types.ResourceTemplateReference,
    argument: types.CompletionArgument,
    _: types.CompletionContext | None,
) -> types.Completion | None:
    if not isinstance(reference, types.ResourceTemplateReference) or reference.uri not in (TOPIC, SCHEMA):
        return None
    names = tools if reference.uri == SCHEMA else dict.fromkeys(entry.name for entry in guide.entries())
    fitting = [name for name in names if name.casefold().startswith(argument.value.casefold())]
    return types.Completion(values=fitting[:100], total=len(fitting), has_more=len(fitting) > 100)
