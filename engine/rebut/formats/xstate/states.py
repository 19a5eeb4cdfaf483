"""The state nodes of a machine's configuration, and the ways in which one names another."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rebut.formats.charts.tree import Edge, Kind, Node
from rebut.formats.documents import Mapping, Sequence, Value
from rebut.model.declarations import Remark
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal, each
from rebut.report.wording import closest, did_you_mean

_KINDS: dict[str, Kind] = {
    "atomic": "state",
    "compound": "state",
    "parallel": "parallel",
    "final": "final",
    "history": "shallow",
}
_READ = (
    *("id", "type", "initial", "states", "on", "always", "after", "onDone", "invoke", "history", "target"),
    *("entry", "exit", "onEntry", "onExit", "activities", "parallel"),
)
_INERT = (
    *("context", "meta", "description", "tags", "output", "data", "version", "key", "order", "strict"),
    *(
        "schema",
        "schemas",
        "$schema",
        "types",
        "tsTypes",
        "predictableActionArguments",
        "preserveActionOrder",
    ),
)
_UNSUPPORTED = ("delimiter", "route", "transitions")


def malformed(message: str, span: Span, fix: str = "") -> Refusal:
    return Refusal.of("input.format", message, span, fix)


def entries(holder: Mapping, key: str) -> list[tuple[Value, Span]]:
    """What stands under a key that takes one thing or a list of them."""
    value = holder.get(key)
    if isinstance(value, Sequence):
        return list(value.located())
    return [(value, holder.key_span(key))] if key in holder else []


def table(holder: Mapping, key: str) -> Mapping:
    value = holder.get(key)
    if not isinstance(value, Mapping | None):
        raise malformed(f"`{key}` must be an object.", holder.value_span(key))
    return value or Mapping(holder.span)


def text(holder: Mapping, key: str) -> str:
    value = holder.get(key)
    if not isinstance(value, str | None):
        raise malformed(f"`{key}` must be a string.", holder.value_span(key))
    return value or ""


def strays(holder: Mapping, known: tuple[str, ...]) -> Iterator[Remark]:
    for key in holder:
        if key not in known:
            message = f"XState ignores `{key}` here, and so does Rebut."
            yield Remark("import.suspect", message, closest(key, known), span=holder.key_span(key))


class States:
    def __init__(self, document: Mapping, errors: Errors) -> None:
        self._errors = errors
        self.configs: dict[Node, Mapping] = {}
        self.ids: dict[Node, str] = {}
        self.remarks: list[Remark] = []
        self._by_id: dict[str, list[Node]] = {}
        self._members: dict[tuple[Node | None, str], Node] = {}
        self._key = text(document, "id") or text(document, "key") or "(machine)"
        title = text(document, "id") or PurePosixPath(document.span.file).name.partition(".")[0] or "machine"
        self.root = self._node(title, document, document.span, None)
        errors.raise_if_any()
        if self.root.kind not in ("state", "parallel"):
            raise malformed("A machine itself cannot be final or a history.", document.value_span("type"))
        for state in self.configs:
            with errors.collect():
                state.start = self._start(state)

    def _node(self, name: str, config: Mapping, span: Span, parent: Node | None) -> Node:
        state = Node(name, span, parent, _kind(config))
        self.configs[state], self._members[parent, name] = config, state
        path = [one.name for one in reversed([state, *state.ancestors()]) if one.parent]
        self.ids[state] = text(config, "id") or ".".join([self._key, *path])
        self._by_id.setdefault(self.ids[state], []).append(state)
        self.remarks += strays(config, _READ + _INERT + _UNSUPPORTED)
        for key in (key for key in _UNSUPPORTED if config.get(key, []) != []):
            self._errors.add(malformed(f"`{key}` is not supported.", config.key_span(key)))
        children = table(config, "states")
        if children and config.get("type") in ("atomic", "final", "history"):
            raise malformed(f"`{name}` is {config['type']}, so it cannot have `states`.", span)
        for key in sorted(children, key=_as_javascript_orders):
            with self._errors.collect():
                if not key or not isinstance(child := children[key], Mapping):
                    raise malformed("A state has a name, and an object as its value.", children.key_span(key))
                state.members.append(self._node(key, child, children.key_span(key), state))
        return state

    def _start(self, state: Node) -> Edge | None:
        config = self.configs[state]
        if state.is_history and (base := state.parent):
            found = each(
                lambda entry: self.descend(base, *entry), filter(_is_given, entries(config, "target"))
            )
            return Edge(config.key_span("target"), tuple(found)) if found else None
        if state.kind != "state" or not (state.children or config.get("initial")):
            return None
        initial, names = config.get("initial"), [member.name for member in state.members]
        initial = initial.get("target") if isinstance(initial, Mapping) else initial
        if initial is None:
            raise malformed(f"`{state.name}` has `states` and no `initial`.", state.span, "Name one of them.")
        if str(initial) not in names:
            message = f"`{state.name}` has no state `{initial}` to start in."
            raise malformed(message, config.value_span("initial"), did_you_mean(str(initial), names))
        return Edge(state.span, (state.members[names.index(str(initial))],))

    def target(self, source: Node, written: Value, span: Span) -> Node:
        """A plain name is a sibling, one with a leading dot a child, and one with `#` an id."""
        if isinstance(written, str) and written.startswith("."):
            return self.descend(source, written[1:], span)
        return self.descend(source.parent or source, written, span)

    def descend(self, base: Node, written: Value, span: Span) -> Node:
        if not isinstance(written, str):
            raise malformed("A state is named by a string.", span)
        keys = [key.replace("\\.", ".") for key in re.split(r"(?<!\\)\.", written)] if written else []
        if written.startswith("#"):
            length = len(keys) if written[1:] in self._by_id else 1
            base, keys = self._with_id(".".join(keys[:length])[1:], span), keys[length:]
        for key in keys:
            if (base, key) not in self._members:
                message = f"`{written}` names no state: `{base.name}` has no `{key}`."
                raise malformed(message, span, did_you_mean(key, (one.name for one in base.members)))
            base = self._members[base, key]
        return base

    def _with_id(self, id_: str, span: Span) -> Node:
        found = self._by_id.get(id_, [])
        if len(found) != 1:
            fix = "Give each its own." if found else closest(id_, self._by_id)
            raise malformed(f"{'More than one' if found else 'No'} state has the id `{id_}`.", span, fix)
        return found[0]


def _kind(config: Mapping) -> Kind:
    implied = "parallel" if config.get("parallel") else "history" if config.get("history") else "atomic"
    if (written := text(config, "type") or implied) not in _KINDS:
        message = f"`{written}` is no type of state."
        raise malformed(message, config.value_span("type"), did_you_mean(written, _KINDS))
    return "deep" if written == "history" and config.get("history") == "deep" else _KINDS[written]


def _is_given(entry: tuple[Value, Span]) -> bool:
    return bool(entry[0])


def _as_javascript_orders(key: str) -> tuple[bool, int]:
    is_index = re.fullmatch("0|[1-9][0-9]{0,8}", key)
    return not is_index, int(key) if is_index else 0
