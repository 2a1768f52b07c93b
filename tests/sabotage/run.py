"""usage: tests/prove sabotage, or python3 tests/sabotage/run.py SUITE [WORD]

Shows that a suite's tests can fail. Each fault in SUITE.toml, or each with WORD in its name, is made in a
copy of the engine, and the tests that it lists must then fail. Every test must be listed by some fault."""

import os
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "target/sabotage/tree"
ENVIRONMENT = {**os.environ, "CARGO_TARGET_DIR": str(COPY.parent / "build"), "RUST_BACKTRACE": "0"}
PANIC = re.compile(r"panicked at (\S+):\n(.*)")
# What a test says when it has checked too little, which is not the same as finding a fault.
VACUOUS = re.compile(r"too few .* to show anything|threads never meet")


@dataclass
class Edit:
    file: str
    old: str
    new: str


@dataclass
class Fault:
    name: str
    edits: list[Edit]
    # Each is a test's name, or the start of several.
    fails: list[str]


@cache
def originals() -> dict[str, bytes]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()}


def write_copy(edits: list[Edit]) -> None:
    """Touches only the files that differ, so that Cargo builds no more than it must."""
    files = originals().copy()
    for edit in edits:
        old = edit.old.encode()
        if files[edit.file].count(old) != 1:
            sys.exit(f"{edit.file} must hold this exactly once:\n{edit.old}")
        files[edit.file] = files[edit.file].replace(old, edit.new.encode())
    for name, content in files.items():
        path = COPY / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def run_tests(target: list[str], *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["cargo", "test", "--quiet", *target, "--", *arguments]
    return subprocess.run(
        command, cwd=COPY, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def list_tests(target: list[str]) -> list[str]:
    listing = run_tests(target, "--list")
    if listing.returncode != 0:
        sys.exit(listing.stdout)
    return re.findall(r"^(\S+): test$", listing.stdout, re.MULTILINE)


def tests_of(fault: Fault, tests: list[str]) -> list[str]:
    for start in fault.fails:
        if not any(test.startswith(start) for test in tests):
            sys.exit(f"{fault.name}: there is no test {start}")
    return [test for test in tests if test.startswith(tuple(fault.fails))]


def count_misses(fault: Fault, target: list[str]) -> int:
    print(fault.name, flush=True)
    write_copy(fault.edits)
    misses = 0
    for test in tests_of(fault, list_tests(target)):
        run = run_tests(target, "--exact", test, "--nocapture")
        panic = PANIC.search(run.stdout)
        if run.returncode != 0 and panic and not VACUOUS.search(panic[2]):
            print(f"  caught by {test}, at {panic[1]}", flush=True)
        else:
            print(f"  MISSED by {test}", flush=True)
            misses += 1
    return misses


def main(suite: str, word: str = "") -> None:
    plan = tomllib.loads(Path(__file__).with_name(f"{suite}.toml").read_text())
    target: list[str] = plan["target"]
    faults = [
        Fault(fault["name"], [Edit(**edit) for edit in fault["edit"]], fault["fails"])
        for fault in plan["fault"]
    ]
    write_copy([])
    tests = list_tests(target)
    unlisted = set(tests).difference(plan.get("exempt", []), *(tests_of(fault, tests) for fault in faults))
    if unlisted:
        sys.exit(f"no fault lists {sorted(unlisted)}")
    control = run_tests(target)
    if control.returncode != 0:
        sys.exit(f"{control.stdout}\nthe tests fail with no fault")
    if misses := sum(count_misses(fault, target) for fault in faults if word in fault.name):
        sys.exit(f"{misses} tests missed their fault")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
