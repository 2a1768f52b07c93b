"""Random calls, in bursts and lulls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

from rules import CONTEXTS, KEYS, ORIGINS, SHORTEST_OPEN_MS, Fields

# "A half-open breaker": no call outlasts the time that a breaker is open.
DURATIONS = [0, 0, 1, 5, 6, 40, 41, 120, 121, 450, SHORTEST_OPEN_MS - 1]


@dataclass
class Callers:
    """What the calls to one resource are drawn from."""

    weights: list[int] = field(default_factory=lambda: [1] * 12 + [0, 2, 2, 3, 7])
    origins: list[str] = field(default_factory=lambda: ["", *ORIGINS])
    durations: list[int] = field(default_factory=lambda: DURATIONS)
    argument_counts: list[int] = field(default_factory=lambda: [0])
    prioritized: float = 0


@dataclass
class Plan:
    """A scenario's rules by kind, and its callers by resource."""

    rules: dict[str, list[Fields]] = field(default_factory=dict)
    callers: dict[str, Callers] = field(default_factory=dict)
    tick_ms: int = 1
    # Gives the rules of a load in mid-run.
    reload: Callable[[], dict[str, list[Fields]]] | None = None
    reload_share: float = 0.002

    def add(self, kind: str, resource: str, rule: Fields) -> None:
        self.rules.setdefault(kind, []).append({"resource": resource} | rule)


def call(random: Random, resource: str, callers: Callers, failing: float) -> Fields:
    return {
        "call": resource,
        "count": random.choice(callers.weights),
        "origin": random.choice(callers.origins),
        "context": random.choice(CONTEXTS),
        "args": random.choices([*KEYS, None], k=random.choice(callers.argument_counts)),
        "inbound": random.random() < 0.8,
        "prioritized": random.random() < callers.prioritized,
        "took": random.choice(callers.durations),
        "error": random.random() < failing,
    }


def lines(random: Random, plan: Plan, calls: int) -> Iterator[Fields]:
    resources = list(plan.callers)
    # "Relating to an unused resource": each has been called before there are rules.
    yield from ({"t": 0, "call": resource} for resource in resources)
    yield {"t": 0, "rules": plan.rules}
    now = random.choice([0, 1, 499, 59_000, 2**32 - 9000])
    while calls > 0:
        busy = random.sample(resources, random.randint(1, len(resources)))
        # Gaps that divide a second often bring calls to the very edge of a bucket or of a queue.
        gaps = random.choice([[0, 1, 2], [0, 0, 5, 10], [0, 1, 5, 20, 50], [0, 25, 100], [0, 250, 500]])
        failing = random.choice([0, 0.05, 0.3, 0.9])
        for _ in range(min(calls, random.randint(20, 600))):
            now += random.choice(gaps)
            line = {"t": now * plan.tick_ms}
            yield line | call(random, resource := random.choice(busy), plan.callers[resource], failing)
            calls -= 1
            if random.random() < 0.05:
                yield line | {"stats": random.choice(resources)}
            if random.random() < 0.01:
                yield line | {"load": random.choice([-1, 1, 2, 2.5, 9]), "cpu": random.choice([-1, 0.3, 0.8])}
            if plan.reload and random.random() < plan.reload_share:
                yield line | {"rules": plan.reload()}
        now += random.choice([0, 0, 0, -now % 500, 400, 1000, 2500, 12_000, 61_000])
