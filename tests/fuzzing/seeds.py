"""Well-formed inputs to start from."""

import ast
import json
import re
import tomllib
from functools import cache
from pathlib import Path

from corpus import CORPUS

CHECKOUT = Path(__file__).parents[2]
FIXTURES = CHECKOUT / "fixtures"
LONGEST = 6000


def files(*patterns, under=FIXTURES):
    found = sorted(file for pattern in patterns for file in under.glob(pattern))
    return [file.read_text("utf-8", "replace") for file in found if file.stat().st_size < LONGEST]


def published(*patterns):
    return files(*patterns, under=CORPUS)


def quoted(sign):
    """The texts in the tests' code and the manual's examples that match `sign`."""
    return [text for text in _quotations() if re.search(sign, text, re.DOTALL) and len(text) < LONGEST]


@cache
def _quotations():
    texts = []
    for file in sorted(CHECKOUT.glob("tests/**/*.py")):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        texts += [
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
    for file in sorted([*CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("agent-prompts/**/*.md")]):
        texts += re.findall(r"^```\w*\n(.*?)^```", file.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return list(dict.fromkeys(texts))


def patches():
    """Each holds the design that it is for."""
    designs = {
        file.stem: file
        for folder in ("cases", "patches/designs")
        for file in (FIXTURES / folder).glob("*.rebut")
    }
    tables = (tomllib.loads(file.read_text("utf-8")) for file in sorted(FIXTURES.glob("patches/*.toml")))
    return [
        json.dumps(
            {
                "source": designs[row["design"]].read_text("utf-8"),
                "ops": [dict(zip(("op", "target", "text"), op, strict=False)) for op in row["ops"]],
            }
        )
        for table in tables
        for row in table.values()
        if row.get("design") in designs
    ]
