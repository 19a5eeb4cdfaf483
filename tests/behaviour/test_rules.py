"""What may be claimed, row by row. In each test a careless checker would give another answer."""

import pytest

from answers import checked, codes, verdict
from rebut import api

MAYBE = 'unknown("u")'
COUNTER = "machine M { var n: 0..9 = 0; action count when n < 9 { n += 1 }; final when n == 9 }"


def machine(*members):
    return f"machine M {{ event e; fault f; initial state a; state b, c; {'; '.join(members)} }}"


def modality(design, claim, **options):
    [result] = checked(design, claim, **options).claims
    assert result.verdict.value == "fail"
    return result.modality


ONLY_IN_DOUBT = {
    "its own guard": machine(f"a -> c when {MAYBE}"),
    "an earlier step": machine(f"a -> b when {MAYBE}", "b -> c"),
    "priority": machine(
        "var x: bool = false",
        f"a -> b on e when {MAYBE}",
        "action mark on e when a { x = true }",
        "a -> c when x",
    ),
    "urgency": machine(f"urgent a -> b when {MAYBE}", "a -> c"),
    "a lapse": machine(f"a -> b after 1 when {MAYBE}", "a -> c after 2"),
}


class TestSomethingCanHappen:
    @pytest.mark.parametrize("design", ONLY_IN_DOUBT.values(), ids=ONLY_IN_DOUBT)
    def test_not_through_a_doubtful_step(self, design):
        assert verdict(design, "cover c") == "inconclusive"

    def test_the_witness_is_the_longer_run_that_is_sure(self):
        [result] = checked(machine(f"a -> c when {MAYBE}", "a -> b", "b -> c"), "cover c").claims
        assert [step.step for step in result.witness.steps] == ["a->b", "b->c"]

    def test_an_unknown_that_does_not_matter_casts_no_doubt(self):
        assert verdict(machine(f"a -> c when {MAYBE} or a"), "cover c") == "covered"

    def test_what_a_search_saw_before_it_was_cut_is_real(self):
        assert verdict(COUNTER, "never n == 2", max_states=4) == "fail"


class TestSomethingNeverHappens:
    @pytest.mark.parametrize("design", ONLY_IN_DOUBT.values(), ids=ONLY_IN_DOUBT)
    def test_not_if_a_doubtful_step_gets_there(self, design):
        assert verdict(design, "never c") == "inconclusive"
        unreachable = [f for f in api.reach(source=design).findings if f.code == "machine.unreachable_state"]
        assert not any("M.c" in finding.elements for finding in unreachable)

    @pytest.mark.parametrize("claim", ["never n == 8", "cover n == 8", "n == 9 precedes n == 8"])
    def test_not_from_part_of_the_space(self, claim):
        assert verdict(COUNTER, claim, max_states=4) == "inconclusive"

    def test_no_list_of_dead_elements_comes_from_part_of_the_space(self):
        assert codes(api.reach(source=machine("a -> b", "b -> c"), max_states=2)) == ["search.incomplete"]

    def test_not_if_a_run_ended_in_an_error(self):
        design = machine("var n: 0..0 = 0", "a -> b { n += 1 }", "b -> c")
        assert verdict(design, "never c") == "inconclusive"


class TestSomethingIsStuck:
    @pytest.mark.parametrize(("loop", "code"), [("", "machine.deadlock"), ("c -> c", "machine.trap")])
    @pytest.mark.parametrize(
        ("way_in", "way_out", "stuck"),
        [
            ("", "when false", True),
            ("on f", "on f", True),
            (f"when {MAYBE}", "when false", False),
            ("", "on e", False),
            ("", f"when {MAYBE}", False),
        ],
    )
    def test_it_takes_a_sure_way_in_and_no_way_out_but_a_fault(self, way_in, way_out, stuck, loop, code):
        design = machine("a -> b", "b -> a", f"b -> c {way_in}", f"c -> a {way_out}", loop)
        assert (code in codes(api.reach(source=design))) == stuck
        assert verdict(design, "recovery a") == ("fail" if stuck else "inconclusive")


