"""Input past a limit is refused with that limit named, and docs/limits.md states each one as it is."""

import gzip
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from oversized import (
    BIT,
    PAST_A_LIMIT,
    TICKER,
    chain,
    check,
    conform,
    machine,
    nested,
    repeated,
    scxml,
    write,
)
from rebut import api
from rebut.conform.logs import source
from rebut.model import types as ty

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
ROW = re.compile(r"^\|[^|]+\| ([^|]+) <!-- (.+) --> \|$", re.MULTILINE)


@pytest.fixture
def answer(tmp_path):
    def ask(files, tool=check):
        write(files, tmp_path)
        return tool(list(files), tmp_path)

    return ask


@pytest.mark.parametrize("name", [name for name, excess in PAST_A_LIMIT.items() if excess.quick])
def test_the_refusal_names_the_limit(name, answer):
    excess = PAST_A_LIMIT[name]
    report = answer(excess.files(), excess.ask)
    assert report.verdict == "refused"
    assert any(one.code == "input.limit" and excess.limit in one.message for one in report.findings)


def test_the_page_states_the_numbers_of_the_code():
    """A comment in each row names its constants."""
    rows = ROW.findall(PAGE)
    stated = [[int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", numbers)] for numbers, _ in rows]
    assert stated == [[resolve_name(f"rebut.{name}") for name in names.split()] for _, names in rows]
    unheld = [line for line in re.findall(r"^\|[^|]+\| \d.*", PAGE, re.MULTILINE) if not ROW.match(line)]
    assert rows and not unheld


ALWAYS = "claim C: always z"
WITHIN_LIMITS = {
    "a product of decimals": machine("z -> z weight " + " * ".join(["1.0"] * 40), ALWAYS),
    "nested memberships": machine(BIT, f"z -> z when {nested('(', '(x == 0)', ' in {true})')}", ALWAYS),
    "nested comparisons": machine(f"z -> z when {nested('(0 <= ', '1', ' <= 1)')}", ALWAYS),
    "queues of queues": machine(
        "type t0 = bool", repeated("type t¶ = queue[1] of t§", 30), "var s: set of t30 = {}", "z -> z", ALWAYS
    ),
    "constants in order": machine("const c0 = 0", repeated("const c¶ = c§ + 1", 300), "z -> z", ALWAYS),
    "blank lines": machine(" \r\n" * 100_000, "z -> z", ALWAYS),
    "a cycle of imports": chain("{}.rebut", 'import "{}.rebut"', 2, 'import "1.rebut"\nnode A {}'),
    "a diamond of imports": chain("{}.rebut", 'import "{0}.rebut"\nimport "./{0}.rebut"', 40, "node A {}"),
}


@pytest.mark.parametrize("name", WITHIN_LIMITS)
def test_what_only_looks_exponential_is_answered(name, answer):
    assert answer(WITHIN_LIMITS[name]).verdict == "pass"


def test_a_script_too_deep_to_read_is_unknown(answer):
    data = '<datamodel><data id="x" expr="0"/></datamodel>'
    state = (
        f'<state id="a"><transition event="e" target="b" cond="{"x+" * 500}1 == 2"/></state><final id="b"/>'
    )
    report = answer(scxml(data + state), lambda names, root: api.reach(names[0], root=root))
    assert "machine.guard_undetermined" in {one.code for one in report.findings}


def test_a_small_log_may_be_packed_however_tightly(answer):
    packed = gzip.compress(b"case,action\n1,e\n" + b" " * 100_000)
    assert answer(TICKER | {"a.csv.gz": packed}, conform).counts["permitted"] == 1


@pytest.mark.parametrize(("times", "verdict"), [("123", "pass"), ("321", "refused")])
def test_only_a_trace_that_must_be_held_has_a_limit(times, verdict, answer, monkeypatch):
    monkeypatch.setattr(source, "MOST_EVENTS", 2)
    log = "case,action,time\n" + "".join(f"a,e,{time}\n" for time in times)
    assert answer(TICKER | {"a.csv": log}, conform).verdict == verdict


def test_a_message_quotes_only_the_ends_of_a_long_name(answer):
    (finding,) = answer(machine("z -> " + "ab" * 50_000)).findings
    assert len(finding.message) <= 1000 and finding.message.endswith("ab`.")


def test_a_misspelling_is_recognised_among_many_names(answer):
    (finding,) = answer(machine(repeated("state step_§", 300), "state shipped", "z -> shiped")).findings
    assert finding.fix == "Did you mean `shipped`?"


def test_a_long_queue_of_one_value_is_counted_exactly():
    assert ty.count(ty.Queue(100, ty.Int(0, 0))) == 101
