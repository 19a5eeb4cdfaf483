"""Spans held against the application graph: is each observed call, effect and route declared?"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from rebut.conform import rulings
from rebut.conform.logs.rows import Row
from rebut.conform.rulings import Ruling
from rebut.conform.tally import Tally
from rebut.conform.translation import ignores
from rebut.model import mappings
from rebut.model.routes import shape
from rebut.report.conformance import TraceVerdict
from rebut.report.findings import Finding
from rebut.report.wording import did_you_mean

READS = {"select", "find", "findone", "get", "mget", "hget", "hgetall", "getitem", "query", "scan", "count"}
WRITES = {
    "insert",
    "update",
    "delete",
    "upsert",
    "merge",
    "replace",
    "truncate",
    "set",
    "hset",
    "del",
    "incr",
}
WRITES |= {"putitem", "updateitem", "deleteitem", "insertone", "updateone", "deleteone", "findandmodify"}

# OpenTelemetry's semantic conventions, the current names before the old.
STORE = ("db.collection.name", "db.sql.table", "db.mongodb.collection", "db.namespace", "db.name")
SYSTEM = ("db.system.name", "db.system")
OPERATION = ("db.operation.name", "db.operation", "db.query.text", "db.statement", "name")
TOPIC = ("messaging.destination.name", "messaging.destination")
PEER = ("peer.service", "server.address", "net.peer.name", "rpc.service")
METHOD = ("http.request.method", "http.method")


@dataclass(frozen=True)
class Use:
    """Something that a node is declared to do. `kind` is an effect's, or `on`, or `route`."""

    kind: str
    target: str
    element: str


@dataclass(frozen=True)
class Topology:
    """`uses` is by node, with the routes that no node handles under "". An edge is a `call` of its consumer.

    `breach` gives the error, if any, that the graph would have if a node were declared to have an effect.
    """

    uses: Mapping[str, tuple[Use, ...]]
    stores: tuple[str, ...]
    breach: Callable[[str, str, str], Finding | None]


class _Act(NamedTuple):
    """What a span shows its service doing. `targets` has each name that the span gives the other end."""

    service: str
    kind: str
    targets: tuple[str, ...] = ()


class _Span(NamedTuple):
    parent: str
    act: _Act


def judge_spans(
    rows: Iterable[tuple[int, Row]],
    topology: Topology,
    mapping: mappings.Mapping,
    tally: Tally,
    closed_world: bool,
) -> tuple[str, ...]:
    """Returns the edges, effects, subscriptions and routes that no span showed."""
    traces: dict[str, dict[str, _Span]] = defaultdict(dict)
    lines: dict[str, int] = {}
    shared: dict[_Act, _Act] = {}
    for line, row in rows:
        act = _act(row)
        act = _Act(act.service, "") if ignores(mapping, str(row["name"])) else act
        lines.setdefault(row["trace_id"], line)
        traces[row["trace_id"]][row["span_id"]] = _Span(row["parent_span_id"], shared.setdefault(act, act))
    judge = _GraphJudge(topology, mapping, closed_world)
    for name, spans in traces.items():
        found = {one for act in judge.acts(spans) if (one := judge.rule(act))}
        order = sorted(found, key=lambda one: (list(TraceVerdict).index(one.verdict), one.reason))
        tally.record(name, order[0] if order else rulings.PERMITTED)
        for ruling in order:
            tally.note(name, lines[name], len(spans), ruling, ruling.reason, ())
    return tuple(sorted({use.element for uses in topology.uses.values() for use in uses} - judge.seen))


def _act(row: Row) -> _Act:
    def named(*keys: str) -> tuple[str, ...]:
        return tuple(str(row[key]) for key in keys if row.get(key) not in (None, ""))

    service, kind = str(row.get("service.name", "unknown_service")), row["kind"]
    if named(*SYSTEM) and kind != "server":
        verb = "".join("".join(named(*OPERATION)[:1]).lower().split()[:1])
        access = "read" if verb in READS else "write" if verb in WRITES else "access"
        return _Act(service, access, named(*STORE, *SYSTEM))
    if kind in ("producer", "consumer"):
        return _Act(service, "emit" if kind == "producer" else "on", named(*TOPIC)[:1])
    if kind == "client":
        return _Act(service, "call", named(*PEER))
    if kind == "server" and named("http.route") and named(*METHOD):
        return _Act(service, "route", (f"{named(*METHOD)[0].upper()} {row['http.route']}",))
    return _Act(service, "")


