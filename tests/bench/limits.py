#!/usr/bin/env python3
"""Measures each refusal and how time and memory grow, and prints the tables of docs/limits.md.

usage: limits.py [PART_OF_A_NAME]
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from limit_inputs import INPUTS, Input
from timing import FORGE

MOST_SECONDS, MOST_MEGABYTES = 1, 200
# Linear growth is 10 times at most. Caches add some, and a quadratic part would add far more.
MOST_GROWTH = 15
RUNS = 3


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def measure(item: Input, size: int, status: int = 0) -> Usage:
    """The least of several runs. The time is the processor's, so other work hardly shows."""
    usages = []
    with tempfile.TemporaryDirectory() as folder:
        command = ["/usr/bin/time", "-q", "-f", "%M", "-o", "usage", FORGE,
                   *item.make(Path(folder), size)]
        for run in range(RUNS):
            with open(f"{folder}/said", "w+") as said:
                process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said, env={
                    **os.environ, "FORGE_HOME": f"{folder}/home{run}"})
                _, ending, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(ending)
            text = Path(folder, "said").read_text()
            assert process.returncode == status and (not status or item.words in text), (
                f"{item.name}: exit status {process.returncode}: {text[-999:]}")
            usages.append(Usage(usage.ru_utime + usage.ru_stime,
                                int(Path(folder, "usage").read_text()) / 1000))
    return Usage(min(each.seconds for each in usages), min(each.megabytes for each in usages))


def refusals(inputs: list[Input]) -> list[str]:
    misses = []
    print("| Refused input | Size | Seconds | MB |\n|---|--:|--:|--:|")
    for item in inputs:
        usage = measure(item, item.over, item.status)
        print(f"| {item.name} | {item.over:,} | {usage.seconds:.2f} | {usage.megabytes:.0f} |",
              flush=True)
        if usage.seconds >= MOST_SECONDS or usage.megabytes >= MOST_MEGABYTES:
            misses.append(item.name)
    return misses


def growth(inputs: list[Input]) -> list[str]:
    """At ten times the usual size start-up still hides much, so a hundred times is run too."""
    misses = []
    print("\n| Input | Usual size | ms at 1, 10 and 100 times | MB |\n|---|--:|--:|--:|")
    for item in inputs:
        usages = [measure(item, item.usual * factor) for factor in (1, 10, 100)]
        print(f"| {item.name} | {item.usual:,} | "
              + " / ".join(f"{usage.seconds * 1000:.0f}" for usage in usages) + " | "
              + " / ".join(f"{usage.megabytes:.0f}" for usage in usages) + " |", flush=True)
        if any(large > MOST_GROWTH * small for smaller, larger in zip(usages, usages[1:])
               for small, large in zip(smaller, larger)):
            misses.append(item.name)
    return misses


def main() -> int:
    inputs = [item for item in INPUTS if "".join(sys.argv[1:]) in item.name]
    slow = refusals([item for item in inputs if item.over])
    steep = growth([item for item in inputs if item.usual])
    print(f"\nRefused past {MOST_SECONDS} s or {MOST_MEGABYTES} MB: {slow or 'none'}\n"
          f"Grew more than {MOST_GROWTH} times for ten times the input: {steep or 'none'}")
    return bool(slow or steep)


if __name__ == "__main__":
    sys.exit(main())
