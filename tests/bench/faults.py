#!/usr/bin/env python3
"""Hits commands with faults at seeded moments, and prints the table of docs/limits.md.

usage: faults.py [FIRST_SEED [COUNT]]
"""
import sys
import tempfile
from collections import Counter
from pathlib import Path

from fault_trial import COMMANDS, FAULTS, Harness, needs_mounts, plan_for, why_no_mounts


def main() -> int:
    first, count = [*map(int, sys.argv[1:]), *[0, 200][len(sys.argv) - 1:]]
    runs: Counter[tuple[str, str]] = Counter()
    ended: Counter[tuple[str, str]] = Counter()
    failed = []
    if why_no_mounts():
        print(f"Full disks and read-only homes are skipped: {why_no_mounts()}")
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(Path(folder))
        for plan in map(plan_for, range(first, first + count)):
            if needs_mounts(plan) and why_no_mounts():
                continue
            runs[plan.command, plan.fault] += 1
            try:
                ended[plan.command, plan.fault] += harness.run(plan)
            except AssertionError as failure:
                failed.append(plan.seed)
                print(failure, flush=True)
    print("| Ended by the fault, of runs | " + " | ".join(FAULTS) + " |\n" + "|---" * 5 + "|")
    for command in COMMANDS:
        cells = (f"{ended[command, fault]} of {runs[command, fault]}" for fault in FAULTS)
        print(f"| {command} | {' | '.join(cells)} |")
    print(f"{runs.total()} runs; failed seeds: {failed or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
