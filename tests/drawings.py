"""Short ways to ask about a diagram or a SysML model that is given as text."""

from pathlib import Path

from rebut import api
from rebut.project.files import Project
from rebut.project.loading import load

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures" / "formats"


class Drawing:
    def __init__(self, file, text=None):
        self._name, self._root = file.name, file.parent
        if text is not None:
            file.write_text(text, encoding="utf-8", newline="")

    @property
    def declarations(self):
        return load(Project(self._root), self._name).declarations

    def ask(self, tool, *arguments, **options):
        return tool(self._name, *arguments, root=self._root, **options)

    def verdict(self, claim, **options):
        report = self.ask(api.check, claim=claim, **options)
        assert report.claims, report.findings
        return report.claims[0].verdict.value

    def after(self, *events):
        """The innermost states that these events surely lead to."""
        report = self.ask(api.simulate, events=events)
        assert report.initial, report.findings
        moment = (report.initial, *report.steps)[-1]
        assert not moment.outcomes and not moment.unknown, moment
        return set(moment.state)

    def found(self, code=""):
        """The line and message of each finding of `reach` whose code begins so."""
        report = self.ask(api.reach)
        assert report.verdict.value != "refused", report.findings
        return [_placed(one) for one in report.findings if one.code.startswith(code)]

    def lines(self, code):
        return sorted(line for line, _ in self.found(code))

    def refusals(self):
        report = self.ask(api.reach)
        assert report.verdict.value == "refused"
        return [_placed(one) for one in report.findings]


def _placed(finding):
    return int(finding.location.split(":")[1]), finding.message
