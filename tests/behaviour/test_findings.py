"""What the findings about a machine say, beyond their verdict."""

import pytest

from rebut import api
from rebut.behaviour.table import CHECKS
from rebut.lang.parser import parse_property


def finding(report, code):
    (found,) = [one for one in report.findings if one.code == code]
    return found


def codes(report):
    return {one.code for one in report.findings}


def test_a_failed_claim_names_the_conjunct_the_binding_and_the_writers():
    report = api.check(
        source="""machine M {
          var stock: array[0..1] of 0..2 = 0
          action add(i: 0..1) when i == 1 and stock[i] < 2 { stock[i] += 1 }
          claim C: always all(stock[i] >= 0 and stock[i] < 2 for i in 0..1)
        }"""
    )
    refuted = finding(report, "claim.refuted")
    assert refuted.because == (
        "`stock[i] < 2` is false for i = 1",
        "stock[1] = 2, written by step 1 (add(1)) and 2 (add(1))",
    )
    assert (refuted.elements, refuted.location) == (("M.add",), "<source>:3")


def test_a_claim_with_for_names_the_binding_that_fails():
    source = (
        "machine M { var n: 0..2 = 0; action up when n < 1 { n += 1 }; claim C for k in 1..2: never n == k }"
    )
    assert "(for k = 1)" in finding(api.check(source=source), "claim.refuted").message


def test_a_deadlock_says_what_blocks_each_transition():
    report = api.reach(
        source="""system S {
          sync event meet
          channel inbox: queue[1] of bool
          machine A { initial state a; state b; greet: a -> b on meet }
          machine B {
            var n: 0..1 = 0
            fault crash
            initial state p
            state q
            q -> p on meet
            read: p -> q on inbox(v)
            count: p -> q when n >= 0 and n > 0
            expire: p -> q after 3 when n == 1
            action die on crash { }
          }
        }"""
    )
    assert finding(report, "machine.deadlock").because == (
        "A.greet: `meet` needs every machine that names it",
        "B.read: the channel `inbox` is empty",
        "B.count: `n > 0` is false, with B.n = 0",
        "B.expire: its timer has lapsed",
        "B.die: `B.crash` is a fault, and so no way out",
    )
    assert finding(report, "machine.dead_sync").elements == ("S.meet",)


@pytest.mark.parametrize(
    ("ending", "stuck"),
    [
        ("state end", True),
        ("final state end", False),
        ("idle state end", False),
        ("idle state end { state inner }", False),
        ("state end; final when end", False),
        ("state end { final state inner }", True),
        ("parallel end { state one { final state x }; state two { idle state y } }", False),
        ("parallel end { state one { final state x }; state two { state y } }", True),
        ("parallel end { state one { final state x } }; end -> a on done(end) when false", True),
        ("parallel end { state one { final state x }; idle state two }; end -> a on done(end)", False),
    ],
)
def test_only_a_declared_ending_excuses_a_deadlock(ending, stuck):
    report = api.reach(source=f"machine M {{ initial state a; {ending}; a -> end }}")
    assert ("machine.deadlock" in codes(report)) == stuck


def test_the_instances_of_one_machine_share_one_deadlock():
    source = """system S { var taken: bool = false
      machine W[i: 0..2] { initial state a; final state b; a -> b when not taken { taken = true } } }"""
    assert "3 deadlocked configurations" in finding(api.reach(source=source), "machine.deadlock").message


@pytest.mark.parametrize(
    ("extra", "trapped"),
    [("", True), ("c -> a on crash", True), ("c -> a on go", False), ("claim R: recovery c", False)],
)
def test_a_trap_has_no_way_out_but_a_fault(extra, trapped):
    source = (
        f"machine M {{ event go; fault crash; initial state a; state b, c; a -> b; b -> c; c -> b; {extra} }}"
    )
    assert ("machine.trap" in codes(api.reach(source=source))) == trapped


