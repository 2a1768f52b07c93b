"""Plays seeded scenarios on Java Sentinel and on `sentinel replay`, and compares every answer as text."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import engines
import traffic
from families import FAMILIES
from rules import Fields

CALLS_IN_A_SCENARIO = 2500
# Each scenario leaves a copy of Sentinel, with its threads, in the JVM.
SCENARIOS_IN_A_JVM = 40


def scenario(family: str, seed: int) -> list[Fields]:
    random = Random(f"{family} {seed}")
    return list(traffic.lines(random, FAMILIES[family].plan(random), CALLS_IN_A_SCENARIO))


def is_question(line: Fields) -> bool:
    return "call" in line or "stats" in line


def kind_of(answer: str) -> str:
    return "stats" if "=" in answer else "wait" if answer.startswith("wait") else answer


def agrees(name: str, lines: list[Fields], java: list[str], folder: Path) -> bool:
    """If not, it keeps the scenario up to the first difference, with Java's answers as `expect`."""
    answers = iter(java)
    expected = [line | {"expect": next(answers)} if is_question(line) else line for line in lines]
    kept = [(line, wanted) for line, wanted in zip(lines, expected) if wanted.get("expect") != engines.LEFT_OUT]
    ours = iter(engines.our_answers([line for line, _ in kept], folder))
    for number, (line, wanted) in enumerate(kept, start=1):
        if is_question(line) and (answer := next(ours)) != wanted["expect"]:
            file = engines.write(engines.BUILD / f"{name}.jsonl", [wanted for _, wanted in kept[:number]])
            print(f"{file}: line {number}: Java answers {wanted['expect']!r}, and we {answer!r}")
            return False
    return True


def compare(families: list[str], seeds: range) -> bool:
    cases = [(family, seed) for family in families for seed in seeds]
    met: dict[str, Counter[str]] = {family: Counter() for family in families}
    differing = 0
    for start in range(0, len(cases), SCENARIOS_IN_A_JVM):
        batch = cases[start : start + SCENARIOS_IN_A_JVM]
        scenarios = [scenario(*case) for case in batch]
        with tempfile.TemporaryDirectory() as folder:
            for (family, seed), lines, java in zip(batch, scenarios, engines.java_answers(scenarios, Path(folder))):
                met[family].update(map(kind_of, java))
                differing += not agrees(f"{family}-{seed}", lines, java, Path(folder))
    is_thorough = True
    for family, counts in met.items():
        print(f"{family:16}", ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items())))
        if missing := (FAMILIES[family].answers | {"pass"}) - set(counts):
            print(f"{family} never met: {', '.join(sorted(missing))}")
            is_thorough = False
    total = sum(met.values(), Counter[str]())
    readings, left_out = total.pop("stats", 0), total.pop(engines.LEFT_OUT, 0)
    print(f"{sum(total.values())} decisions and {readings} readings compared, {left_out} calls left out")
    print(f"{differing} of {len(cases)} scenarios differ")
    return is_thorough and differing == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/peers/run decisions", description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="scenarios of each family")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--family", action="append", choices=FAMILIES, help="only this one; may be repeated")
    options = parser.parse_args()
    engines.build()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    sys.exit(0 if compare(options.family or list(FAMILIES), seeds) else 1)


main()
