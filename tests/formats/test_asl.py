"""What a definition in the Amazon States Language is taken to do."""

import pytest

from answers import verdict
from rebut import api
from workflows import (
    CALLBACK,
    ENDS,
    catch,
    choice,
    each_item,
    fail,
    flow,
    parallel,
    retry,
    save,
    step,
    task,
    verdicts,
    wait,
)

PASS, FAIL, DOUBT, COVERED, NEVER = "pass", "fail", "inconclusive", "covered", "not-covered"
ALL = "States.ALL"


@pytest.fixture
def expect(tmp_path):
    def check(definition, claims):
        assert verdicts(save(tmp_path, definition), claims) == claims

    return check


def strikes(state, error):
    return f'received({state}_fails("{error}"))'


def test_a_choice_is_in_doubt_and_yet_goes_on(expect):
    definition = flow(A=step("C"), C=choice("X", "Y", Default="Z"), X=step("Z"), Y=step(), Z=step())
    claims = {"cover C": COVERED, "cover Y": DOUBT, "cover Z": DOUBT, "never Y": DOUBT, ENDS: PASS}
    expect(definition, claims | {"C precedes Z": PASS, "X precedes Z": DOUBT, "never Y after X": PASS})


def test_a_rule_is_read_only_after_those_before_it(tmp_path):
    file = save(tmp_path, flow(C=choice("X", "Y", "Z"), X=step(), Y=step(), Z=step()))
    told = repr(api.cover(file.name, "Y", root=tmp_path))
    assert [f"$.n NumericEquals {n}" in told for n in range(3)] == [True, True, False]


def test_a_choice_without_a_default_may_fail(expect):
    claim = "eventually succeeded tolerating 0"
    expect(flow(C=choice("X"), X=step()), {claim: DOUBT, ENDS: PASS})
    expect(flow(C=choice("X", Default="X"), X=step()), {claim: PASS})


def test_no_matching_rule_may_escape_a_catcher(expect):
    branch = flow(C=choice("X"), X=step())
    definition = flow(P=parallel(branch, Catch=[catch(ALL, then="H")]), H=step())
    expect(definition, {"never H tolerating 0": DOUBT, "never failed tolerating 0": DOUBT, ENDS: PASS})


def test_polling_need_not_end_unless_the_machine_times_out(expect):
    polling = flow(W=wait(1, "T"), T=task("C"), C=choice("Done", Default="W"), Done=step())
    expect(polling, {ENDS: DOUBT})
    expect(polling | {"TimeoutSeconds": 604800}, {ENDS: PASS})


def test_the_machine_s_timeout_passes_every_catcher(expect):
    definition = flow(T=task(Catch=[catch(ALL, then="H")]), H=step())
    expect(definition, {"never failed tolerating 0": PASS})
    claims = {"never failed tolerating 0": FAIL, "never H tolerating 0": PASS}
    expect(definition | {"TimeoutSeconds": 5}, claims)


def test_a_wait_does_not_surely_outrun_the_timeout(expect):
    expect(flow(W=wait(60, "X"), X=step()) | {"TimeoutSeconds": 5}, {"cover X": DOUBT, ENDS: PASS})
    claims = {"cover X": COVERED, "eventually X": DOUBT}
    expect(flow(W=wait(1, "X"), X=step()) | {"TimeoutSeconds": 60}, claims)


def test_no_deadline_is_met_for_want_of_a_clock(expect):
    expect(flow(W=wait(86400, "X"), X=step()), {"W leadsto X within 5s": DOUBT, "W leadsto X": PASS})


def test_a_long_wait_does_not_surely_win_a_race(expect):
    race = parallel(flow(S=wait(1, "F"), F=fail()), flow(L=wait(86400, "Late"), Late=step()))
    expect(flow(P=race), {"cover Late": DOUBT, "cover F": COVERED, "eventually failed": PASS})


def test_a_wait_ends_the_polling_beside_it(expect):
    polling = flow(S=wait(1, "C"), C=choice("Done", Default="S"), Done=step())
    expect(flow(P=parallel(polling, flow(L=wait(86400, "F"), F=fail()))), {"eventually failed": PASS})


@pytest.mark.parametrize(("times", "runs"), [(0, 1), (1, 2), (3, 4)])
def test_each_attempt_enters_the_task(expect, times, runs):
    claims = {f"at most {runs} T": PASS, f"at most {runs - 1} T": FAIL, ENDS: PASS}
    expect(flow(T=task(Retry=[retry("E", times=times)])), claims)


def test_retriers_count_apart_and_only_the_first_that_matches_is_asked(expect):
    definition = flow(T=task(Retry=[retry("A", times=0), retry("B", times=1), {"ErrorEquals": [ALL]}]))
    expect(
        definition,
        {"at most 5 T": PASS, "at most 4 T": FAIL, f"always {strikes('T', 'A')} implies failed": PASS},
    )


