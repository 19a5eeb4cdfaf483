"""The protocol is a design. Its claims pass, and what the ledger records of real work conforms to it."""

import json
import os
import random
from contextlib import suppress
from io import BytesIO
from itertools import count

import pytest

from patching import FIXTURES
from rebut import api
from rebut.board.planning import kept_up
from rebut.plans.approval import deciding
from rebut.plans.approval.records import Holding, Proposal, Stance
from rebut.plans.approval.store import reading
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from seating import Agent, approve, open_shop

PROTOCOL = (FIXTURES / "board" / "protocol.rebut").read_text()
NAMES = ("ann", "bob", "cy")
HISTORIES = int(os.environ.get("REBUT_HISTORIES", "0"))
DESIGN = (
    'scope a { }\nscope b { }\ninvariant INV-T-1 "Ticks" { for n in Node\n require len(n.effects) > 0 }\n'
)
IDLE, BROKEN = "node Idle\n", "scope {\n"


class Work:
    """Seats and a person who try things, allowed or not. Each plan adds a node to one scope."""

    def __init__(self, root):
        self.root, self.numbers = open_shop(root, DESIGN + IDLE), count()
        self.file = root / "design" / "shop.rebut"
        self.agents = {name: Agent(root, name) for name in (*NAMES, "")}
        self.scopes, self.claims, self.seen = {}, {}, {}

    def observe(self):
        with reading(self.root) as store:
            self.seen[store.cursor()] = store.all(Holding), store.all(Stance)

    def plans(self):
        with reading(self.root) as store:
            return [one.id for one in store.all(Proposal, status="waiting") or store.all(Proposal)]

    def post(self, name, action, target=""):
        self.agents[name].attempt(action, target, "Because")
        self.observe()

    def ask(self, name, addressee, until=""):
        item = self.agents[name].attempt("ask", addressee, "Well?", until=until).item
        self.claims[item] = bool(until)
        return item

    def propose(self, name, scope):
        if (
            plan := self.agents[name]
            .propose(("add", scope, f"node N{next(self.numbers)} {{ effect clock }}"))
            .plan
        ):
            self.scopes[plan.id] = scope
        return plan and plan.id

    def approve(self, plan, overrule=None):
        with suppress(Refusal):
            approve(self.root, plan, overrule)
        self.observe()

    def reject(self, plan):
        with suppress(Refusal):
            deciding.reject(Project(self.root), plan, "No")

    def edit(self, line):
        """Adds a line to the design, or takes it out again."""
        text = self.file.read_text()
        self.file.write_text(text.replace(line, "") if line in text else text + line)
        kept_up(Project(self.root))
        self.observe()


def tour(work):
    """Takes each transition, and tries what would break each claim."""
    work.post("bob", "claim", "a")
    work.ask("ann", "bob", "INV-T-1")
    for item in (work.ask("ann", "bob", "INV-T-1"), work.ask("ann", "bob"), work.ask("ann", "cy")):
        for name, action in [("ann", "close"), ("bob", "close"), ("cy", "withdraw"), ("ann", "withdraw")]:
            work.post(name, action, item)

    plan = work.propose("ann", "a")
    for name, action in [("ann", "sign"), ("cy", "sign"), ("bob", "object"), ("bob", "sign")]:
        work.post(name, action, plan)
    work.edit(IDLE)
    (plan,) = work.plans()
    work.approve(plan)
    work.edit(BROKEN)
    work.post("bob", "sign", plan)
    work.edit(BROKEN)
    work.post("bob", "sign", plan)
    work.approve(plan)

    plan = work.propose("", "a")
    work.post("bob", "object", plan)
    work.post("bob", "withdraw", plan)
    work.reject(plan)
    work.approve(plan)
    work.approve(plan, "Mine to say")

    first, second, third = (work.propose("ann", "a") for _ in range(3))
    work.post("bob", "release", "a")
    work.post("ann", "withdraw", first)
    work.edit(BROKEN)
    work.post("ann", "withdraw", second)
    work.reject(third)
    work.ask("cy", "ann")
    work.post("cy", "retire")
    work.post("cy", "note")


def wander(work, seed):
    pick = random.Random(seed).choice
    moves = [
        *[lambda: work.post(pick(NAMES), pick(["claim", "claim", "release"]), pick("ab"))] * 3,
        *[lambda: work.propose(pick([*NAMES, ""]), pick("ab"))] * 2,
        *[lambda: work.post(pick(NAMES), pick(["sign", "sign", "object", "withdraw"]), pick(work.plans()))]
        * 6,
        *[lambda: work.approve(pick(work.plans()), pick([None, "Mine to say"]))] * 2,
        *[lambda: work.post(pick(NAMES), pick(["close", "withdraw"]), pick(list(work.claims)))] * 2,
        lambda: work.reject(pick(work.plans())),
        lambda: work.edit(BROKEN if BROKEN in work.file.read_text() else pick([IDLE, IDLE, BROKEN])),
        lambda: work.ask(pick(NAMES), pick(NAMES), pick(["", "INV-T-1"])),
    ]
    work.propose("ann", "a"), work.ask("ann", "bob")
    for _ in range(150):
        pick(moves)()


