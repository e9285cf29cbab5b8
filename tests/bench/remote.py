#!/usr/bin/env python3
"""Times a step over ssh and through Slurm beside a bare `true`. Exits 1 if a target is missed.

Needs hyperfine, sshd, rsync and, as root, Slurm and munge. Both servers are private, on loopback.
"""
import json
import os
import subprocess
import sys
from pathlib import Path

from servers import private_slurm, private_sshd, serving, until
from timing import FORGE, milliseconds, scratch_folder

MOST_TIMES_BARE = 1.5
TREE_FILES = 2000
PLAIN = {"command": "/bin/true"}
WITH_RESULT = {"command": "echo add,1 > out.csv", "result": {
    "type": "csv", "path": "out.csv", "op_column": 0, "value_column": 1, "header": False}}


def task(name: str, runner: object, steps: list[object]) -> str:
    Path(f"{name}.json").write_text(json.dumps({
        "name": "bench", "repo_path": "repo", "runner": runner,
        "tasks": {"it": {"steps": steps}}}))
    return f"{FORGE} task {name}.json it"


def cost(runner: object, steps: list[object], count: int, bare: str) -> tuple[float, float, float]:
    """What the steps add to a task each further time, the bare command, and the shortest task."""
    times = milliseconds({"bare": bare, "one": task("one", runner, steps),
                          "many": task("many", runner, steps * (count + 1))}, runs=3)
    return (times["many"] - times["one"]) / count, times["bare"], times["one"]


def step_meets_target(label: str, runner: object, step: object, count: int, bare: str) -> bool:
    each, rival, whole = cost(runner, [step], count, bare)
    print(f"{label:34} {each:5.1f} ms  bare {rival:5.1f} ms  {each / rival:4.2f} x"
          f"  (a whole command of one step: {whole:.0f} ms)")
    return each <= MOST_TIMES_BARE * rival


def show_sync(runner: object, ssh: str) -> None:
    for number in range(TREE_FILES):
        Path(f"repo/{number % 50}").mkdir(exist_ok=True)
        Path(f"repo/{number % 50}/{number}.c").write_text("int x;\n" * 100)
    rsync = f"rsync -a --exclude .git -e '{ssh}' repo/ board:copy/"
    for label, edit in ("no file changed", "true"), ("one file changed", "echo >> 0/0.c"):
        each, rival, _ = cost(runner, [{"command": edit, "runner": "local"}, PLAIN], 5,
                              f'sh -c "(cd repo; {edit}); {rsync}"')
        print(f"sync and step, {label:19} {each:5.1f} ms  rsync -a {rival:5.1f} ms")


def ssh_meets_target() -> bool:
    with private_sshd() as sshd:
        (sshd.home / ".bashrc").unlink()
        socket, log = sshd.folder / "socket", sshd.folder / "log"
        ssh = f"ssh -F {sshd.config} -p {sshd.port} -S {socket}"
        with serving([*ssh.split(), "-MN", "board"], log):
            until(socket.exists, log)
            bare = f"{ssh} board true"
            met = step_meets_target("ssh step", sshd.runner(), PLAIN, 100, bare)
            step_meets_target("ssh step with result file", sshd.runner(), WITH_RESULT, 10, bare)
            show_sync(sshd.runner(), ssh)
    return met


def slurm_meets_target() -> bool:
    if os.geteuid() != 0:
        print("Slurm is left out: it needs root.")
        return True
    with private_slurm() as slurm:
        os.environ.update(slurm.env)
        subprocess.run(["srun", "true"], check=True)
        return step_meets_target("Slurm step", {"type": "slurm", "gres": "npu:1"}, PLAIN, 10,
                                 "srun --gres=npu:1 true")


def main() -> int:
    with scratch_folder():
        met = [slurm_meets_target(), ssh_meets_target()]
    print("All targets met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
