"""The guide: the language on one page, and an entry for every topic, recipe, module, invariant and code.

Only the pages are prose. The rest is made from what it explains, and so cannot go stale.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Literal

from rebut.lang.parser import parse
from rebut.model.declarations import Declaration
from rebut.model.structure import AttributeDeclaration, Invariant, Module
from rebut.report.catalogue import catalogue
from rebut.report.guidance import GuideReport
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.wording import did_you_mean
from rebut.shipped import shipped

INDEX = "topics"


@dataclass(frozen=True)
class _Entry:
    kind: Literal["Topics", "Recipes", "Modules", "Invariants", "Codes"]
    name: str
    text: str
    alias: str = ""


def explain(topic: str | None) -> GuideReport:
    wanted = (topic or "").strip().casefold()
    if not wanted:
        return _report("The language on one page.", _read(shipped("agent-prompts") / "guide.md"))
    entries = [*_pages(), *_recipes(), *_modules(), *_codes()]
    if wanted == INDEX:
        return _report("What the guide can explain.", _index(entries))
    if found := [entry for entry in entries if wanted in (entry.name.casefold(), entry.alias.casefold())]:
        return _report(f"About `{topic}`.", "\n".join(entry.text for entry in found))
    names = {name for entry in entries for name in (entry.name, entry.alias) if name}
    fix = f"{did_you_mean(wanted, names)} The topic `{INDEX}` lists them all."
    raise Refusal.of("input.argument", f"The guide has nothing on `{topic}`.", fix=fix)


def _report(summary: str, text: str) -> GuideReport:
    return GuideReport(verdict=Verdict.PASS, summary=summary, text=text)


def _index(entries: list[_Entry]) -> str:
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault(entry.kind, []).append(entry.name)
    return "".join(f"{kind}: {', '.join(of_kind)}\n" for kind, of_kind in names.items())


def _pages() -> Iterator[_Entry]:
    for file in sorted(shipped("agent-prompts").glob("topics/*.md")):
        yield _Entry("Topics", file.stem, _read(file))


def _recipes() -> Iterator[_Entry]:
    for buggy in sorted(shipped("fixtures/recipes").glob("*/buggy.rebut")):
        name, mended = buggy.parent.name, buggy.with_name("mended.rebut")
        text = f"# {name}\n\nThis fails:\n\n{_code(_read(buggy))}\nThis passes:\n\n{_code(_read(mended))}"
        yield _Entry("Recipes", name, text)


def _modules() -> Iterator[_Entry]:
    for file in sorted(shipped("specs").glob("*.rebut")):
        source = _read(file)
        for module in parse(source, file.name):
            if isinstance(module, Module):
                yield from _module(module, source)


def _module(module: Module, source: str) -> Iterator[_Entry]:
    def written(declaration: Declaration) -> str:
        return dedent(
            " " * (declaration.span.column - 1) + source[declaration.span.start : declaration.span.end]
        )

    invariants = [member for member in module.members if isinstance(member, Invariant)]
    attributes = [written(member) for member in module.members if isinstance(member, AttributeDeclaration)]
    text = f"# use {module.name}\n\n" + "".join(f"- {rule.name}: {rule.sentence}\n" for rule in invariants)
    yield _Entry("Modules", module.name, text + ("\n" + _code("\n".join(attributes)) if attributes else ""))
    for rule in invariants:
        text = f"# {rule.name}, from `use {module.name}`\n\n{_code(written(rule))}"
        yield _Entry("Invariants", rule.name, text, alias=rule.code)


def _codes() -> Iterator[_Entry]:
    for name, code in catalogue().items():
        text = f"# {name} ({code.severity}, {code.invariant})\n\n{code.meaning}\n"
        yield _Entry("Codes", name, text, alias=code.invariant)


def _code(source: str) -> str:
    return f"```rebut\n{source.rstrip()}\n```\n"


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")
