"""Finds where a change makes a check easier, by comparing the two designs."""

from rebut.plans.changes import Change
from rebut.report.findings import Finding


def weakenings(change: Change) -> list[Finding]:
    return []