class _GraphJudge:
    def __init__(self, topology: Topology, mapping: mappings.Mapping, closed_world: bool) -> None:
        self._topology, self._mapping, self._renamed = topology, mapping, dict(mapping.renamed)
        self._silent = TraceVerdict.FORBIDDEN if closed_world else TraceVerdict.UNDERSPECIFIED
        self._nodes = [node for node in topology.uses if node]
        self.seen: set[str] = set()
        self.rule = cache(self._rule)
        self._node = cache(lambda service: self._among(service, self._nodes))

    def acts(self, spans: dict[str, _Span]) -> Iterator[_Act]:
        """A span whose parent is in another service was called by it, whatever the caller's span says."""
        answered, internal = set(), set()
        for key, (parent, act) in spans.items():
            if (caller := spans.get(parent)) and act.kind != "on":
                if caller.act.service != act.service and caller.act.kind != "emit":
                    yield _Act(caller.act.service, "call", (act.service,))
                answered.add(parent)
                internal.update([key] if self._node(caller.act.service) else [])
        for key, (_, act) in spans.items():
            told_by_others = (act.kind == "call" and key in answered) or (
                act.kind == "route" and key in internal
            )
            yield _Act(act.service, "") if told_by_others else act

    def _rule(self, act: _Act) -> Ruling | None:
        if any(ignores(self._mapping, name) for name in (act.service, *act.targets)):
            return None
        if not (node := self._node(act.service)):
            reason, fix = f"No one node is named `{act.service}`.", did_you_mean(act.service, self._nodes)
            return Ruling(self._silent, "conform.unknown_name", act.service, reason, fix=fix)
        if not act.kind:
            return None
        if not act.targets:
            return _unclear(node, f"A span of {node} does not name the other end of its `{act.kind}`.")
        target = self._target(act)
        uses = (*self._topology.uses[node], *self._topology.uses[""])
        kinds = ("read", "write") if act.kind == "access" else (act.kind,)
        if fitting := [use for use in uses if use.kind in kinds and self._is_aimed(use, act, target)]:
            if {use.kind for use in fitting} != set(kinds):
                return _unclear(node, f"A span of {node} does not say whether it reads or writes {target}.")
            self.seen.update(use.element for use in fitting)
            return None
        return self._undeclared(node, act.kind, target, any(use.kind == "opaque" for use in uses))

    def _target(self, act: _Act) -> str:
        """The element that the span's names stand for, or else the first of them."""
        known = self._nodes if act.kind == "call" else self._topology.stores if act.kind not in _FREE else ()
        found = (self._among(name, known) for name in act.targets)
        return next(filter(None, found), self._renamed.get(act.targets[0], act.targets[0]))

    def _is_aimed(self, use: Use, act: _Act, target: str) -> bool:
        if act.kind == "route":
            return shape(use.target) == shape(target)
        free = use.target not in self._topology.uses and use.target not in self._topology.stores
        return use.target == target or (free and any(self._among(name, [use.target]) for name in act.targets))

    def _undeclared(self, node: str, kind: str, target: str, opaque: bool) -> Ruling:
        said = {"on": f"`on {target}`", "route": f"the route `{target}`"}.get(kind, f"`{kind} {target}`")
        if opaque and kind not in ("on", "route"):
            return _unclear(node, f"{node} does not declare {said}, but its opaque block may hold it.")
        reason = f"{node} does not declare {said}."
        ruling = Ruling(self._silent, "conform.undeclared", reason, reason, elements=(node,))
        is_effect = target in self._topology.stores or (
            kind in ("emit", "call") and target not in self._nodes
        )
        trials = ("read", "write") if kind == "access" else (kind,)
        breaches = [self._topology.breach(node, one, target) for one in trials if is_effect]
        if not (breaches and all(breaches) and (breach := breaches[0])):
            return ruling
        return replace(
            ruling,
            verdict=TraceVerdict.FORBIDDEN,
            code="conform.claim_broken",
            subject=f"{breach.invariant} {reason}",
            reason=f"{reason[:-1]}, which would break {breach.invariant}: {breach.message}",
            claims=(breach.invariant,),
        )

    def _among(self, name: str, ids: Iterable[str]) -> str:
        """The one id that a name is, or ends in. Case and punctuation count only to tell ids apart."""
        name, ids = self._renamed.get(name, name), list(ids)
        for spell in (str, _plain):
            found = [one for one in ids if f".{spell(one)}".endswith(f".{spell(name)}")]
            if len(found) == 1:
                return found[0]
        return ""


_FREE = ("emit", "on", "route")


def _unclear(node: str, reason: str) -> Ruling:
    return Ruling(TraceVerdict.UNKNOWN, "conform.doubtful", reason, reason, elements=(node,))


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
