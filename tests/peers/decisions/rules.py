"""Random rules. Each function stays clear of the rows of docs/java.md's differences that it names."""

from fractions import Fraction
from random import Random
from typing import Any

Fields = dict[str, Any]

ORIGINS = ["app", "web", "cron", "ap"]
CONTEXTS = ["main", "http", "rpc"]
# "The keys 7 and "7"": no text here spells a number.
KEYS: list[str | int] = ["u", "v", "vip", 7, 8, -1]
SHORTEST_OPEN_MS = 1000


def scope(random: Random, others: list[str]) -> Fields:
    return random.choice([
        {},
        {},
        {"strategy": 1, "refResource": random.choice(others)},
        {"strategy": 2, "refResource": random.choice(CONTEXTS)},
    ])


def plain_flow(random: Random) -> Fields:
    """A rule that spends nothing. "A rate below 1": there is none."""
    return {"grade": random.choice([0, 1, 1]), "count": random.choice([0, 1, 2, 2.5, 3, 5, 5, 8, 13, 20, 40])}


def pacing(random: Random) -> Fields:
    """Row "Pacing": each interval is whole in the unit to which Java rounds it, and in that of an answer."""
    count = random.choice([0, 0.5, 1, 1.25, 1.6, 2, 2.5, 4, 5, 6.4, 10, 12.5, 16, 25, 32, 50, 64, 125, 320, 2000])
    return {"controlBehavior": 2, "count": count, "maxQueueingTimeMs": random.choice([1, 20, 100, 500, 2000])}


def warm_up(random: Random) -> Fields:
    """Row "Warm-up, heavy calls": the cold rate is above 2, the most that a call weighs."""
    count = random.choice([7, 9, 9.5, 10, 12, 15, 20, 25, 30, 33.3, 60])
    return {"controlBehavior": 1, "count": count, "warmUpPeriodSec": random.choice([1, 2, 3, 5, 10])}


def warm_up_pacing(random: Random) -> Fields:
    """Row "Warm-up with pacing": each token changes the interval by whole milliseconds."""
    curves = [
        (count, seconds)
        for count in (4, 5, 10, 20)
        for seconds in range(1, 11)
        if Fraction(2000, count * (seconds * count // 2)).denominator == 1
    ]
    count, seconds = random.choice(curves)
    longest = random.choice([20, 100, 500, 2000])
    return {"controlBehavior": 3, "count": count, "warmUpPeriodSec": seconds, "maxQueueingTimeMs": longest}


def breaker(random: Random) -> Fields:
    """Row "An error ratio of 100%": there is none."""
    trip = random.choice([
        {"grade": 0, "count": random.choice([0, 5, 39.5, 120]), "slowRatioThreshold": random.choice([0, 0.3, 0.5, 1])},
        {"grade": 1, "count": random.choice([0, 0.2, 0.25, 0.3, 0.5, 0.9])},
        {"grade": 2, "count": random.choice([0, 1, 2.5, 3, 10])},
    ])
    return trip | {
        "timeWindow": random.choice([1, 1, 2, 3]) * SHORTEST_OPEN_MS // 1000,
        "minRequestAmount": random.choice([1, 2, 5, 10]),
        "statIntervalMs": random.choice([100, 500, 1000, 4000]),
    }


def authority(random: Random) -> Fields:
    """Row "Authority lists": there are no spaces."""
    return {"strategy": random.choice([0, 1]), "limitApp": ",".join(random.sample(ORIGINS, random.randint(1, 3)))}


def system(random: Random) -> Fields:
    """Row "An empty system rule": each sets something. "CPU use over the limit": no reading is above 0.8."""
    limits = [
        ("qps", random.choice([0, 15, 30.5, 60, 200])),
        ("maxThread", random.choice([1, 4, 10, 30])),
        ("avgRt", random.choice([30, 60, 100, 150])),
        ("highestSystemLoad", random.choice([0, 2, 2.5])),
        ("highestCpuUsage", random.choice([0.8, 1])),
    ]
    return dict(random.sample(limits, random.randint(1, 2)))


def keyed(random: Random, counts: list[float]) -> Fields:
    items = [
        {"object": str(key), "classType": "int" if isinstance(key, int) else "java.lang.String", "count": int(count)}
        for key, count in zip(random.sample(KEYS, random.randint(0, 2)), random.sample(counts, 2))
    ]
    return {"paramIdx": random.choice([0, 0, 1, -1, -2]), "count": random.choice(counts), "paramFlowItemList": items}


def key_tokens(random: Random) -> Fields:
    bucket = {"durationInSec": random.choice([1, 1, 2, 3]), "burstCount": random.choice([0, 0, 1, 3, 9])}
    return keyed(random, [0, 1, 2, 3, 3.7, 5, 9]) | bucket


def key_concurrency(random: Random) -> Fields:
    return keyed(random, [0, 1, 1, 2, 2.5, 4]) | {"grade": 0}


def key_pacing(random: Random) -> Fields:
    """Row "Hot-parameter pacing": intervals are even, as the times of calls must be, and the longest wait is odd."""
    queue = {"durationInSec": random.choice([1, 2]), "maxQueueingTimeMs": random.choice([0, 49, 51, 499, 1501])}
    return keyed(random, [0, 1, 2, 4, 5.5, 10, 25]) | queue | {"controlBehavior": 2}