def step(action, *args):
    return {"action": action, "args": list(args)}


def plan_trace(work, changes, plan):
    """The changes that concern a plan or its successors, each with what the ledger then held."""
    scope, trace = work.scopes[plan], []
    for change in changes:
        first, _, second = change.target.partition(" ")
        if change.action == "retire" or (change.action in ("claim", "release") and first == scope):
            trace.append(step("hold" if change.action == "claim" else "release", change.by))
        elif first == plan and change.action != "clash":
            by = change.by if change.by in NAMES else None
            args = {"propose": [by], "overrule": [second]}.get(change.action, [by] if by else [])
            trace.append(step({"stale": "go_stale"}.get(change.action, change.action), *args))
            plan = second if change.action == "rebase" else plan
            if change.action in ("approve", "withdraw"):
                break
        else:
            continue
        if change.id in work.seen:
            holdings, stances = work.seen[change.id]
            held = {one.seat for one in holdings if one.element == scope}
            taken = {one.seat: one.stance for one in stances if plan in one.fingerprint}
            trace[-1]["observations"] = {f"stake[{name}]": name in held for name in NAMES} | {
                f"stance[{name}]": taken.get(name, "unsigned") for name in NAMES
            }
    return trace


def item_trace(work, changes, item):
    trace = []
    for change, following in zip(changes, [*changes[1:], None], strict=True):
        first, _, second = change.target.partition(" ")
        if first == item and change.action == "ask":
            trace.append(step("ask", change.by, second, work.claims.get(item, False)))
        elif first == item and change.action == "pass":
            trace.append(step("claim_passes"))
        elif first == item:
            is_leaving = following and (following.action, following.target) == ("retire", change.by)
            trace.append(step("retire_author") if is_leaving else step(change.action, change.by))
    return trace


def seat_trace(changes, name):
    return [step(x.action if x.action in ("join", "retire") else "write") for x in changes if x.by == name]


def verdicts(machine, traces):
    lines = "".join(json.dumps({"id": f"{n:04}", "trace": trace}) + "\n" for n, trace in enumerate(traces))
    report = api.conform(source=PROTOCOL, oracle=BytesIO(lines.encode()), machine=machine, closed_world=True)
    assert len(report.records) == len(traces), report.findings
    return report


def test_the_claims_of_the_protocol_pass():
    report = api.check(source=PROTOCOL)
    assert (report.verdict, len(report.claims), report.findings) == ("pass", 12, ())


def test_they_would_fail_if_a_signature_outlived_its_fingerprint():
    forgetful = PROTOCOL.replace("      stance[s] = unsigned\n", "")
    claim = "always approved and stake[ann] and author != ann implies agreed[ann] or on_record[ann]"
    assert api.check(source=forgetful, machine="Plan", claim=claim).verdict == "fail"


def traces_of(work):
    changes = Agent(work.root).board(cursor=0).changes
    items = [one.target.split()[0] for one in changes if one.action == "ask"]
    return {
        "Plan": [plan_trace(work, changes, plan) for plan in work.scopes],
        "Item": [item_trace(work, changes, item) for item in items],
        "Seat": [seat_trace(changes, name) for name in NAMES],
    }


def test_a_real_history_conforms_and_takes_every_transition(tmp_path):
    tour(work := Work(tmp_path))
    traces = traces_of(work)
    for machine, of_machine in traces.items():
        report = verdicts(machine, of_machine)
        assert ({one.verdict for one in report.records}, report.unexercised) == ({"permitted"}, ())

    forged = [[one for one in trace if one["action"] != "overrule"] for trace in traces["Plan"]]
    assert [one.verdict for one in verdicts("Plan", forged).records].count("forbidden") == 1


@pytest.mark.skipif(not HISTORIES, reason="each takes seconds; set REBUT_HISTORIES to how many")
@pytest.mark.parametrize("seed", range(HISTORIES or 1))
def test_random_histories_conform(seed, tmp_path):
    wander(work := Work(tmp_path), seed)
    for machine, traces in traces_of(work).items():
        report = verdicts(machine, traces)
        assert {one.verdict for one in report.records} == {"permitted"}, report.findings
