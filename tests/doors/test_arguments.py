import pytest

from rebut.calls import listed
from rebut.report.refusals import Refusal
from rebut_mcp.tools import Cover, ProposePatch, Recovery


def complaints(arguments, **given):
    with pytest.raises(Refusal) as refusal:
        arguments.read(given)
    return str(refusal.value).splitlines()


def test_every_mistake_is_named_at_once():
    assert complaints(Cover, exp="done", max_states=[3]) == [
        "The argument `max_states` is wrong: Input should be a valid integer.",
        "The argument `expr` is required.",
        "There is no argument `exp`. Did you mean `expr`?",
    ]


def test_an_argument_that_is_like_none_gets_them_all():
    (complaint,) = complaints(Cover, expr="done", design="machine M {}")
    assert all(name in complaint for name in Cover.model_fields)


def test_a_misspelt_key_of_an_operation_is_an_error():
    ops = [{"op": "add", "target": "chat", "txt": "node A"}]
    assert complaints(ProposePatch, ops=ops) == ["There is no argument `txt`. Did you mean `text`?"]


@pytest.mark.parametrize("name", ["root", "progress"])
def test_a_client_cannot_give_the_servers_own_keywords(name):
    assert f"no argument `{name}`" in complaints(Cover, expr="done", **{name: "x"})[0]


def test_a_constant_of_the_wrong_type_is_one_mistake():
    assert complaints(Cover, expr="done", constants={"N": 2.5}) == [
        "The argument `constants.N` is wrong: Input should be an integer, a boolean or an expression."
    ]


def test_an_empty_argument_is_left_out_unless_it_is_the_design():
    beside_a_path = Cover.read({"expr": "done", "path": "a.rebut", "source": "", "machine": ""})
    assert (beside_a_path.source, beside_a_path.machine) == (None, None)
    alone = Cover.read({"expr": "done", "path": "", "source": ""})
    assert (alone.path, alone.source) == (None, "")


def test_a_timeout_is_finite():
    assert "finite" in complaints(Cover, expr="done", timeout="inf")[0]


@pytest.mark.parametrize("assume", [["a", "b"], '["a", "b"]', "a, b"])
def test_a_list_is_read_however_a_client_sends_it(assume):
    read = Recovery.read({"expr": "[1]", "assume": assume, "timeout": None, "constants": '{"N": 3}'})
    assert (read.expr, read.assume, read.timeout, read.constants) == ("[1]", ["a", "b"], 40, {"N": 3})


def test_commas_in_brackets_and_quotes_do_not_divide_a_list():
    assert listed('a, put(1, {2, 3}),"x, (y", T[0].go,') == ("a", "put(1, {2, 3})", '"x, (y"', "T[0].go")
