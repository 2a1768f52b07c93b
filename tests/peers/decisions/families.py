"""The families of scenarios: which rules can share a resource without meeting a documented difference.

"Admission": Java spends before it knows that the later rules agree, so here a rule that spends is the
last that can refuse. "Response time": rules that read it never meet a queue.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import rules
from patterns import Grammar
from rules import ORIGINS, Fields
from traffic import Callers, Plan

RESOURCES = ["a", "b", "c", "d"]


def new_plan(callers: Callers, names: list[str] = RESOURCES) -> Plan:
    return Plan(callers={name: replace(callers) for name in names})


def add_selected(random: Random, plan: Plan, resource: str, callers: list[str], most: int) -> None:
    for _ in range(random.randint(0, most)):
        selection = {"limitApp": random.choice(callers)} | rules.scope(random, RESOURCES)
        plan.add("flow", resource, rules.plain_flow(random) | selection)


def add_authority(random: Random, plan: Plan, resource: str) -> None:
    """Row "Authority lists": one rule for a resource. "A white list": every call has an origin."""
    rule = rules.authority(random)
    plan.add("authority", resource, rule)
    if rule["strategy"] == 0:
        plan.callers[resource].origins = ORIGINS


def add_keyed(plan: Plan, resource: str, rule: Fields) -> None:
    """Row "A negative argument index": under one, all calls have the same number of arguments."""
    plan.add("paramFlow", resource, rule)
    callers = plan.callers[resource]
    callers.argument_counts = [3] if rule["paramIdx"] < 0 or callers.argument_counts == [3] else [0, 1, 2, 2, 3]


def selection(random: Random) -> Plan:
    """Row "One flow rule changes": these have no state to lose, so they are drawn anew at each reload."""
    plan = new_plan(Callers())
    plan.rules["flow"] = []
    for resource in RESOURCES:
        add_selected(random, plan, resource, ["default", "default", "other", "app", "web"], most=4)
    plan.reload = lambda: selection(random).rules
    return plan


def borrowing(random: Random) -> Plan:
    """Row "Borrowing": one rule, calls of one weight, and each ends within the bucket that it borrowed."""
    plan = new_plan(Callers(durations=[0, 5, 120, 499]))
    for resource, callers in plan.callers.items():
        callers.weights, callers.prioritized = [random.choice([1, 1, 2, 3])], random.choice([0.1, 0.5, 1])
        plan.add("flow", resource, rules.plain_flow(random))
    return plan


def shaped(shape: Callable[[Random], Fields], weights: list[int]) -> Callable[[Random], Plan]:
    def family(random: Random) -> Plan:
        plan = new_plan(Callers(weights=weights))
        for resource, callers in plan.callers.items():
            for_whom = random.choice(["default", "default", "default", "app", "other"])
            if for_whom == "default":
                # Java asks an origin's rules before this one.
                add_selected(random, plan, resource, ["app", "other"], most=1)
            else:
                # "`other` origins": there is only one.
                callers.origins = ["", "app", "app", "app"]
            plan.add("flow", resource, shape(random) | {"limitApp": for_whom} | rules.scope(random, RESOURCES))
        latest = list(plan.rules["flow"])

        def reload() -> dict[str, list[Fields]]:
            """Row "One flow rule changes": so does every other that has a state."""
            for place, old in enumerate(latest):
                while "controlBehavior" in old and latest[place] == old:
                    latest[place] = old | shape(random)
            return {"flow": list(latest)}

        return replace(plan, reload=reload)

    return family


def breakers(random: Random) -> Plan:
    """Row "An edited rule": a reload repeats the breakers, beside a new one that no call meets."""
    plan = new_plan(Callers())
    for resource in [*RESOURCES[1:], "*"]:
        for _ in range(random.choice([1, 1, 2, 3])):
            plan.add("degrade", resource, rules.breaker(random))
    plan.reload = lambda: {"degrade": [*plan.rules["degrade"], {"resource": "idle"} | rules.breaker(random)]}
    return plan


def keys(limit: Callable[[Random], Fields], tick_ms: int = 1) -> Callable[[Random], Plan]:
    def family(random: Random) -> Plan:
        plan = replace(new_plan(Callers()), tick_ms=tick_ms)
        for resource in RESOURCES:
            add_keyed(plan, resource, limit(random))
        return plan

    return family


def system(random: Random) -> Plan:
    def draw() -> dict[str, list[Fields]]:
        return {"system": [rules.system(random) for _ in range(random.randint(1, 3))]}

    return replace(new_plan(Callers()), rules=draw(), reload=draw)


def layers(random: Random) -> Plan:
    """Every kind at once, which shows the order of the chain."""
    plan = replace(selection(random), reload=system(random).reload)
    for resource in RESOURCES:
        if random.random() < 0.5:
            add_authority(random, plan, resource)
        for _ in range(random.randint(0, 2)):
            add_keyed(plan, resource, rules.key_concurrency(random))
        for _ in range(random.randint(0, 2)):
            plan.add("degrade", resource, rules.breaker(random))
    return plan


def copies(random: Random) -> Plan:
    """Pattern rules of each kind. "Patterns beside exact rules": there are no exact ones."""
    plan = new_plan(Callers(origins=ORIGINS, argument_counts=[2]), ["a1", "a2", "b1", "b2", "k1", "k2"])
    for kind, resource, rule in [
        ("flow", r"a\d", rules.plain_flow(random)),
        ("flow", "[ab]1", rules.plain_flow(random) | {"limitApp": "app"}),
        ("degrade", "a2|b.", rules.breaker(random)),
        ("authority", ".2", rules.authority(random)),
        ("paramFlow", "k.*", rules.key_tokens(random)),
    ]:
        plan.add(kind, resource, rule | {"regex": True})
    return plan


def matching(random: Random) -> Plan:
    """A call is refused if its name matches the pattern of the moment."""
    grammar = Grammar(random, is_plain=random.random() < 0.5)

    def draw() -> dict[str, list[Fields]]:
        return {"flow": [{"resource": grammar.pattern(), "regex": True, "count": 0}]}

    names = sorted({grammar.name() for _ in range(150)})
    return replace(new_plan(Callers(weights=[1]), names), rules=draw(), reload=draw, reload_share=0.02)


@dataclass(frozen=True)
class Family:
    plan: Callable[[Random], Plan]
    # Answers beside `pass` that a run must meet, or the family has tested nothing.
    answers: set[str]


FAMILIES = {
    "selection": Family(selection, {"block flow"}),
    "borrowing": Family(borrowing, {"block flow", "wait"}),
    "pacing": Family(shaped(rules.pacing, Callers().weights), {"block flow", "wait"}),
    "warm-up": Family(shaped(rules.warm_up, [1, 1, 1, 2]), {"block flow"}),
    "warm-up-pacing": Family(shaped(rules.warm_up_pacing, [1, 1, 1, 2]), {"block flow", "wait"}),
    "breakers": Family(breakers, {"block degrade"}),
    "key-tokens": Family(keys(rules.key_tokens), {"block param"}),
    "key-pacing": Family(keys(rules.key_pacing, tick_ms=2), {"block param", "wait"}),
    "key-concurrency": Family(keys(rules.key_concurrency), {"block param"}),
    "system": Family(system, {"block system"}),
    "layers": Family(layers, {"block authority", "block system", "block param", "block flow", "block degrade"}),
    "copies": Family(copies, {"block authority", "block param", "block flow", "block degrade"}),
    "matching": Family(matching, {"block flow"}),
}
