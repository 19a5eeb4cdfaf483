"""State spaces of known size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from peers import promela

MODELS = Path(__file__).resolve().parents[1] / "models"


@dataclass(frozen=True)
class Design:
    """One design in three languages. `promela` takes the values of the constants, in order."""

    rebut: Path
    murphi: Path
    promela: Callable[..., str]


@dataclass(frozen=True)
class Case:
    design: Design
    constants: dict[str, int]
    states: int
    depth: int = 10_000  # SPIN's default, where its depth-first search fits in that


TWO_PHASE = Design(
    MODELS.parents[1] / "fixtures/cases/two_phase.rebut", MODELS / "two_phase.m", promela.two_phase
)
PHILOSOPHERS = Design(MODELS / "philosophers.rebut", MODELS / "philosophers.m", promela.philosophers)
ORDERS = Design(MODELS / "orders.rebut", MODELS / "orders.m", promela.orders)

CASES = {
    "two-phase-5": Case(TWO_PHASE, {"N": 5}, 8_832),
    "two-phase-8": Case(TWO_PHASE, {"N": 8}, 1_745_408),
    "two-phase-9": Case(TWO_PHASE, {"N": 9}, 10_340_352),
    "philosophers-16": Case(PHILOSOPHERS, {"N": 16}, 1_331_714, depth=1_400_000),
    "orders-5": Case(ORDERS, {"N": 5, "ROOM": 3}, 1_136_201, depth=1_200_000),
    "orders-6": Case(ORDERS, {"N": 6, "ROOM": 2}, 15_395_677, depth=16_000_000),
}
