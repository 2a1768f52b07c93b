"""The two sides, each as a function from scenarios to answers."""

import json
import subprocess
import sys
from pathlib import Path

from rules import Fields

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "target" / "peers" / "oracle"
# Java's answer to a call that it did not make; ReplayWarmUp.java says when.
LEFT_OUT = "left out"


def run(*command: str | Path, folder: Path = ROOT) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{(result.stderr or result.stdout)[-2000:]}{command[0]} failed")
    return result.stdout


def build() -> None:
    run("mvn", "--batch-mode", "--file", HERE / "oracle" / "pom.xml", "compile", "dependency:copy-dependencies")
    run("cargo", "build", "--workspace", "--all-features", "--bin", "sentinel")


def write(file: Path, lines: list[Fields]) -> Path:
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file


def for_java(line: Fields) -> Fields:
    """Row "System concurrency": Java admits one over its limit, so its limit is one less."""
    if "system" not in line.get("rules", {}):
        return line
    system = [rule | {"maxThread": rule.get("maxThread", 0) - 1} for rule in line["rules"]["system"]]
    return line | {"rules": line["rules"] | {"system": system}}


def java_answers(scenarios: list[list[Fields]], folder: Path) -> list[list[str]]:
    files = [write(folder / f"{at}.jsonl", [*map(for_java, lines)]) for at, lines in enumerate(scenarios)]
    # Some of Sentinel's logs go to the home folder whatever its own setting says.
    logs = [f"-Duser.home={folder}", f"-Dcsp.sentinel.log.dir={folder}"]
    # Each scenario loads Sentinel afresh, so compiling it well would not pay.
    run("java", "-XX:TieredStopAtLevel=1", "-classpath", "classes:dependency/*", *logs, "Oracle", *files, folder=BUILD)
    return [Path(f"{file}.java.out").read_text().splitlines() for file in files]


def our_answers(lines: list[Fields], folder: Path) -> list[str]:
    program = ROOT / "target" / "debug" / "sentinel"
    return run(program, "replay", "--answers", write(folder / "ours.jsonl", lines)).splitlines()