class TestItRecovers:
    @pytest.mark.parametrize(
        ("way_back", "assumption", "expected"),
        [
            ("", "", "pass"),
            ("after 5", "", "pass"),
            ("on e", "", "inconclusive"),
            ("on e", "assume available e", "pass"),
            ("on e", "assume fair e", "pass"),
            (f"on e when {MAYBE}", "assume available e", "inconclusive"),
        ],
    )
    def test_only_on_own_steps_and_available_events(self, way_back, assumption, expected):
        assert verdict(machine("a -> b", f"b -> a {way_back}", assumption), "recovery a") == expected

    def test_the_event_is_named_when_it_is_missing_and_when_it_is_assumed(self):
        design = machine("a -> b", "b -> a on e")
        assert "`e`" in checked(design, "recovery a").findings[0].missing[0].requirement
        assert api.recovery(source=design, expr="a", assume="e").claims[0].assumes == ("available e",)

    def test_not_from_part_of_the_space(self):
        design = COUNTER.replace("final when n == 9", "action reset when n < 9 { n = 0 }")
        assert verdict(design, "recovery n == 0", max_states=4) == "inconclusive"

    def test_a_fault_cannot_be_assumed(self):
        report = api.recovery(source=machine("a -> b", "b -> a on f"), expr="a", assume="f")
        assert report.verdict.value == "refused"


class TestItMustHappen:
    @pytest.mark.parametrize(("assumption", "expected"), [("available", "fail"), ("fair", "pass")])
    def test_a_run_may_stop_unless_the_event_is_fair(self, assumption, expected):
        assert verdict(machine("a -> c on e", f"assume {assumption} e"), "eventually c") == expected

    def test_a_doubtful_step_may_be_taken(self):
        assert verdict(machine("a -> c", f"a -> b when {MAYBE}"), "eventually c") == "inconclusive"

    def test_a_doubtful_step_never_counts_as_enabled(self):
        design = machine("a -> a", f"go: a -> c when {MAYBE}", "assume strongly fair go")
        assert verdict(design, "eventually c") == "inconclusive"

    def test_a_failure_is_guaranteed_only_if_no_run_might_avoid_it(self):
        assert modality(machine("a -> c"), "never c") == "guaranteed"
        assert modality(machine("a -> c", f"a -> b when {MAYBE}"), "never c") is None

    def test_nor_is_it_guaranteed_from_part_of_the_space(self):
        design = machine("var n: int = 0", "a -> c", "a -> a { n += 1 }")
        assert modality(design, "never c", max_states=5) is None

    def test_no_fairness_can_make_a_fault_strike(self):
        design = machine("go: a -> c on f", "assume fair go")
        assert api.check(source=design, claim="eventually c").verdict.value == "refused"


class TestItNeedNotHappen:
    def test_a_run_does_not_stop_where_a_doubtful_step_may_be_enabled(self):
        assert verdict(machine(f"a -> c when {MAYBE}"), "eventually c") == "inconclusive"

    def test_a_cycle_through_a_doubtful_step_refutes_nothing(self):
        design = machine("a -> b", f"b -> a when {MAYBE}", "b -> c")
        assert verdict(design, "eventually c") == "inconclusive"

    def test_a_cycle_that_is_fair_either_way_refutes(self):
        design = machine("a -> b", "b -> a", f"go: a -> c when {MAYBE}", "assume fair go")
        assert verdict(design, "eventually c") == "fail"

    @pytest.mark.parametrize("trigger", ["e", "f"])
    def test_a_failure_is_potential_if_a_run_may_stop_short_of_it(self, trigger):
        assert modality(machine(f"a -> c on {trigger}"), "never c") == "potential"

    def test_but_not_if_only_an_unfair_run_avoids_it(self):
        assert modality(machine("a -> a", "go: a -> c", "assume fair go"), "never c") == "guaranteed"


def test_cut_sets_are_withheld_if_one_is_in_doubt():
    design = machine("fault g", "a -> c on f", "a -> c on g when {}")
    assert checked(design.replace("{}", "true"), "never c").claims[0].cut_sets == (("f",), ("g",))
    assert checked(design.replace("{}", MAYBE), "never c").claims[0].cut_sets == ()
