#!/usr/bin/env python3
"""Times one operator's history among 100,000 records in sqlite. Exits 1 if the target is missed.

Needs hyperfine.
"""
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

from scene import clone_runs, make_history
from timing import FORGE, milliseconds, scratch_folder

RECORDS, MOST_MILLISECONDS = 100_000, 200
# Commits, operators, the operators of one run, and whether git has a commit graph, as after git gc.
SHAPES = [(10_000, 10, 10, False), (10_000, 1000, 1, False), (100_000, 10, 10, False),
          (100_000, 1000, 1, False), (100_000, 1000, 1, True)]


def measure(commit_count: int, operators: int, each: int, graph: bool) -> float:
    commits = make_history(commit_count, 100)
    if graph:
        subprocess.run(["git", "-C", "repo", "commit-graph", "write", "--reachable"], check=True)
    test = {"command": "echo 1", "result": {"type": "stdout", "pattern": "(1)"}}
    Path("ops.json").write_text(json.dumps(
        {"name": "ops", "repo_path": "repo", "store": "sqlite", "tests": {"performance": test}}))
    template = json.loads(subprocess.run([FORGE, "test", "ops.json", "--json"], check=True,
                                         capture_output=True).stdout)
    database = sqlite3.connect("home/results.db")
    database.executemany(
        "INSERT INTO forge_records (id, repo, kind, type, commit_hash, time_us, document) "
        "VALUES (?, 'ops', 'test', 'performance', ?, ?, ?)",
        ((run["id"], run["commit"], time, json.dumps(run, indent="\t"))
         for time, run in clone_runs(template, commits, RECORDS, operators, each)))
    database.commit()
    database.close()
    time = milliseconds({"": f"{FORGE} history ops.json --op op7"}, runs=2)[""]
    print(f"{commit_count:,} commits{' in a commit graph' * graph}, "
          f"runs of {each} of {operators:,} operators: {time:.0f} ms")
    return time


def main() -> int:
    times = []
    for shape in SHAPES:
        with scratch_folder():
            times.append(measure(*shape))
    return 0 if max(times) < MOST_MILLISECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
