"""Holds the reader to a plain interpreter of the language, which really runs a Map's items side by side."""

from itertools import count
from random import Random

import pytest

from rebut.checking import compile_design
from rebut.explore import interpreter
from rebut.project.files import Project
from rebut.project.loading import load
from workflows import catch, choice, each_item, fail, flow, parallel, retry, save, step, task

MOST_ITEMS = 3
DONE = ()


def random_flow(random, names, depth):
    own = [f"S{next(names)}" for _ in range(random.randint(1, 3 if depth == 0 else 2))]
    states = {}
    for name, then in zip(own, [*own[1:], None], strict=True):
        errors = random.sample(["A", "B", "States.ALL"], 2)
        handlers = {
            "Retry": [retry(errors[0], times=random.randint(0, 1))],
            "Catch": [catch(errors[1], then=random.choice(own))][: random.randint(0, 1)],
        }
        kinds = [
            "task",
            "task",
            "choice" if then else "fail",
            "pass",
            *["parallel", "map", "map"] * (depth < 2),
        ]
        match random.choice(kinds):
            case "task":
                states[name] = task(then, **handlers)
            case "choice":
                states[name] = choice(random.choice(own), Default=then)
            case "fail":
                states[name] = fail(Error="A")
            case "pass":
                states[name] = step(then)
            case "parallel":
                branches = [random_flow(random, names, depth + 1) for _ in range(2)]
                states[name] = parallel(*branches, then=then, **handlers)
            case "map":
                items = random_flow(random, names, depth + 1)
                states[name] = each_item(items, then, MaxConcurrency=random.randint(0, 1), **handlers)
    return flow(**states)


def enter(scope, name, retries=0):
    """A thread is (state, retries, items to come, inner threads). Before a retry, items are -1."""
    if name is None:
        return [DONE]
    state = scope["States"][name]
    if state["Type"] == "Map":
        return [(name, retries, items, ()) for items in range(MOST_ITEMS + 1)]
    inner = [()]
    for branch in state.get("Branches", ()):
        inner = [(*some, thread) for some in inner for thread in enter(branch, branch["StartAt"])]
    return [(name, retries, 0, threads) for threads in inner]


def moves(scope, thread):
    """Each is a thread, or the name of an error that leaves the scope."""
    if thread == DONE:
        return
    name, retries, items, _ = thread
    state = scope["States"][name]
    if items < 0:
        yield from enter(scope, name, retries)
        return
    for outcome in work(state, thread):
        if isinstance(outcome, tuple):
            yield outcome
        elif outcome is None:
            targets = [rule["Next"] for rule in state.get("Choices", ())]
            for target in [*targets, state.get("Next", state.get("Default"))]:
                yield from [(name, 0, -1, ())] if target == name else enter(scope, target)
        elif any(takes(one, outcome) and retries < one["MaxAttempts"] for one in state.get("Retry", ())):
            yield name, retries + 1, -1, ()
        elif target := next((one["Next"] for one in state.get("Catch", ()) if takes(one, outcome)), None):
            yield from [(name, 0, -1, ())] if target == name else enter(scope, target)
        else:
            yield outcome


def takes(handler, error):
    return handler["ErrorEquals"][0] in (error, "States.ALL")


def work(state, thread):
    """None where the state has finished."""
    name, retries, items, inner = thread
    yield from {"Task": ["A", "B", "C"], "Fail": ["A"]}.get(state["Type"], [])
    if state["Type"] != "Fail" and not items and not any(inner):
        yield None
    processor = state.get("ItemProcessor")
    tidy = (lambda threads: tuple(sorted(filter(None, threads)))) if processor else tuple
    if items and not (inner and state["MaxConcurrency"]):
        yield from (
            (name, retries, items - 1, tidy([*inner, new])) for new in enter(processor, processor["StartAt"])
        )
    for n, one in enumerate(inner):
        for moved in moves(processor or state["Branches"][n], one):
            is_error = isinstance(moved, str)
            yield moved if is_error else (name, retries, items, tidy([*inner[:n], moved, *inner[n + 1 :]]))


def active(thread):
    if isinstance(thread, str) or thread == DONE or thread[2] < 0:
        return frozenset()
    return frozenset([thread[0]]).union(*map(active, thread[3]))


def sightings(starts, onward, look):
    """What is active somewhere, each with all that was active on the way there."""
    pending = [(start, look(start)) for start in starts]
    known, following = set(pending), {}
    for here, seen in pending:
        if here not in following:
            following[here] = {there: look(there) for there in onward(here)}
        fresh = {(there, seen | now) for there, now in following[here].items()} - known
        known |= fresh
        pending += fresh
    return {(look(here), seen) for here, seen in known}


def is_plain(successor):
    """The plain interpreter has no errors of data, which are those that a handler only may take."""
    return not any(" takes " in doubt.text for doubt in successor.label.doubts)


def as_read(file, names):
    project = Project(file.parent)
    machine = compile_design(load(project, file.name), project).machines.one(None)
    terms = {state.path[-1]: state.active for state in machine.chart.instances[0].root.descendants()}
    terms |= {name: machine.chart.variables[name].term for name in names if name not in terms}
    return sightings(
        {start.configuration for start in interpreter.initial(machine.system)},
        lambda here: {
            one.configuration for one in interpreter.successors(machine.system, here) if is_plain(one)
        },
        lambda here: frozenset(name for name in names if interpreter.evaluate(terms[name], here)),
    )


@pytest.mark.parametrize("seed", range(25))
def test_whatever_a_run_shows_the_machine_shows(seed, tmp_path):
    random, names = Random(seed), []
    while not 3 <= len(names) <= 5:
        definition = random_flow(random, numbers := count(), 0)
        names = [f"S{number}" for number in range(next(numbers))]
    real = sightings(
        enter(definition, definition["StartAt"]),
        lambda thread: [] if isinstance(thread, str) else moves(definition, thread),
        active,
    )
    read = as_read(save(tmp_path, definition), names)
    assert real <= read
    if "'MaxConcurrency': 0" not in str(definition):
        assert {now for now, _ in read if now} == {now for now, _ in real if now}
