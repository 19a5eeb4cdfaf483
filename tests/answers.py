"""Short ways to ask about a design that is given as text."""

from rebut import api


def checked(design, claim, **options):
    report = api.check(source=design, claim=claim, **options)
    assert report.claims, report.summary
    return report


def verdict(design, claim, **options):
    return checked(design, claim, **options).claims[0].verdict.value


def codes(report):
    return [finding.code for finding in report.findings]


def witness(design, claim):
    return checked(design, claim).findings[0].witness


def names(steps):
    return [step.step for step in steps]
