"""Applies a design's `mapping` to what a log says."""

import math
import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from rebut.conform.data import spelled, whole_number
from rebut.conform.names import STATE, Names
from rebut.conform.traces import Case, Sighting
from rebut.model.design import Design
from rebut.model.mappings import Mapping, Shrinking
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

MOST_KEPT = 20_000
_NO_FRACTION = re.compile(r"^(-?[0-9]+)[.,]00?$")

Key = TypeVar("Key", bound=Hashable)


class Memo(dict[Key, Any]):
    """Starts again when it is full, so that a log in which no two events are alike takes no more memory."""

    def keep(self, key: Key, value: Any) -> Any:
        if len(self) >= MOST_KEPT:
            self.clear()
        self[key] = value
        return value


def mapping_for(design: Design, machine: str, machines: Sequence[str]) -> Mapping:
    declared: dict[str, Mapping] = {}
    for one in design.declarations:
        if isinstance(one, Mapping):
            if one.machine and one.machine not in machines:
                message = f"There is no machine or system `{one.machine}`."
                raise Refusal.of("lang.unknown_name", message, one.span, did_you_mean(one.machine, machines))
            if (first := declared.setdefault(one.machine, one)) is not one:
                raise Refusal.of(
                    "lang.duplicate", f"There is already such a mapping, at {first.span}.", one.span
                )
    return declared.get(machine) or declared.get("") or Mapping(span=Span(""))


def ignores(mapping: Mapping, name: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in mapping.ignored)


class Translator:
    def __init__(self, mapping: Mapping, names: Names) -> None:
        self.mapping, self._names = mapping, names
        self._renamed = dict(mapping.renamed)
        self._sightings: Memo[str] = Memo()
        self._argument_fields = {name: name for name in names.all_parameters} | dict(mapping.arguments)
        self.arguments = set(self._argument_fields.values())
        self.has_instances = names.instances("") != [""]
        self.unread: set[str] = set()
        self._check_names()

    def _check_names(self) -> None:
        mapping, names = self.mapping, self._names
        shrunk = [name for one in mapping.shrunk for name in one.names]
        for kind, used, known in (
            ("variable", dict(mapping.observed), names.observable),
            ("parameter", dict(mapping.arguments), names.all_parameters),
            ("variable or parameter", shrunk, ["instance", *names.observable, *names.all_parameters]),
        ):
            for name in used:
                if name not in known:
                    message = f"The mapping names `{name}`, and the machine has no such {kind}."
                    raise Refusal.of("lang.unknown_name", message, mapping.span, did_you_mean(name, known))

    def observed_as(self, field: str) -> str:
        """The variable that a field observes merely by its name."""
        if field in self._names.observable:
            return "" if field == STATE and not self._names.has_state else field
        alike = [name for name in self._names.observable if name.lower() == field.lower()]
        return self.observed_as(alike[0]) if len(alike) == 1 else ""

    def argument_fields(self, action: str) -> dict[str, str]:
        names = self._names.parameters(self._value(action))
        return {name: self._argument_fields[name] for name in names if name in self._argument_fields}

    def sighting(
        self, action: str, instance: Any, args: Any, observations: dict[str, Any], nulls: bool = True
    ) -> Sighting | None:
        """None if the action is ignored. Without `nulls`, null observes only a variable that can be none."""
        if action and ignores(self.mapping, action):
            return None
        kept = {k: v for k, v in observations.items() if nulls or v is not None or self._names.is_optional(k)}
        owner = "" if instance is None else spelled(self._value(instance))
        return self._interned(
            Sighting(self._value(action), owner, self._value(args), self.observations(kept))
        )

    def observations(self, logged: dict[str, Any]) -> dict[str, Any]:
        return {_tidy(k): self._value(v) for k, v in sorted(logged.items()) if not ignores(self.mapping, k)}

    def _value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if isinstance(value, dict):
            return {key: self._value(item) for key, item in value.items()}
        if isinstance(value, float) and not math.isfinite(value):
            value = str(value)  # a report may quote it, and JSON has no such number
        if isinstance(value, str):
            value = value if value in self._names.words else _NO_FRACTION.sub(r"\1", _tidy(value))
        return self._renamed.get(spelled(value), value) if value is not None else None

    def _interned(self, sighting: Sighting) -> Sighting:
        kept: Sighting = self._sightings.get(key := repr(sighting)) or self._sightings.keep(key, sighting)
        return kept

    def shrunk(self, case: Case) -> Case:
        """Each case is shrunk on its own, in the order of its steps."""
        if not self.mapping.shrunk:
            return case
        shrinkers = {
            name: fit for one in self.mapping.shrunk for fit in [_Shrinker(one)] for name in one.names
        }

        def fit(values: dict[str, Any]) -> dict[str, Any]:
            return {k: shrinkers[k].fit(v) if k in shrinkers else v for k, v in values.items()}

        def shrink(step: Sighting) -> Sighting:
            args, parameters = step.args, self._names.parameters(step.action)
            if isinstance(args, list) and len(args) == len(parameters):
                args = dict(zip(parameters, args, strict=True))
            instance = step.instance and spelled(fit({"instance": step.instance})["instance"])
            args = fit(args) if isinstance(args, dict) else args
            return self._interned(
                replace(step, instance=instance, args=args, observations=fit(step.observations))
            )

        setup = fit(case.setup) if isinstance(case.setup, dict) else case.setup
        return case._replace(setup=setup, steps=list(map(shrink, case.steps)))


class _Shrinker:
    def __init__(self, rule: Shrinking) -> None:
        self._rule = rule
        self._indices: dict[str, int] = {}
        self._first: int | None = None

    def fit(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.fit(item) for item in value]
        if self._rule.method == "index" and value is not None:
            return self._indices.setdefault(spelled(value), self._rule.number + len(self._indices))
        if (number := whole_number(value)) is None:
            return value
        if self._rule.method == "cap":
            return min(number, self._rule.number)
        self._first = number if self._first is None else self._first
        return number - self._first + self._rule.number


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())
