"""Does the cheap part of every question before the dear part of any, so that none starves the others.

The order goes by what a step is and never by the clock. A space that a glance takes in needs no turns.
"""

from collections.abc import Generator, Iterable
from enum import IntEnum, auto
from heapq import heappop, heappush
from typing import TypeVar

Answer = TypeVar("Answer")


class Expense(IntEnum):
    GLANCE = auto()
    SHORTCUT = auto()  # the solver, the symbolic engine, or a glance at a slice
    SEARCH = auto()
    SEARCH_WITH_EDGES = auto()
    DETAIL = auto()  # of a failure that is known already


Work = Generator[Expense, None, Answer]
"""It yields what it is about to spend, and may then be kept waiting."""


def in_turns(works: Iterable[Work[Answer]]) -> Work[list[Answer]]:
    """Once one of them has had a full search, all finish before others get theirs, which bounds memory."""
    waiting = [(Expense.GLANCE, number, work) for number, work in enumerate(works)]
    answers: dict[int, Answer] = {}
    while waiting:
        expense, number, work = heappop(waiting)
        yield min(expense, Expense.SEARCH)
        try:
            heappush(waiting, (next(work), number, work))
        except StopIteration as done:
            answers[number] = done.value
    return [answers[number] for number in sorted(answers)]


def finished(work: Work[Answer]) -> Answer:
    while True:
        try:
            next(work)
        except StopIteration as done:
            answer: Answer = done.value
            return answer
