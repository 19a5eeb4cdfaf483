"""SCXML: what is followed exactly, what is in doubt, and what is refused."""

from xml.sax.saxutils import quoteattr

import pytest

from accounting import account
from rebut import api
from rebut.formats.charts import phrases
from rebut.formats.scxml.syntax import parse
from rebut.formats.scxml.values import Translator, Value
from rebut.model import expressions as e
from statecharts import FIXTURES, simulated, states_of, transition_lines

DOOR = FIXTURES / "scxml" / "door.scxml"
ENDS = '<final id="yes"/><final id="no"/>'


@pytest.fixture
def chart(tmp_path):
    def write(body, attributes=""):
        file = tmp_path / "chart.scxml"
        file.write_text(f'<scxml xmlns="http://www.w3.org/2005/07/scxml" {attributes}>\n{body}\n</scxml>')
        return file

    return write


def ending(file, *inputs):
    """The last states, or `doubt`."""
    report = simulated(file, inputs, max_states=300)
    assert report.verdict in ("pass", "inconclusive"), report.findings
    if report.verdict == "inconclusive":
        return "doubt"
    assert not any(moment.outcomes for moment in (report.initial, *report.steps))
    return " ".join(sorted(states_of(report)[-1]))


def asking(cond, entry="", **data):
    """A chart that ends in `yes` or `no`, as `cond` says."""
    given = ""
    for name, expr in data.items():
        given += f'<data id="{name}" expr={quoteattr(expr)}/>' if expr else f'<data id="{name}"/>'
    return f"""<datamodel>{given}</datamodel>
        <state id="s"><onentry>{entry}</onentry>
        <transition cond={quoteattr(cond)} target="yes"/><transition target="no"/></state>{ENDS}"""


def test_findings_stand_in_the_original_file():
    report = api.reach(DOOR.name, root=DOOR.parent)
    found = [(one.code, one.location) for one in report.findings]
    assert found == [("machine.deadlock", "door.scxml:21"), ("import.assumed", "door.scxml:17")]
    assert account(DOOR, transition_lines(DOOR)) == {"walked": 4}


@pytest.mark.parametrize(
    ("inputs", "state"),
    [
        (["code.wrong"] * 2, "locked"),
        (["code.wrong"] * 3, "jammed"),
        (["codex"] * 3, "locked"),
        (["code.right.again", "4s"], "open"),
        (["code.right", "5s"], "locked"),
        (["code.right", "4s", "push", "code.right", "4s"], "open"),
    ],
)
def test_the_door_matches_by_prefix_and_relocks_in_time(inputs, state):
    assert ending(DOOR, *inputs) == state


@pytest.mark.parametrize(
    ("cond", "answer"),
    [
        ("minus % 2 === -1", "yes"),
        ("7 % 4 == 3 && -minus * 2 - 1 == 13", "yes"),
        ("minus / 2 == -3", "doubt"),
        ("minus % zero == 0", "doubt"),
        ("minus", "yes"),
        ("zero || ''", "no"),
        ("!zero == true", "yes"),
        ("(zero || minus) === true", "doubt"),
        ("3 > 2 > 1", "doubt"),
        ("word === 'yes' && word != 'no' && word", "yes"),
        ("zero === ''", "no"),
        ("zero == ''", "doubt"),
        ("word + 1 == 'yes1'", "doubt"),
        ("unset + 1 < 5 || unset + 1 >= 5 || unset", "no"),
        ("unset === undefined", "yes"),
        ("unset + 1 === unset + 1", "doubt"),
        ("(zero ? 1 : 2) == 2", "yes"),
        ("In('s') && !In('yes') && !In('nowhere')", "yes"),
        ("zero && _event.data.ready", "no"),
        ("missing.field || true", "doubt"),
        ("zero < 0.5", "doubt"),
        ("010 == 10", "doubt"),
        ("9007199254740993 == 9007199254740992", "doubt"),
        ("--zero < 0", "yes"),
        ("zero++ == 0", "doubt"),
    ],
)
def test_a_condition_is_javascripts_or_unknown(chart, cond, answer):
    assert ending(chart(asking(cond, minus="-7", zero="0", word="'yes'", unset=""))) == answer


@pytest.mark.parametrize(
    ("entry", "answer"),
    [
        ("<script>n = 2</script>", "doubt"),
        ("<script>other = 2</script>", "yes"),
        ("<script>fromTheHost()</script>", "doubt"),
        ("<script>this['n'] = 2</script>", "doubt"),
        ('<script src="lib.js"/>', "doubt"),
        ('<log expr="n++"/>', "doubt"),
        ("<log expr=\"'n = ' + n + JSON.stringify(n)\"/>", "yes"),
        ('<assign location="n" expr="_event.data"/>', "doubt"),
        ('<assign location="n" expr="true"/>', "doubt"),
        ('<foreach array="[1]" item="i"><assign location="n" expr="2"/></foreach>', "doubt"),
        ('<x:bump xmlns:x="urn:x"/>', "doubt"),
        ('<x:editorinfo xmlns:x="urn:x"/>', "yes"),
        ('<assign location="n" expr="2"/><log expr="a.b"/><assign location="n" expr="1"/>', "doubt"),
        (
            '<if cond="n"><log expr="a.b"/></if><assign location="n" expr="2"/>',
            "doubt",
        ),
        (
            '<log expr="a.b"/></onentry><onentry><assign location="n" expr="2"/>',
            "no",
        ),
    ],
)
def test_unread_code_puts_in_doubt_what_it_may_change_or_cut_off(chart, entry, answer):
    assert ending(chart(asking("n === 1", entry, n="1", other="0"))) == answer


@pytest.mark.parametrize(
    ("inside", "answer"),
    [
        ('<onentry><assign location="undeclared" expr="1"/></onentry>', "doubt"),
        ('<transition event="go" cond="a.b"/>', "doubt"),
        ('<onentry><log expr="1"/></onentry>', "s"),
    ],
)
def test_an_error_comes_only_from_what_may_fail(chart, inside, answer):
    file = chart(f'<state id="s">{inside}<transition event="error.execution" target="no"/></state>{ENDS}')
    assert ending(file) == answer
    verdict = api.cover(file.name, "no", root=file.parent).verdict
    assert verdict == ("inconclusive" if answer == "doubt" else "not-covered")


@pytest.mark.parametrize(("binding", "answer"), [("early", "yes"), ("late", "no")])
def test_late_data_has_no_value_until_its_state_is_entered(chart, binding, answer):
    later = '<state id="later"><datamodel><data id="n" expr="1"/></datamodel></state>'
    assert ending(chart(asking("n == 1") + later, f'binding="{binding}"')) == answer


def test_late_data_is_bound_once(chart):
    body = """<state id="s"><datamodel><data id="n" expr="0"/></datamodel>
        <transition cond="n == 2" target="yes"/>
        <transition event="go" target="s"><assign location="n" expr="n + 1"/></transition></state>"""
    assert ending(chart(body + ENDS, 'binding="late"'), "go", "go") == "yes"


def in_turn(entry, *events):
    """A chart that ends in `yes` only if exactly these events come, in this order. Taking `b` raises `c`."""
    replies = {"b": '<raise event="c"/>'}
    steps = "".join(
        f'<state id="s{n}"><transition event="{event}" target="s{n + 1}">'
        f"{replies.get(event, '')}</transition></state>"
        for n, event in enumerate(events)
    )
    last = f'<state id="s{len(events)}"><transition target="yes"/></state>'
    around = f'<onentry>{entry}</onentry><transition event="*" target="no"/>'
    return f'<state id="all">{around}{steps}{last}</state>{ENDS}'


def test_sent_events_wait_until_the_internal_queue_is_empty(chart):
    entry = '<send event="x"/><send event="b"/><send event="y"/><raise event="b"/>'
    assert ending(chart(in_turn(entry, "b", "c", "x", "b", "c", "y"))) == "yes"


def test_delayed_events_come_by_time_and_then_in_order(chart):
    entry = """<send event="z" delay="2s"/><send event="b" delay=".5s"/><send event="y" delayexpr="'500ms'"/>
        <send id="off" event="x" delay="1s"/><cancel sendid="off"/>"""
    file = chart(in_turn(entry, "b", "c", "y", "z"))
    assert (ending(file, "1999ms"), ending(file, "2s")) == ("s3", "yes")


def test_a_delay_that_outlives_its_state_is_not_forgotten(chart):
    file = chart(f"""<state id="idle"><transition event="go" target="waiting"/></state>
        <state id="waiting"><onentry><send event="late" delay="1s"/></onentry>
          <transition event="late" target="idle"/><transition event="answer" target="served"/></state>
        <state id="served"><transition event="late" target="no"/></state>{ENDS}""")
    assert (ending(file, "go", "1s"), ending(file, "go", "answer", "1s")) == ("idle", "doubt")
    assert api.check(file.name, claim="never no", root=file.parent).verdict == "inconclusive"


def test_the_steps_that_deliver_are_never_called_dead(chart):
    file = chart("""<state id="red"><onentry><send event="tick" delay="1s"/></onentry>
          <transition event="tick" target="green"/></state>
        <state id="green"><transition event="stop" target="red"/></state>""")
    assert [one.code for one in api.reach(file.name, root=file.parent).findings] == ["import.assumed"]


def test_a_region_that_targets_itself_leaves_its_parallel_state(chart):
    body = """<datamodel><data id="n" expr="0"/></datamodel>
        <parallel id="p"><onexit><assign location="n" expr="1"/></onexit>
          <state id="a"><transition event="go" target="a"/></state>
          <state id="b"><transition cond="n == 1" target="yes"/></state></parallel>"""
    assert ending(chart(body + ENDS), "go") == "yes"


def test_data_and_strings_may_share_a_name_with_a_state(chart):
    assert ending(chart(asking("s == 'no' && yes == 1", s="'no'", yes="1"))) == "yes"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('<invoke src="child.scxml"/>', "`<invoke>` is not supported"),
        ('<transition event="e" target="nowhere"/>', "no state `nowhere`"),
        ('<transition event="e" condition="false" target="s"/>', "no attribute `condition`"),
        ('<transition event="e" type="local"/>', "cannot be `local`"),
        ("<onEntry/>", "cannot stand in `<state>`"),
        ('<state id="s"/>', "already on line 2"),
        ('<onentry><send eventexpr="name"/></onentry>', "`eventexpr`"),
        ('<onentry><send event="t" delay="soon"/></onentry>', "`soon`"),
        ('<onentry><cancel sendidexpr="id"/></onentry>', "`sendidexpr`"),
        ('<onentry><foreach array="a" item="i"><raise event="t"/></foreach></onentry>', "inside `<foreach>`"),
        ('<initial><transition target="s"/></initial><state id="in"/>', "not inside"),
        (
            '<parallel><transition><raise event="t"/></transition><state/>'
            '<state><transition><raise event="t"/></transition></state></parallel>',
            "both run content",
        ),
        (
            '<history id="h" type="deep"/><state><onexit><raise event="t"/></onexit>'
            '<state><transition event="e" target="h"/></state></state>',
            "past an `<onexit>`",
        ),
        ("<onentry><assign/></onentry>", "needs `location`"),
    ],
)
def test_what_would_be_misread_is_refused_by_name_and_line(chart, line, cause):
    file = chart(f'<state id="s"><transition event="t"/>\n{line}\n</state>')
    report = api.reach(file.name, root=file.parent)
    assert report.verdict == "refused"
    assert cause in report.findings[0].message
    assert report.findings[0].location.startswith("chart.scxml:3:")


def test_operators_are_plain_text_and_not_the_parsers_tokens():
    translator = Translator({"n": Value("number", phrases.name("n"))}, {}, str, phrases.FALSE)
    parts = [repr(part) for part in e.walk(translator.truth(parse("-n * 2 + 1 < n")))]
    assert "'<'" in parts[0] and not any("Token" in part for part in parts)
