def lines(rebut, *arguments):
    return rebut(*arguments, "--text").stdout.split("\n")


def test_a_fault_in_an_argument_is_underlined_in_it(rebut):
    assert lines(rebut, "cover", "work_run.rebut", " done and chargs == 1")[:4] == [
        "error[lang.unknown_name]: `chargs` is not declared.",
        "  --> <expr>:1:10",
        "  1 | done and chargs == 1",
        "    |          ^^^^^^",
    ]


def test_a_finding_in_a_patch_shows_the_line_of_its_operation(rebut):
    shown = lines(rebut, "propose", "chat.rebut", "--patch", "chat_token.patch.json")
    assert shown[shown.index("  --> <op 1>:3") + 1].startswith("  3 | effect emit realtime_connect")


def test_an_id_is_said_once_and_a_question_has_none(rebut):
    assert lines(rebut, "check", "work_run.rebut")[0].count("ONCE") == 1
    assert "] INV-AUTH-1: Anyone" in lines(rebut, "check", "orders.rebut")[0]
    asked = lines(rebut, "check", "work_run.rebut", "--claim", "eventually done")
    assert asked[0].startswith("error[claim.refuted]: `eventually done` fails")
    assert "fail  claim" not in asked


def test_claims_with_nothing_to_note_share_a_line(rebut):
    shown = lines(rebut, "check", "orders.rebut")
    assert "pass  INV-GRAPH-1, INV-GRAPH-2, INV-GRAPH-3" in shown
    assert "fail  INV-DATA-3  known: only a warning" in shown