def test_a_trap_includes_what_only_a_doubtful_step_gets_to():
    source = """machine M {
      initial state a; state b, c
      a -> b; b -> b; b -> c when unknown("ready"); c -> b
    }"""
    assert finding(api.reach(source=source), "machine.trap").elements == ("M.b", "M.c")


def test_the_states_that_urgent_steps_start_in_count_as_initial():
    source = (
        "machine M { initial state pick; state a, b; urgent pick -> a; urgent pick -> b; a -> b; b -> a }"
    )
    assert "machine.trap" not in codes(api.reach(source=source))


def test_a_dead_end_behind_an_unknown_is_named_but_not_claimed():
    source = 'machine M { initial state a; state limbo; a -> a; a -> limbo when unknown("g") }'
    report = api.reach(source=source)
    assert codes(report) == {"machine.guard_undetermined"}
    assert report.findings[0].because == ("a doubtful run gets stuck in limbo",)


def test_an_urgent_cycle_is_a_livelock_and_a_tie_is_a_note():
    source = """machine M { event e; initial state a; state b, c
      a -> b on e; a -> c on e; urgent b -> c; urgent c -> b }"""
    report = api.reach(source=source)
    assert finding(report, "machine.livelock").witness.loop_from == 1
    assert finding(report, "machine.choice").elements == ("M.a->b", "M.a->c")
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("n = 4", "`n` leaves its range 0..3"),
        ("n -= 1", "`n` leaves its range 0..3: it would be -1"),
        ("cells[n + 2] = true", "`n + 2` leaves its range 0..1: it would be 2"),
        ("n = 3 // n", "`n` is zero, and is used as a divisor"),
        ("maybe += 1", "`maybe` is none"),
        ("line.pop()", "`line` is empty"),
        ("line.append(true); line.append(true)", "`line` is full"),
        ("send wire(true); send wire(true)", "the channel `wire` is full"),
    ],
)
def test_a_range_error_ends_its_run_and_withholds_every_pass(statement, error):
    report = api.check(
        source=f"""machine M {{
          var n: 0..3 = 0; var cells: array[0..1] of bool = false; var maybe: 0..3? = none
          var line: queue[1] of bool = []; channel wire: queue[1] of bool
          initial state a; state b, c
          a -> b
          b -> c {{ {statement} }}
          claim C: never c
        }}"""
    )
    assert [step.error for step in finding(report, "machine.range").witness.steps] == ["", error]
    assert (report.verdict, report.claims[0].verdict) == ("fail", "inconclusive")


def test_a_claim_that_has_no_value_somewhere_does_not_pass():
    source = "machine M { var n: 0..1 = 1; action down { n = 0 }; claim C: always 1 // n >= 0 }"
    report = api.check(source=source)
    assert report.claims[0].verdict == "inconclusive"
    assert "has no value" in finding(report, "machine.range").message


def test_an_unfair_lasso_comes_with_the_weakest_assumption_that_mends_the_claim():
    source = """machine M { event ack; initial state trying; state waiting, sent; final state done
      trying -> waiting; waiting -> trying; succeed: trying -> sent; sent -> done on ack
      claim C: eventually done %s }"""
    (operation,) = finding(api.check(source=source % ""), "claim.refuted").missing[-1].ops
    assert operation.text == "assume strongly fair succeed\nassume fair ack"
    assert api.check(source=source % f"\n{operation.text}").verdict == "pass"


def test_a_known_failure_is_reported_and_a_stale_mark_is_too():
    source = 'machine M { initial state a; state b; a -> b; claim K known "later": never %s }'
    failing, holding = api.check(source=source % "b"), api.check(source=source % "a and b")
    assert (failing.verdict, failing.claims[0].verdict, failing.claims[0].known) == ("pass", "fail", "later")
    assert codes(holding) == {"claim.known_holds"}


def test_prose_is_never_counted_as_checked():
    assert api.check(source='machine M { state a; claim P "People are kind" }').verdict == "inconclusive"


