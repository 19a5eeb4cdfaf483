"""A design with some operations applied. It need not be valid until the last one."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import Self

from rebut.model.declarations import Declaration
from rebut.model.design import Design
from rebut.model.structure import Component
from rebut.plans.editing.addresses import Address, addresses, find
from rebut.plans.editing.fragments import origin, parse_fragment, tidied
from rebut.plans.editing.operations import Site, fits, require_free, unmet
from rebut.plans.editing.sheets import Entry, Sheet
from rebut.plans.editing.splices import Layout, Splice
from rebut.project.files import Project
from rebut.project.loading import INLINE, load_files
from rebut.report.findings import Finding, Operation
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import listing


@dataclass(frozen=True, eq=False)
class Draft:
    """`path` is the design's file or folder, and `applied` counts the operations so far."""

    project: Project
    path: str
    sheets: dict[str, Sheet]
    imported: tuple[Declaration, ...]
    applied: int = 0

    @classmethod
    def of(cls, design: Design, project: Project, path: str) -> Self:
        sheets = {
            name: Sheet(name, text, text, tuple(map(Entry, design.declared_in(name))))
            for name, text in design.texts.items()
        }
        return cls(
            project, path, sheets, tuple(one for one in design.declarations if one.span.file not in sheets)
        )

    def history(self, ops: Iterable[Operation]) -> list["Draft"]:
        """This draft, and then each that an operation makes of it. Refuses with the errors of them all."""
        drafts, errors, failed = [self], Errors(), ""
        for number, op in enumerate(ops, self.applied + 1):
            try:
                drafts.append(replace(drafts[-1]._apply(op, number), applied=number))
            except Refusal as refusal:
                is_echo = refusal.findings[0].code == "patch.target" and op.target.split(".")[-1] in failed
                located = (replace(one, location=one.location or origin(number)) for one in refusal.findings)
                errors.add(Refusal() if is_echo else Refusal(*located))
                failed += op.text
        errors.raise_if_any()
        return drafts

    @cached_property
    def addresses(self) -> list[Address]:
        own = (entry.declaration for sheet in self.sheets.values() for entry in sheet.entries)
        return addresses([*own, *self.imported])

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The new content of each file that has changed."""
        changed = (sheet for sheet in self.sheets.values() if sheet.text != sheet.original)
        return {sheet.name: self._mark_of(sheet.name) + sheet.text.encode() for sheet in changed}

    def design(self, exact: bool) -> Design:
        """Only an `exact` one has true line numbers, which takes a copy of whatever has moved."""
        parsed = {
            name: (sheet.text, [one.placed if exact else one.declaration for one in sheet.entries])
            for name, sheet in self.sheets.items()
        }
        edited = replace(self.project, overlay={**self.project.overlay, **self.files})
        return load_files(edited, list(self.sheets) or self.project.design_files(self.path), parsed)

    def located(self, finding: Finding) -> Finding:
        """A finding about the exact design, placed in text that its reader has: a file or an operation."""
        place = re.fullmatch(r"(.*?):([0-9]+)(?::([0-9]+))?", finding.location)
        if not place or place[1] not in self.sheets:
            return finding
        span = self.sheets[place[1]].source_of(int(place[2]), int(place[3]) if place[3] else None)
        return replace(finding, location=f"{span}:{span.column}" if place[3] else str(span))

    def _mark_of(self, name: str) -> bytes:
        marked = self.project.is_file(name) and self.project.read(name).startswith(codecs.BOM_UTF8)
        return codecs.BOM_UTF8 if marked else b""

    def _apply(self, op: Operation, number: int) -> "Draft":
        if op.op == "add" and self._is_path(op.target):
            return self._add_to_file(self._sheet_at(op.target), op, number)
        site = self._site(op)
        if op.op == "remove":
            return self._spliced(site.sheet, site.remove(), op, number)
        if shared := site.shared_line():
            apart = self._spliced(site.sheet, site.layout.isolate_item(*shared), op, number)
            return apart._apply(op, number)
        edit = {"add": site.add, "replace": site.replace, "set": site.set}[op.op]
        return self._spliced(site.sheet, edit(op.text, number), op, number)

    def _site(self, op: Operation) -> Site:
        try:
            address = find(addresses(self._around(op.target)), op.target, partial(fits, op))
        except Refusal:
            address = find(self.addresses, op.target, partial(fits, op))  # for the best suggestion
        if (file := address.top.span.file) not in self.sheets:
            fix = "Edit it there and propose with `base`. To add claims, add `extend Name { … }` to a file."
            raise Refusal.of(
                "patch.target", f"`{address.id}` comes from `{file}`, and is read-only.", fix=fix
            )
        if not fits(op, address):
            lack = "attributes" if op.op == "set" else "declarations inside it"
            raise unmet(f"The {address.kind} `{address.id}` has no {lack}.", "To change it, use `replace`.")
        return Site(self.sheets[file], address)

    def _around(self, target: str) -> list[Declaration]:
        """All but the parts of a graph whose text cannot hold `target`, which in a large one is most."""
        word = "".join(re.findall(r"[^\W\d]\w*", target)[-1:])
        own = (
            one.declaration
            for sheet in self.sheets.values()
            for one in sheet.entries
            if not isinstance(one.declaration, Component) or word in sheet.text[slice(*one.extent)]
        )
        return [*own, *self.imported]

    def _is_path(self, target: str) -> bool:
        return target == INLINE or target.lower().endswith(".rebut")

    def _sheet_at(self, target: str) -> Sheet:
        """A path starts at the root. A bare name may also mean a file of the design's own folder."""
        name, design = self.project.name(target), PurePosixPath(self.path)
        is_folder = not self._is_path(self.path) and not self.project.is_file(self.path)
        if "/" not in target and name not in self.sheets:
            name = self.project.name((design if is_folder else design.parent) / target)
        if name in self.sheets:
            return self.sheets[name]
        file = PurePosixPath(name)
        belongs = file.parent == design if is_folder else file == design
        if belongs and self._is_path(name) and not file.name.startswith("."):
            return Sheet(name, "", "", ())
        places = [*self.sheets, *[f"a new file in {design}/"] * is_folder] or [self.path]
        message = f"`{name}` would not be a file of the design at `{design}`."
        raise Refusal.of("patch.target", message, fix=f"Add to {listing(places, 'or')}.")

    def _add_to_file(self, sheet: Sheet, op: Operation, number: int) -> "Draft":
        present = (entry.declaration for one in self.sheets.values() for entry in one.entries)
        require_free(parse_fragment(op.text, None, number), present, "The design")
        return self._spliced(sheet, Layout(sheet.text).append(tidied(op.text)), op, number)

    def _spliced(self, sheet: Sheet, splices: Sequence[Splice], op: Operation, number: int) -> "Draft":
        try:
            edited = sheet.spliced(list(splices), number, op.text)
        except Refusal as refusal:
            raise Refusal(*(replace(one, location="") for one in refusal.findings)) from None
        return replace(self, sheets=dict(sorted((self.sheets | {sheet.name: edited}).items())))