def test_a_new_visit_has_all_its_attempts(expect):
    inner = flow(T=task(Retry=[retry("E", times=1)]))
    expect(flow(P=parallel(inner, Retry=[retry("E", times=1)])), {"at most 4 T": PASS, "at most 3 T": FAIL})


@pytest.mark.parametrize("times", [99999999, "${Attempts}"])
def test_attempts_that_are_not_counted_are_in_doubt(expect, times):
    expect(flow(T=task(Retry=[retry(ALL, times=times)])), {"at most 30 T": DOUBT, ENDS: DOUBT})


def test_a_task_that_leads_to_itself_runs_again(expect):
    expect(flow(T=task(Catch=[catch("E", then="T")])), {"at most 3 T": FAIL, ENDS: FAIL})


def test_an_error_that_nothing_names_fails_the_execution(expect):
    definition = flow(T=task("X", Catch=[catch("E", then="H")]), H=step(), X=step())
    unnamed = f"always {strikes('T', 'any other error')} implies failed"
    expect(definition, {unnamed: PASS, "T leadsto H or X": FAIL, "T leadsto X tolerating 0": PASS})


@pytest.mark.parametrize(
    ("wanted", "error", "caught"),
    [
        (ALL, "any other error", COVERED),
        (ALL, "States.Timeout", COVERED),
        (ALL, "States.Runtime", NEVER),
        (ALL, "States.DataLimitExceeded", DOUBT),
        ("States.Runtime", "States.Runtime", NEVER),
        ("States.DataLimitExceeded", "States.DataLimitExceeded", COVERED),
        ("States.TaskFailed", "any other error", COVERED),
        ("States.TaskFailed", "States.Timeout", NEVER),
        ("States.Timeout", "States.HeartbeatTimeout", COVERED),
        ("States.HeartbeatTimeout", "States.Timeout", NEVER),
    ],
)
def test_what_a_catcher_takes(expect, wanted, error, caught):
    fields = {"Retry": [retry("States.DataLimitExceeded", times=0)], "Catch": [catch(wanted, then="H")]}
    expect(
        flow(T=task(HeartbeatSeconds=5, **fields), H=step()), {f"cover H and {strikes('T', error)}": caught}
    )


def test_a_shadowed_catcher_is_dead(tmp_path):
    catchers = [catch("States.TaskFailed", then="H"), catch("E", then="Late")]
    report = api.reach(
        save(tmp_path, flow(T=task(Catch=catchers), H=step(), Late=step())).name, root=tmp_path
    )
    found = {one.code: one.elements for one in report.findings}
    assert found["machine.unreachable_state"] == ("flow.Late",)
    assert "flow.T->Late" in found["machine.dead_transition"]


def test_only_a_state_that_reads_data_can_fail_on_it(expect):
    expect(flow(A=step(Result={"a": 1})), {"eventually succeeded": PASS})
    expect(flow(A=step(InputPath="$.a")), {"eventually succeeded": FAIL})


@pytest.mark.parametrize(
    ("fields", "ends"),
    [
        ({}, PASS),
        ({"Resource": "${ChargeFunctionArn}"}, PASS),
        ({"Resource": "${Worker}"}, DOUBT),
        ({"Resource": "${ChargeFunctionArn}", "Parameters": {"t.$": "$$.Task.Token"}}, FAIL),
        ({"Resource": CALLBACK}, FAIL),
        ({"Resource": CALLBACK, "HeartbeatSeconds": 5}, FAIL),
        ({"Resource": CALLBACK, "TimeoutSeconds": 5}, PASS),
        ({"Resource": "arn:aws:states:::states:startExecution.sync:2"}, FAIL),
        ({"Resource": "arn:aws:states:eu-west-1:1:activity:pack", "TimeoutSeconds": 5}, FAIL),
    ],
)
def test_a_reply_that_may_never_come(expect, fields, ends):
    expect(flow(T=task(**fields)), {ENDS: ends, "cover succeeded": COVERED})


def test_branches_interleave_and_join(expect):
    both = parallel(flow(A=task("B"), B=task()), flow(C=task("D"), D=task()), then="X")
    claims = {"cover A and D": COVERED, "B precedes D": FAIL, "B precedes X": PASS, "D precedes X": PASS}
    expect(flow(P=both, X=step()), claims | {ENDS: PASS})


def test_a_branch_that_fails_ends_its_siblings(expect):
    both = parallel(flow(A=task()), flow(B=step("C"), C=step()), Catch=[catch(ALL, then="H")])
    expect(flow(P=both, H=step()), {"B leadsto C": FAIL, "never C after H": PASS, "cover H": COVERED})


def test_a_branch_goes_on_while_another_loops(expect):
    looping = flow(A=task(Catch=[catch(ALL, then="W")]), W=wait(0, "A"))
    expect(
        flow(P=parallel(looping, flow(B=step("C"), C=step()))), {"eventually C or failed": PASS, ENDS: FAIL}
    )


