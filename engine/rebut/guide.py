"""The guide: the language on one page, and an entry for every topic, recipe, module, invariant and code.

Only the pages are prose. The rest is made from what it explains, and so cannot go stale.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from textwrap import dedent

from rebut.model.declarations import Declaration
from rebut.model.structure import AttributeDeclaration, Invariant, Module
from rebut.report.catalogue import catalogue
from rebut.report.guidance import GuideReport
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.wording import closest
from rebut.shipped import shipped

INDEX = "topics"
NAMES_OF_THE_PAGE = ("", "guide", "language", "syntax", "overview", "help")


@dataclass(frozen=True)
class Entry:
    """An `alias` is as good as its name. `words` lead here when they are the name of nothing."""

    name: str
    text: str
    description: str = ""
    alias: str = ""
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prompt(Entry):
    """A task for an agent. `subject` says what a person may name for it to work on."""

    subject: str = ""


def explain(topic: str | None) -> GuideReport:
    wanted = _key(topic or "")
    if wanted in NAMES_OF_THE_PAGE:
        return _report("The language on one page.", _read(shipped("agent-prompts") / "guide.md"))
    if wanted == INDEX:
        return _report("What the guide can explain.", _index())
    if wanted in KINDS:
        lines = (f"- {entry.name}: {entry.description}".removesuffix(": ") for entry in KINDS[wanted]())
        return _report(f"Ask for any of these {wanted} by name.", "\n".join(lines) + "\n")
    if found := [entry for entry in entries() if wanted in (_key(entry.name), _key(entry.alias))]:
        return _report(f"About `{topic}`.", "\n".join(entry.text for entry in found))
    if led_to := _led_to(topic or ""):
        best, *others = led_to
        also = f" See also {', '.join(f'`{entry.name}`' for entry in others[:3])}." if others else ""
        return _report(f"`{best.name}` tells of `{topic}`.{also}", best.text)
    raise Refusal.of("input.argument", f"The guide has nothing on `{topic}`.", fix=_advice(topic or ""))


def entries() -> list[Entry]:
    return [entry for of_kind in KINDS.values() for entry in of_kind()]


def _key(name: str) -> str:
    """`Circuit breaker` is `circuit_breaker`, with or without quotes."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip(" `'\"")


def _led_to(phrase: str) -> list[Entry]:
    """The pages that claim some of its words, those with the most first. A code or an id is one word."""
    asked = _singular(re.findall(r"[\w.-]+", phrase.casefold()))
    scores: Counter[Entry] = Counter()
    for entry in (*topics(), *recipes(), *_modules()):
        named = _singular(entry.name.split("_"))
        scores[entry] = 2 * len(asked & named) + len(asked & _singular(entry.words))
    return [entry for entry, score in scores.most_common() if score]


def _singular(words: Iterable[str]) -> set[str]:
    return {word.removesuffix("s") if len(word) > 2 else word for word in words}


def _advice(wanted: str) -> str:
    names = [*KINDS, *(name for entry in entries() for name in (entry.name, entry.alias) if name)]
    more = "Ask for `modules`, `invariants` or `codes` to list those."
    return f"{closest(wanted, names)} {_line('topics')}. {_line('recipes')}. {more}".lstrip()


def _report(summary: str, text: str) -> GuideReport:
    return GuideReport(verdict=Verdict.PASS, summary=summary, text=text)


def _index() -> str:
    return "".join(f"{_line(kind)}\n" for kind in KINDS)


def _line(kind: str) -> str:
    return f"{kind.capitalize()}: {', '.join(entry.name for entry in KINDS[kind]())}"


def skill() -> Entry:
    header, text = _page(shipped("agent-prompts") / "skills" / "rebut" / "SKILL.md")
    return Entry("skill", text, header["description"], words=("when", "workflow", "evidence", "extract"))


@cache
def topics() -> tuple[Entry, ...]:
    pages = {file.stem: _page(file) for file in sorted(shipped("agent-prompts").glob("topics/*.md"))}
    return skill(), *(
        Entry(name, text, header.get("description", ""), words=tuple(header.get("words", "").split()))
        for name, (header, text) in pages.items()
    )


@cache
def prompts() -> tuple[Prompt, ...]:
    pages = {file.stem: _page(file) for file in sorted(shipped("agent-prompts").glob("prompts/*.md"))}
    return tuple(
        Prompt(name, text, header["description"], subject=header["subject"])
        for name, (header, text) in pages.items()
    )


@cache
def recipes() -> tuple[Entry, ...]:
    return tuple(_recipe(file.parent) for file in sorted(shipped("fixtures/recipes").glob("*/buggy.rebut")))


def _recipe(folder: Path) -> Entry:
    buggy, mended = _read(folder / "buggy.rebut"), _read(folder / "mended.rebut")
    comment = takewhile(lambda line: line.startswith("#"), buggy.splitlines())
    text = f"# {folder.name}\n\nThis fails:\n\n{_code(buggy)}\nThis passes:\n\n{_code(mended)}"
    return Entry(folder.name, text, " ".join(line.lstrip("# ") for line in comment))


@cache
def _specs() -> list[tuple[Module, str]]:
    from rebut.lang.parser import parse  # the server lists the pages as it starts, and needs no parser

    sources = {file.name: _read(file) for file in sorted(shipped("specs").glob("*.rebut"))}
    return [
        (module, source)
        for name, source in sources.items()
        for module in parse(source, name)
        if isinstance(module, Module)
    ]


def _modules() -> Iterator[Entry]:
    for module, source in _specs():
        rules = [member for member in module.members if isinstance(member, Invariant)]
        attributes = [member for member in module.members if isinstance(member, AttributeDeclaration)]
        text = f"# use {module.name}\n\n" + "".join(f"- {rule.name}: {rule.sentence}\n" for rule in rules)
        if attributes:
            text += "\n" + _code("\n".join(_written(attribute, source) for attribute in attributes))
        description = ", ".join(rule.name for rule in rules)
        yield Entry(module.name, text, description, words=tuple(one.name for one in attributes))


def _invariants() -> Iterator[Entry]:
    for module, source in _specs():
        for rule in module.members:
            if isinstance(rule, Invariant):
                text = f"# {rule.name}, from `use {module.name}`\n\n{_code(_written(rule, source))}"
                yield Entry(rule.name, text, rule.sentence, alias=rule.code)


def _codes() -> Iterator[Entry]:
    for name, code in catalogue().items():
        text = f"# {name} ({code.severity}, {code.invariant})\n\n{code.meaning}\n"
        yield Entry(name, text, alias=code.invariant)


KINDS: dict[str, Callable[[], Iterable[Entry]]] = {
    "topics": topics,
    "recipes": recipes,
    "prompts": prompts,
    "modules": _modules,
    "invariants": _invariants,
    "codes": _codes,
}


def _page(file: Path) -> tuple[dict[str, str], str]:
    """Its front matter, which has one `key: value` a line, and the rest."""
    header, _, text = _read(file).removeprefix("---\n").partition("\n---\n")
    return (dict(re.findall(r"(\w+): (.*)", header)), text) if text else ({}, header)


def _written(declaration: Declaration, source: str) -> str:
    span = declaration.span
    return dedent(" " * (span.column - 1) + source[span.start : span.end])


def _code(source: str) -> str:
    return f"```rebut\n{source.rstrip()}\n```\n"


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")
