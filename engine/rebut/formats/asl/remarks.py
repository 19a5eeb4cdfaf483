"""What the reader assumed of a definition, and what the service would not take."""

from collections.abc import Iterable, Iterator

from rebut.formats.asl.definition import Flow, State
from rebut.formats.asl.traits import Reply, may_fix_items, reply
from rebut.model.declarations import Remark
from rebut.report.wording import listing


def remarks(whole: Flow) -> Iterator[Remark]:
    states = list(whole.walk())
    for flow in (whole, *(flow for state in states for flow in state.flows)):
        if orphans := _orphans(flow):
            message = f"Nothing leads to {_names(orphans)}, so Step Functions would reject this definition."
            yield Remark("import.suspect", message, "Add a way in, or remove it.", span=orphans[0].span)
    if (maps := [state for state in states if state.kind == "Map"]) and not may_fix_items(whole):
        message = f"{_names(maps)} may get any number of items, or none."
        yield Remark("import.assumed", message, span=maps[0].span)
    if tasks := [state for state in states if state.kind == "Task" and reply(state) is Reply.PRESUMED]:
        message = f"The resource of {_names(tasks)} was taken, by its name, for a function that answers."
        yield Remark("import.assumed", message, span=tasks[0].span)


def _names(states: Iterable[State]) -> str:
    return listing((f"`{state.name}`" for state in states), most=4)


def _orphans(flow: Flow) -> list[State]:
    pending, unseen = [flow.first.name], dict(flow.states)
    for name in pending:
        if state := unseen.pop(name, None):
            pending += state.targets
    return list(unseen.values())