def test_a_search_that_blows_up_names_the_timer():
    source = """machine M { event poke; initial state a; state b
      a -> b after 1ms; nap: b -> a after 1d; action ignore on poke { } }"""
    (missing,) = finding(api.reach(source=source, max_states=500), "search.incomplete").missing
    assert "timer of nap" in missing.requirement


def test_a_witness_merges_ticks_and_says_how_it_started():
    source = """machine M { event poke; var lucky: bool = any; initial state a; state b, c
      action ignore on poke { }; a -> b after 90s when lucky; b -> c after 1s }"""
    witness = api.cover(source=source, expr="b").claims[0].witness
    assert [(step.step, step.elapsed) for step in witness.steps] == [("time", "90s"), ("a->b", "")]
    assert witness.initial.values == {"lucky": True}


def test_a_verdict_under_a_bound_says_so():
    source = "machine M { var token: bound 0..3 = 0; action grow { token += 1 }; claim C: always token >= 0 }"
    assert api.check(source=source).claims[0].assumes == ("token up to 3",)


def test_extend_adds_to_a_machine_of_another_file(tmp_path):
    (tmp_path / "a.rebut").write_text(
        "system S { machine W { event e; initial state a; state b; a -> b on e } }"
    )
    (tmp_path / "b.rebut").write_text("extend W { assume fair e; claim C: eventually b }")
    assert api.check(".", root=tmp_path).verdict == "pass"


def test_every_property_of_the_grammar_has_a_row():
    """A pattern that is added to the grammar fails here until the table can judge it."""
    from rebut.lang.syntax.generating import lark_parser

    patterns = [rule for rule in lark_parser().rules if rule.origin.name == "pattern"]
    keywords = {next(s.name for s in rule.expansion if s.is_term).lower() for rule in patterns}
    judged_elsewhere = {"external", "refines", "equivalent"}
    assert keywords - judged_elsewhere == {kind.split()[0] for kind in CHECKS}
    assert parse_property("at most 1 a", "f").kind in CHECKS


@pytest.mark.parametrize(("claim", "warned"), [("n <= 2", True), ("n != 5", True), ("n >= 0", False)])
def test_a_claim_that_only_a_higher_bound_could_break_gets_a_warning(claim, warned):
    source = f"machine M {{ var n: bound 0..2 = 0; action up {{ n += 1 }}; claim C: always {claim} }}"
    assert ("claim.past_the_bound" in codes(api.check(source=source))) == warned


def test_a_pass_shows_the_transitions_that_never_fired():
    source = """machine M { event charge; var declined: bool = false; initial state unpaid; final state paid
      unpaid -> paid on charge; action decline on charge { declined = true }; claim C: never declined }"""
    assert api.check(source=source).machines[0].never_fired == ("decline",)


def test_a_timer_of_length_zero_that_restarts_itself_is_a_livelock():
    assert "machine.livelock" in codes(api.reach(source="machine M { state a; a -> a after 0 }"))


def test_starting_a_bound_counter_anywhere_states_the_bound():
    source = (
        "machine M { var n: bound 0..3 = any; action down when n > 0 { n -= 1 }; claim C: always n >= 0 }"
    )
    assert api.check(source=source).claims[0].assumes == ("n up to 3",)


def test_a_witness_shows_what_the_first_entry_chose():
    source = "machine M { var n: 0..2 = 0; state a { entry { choose k: 0..2; n = k } } }"
    assert api.cover(source=source, expr="n == 2").claims[0].witness.initial.values == {"n": 2}


def test_prose_about_a_variable_covers_the_traces_that_write_it(tmp_path):
    source = """machine M { var n: 0..1 = 0; event set, look
      action write on set { n = 1 }; action read on look { }; claim P "n is audited" about n }"""
    traces = '{"id": "1", "trace": [{"action": "set"}]}\n{"id": "2", "trace": [{"action": "look"}]}'
    (tmp_path / "log.jsonl").write_text(traces)
    report = api.conform(source=source, oracle="log.jsonl", root=tmp_path)
    assert [record.verdict for record in report.records] == ["unknown", "permitted"]
