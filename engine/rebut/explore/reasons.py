"""Why a condition is true or false in a configuration, and why a transition cannot fire there."""

from collections.abc import Iterator
from typing import Any

from rebut.explore.interpreter import evaluate
from rebut.explore.traces import pieces, read
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.chart import Chart, Transition
from rebut.model.conditions import Condition
from rebut.model.expressions import Name, walk
from rebut.model.spelling import spell
from rebut.model.system import Configuration
from rebut.report.wording import listing


def deciding_atoms(condition: Condition, configuration: Configuration) -> Iterator[Condition]:
    """The smallest parts whose values give the condition its own."""
    if condition.form == "atom":
        yield condition
        return
    parts = [part for part in condition.parts if part.form != "atom" or not t.is_doubtful(part.term)]
    truth = evaluate(condition.term, configuration)
    if truth == {"all": 0, "any": 1}.get(condition.form):
        parts = [part for part in parts if evaluate(part.term, configuration) == truth][:1]
    elif condition.form == "implies" and truth:
        premise, conclusion = condition.parts
        parts = [conclusion if evaluate(premise.term, configuration) else premise]
    for part in parts:
        yield from deciding_atoms(part, configuration)


def describe(atom: Condition, configuration: Configuration) -> str:
    """Such as "`rm[a] == committed` is true for a = 0"."""
    assert atom.expr
    used = {node.text for node in walk(atom.expr) if isinstance(node, Name)}
    bindings = [
        f"{name} = {value}" for name, value in atom.bindings if name in used and value.constant is not None
    ]
    truth = "true" if evaluate(atom.term, configuration) else "false"
    return f"`{spell(atom.expr)}` is {truth}" + (f" for {', '.join(bindings)}" if bindings else "")


def values_read(chart: Chart, atoms: list[Condition], configuration: Configuration) -> dict[str, Any]:
    slots = {slot for atom in atoms for slot in t.slots_read(atom.term)}
    return {
        name: read(piece, configuration)
        for variable in sorted({slot.variable for slot in slots} & chart.variables.keys())
        for name, piece in pieces(variable, chart.variables[variable])
        if not slots.isdisjoint(piece.cells)
    }


def why(chart: Chart, condition: Condition, configuration: Configuration) -> str:
    """Such as "`n < MAX` is false, with n = 3"."""
    atoms = [atom for atom in deciding_atoms(condition, configuration) if atom.expr]
    values = [
        f"{name} = {ty.show_data(data)}" for name, data in values_read(chart, atoms, configuration).items()
    ]
    said = listing(dict.fromkeys(describe(atom, configuration) for atom in atoms), most=4)
    return said + (f", with {listing(values, most=4)}" if values else "")


def obstacle(chart: Chart, transition: Transition, configuration: Configuration) -> str:
    """What keeps a transition from firing although its source is active."""
    trigger, timer = transition.trigger, transition.timer
    channel = next((channel for channel in chart.channels if channel.signal == trigger), None)
    kind = next((stimulus.kind for stimulus in chart.stimuli if stimulus.signal == trigger), None)
    if timer and not evaluate(timer.open, configuration):
        return "its timer is not due" if configuration[timer.slot.index] else "its timer has lapsed"
    if channel:
        waiting = read(channel.queue, configuration)
        held = f"holds {ty.show_data(waiting)}, which it cannot take" if waiting else "is empty"
        return f"the channel `{channel.name}` {held}"
    if evaluate(transition.guard.term, configuration) == 0:
        return why(chart, transition.guard, configuration) or "its guard is false"
    if trigger and kind != "event":
        others = {"fault": "is a fault, and so no way out", "sync": "needs every machine that names it"}
        return f"`{trigger}` {others.get(kind or '', 'is not raised')}"
    return "its body is blocked, by a full channel or by a `choose` with nothing to choose"