@pytest.mark.parametrize(
    ("fields", "ours", "theirs"),
    [({"Error": "E"}, COVERED, NEVER), ({}, NEVER, COVERED), ({"ErrorPath": "$.e"}, DOUBT, DOUBT)],
)
def test_a_fail_state_reports_its_error_outwards(expect, fields, ours, theirs):
    inner = parallel(flow(F=fail(**fields)), Catch=[catch("E", then="Ours")])
    outer = parallel(flow(Q=inner, Ours=step()), Catch=[catch(ALL, then="Theirs")])
    claims = {"cover Ours tolerating 0": ours, "cover Theirs tolerating 0": theirs}
    expect(flow(P=outer, Theirs=step()), claims)


@pytest.mark.parametrize("at_once", [0, 1, 2])
def test_a_map_has_any_number_of_items(expect, at_once):
    definition = flow(M=each_item(flow(A=task("B"), B=task()), "X", MaxConcurrency=at_once), X=step())
    claims = {"A precedes X": FAIL, "at most 5 A": FAIL, "A precedes B": PASS, "cover B": COVERED}
    overlap = {"never A and B": PASS if at_once == 1 else DOUBT}
    expect(definition, claims | overlap | {"never X and (A or B)": PASS, ENDS: PASS})


def test_any_number_of_items_can_overlap(expect):
    items = flow(A=step("B"), B=step("C"), C=step("D"), D=step())
    expect(flow(M=each_item(items)), {"never A and B and C and D": DOUBT, "B precedes D": PASS})


def test_overlap_can_be_switched_off(tmp_path):
    file = save(tmp_path, flow(M=each_item(flow(A=step("B"), B=step()))))
    report = api.check(file.name, root=tmp_path, claim="never A and B", constants={"M_overlaps": "false"})
    assert report.verdict.value == PASS


def test_items_of_an_inner_map_overlap(expect):
    outer = each_item(flow(Inner=each_item(flow(A=step("B"), B=step()), "C"), C=step()), MaxConcurrency=1)
    expect(flow(Outer=outer), {"never A and B": DOUBT, "never A and C": PASS, ENDS: PASS})


def test_fairness_does_not_hide_a_map_that_is_always_empty_or_always_fails(expect):
    items = each_item(flow(A=task()), "M", Catch=[catch("E", then="M"), catch("Stop", then="F")])
    definition = flow(M=items, F=fail())
    expect(definition, {"eventually A tolerating 0": FAIL, "eventually fired(M_done) or F or failed": FAIL})


@pytest.mark.parametrize("fields", [{"Result": {"items": []}}, {"Output": "{% [1] %}"}])
def test_a_list_that_the_definition_writes_leaves_the_count_in_doubt(expect, fields):
    definition = flow(S=step("M", **fields), M=each_item(flow(A=task())))
    expect(definition, {"cover A": DOUBT, "at most 1 A": DOUBT, ENDS: PASS})


@pytest.mark.parametrize(("count", "survives"), [(0, NEVER), (2, DOUBT)])
def test_a_map_may_tolerate_failed_items(expect, count, survives):
    definition = flow(M=each_item(flow(F=fail()), "X", ToleratedFailureCount=count), X=step())
    expect(definition, {"cover X after F": survives, ENDS: PASS})


def test_a_distributed_map_may_hide_an_item_s_error(expect):
    items, catchers = flow(F=fail(Error="E")), [catch("E", then="H")]
    claim = "F leadsto H tolerating 0"
    expect(flow(M=each_item(items, Catch=catchers), H=step()), {claim: PASS})
    items["ProcessorConfig"] = {"Mode": "DISTRIBUTED"}
    expect(flow(M=each_item(items, Catch=catchers), H=step()), {claim: DOUBT})


def test_the_file_s_names_win_over_those_that_are_added(expect):
    definition = flow(
        T=task("failed", Retry=[retry("T")], Catch=[catch("Late", "error", then="T_retrying")]),
        failed=each_item(flow(unknown=step("Late"), Late=step()), "T_retries"),
        T_retrying=step(),
        T_retries=step(),
    )
    expect(definition, {"cover failed tolerating 0": COVERED, "cover Late": COVERED, "at most 4 T": PASS})


@pytest.mark.parametrize(
    ("step_", "ends"),
    [
        ('a -> b { x = unknown("u") }', PASS),
        ('a -> b when unknown("u")', DOUBT),
        ('a -> b { x = unknown("u"); choose y: bool where x }', DOUBT),
    ],
)
def test_doubt_in_a_body_alone_does_not_disable_a_step(step_, ends):
    design = f"machine M {{ var x: bool = false; initial state a; final state b; {step_} }}"
    assert verdict(design, "eventually b") == ends
