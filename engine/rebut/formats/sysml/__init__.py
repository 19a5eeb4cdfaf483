"""The state definitions and usages in SysML v2 text. The rest of the file only explains their names."""

from collections import Counter

from rebut.formats.diagrams.diagram import refused
from rebut.formats.names import Fresh
from rebut.formats.sysml.elements import Element, parse, split
from rebut.formats.sysml.machines import MachineReader
from rebut.formats.sysml.model import Model, is_pattern, is_state
from rebut.formats.sysml.transitions import not_understood
from rebut.formats.text import decode
from rebut.model.declarations import Declaration
from rebut.report.findings import Span
from rebut.report.refusals import each


def read(data: bytes, file: str) -> list[Declaration]:
    model = Model(parse(decode(data, file), file))
    each(_check_outside_states, model.elements)
    machines = [element for element in model.elements if _is_machine(element, model)]
    if not machines:
        raise refused(f"`{file}` has no state that holds states.", Span(file))
    readers = dict(
        zip(machines, each(lambda named: MachineReader(model, *named), _named(machines)), strict=True)
    )
    claims = {
        machine: [one for one in reader.patterns if not one.has("about")]
        for machine, reader in readers.items()
    }
    held = {pattern for patterns in claims.values() for pattern in patterns}
    for pattern in (one for one in model.elements if is_pattern(one) and one not in held):
        for machine in _subjects(pattern, model, machines):
            claims[machine].append(pattern)
    declared = each(lambda machine: readers[machine].declarations(claims[machine]), machines)
    return [declaration for declarations in declared for declaration in declarations]


def _check_outside_states(element: Element) -> None:
    """A missing `;` must not make a state part of the element before it."""
    declaration = split(element.words[1:], ["state"])[1]
    if declaration[1:] and declaration[1].is_name and not _is_in_a_state(element):
        raise not_understood(element)


def _is_in_a_state(element: Element) -> bool:
    return any(one.has("state") for one in [*element.outwards()][1:])


def _is_machine(element: Element, model: Model) -> bool:
    """A usage with no body adds nothing to its definition, which is checked by itself."""
    if not is_state(element) or not element.body or (_is_in_a_state(element) and not element.is_definition):
        return False
    family = [element]
    for state in family:
        family += (base for base in model.known_bases(state) if base not in family)
    return any(
        member.has("state", "then", "transition") and not member.is_definition
        for state in family
        for member in state.body
    )


def _named(machines: list[Element]) -> list[tuple[Element, str]]:
    uses, fresh = Counter(machine.name for machine in machines), Fresh()

    def name(machine: Element) -> str:
        owner = machine.parent.name if machine.parent and uses[machine.name] > 1 else ""
        return fresh("_".join(filter(None, (owner, machine.name or "states"))))

    return [(machine, name(machine)) for machine in machines]


def _subjects(pattern: Element, model: Model, machines: list[Element]) -> list[Element]:
    found = [model.find(name, pattern, "state") for name in pattern.after("about")]
    if not found or not all(one in machines for one in found):
        fix = "Put it inside a state that holds states, or name one after `about`."
        raise refused("This `PropertyPattern` is about no state machine.", pattern.span, fix)
    return [machine for machine in machines if machine in found]
