"""What makes two findings the same one, whatever their wording, their line or their witness."""

from rebut.report.findings import Finding

Identity = tuple[str, ...]


def identity(finding: Finding) -> Identity:
    """A claim's `elements` are only where the shortest run happened to end, so they do not count."""
    elements = () if finding.code.startswith("claim.") else sorted(finding.elements)
    return finding.code, finding.invariant, *elements
