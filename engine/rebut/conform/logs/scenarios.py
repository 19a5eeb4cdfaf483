"""Scenario JSON Lines: a whole trace on each line, and no field that Rebut does not know."""

from collections.abc import Collection, Iterator
from typing import Any

from rebut.conform.logs.source import Malformed, Source
from rebut.conform.logs.times import UNIX_TIMES_FROM, Clock
from rebut.conform.traces import ANYWHERE, Case, Sighting
from rebut.conform.translation import Memo, Translator
from rebut.report.wording import did_you_mean

SCENARIO = {"id", "setup", "trace"}
STEP = {"action", "instance", "args", "at", "observations"}


def read(source: Source, translator: Translator) -> Iterator[Case]:
    reader = ScenarioReader(translator)
    for line, scenario in source.values():
        try:
            if type(scenario) is dict and type(trace := scenario.get("trace")) is list:
                source.check_trace(line, len(trace))
            yield reader.case(scenario, line)
        except Malformed as fault:
            source.complain(line, fault)


class ScenarioReader:
    def __init__(self, translator: Translator) -> None:
        self._translator, self._clock = translator, Clock(translator.mapping.time_format)
        self._seen: Memo[str] = Memo()

    def case(self, scenario: Any, line: int) -> Case:
        _check_fields(scenario, "scenario", SCENARIO)
        name, setup, trace = scenario.get("id"), scenario.get("setup"), scenario.get("trace")
        if type(name) not in (str, int) or name == "":
            raise Malformed("This scenario needs an `id`, which is text.")
        if not isinstance(trace, list):
            raise Malformed("This scenario needs a `trace`, which is a list of steps.")
        if not (setup in (None, ANYWHERE) or isinstance(setup, dict)):
            raise Malformed('`setup` is an object of states and variables, or "any".')
        steps: list[Sighting] = []
        times: list[int | None] = []
        seen = self._seen
        for step in trace:
            at = step.pop("at", None) if type(step) is dict else None
            if (sighting := seen.get(key := repr(step), False)) is False:
                sighting = seen.keep(key, self._sighting(step))
            if sighting:
                steps.append(sighting)
                times.append(at if at is None else self._clock.read(at))
        if isinstance(setup, dict):
            setup = self._translator.observations(setup)
        known = [time for time in times if time is not None]
        if known != sorted(known):
            raise Malformed(
                "`at` goes backwards in this trace.", "Put the steps in the order of their times."
            )
        from_start = bool(known) and setup != ANYWHERE and 0 <= known[0] < UNIX_TIMES_FROM
        return Case(str(name), line, steps, setup, times if known else (), from_start)

    def _sighting(self, step: Any) -> Sighting | None:
        _check_fields(step, "step", STEP)
        action, instance, observations = step.get("action"), step.get("instance"), step.get("observations")
        if not (isinstance(action, str) and action) and (
            step.get("action", "") is not None or not observations
        ):
            raise Malformed("A step needs an `action`, which is text, or null where it only observes.")
        if not isinstance(observations, dict | None):
            raise Malformed("`observations` is an object.", 'Write {"state": "held", "seats": 2}.')
        if isinstance(instance, dict | list):
            raise Malformed("`instance` is a name such as `Buyer[0]`, or an index.")
        return self._translator.sighting(action or "", instance, step.get("args"), observations or {})


def _check_fields(value: Any, what: str, known: Collection[str]) -> None:
    if not isinstance(value, dict):
        raise Malformed(f"A {what} is a JSON object.")
    for field in value:
        if field not in known:
            raise Malformed(f"A {what} has no field `{field}`.", did_you_mean(field, known))
