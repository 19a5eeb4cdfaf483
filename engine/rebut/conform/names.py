"""What the names in a log or a list of inputs mean in a machine."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rebut.conform.data import Cells, cells_of, spelled
from rebut.conform.wanted import Given, Wanted, arguments_of, fits, split_arguments
from rebut.explore.traces import pieces, read
from rebut.lang.machines import Machine
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model.chart import Channel, Chart, Instance, State, Transition
from rebut.model.marks import call_name, qualified
from rebut.model.system import Configuration, Signal
from rebut.model.values import Value
from rebut.report.wording import did_you_mean

STATE = "state"


class UnknownName(Exception):
    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        self.name = name
        self.message = f"The design has no {kind} `{name}`."
        self.fix = did_you_mean(name, known)


@dataclass(frozen=True)
class Expectation:
    """One observation. It holds where the cells of one of its `options` do, so with none it never does."""

    name: str
    data: Any
    options: tuple[Cells, ...]
    variable: Value | None = None
    states: tuple[tuple[Instance, State], ...] = ()

    def holds(self, configuration: Configuration) -> bool:
        return any(all(configuration[slot] == value for slot, value in cells) for cells in self.options)

    def actual(self, chart: Chart, configuration: Configuration) -> str:
        if self.variable:
            return spelled(read(self.variable, configuration))
        return ", ".join(chart.state_names(configuration)) or "no state"


class Names:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._chart = machine, machine.chart
        self._signals: dict[str, list[Signal]] = defaultdict(list)
        self._transitions: dict[str, list[Transition]] = defaultdict(list)
        self._takers: dict[Signal | None, list[Transition]] = defaultdict(list)
        for one in self._chart.transitions:
            self._takers[one.trigger].append(one)
            for name in _spellings(one.mark.instance, one.mark.transition):
                self._transitions[name].append(one)
        sent = [one.signal for one in self._chart.stimuli] + [one.signal for one in self._chart.channels]
        for signal in dict.fromkeys([*sent, *filter(None, self._takers)]):
            for name in _spellings(signal.owner, signal.name):
                self._signals[name].append(signal)
        self._faults = {step.fault for step in machine.system.steps if step.fault} - self._signals.keys()

    @property
    def actions(self) -> list[str]:
        return [*self._signals, *self._transitions]

    @cached_property
    def words(self) -> set[str]:
        """Every name that a log may give as a value, and which must not be tidied as if it were a number."""
        types = (one.type for owned in self._variables.values() for one in owned.values())
        elements = (getattr(type_, "element", type_) for type_ in types)
        members = (name for type_ in elements if isinstance(type_, ty.Enum) for name in type_.names)
        arguments = (argument for one in self._chart.transitions for argument in arguments_of(one))
        return {*self.actions, *self._faults, *self._states, *members, *arguments}

    def knows(self, action: str) -> bool:
        return action in self._signals or action in self._transitions or action in self._faults

    def action(self, text: str, instance: str = "", args: Any = None) -> Wanted:
        """Where an event and a transition share a name, the event is meant."""
        name, movers = text, self.instances(instance)
        if not self.knows(text) and args is None and (call := re.fullmatch(r"(.[^(\n]*)\((.*)\)", text)):
            name, args = call[1].strip(), split_arguments(call[2])
        if not self.knows(name) and not self.knows(name := self._stand_in(name)):
            raise UnknownName("event, transition or action", name, self.actions)
        if name in self._faults:
            return Wanted(fault=name)
        given, message, channels = self._positional(name, args), None, self._channels(name)
        if channels and given and len(given) == len(self.parameters(name)):
            *given, message = given
        if name in self._signals:
            owned = [one for one in self._signals[name] if one.owner in ("", *movers)]
            signals = [one for one in owned if fits(given, one.arguments)]
            takers = [one for signal in signals for one in self._takers[signal]]
            wanted = Wanted(tuple(one for one in takers if one.mark.instance in movers), frozenset(signals))
            offered = [str(one) for one in self._signals[name]]
        else:
            owned_by = [one for one in self._transitions[name] if one.mark.instance in movers]
            wanted = Wanted(tuple(one for one in owned_by if fits(given, arguments_of(one))))
            offered = [str(one.mark) for one in self._transitions[name]]
        if not (wanted.signals or wanted.transitions):
            shown = tuple(one or "_" for one in given or ())
            raise UnknownName("step", call_name(qualified(instance, name), shown), offered)
        return wanted if message is None else replace(wanted, message=message, channels=channels)

    def _channels(self, name: str) -> tuple[Channel, ...]:
        """Those from which the named steps receive."""
        triggers = set(self._signals.get(name) or (one.trigger for one in self._transitions.get(name, ())))
        return tuple(channel for channel in self._chart.channels if channel.signal in triggers)

    def _stand_in(self, name: str) -> str:
        """The event `a.*` or `*` that covers an undeclared name. In SCXML a plain `a` covers `a.b` too."""
        if name[:1].isdigit():
            return name  # it may be a duration
        if self.knows(bare := name.removeprefix(f"{self._chart.name}.")):
            return bare  # as a report names it
        tokens = name[: max(map(len, self._signals), default=0) + 1].split(".")  # no longer prefix can match
        prefixes = [".".join(tokens[:end]) for end in range(len(tokens), 0, -1)]
        suffix = "" if self._chart.span.file.lower().endswith(".scxml") else ".*"
        return next((one for one in (*(p + suffix for p in prefixes), "*") if one in self._signals), name)

    def instances(self, text: str) -> list[str]:
        """`Buyer[0]` is one instance, `Buyer` each of that machine, and `0` each with that index."""
        names = [instance.name for instance in self._chart.instances]
        if not text or (text == self._chart.name and text not in names):
            return names
        if found := [
            one for one in names if text in (one, one.partition("[")[0]) or one.endswith(f"[{text}]")
        ]:
            return found
        raise UnknownName("instance", text, filter(None, names))

    @cached_property
    def observable(self) -> dict[str, None]:
        return dict.fromkeys([*self._state_keys, *self._variables])

    @property
    def has_state(self) -> bool:
        return bool(self._states) or STATE in self._variables

    def is_optional(self, name: str) -> bool:
        return any(isinstance(one.type, ty.Optional) for one in self._variables.get(name, {}).values())

    def expectations(self, name: str, data: Any, near: str) -> Iterator[Expectation]:
        """Where several instances have the name, that of `near` is meant."""
        if name not in self.observable:
            raise UnknownName("variable", name, [STATE, *self._variables])
        owned = self._variables.get(name, {})
        variables = [owned[near]] if near in owned else list(owned.values())
        options = tuple(cells for one in variables if (cells := cells_of(one, data)) is not None)
        if variables and (options or name not in self._state_keys or not self._states):
            yield Expectation(name, data, options, variables[0])
        else:
            yield from self._in_states(data, self._state_keys[name], near)

    def _in_states(self, data: Any, owner: str, near: str) -> Iterator[Expectation]:
        if isinstance(data, dict):
            for instance, item in data.items():
                yield from self._in_states(item, instance, near)
        elif isinstance(data, list):
            for item in data:
                yield from self._in_states(item, owner, near)
        else:
            name = qualified(owner, spelled(data))
            found = self._states.get(name) or self._states.get(name.removeprefix(f"{self._chart.name}."), [])
            found = [one for one in found if one[0].name == near] or found
            options = tuple(((state.slot.index, state.number),) for _, state in found if state.slot)
            yield Expectation(STATE, name, options, states=tuple(found))

    @property
    def state_names(self) -> list[str]:
        return list(self._states)

    @cached_property
    def _state_keys(self) -> dict[str, str]:
        return {STATE: ""} | {qualified(one.name, STATE): one.name for one in self._chart.instances}

    @cached_property
    def _states(self) -> dict[str, list[tuple[Instance, State]]]:
        states = defaultdict(list)
        for instance in self._chart.instances:
            for state in instance.root.descendants():
                for start in range(len(state.path)):
                    for name in _spellings(instance.name, ".".join(state.path[start:])):
                        states[name].append((instance, state))
        return dict(states)

    @cached_property
    def _variables(self) -> dict[str, dict[str, Value]]:
        """Each variable and each of its pieces, by name and then by owner."""
        owners = [instance.name for instance in self._chart.instances if instance.name]
        variables: dict[str, dict[str, Value]] = defaultdict(dict)
        for variable, whole in self._chart.variables.items():
            owner = next((one for one in owners if variable.startswith(f"{one}.")), "")
            for full, value in {variable: whole, **dict(pieces(variable, whole))}.items():
                for name in _spellings(owner, full.removeprefix(f"{owner}.")):
                    variables[name][owner] = value
        return dict(variables)

    def parameters(self, action: str) -> list[str]:
        """The names under which a step's arguments may be given. A receipt's last is its message."""
        trigger: Signal | None
        if signals := self._signals.get(action):
            own, trigger = [], signals[0]
        elif transitions := self._transitions.get(action):
            first = transitions[0]
            own, trigger = self._parameters.get((d.Transition, first.mark.transition), []), first.trigger
        else:
            return []
        if trigger and (channels := self._channels(action)):
            indices = self._parameters.get((d.Channel, trigger.name), [])
            return [*(own or indices), self._message_names.get(channels[0].signal.name, "_")]
        return own or (self._parameters.get((d.Event, trigger.name), []) if trigger else [])

    @property
    def all_parameters(self) -> list[str]:
        declared = (name for names in self._parameters.values() for name in names)
        return [*declared, *self._message_names.values()]

    @cached_property
    def _members(self) -> list[d.Declaration]:
        scope = self._machine.scope
        return [member for one in (scope, *scope.inner) for member, _ in one.members]

    @cached_property
    def _message_names(self) -> dict[str, str]:
        """For each channel, the first name that a receipt gives to its message, as in `on jobs(j)`."""
        types = {one.signal.name: one.message.type for one in self._chart.channels}
        names: dict[str, str] = {}
        for trigger in (on for one in self._members if isinstance(one, d.Transition) for on in one.triggers):
            match trigger:
                case e.Call(e.Name(channel) | e.Index(e.Name(channel)), [e.Name(name)]) if channel in types:
                    type_ = types[channel]
                    if name != "_" and not (isinstance(type_, ty.Enum) and name in type_.names):
                        names.setdefault(channel, name)
        return names

    @cached_property
    def _parameters(self) -> dict[tuple[type, str], list[str]]:
        return {
            (type(member), member.name): [parameter.name for parameter in member.parameters]
            for member in self._members
            if isinstance(member, d.Event | d.Transition)
        } | {
            (d.Channel, member.name): [member.index.name]
            for member in self._members
            if isinstance(member, d.Channel) and member.index
        }

    def _positional(self, name: str, args: Any) -> Given | None:
        if args is None or args in ([], {}):
            return None
        if not isinstance(args, Mapping):
            return [spelled(one) for one in (args if isinstance(args, list) else [args])]
        parameters = self.parameters(name)
        for unknown in sorted(args.keys() - parameters):
            raise UnknownName(f"parameter of `{name}` called", unknown, parameters)
        return [spelled(args[one]) if one in args else None for one in parameters]


def _spellings(owner: str, name: str) -> list[str]:
    return list(dict.fromkeys([name, qualified(owner, name), qualified(owner.partition("[")[0], name)]))
