#!/usr/bin/env python3
"""Times every command on small and large input beside its peer, and prints a Markdown table.

Needs hyperfine, jq, sqlite3, task-spooler and Python's jsonschema. Arguments select rows by name.
"""
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from string import Template
from typing import NamedTuple

from scene import clone_runs, make_history, write_record
from timing import BUILD, FORGE, milliseconds, scratch_folder
from wide_rows import ROWS, Row


class Size(NamedTuple):
    commits: int
    files: int
    steps: int
    configs: int
    records: int
    cases: int
    table_rows: int
    tasks: int
    runs: int  # Of each command in a round.


SMALL = Size(16, 10, 1, 1, 16, 3, 100, 1, runs=10)
LARGE = Size(10_000, 10_000, 200, 200, 10_000, 1000, 1_000_000, 1000, runs=2)
OPERATORS = 20


def shell(script: str) -> str:
    return subprocess.run(["sh", "-ec", script], check=True, text=True, capture_output=True).stdout


def write_configs(size: Size) -> None:
    steps = {"steps": [{"command": "/bin/true"}] * size.steps}
    Path("out").write_text("".join(f"op{i}=50\n" for i in range(OPERATORS)))
    tests = {"accuracy": {"command": "test ! -e broken"}, "performance": {
        "command": f"cat {Path('out').resolve()}",
        "result": {"type": "stdout", "pattern": r"(?P<op>\S+)=(?P<value>\S+)"}}}
    ops = {"build": steps, "tests": {"accuracy": steps},
           "workflows": {"ci": ["build", "test_accuracy"]},
           "tasks": {"it": steps, "sleep": {"command": "sleep 60"}}}
    configs: dict[str, dict[str, object]] = {
        "ops": {**ops}, "past": {"tests": tests}, "cases": {"suites": "../cases.yaml"},
        "quick": {"build": {"command": "/bin/true"}, "tests": tests,
                  "tasks": {"it": {"command": "/bin/true"}}},
        **{f"other{i}": {"tests": tests} for i in range(size.configs - 1)}}
    Path("configs").mkdir()
    for name, keys in configs.items():
        Path(f"configs/{name}.json").write_text(
            json.dumps({"name": name, "repo_path": "../repo", **keys}))
    Path("Makefile").write_text("all again:\n" + "\t/bin/true\n" * size.steps)
    Path("cases.yaml").write_text("cases:\n" + "".join(
        f"  - id: case{i}\n    command: /bin/true\n" for i in range(size.cases)))
    Path("ctest").mkdir()
    Path("ctest/CTestTestfile.cmake").write_text(
        "".join(f"add_test(case{i} /bin/true)\n" for i in range(size.cases)))
    Path("table.csv").write_text("op,shape,time,core\n" + "".join(
        f"op{i % OPERATORS},{i % 97}x64,{i % 1009}.25,AI_CORE\n" for i in range(size.table_rows)))


def write_past(size: Size, commits: list[str]) -> None:
    template = json.loads(shell(f"{FORGE} test past -t perf --json --correlation-id wanted"))
    for time, run in clone_runs(template, commits, size.records - 1, OPERATORS, OPERATORS):
        write_record(Path("home/results/past"), time, run)
    index = Path("home/trace.1")
    index.write_text(index.read_text().replace("wanted", "other") * size.records
                     + index.read_text())


def set_up(size: Size) -> dict[str, str]:
    """Returns the values of the rows' variables."""
    here = os.getcwd()
    Path("bin").mkdir()
    Path("bin/systemctl").symlink_to("/bin/true")
    os.environ.update(TS_SOCKET=f"{here}/tsp", TMPDIR=here, TS_MAXFINISHED="100000",
                      XDG_CONFIG_HOME=here, PATH=f"{here}/bin:{os.environ['PATH']}")
    commits = make_history(size.commits, size.files)
    write_configs(size)
    write_past(size, commits)
    said = shell(f"for i in $(seq {size.tasks}); do {FORGE} task quick it --daemon; done")
    task = re.findall(r"task_\w+", said)[-1]
    shell(f"{FORGE} task wait {task}; {FORGE} schema >schema.json; {FORGE} suite cases; "
          "for tree in tree tree2; do git -C repo worktree add -q --detach ../$tree; done; "
          # git reads every file that is as new as its index, until something refreshes that.
          "sleep 1; for tree in repo tree tree2; do git -C $tree status; done; sync")
    return {"forge": FORGE, "good": commits[0], "python": sys.executable, "task": task,
            "plugins": str(BUILD / "lib/forge/plugins"),
            "fill": f"{FORGE} daemon start; tsp -i 0 || "
                    f"for i in $(seq {size.tasks}); do tsp -n true; tsp -w; done"}


def time_row(row: Row, values: dict[str, str], runs: int) -> dict[str, float]:
    def expand(text: str) -> str:
        return Template(text).substitute(values)

    # If one side needs a shell, both get one.
    commands = {side: expand(text) for side, text in (("ours", row.ours), ("peer", row.peer))
                if text}
    if any(re.search(r"[;&*]|\$\(", command) for command in commands.values()):
        commands = {side: f"sh -ec {shlex.quote(command)}" for side, command in commands.items()}
    return milliseconds(commands, runs, f"sh -c {shlex.quote(expand(row.prepare) + '; true')}")


def time_rows(size: Size, rows: list[Row]) -> list[str]:
    cells = []
    with scratch_folder():
        try:
            values = set_up(size)
            for row in rows:
                times = time_row(row, values, size.runs)
                ours, peer = times["ours"], times.get("peer")
                cells.append(f"{ours:,.1f} | {peer:,.1f} | {ours / peer:.2f}" if peer
                             else f"{ours:,.1f} | |")
                print(row.command, cells[-1], file=sys.stderr)
        finally:
            shell(f"{FORGE} daemon stop; tsp -k || true; tsp -K")
    return cells


def main() -> int:
    listed = shell(f"{FORGE} --help").split("Commands:")[1].split("Global options:")[0]
    untimed = set(re.findall(r"^  ([a-z]+(?: [a-z]+)?)", listed, re.M)) - {r.command for r in ROWS}
    if untimed:
        sys.exit(f"No row times: {', '.join(sorted(untimed))}")
    rows = [row for row in ROWS if row.command in sys.argv[1:] or not sys.argv[1:]]
    small, large = time_rows(SMALL, rows), time_rows(LARGE, rows)
    print("| Command | Peer | Small, ms | Peer | Ratio | Large, ms | Peer | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for row, *cells in zip(rows, small, large):
        print(f"| {row.command} | {row.peer_name} | {' | '.join(cells)} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
