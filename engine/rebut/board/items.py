"""Items: what one seat asks of another, from the asking to the history."""

import re
from typing import Literal

from rebut.plans.approval.records import ClosedItem, Dependency, Item
from rebut.plans.approval.store import Store
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

_ID = re.compile(r"[iI#]?([0-9]{1,9})")  # a plan's id is longer
_ACTIONS = {"answered": "close", "passed": "pass", "withdrawn": "withdraw"}


def is_item_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def item_named(store: Store, text: str) -> Item:
    number = int(match[1]) if (match := _ID.fullmatch(text)) else 0
    if item := store.one(Item, number=number):
        return item
    if closed := store.one(ClosedItem, number=number):
        raise Refusal.of("input.argument", f"Item {closed.id} is already closed: {closed.outcome}.")
    fix = did_you_mean("", (one.id for one in store.all(Item))) or "No item is open."
    raise Refusal.of("input.argument", f"There is no item `{text}`.", fix=fix)


def close(
    store: Store,
    item: Item,
    actor: str,
    outcome: Literal["answered", "passed", "withdrawn"],
    answer: str = "",
) -> int:
    change = store.log(actor, _ACTIONS[outcome], item.id, answer)
    store.drop(Item, number=item.number)
    store.drop(Dependency, item=item.number)
    store.drop(Dependency, needs=item.number)
    store.put(
        ClosedItem(item.number, item.author, item.addressee, item.text, item.claim, outcome, answer, change)
    )
    return change
