"""The usual reasons why a file that a person has edited is no longer JSON or YAML."""

import re

_SLIPS = {r"^```": "Remove the Markdown fence.", "\xa0": "Replace the no-break space with a plain one."}
YAML_SLIPS = {**_SLIPS, r"^ *\t": "Indent with spaces: YAML forbids tabs there."}
JSON_SLIPS = {
    **_SLIPS,
    r"^[ \t]*(//|/\*|#)": "JSON has no comments.",
    r",\s*[\]}]": "Remove the last comma.",
    r"(^|[{\[,:])[ \t]*[\u201c\u201e\u2018']": 'Quote text with the plain `"`.',
}


def advice(text: str, line: int, slips: dict[str, str]) -> str:
    """A parser often notices a slip only on the next line."""
    near = "\n".join(text.splitlines()[max(line - 2, 0) : line])
    return next((fix for pattern, fix in slips.items() if re.search(pattern, near, re.MULTILINE)), "")
