"""The built-in codes, one file a family in `codes/`. A module's invariants declare their own."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rebut.report.verdicts import Severity


@dataclass(frozen=True)
class Code:
    severity: Severity
    invariant: str
    meaning: str


@cache
def catalogue() -> dict[str, Code]:
    return {
        code: Code(Severity(entry["severity"]), entry["invariant"], entry["meaning"])
        for file in sorted(Path(__file__).with_name("codes").glob("*.toml"))
        for code, entry in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }
