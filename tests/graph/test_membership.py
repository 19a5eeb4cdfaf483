"""INV-AUTH-3, where a wrong pass is easiest."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs import findings, paths, verdict

RULE = "INV-AUTH-3"
BASE = """use auth
contract Call; contract Room { membership = room }; contract Org { membership = org }
store posts { tenant = room }
node Members { provides room: Room; provides org: Org }
node Repo { provides save: Call { effect write posts }; provides count: Call }
node Guard { consumes member: Room; consumes next: Call }
edge Members.room -> Guard.member
route "POST /guarded" -> Guard { auth = user }
"""
GUARDED = BASE + "edge Repo.save -> Guard.next\n"
RELAY = "node Relay { provides run: Call; consumes next: Call }; edge Repo.save -> Relay.next\n"
RELAYED = BASE + RELAY + "edge Relay.run -> Guard.next\n"


@pytest.mark.parametrize(
    "text",
    [
        GUARDED,
        RELAYED,
        GUARDED + 'route "GET /count" -> Repo.count',
        BASE + "edge Repo.count -> Guard.next",
        RELAYED.replace("consumes next: Call };", "consumes next: Call; consumes again: Call };")
        + "edge Relay.run -> Relay.again",
        GUARDED.replace("member: Room;", "member: Room; effect emit posted; effect timer;")
        + "node Index { on posted; effect read posts }",
    ],
)
def test_every_path_passes_a_guard(text):
    assert verdict(text, RULE) == "pass"


@pytest.mark.parametrize(
    ("text", "start"),
    [
        (GUARDED + 'route "POST /direct" -> Repo.save { auth = user }', "POST /direct"),
        (GUARDED + 'route "POST /whole" -> Repo { auth = user }', "POST /whole"),
        (RELAYED + 'route "POST /side" -> Relay.run { auth = user }', "POST /side"),
        (GUARDED + RELAY, "Relay"),
        (RELAYED.replace("node Relay {", "node Relay { effect timer;"), "Relay"),
        (RELAYED.replace("node Relay {", "node Relay { on outside;"), "Relay.on outside"),
        (
            RELAYED.replace("node Relay {", "node Relay { on ping;") + "node Loose { effect emit ping }",
            "Loose",
        ),
        (
            GUARDED + RELAY.replace("{", "{ on a; effect emit b;") + "node Echo { on b; effect emit a }",
            "Relay",
        ),
        (GUARDED + RELAY.replace("{", "{ on a; effect emit a;"), "Relay"),
        (GUARDED.replace("member: Room", "member: Org").replace("room -> G", "org -> G"), "POST /guarded"),
        (GUARDED.replace("edge Members.room -> Guard.member", ""), "POST /guarded"),
        (GUARDED.replace("Members.room ->", "Members.org ->"), "POST /guarded"),
        (GUARDED.replace("Members.room -> Guard.member", "Guard.member -> Members.room"), "POST /guarded"),
        (
            GUARDED.replace("Guard {", "Guard { provides own: Room;", 1).replace("Members.room", "own"),
            "POST /guarded",
        ),
        (
            GUARDED + 'route "GET /raw" { auth = user }; node Raw { effect read posts { tenant = none } }',
            "Raw",
        ),
        (
            GUARDED.replace("node Repo {", "node Repo { effect read posts;") + 'route "GET /n" -> Repo.count',
            "GET /n",
        ),
    ],
)
def test_the_witness_starts_where_an_unguarded_run_does(text, start):
    assert [path[0] for path in paths(text, RULE)] == [start]


def test_a_guard_that_is_only_called_on_the_way_guards_nothing():
    text = BASE.replace("node Guard {", "node Guard { provides check: Call;") + (
        'node Api { consumes check: Call; consumes save: Call }; route "POST /" -> Api { auth = user }\n'
        "edge Guard.check -> Api.check; edge Repo.save -> Api.save"
    )
    assert paths(text, RULE) == [["POST /", "Api", "Repo.save", "Repo.save.write posts"]]


def unguarded_by_brute_force(size, calls, guards, routed):
    """A node is exposed if a walk back through its callers, past no guard, can end at a start."""

    def behind(node, avoided=()):
        seen, pending = {node}, [node]
        for callee in pending:
            new = [a for a, b in calls if b == callee and a not in seen and a not in avoided]
            seen.update(new)
            pending += new
        return seen

    def is_start(node):
        nothing_enters = all(node in behind(other) and other not in routed for other in behind(node))
        return node in routed or nothing_enters

    return {node for node in range(size) if node not in guards and any(map(is_start, behind(node, guards)))}


NODES = st.integers(0, 5)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(st.tuples(NODES, NODES), st.booleans(), max_size=9), st.sets(NODES), st.sets(NODES))
def test_the_rule_agrees_with_brute_force(calls, guards, routed):
    lines = ["use auth; contract Call; contract Room { membership = room }; node M { provides of: Room }"]
    members = {node: ["provides run: Call", "effect clock { tenant = room }"] for node in range(6)}
    for (caller, callee), by_topic in calls.items():
        name = f"c{caller}{callee}"
        members[caller].append(f"effect emit {name}" if by_topic else f"consumes {name}: Call")
        members[callee] += [f"on {name}"] if by_topic else []
        lines += [] if by_topic else [f"edge N{callee}.run -> N{caller}.{name}"]
    for node in guards:
        members[node].append("consumes member: Room")
        lines.append(f"edge M.of -> N{node}.member")
    lines += [f'route "GET /{node}" -> N{node}.run {{ auth = user }}' for node in routed]
    lines += [f"node N{node} {{ {'; '.join(inside)} }}" for node, inside in members.items()]
    blamed = {int(finding.elements[0][1:]) for finding in findings("\n".join(lines), RULE)}
    assert blamed == unguarded_by_brute_force(6, calls, guards, routed)
