"""Hits one forge command with one fault, and checks what it leaves. A seed decides everything.

Moments are counted in ticks, the lines that git and the steps write to a pipe, so that a seed hits
the same phase on a busy machine. Each trial is a process, with mounts of its own if it needs any.
"""
import contextlib
import ctypes
import functools
import json
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import fault_scene as scene
from timing import FORGE

COMMANDS = ("build", "bisect", "bisect in place", "suite", "build in place")
FAULTS = ("kill -9", "Ctrl-C", "full disk", "read-only home")
UNSHARE = ["unshare", "--map-root-user", "--mount"]
LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 300


class Plan(NamedTuple):
    seed: int
    command: str
    fault: str  # "" for a run that only counts the ticks.
    moment: float  # From 0, before the command starts, to 1.
    harsh: bool  # kill -9 hits git and the supervisors too; Ctrl-C comes thrice; freed space goes.
    warm: bool  # An earlier command has left a worktree.


def plan_for(seed: int) -> Plan:
    """Any 20 seeds in a row have every pair of command and fault."""
    chance = random.Random(seed)
    return Plan(seed, COMMANDS[seed % len(COMMANDS)], FAULTS[seed % len(FAULTS)],
                max(0, chance.uniform(-0.04, 1)), chance.random() < 0.5, chance.random() < 0.4)


def needs_mounts(plan: Plan) -> bool:
    return plan.fault in FAULTS[2:]


@functools.cache
def why_no_mounts() -> str:
    probe = subprocess.run(" ".join([*UNSHARE, "mount -t tmpfs none", tempfile.gettempdir()]),
                           shell=True, text=True, capture_output=True)
    return f"cannot mount a tmpfs: {probe.stderr.strip()}" if probe.returncode else ""


def descendants(pid: int) -> list[int]:
    found = []
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(OSError):
            found += [int(child) for child in (thread / "children").read_text().split()]
    return [each for child in found for each in (child, *descendants(child))]


def kill_everything() -> None:
    """This process is a subreaper, so all that it ever started is below it."""
    stopped: set[int] = set()
    for number in (signal.SIGSTOP, signal.SIGSTOP, signal.SIGKILL, signal.SIGKILL):
        with contextlib.suppress(OSError):
            stopped.update(descendants(os.getpid()))
        for pid in sorted(stopped, reverse=True):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def await_no_process(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with contextlib.suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                assert time.monotonic() < deadline, "a process is left"
                time.sleep(0.005)


def mount(*args: object) -> None:
    subprocess.run(["mount", "--no-mtab", *map(str, args)], check=True)


def fill(folder: Path, inodes: bool) -> None:
    """Takes every free block, or every free inode."""
    with contextlib.suppress(OSError):
        while inodes:
            os.close(tempfile.mkstemp(dir=folder)[0])
        with open(folder / "blocks", "ab", buffering=0) as ballast:
            while free := shutil.disk_usage(folder).free:
                os.posix_fallocate(ballast.fileno(), (folder / "blocks").stat().st_size, free)


class Trial:
    def __init__(self, plan: Plan, template: Path, root: Path):
        self.plan, self.root = plan, root
        self.chance = chance = random.Random(f"details {plan.seed}")
        self.in_place = plan.command.endswith("in place")
        self.home, self.repo = root / "a/home", root / "b/ops"
        self.disks = [root / name for name in (
            chance.choice(["a", "b", "ab"]) if self.in_place else chance.choice(["a", "a", "ab"]))]
        self.inodes = chance.random() < 0.25
        for disk in (root / "a", root / "b"):
            disk.mkdir()
            if needs_mounts(plan):
                mount("-t", "tmpfs", "-o", "size=24m,nr_inodes=2000", "none", disk)
            (disk / "ballast").mkdir()
        shutil.copytree(template / "ops", self.repo, symlinks=True)
        (root / "reports").mkdir()
        options = f"log_path={root}/reports/sanitizer"
        self.env = {**scene.ENV, "FORGE_HOME": str(self.home), "ASAN_OPTIONS": options,
                    "UBSAN_OPTIONS": options}
        # Only kill -9, or a checkout's disk that stays full, may leave the restore for later.
        self.may_owe = self.in_place and (plan.fault == "kill -9" or (
            plan.fault == "full disk" and root / "b" in self.disks and (plan.harsh or self.inodes)))
        stores = [p["name"] for p in self.forge("plugin", "list")[1]["plugins"]
                  if p["kind"] == "store" and p["name"] in ("json", "sqlite")]
        scribbles = self.in_place and not self.may_owe and chance.random() < 0.5
        scene.write(root, {"configs/ops.json": json.dumps(
            scene.config(self.repo, stores[plan.seed // 20 % len(stores)], scribbles))})

    def forge(self, *args: str) -> tuple[int, Any, str]:
        done = subprocess.run([FORGE, *args, "--json"], cwd=self.root, env=self.env, text=True,
                              capture_output=True, timeout=PATIENCE_SECONDS)
        return done.returncode, json.loads(done.stdout), done.stderr

    def arguments(self, commit: int) -> list[str]:
        place = ["--in-place"] * self.in_place
        jobs = ["--jobs", "2"] * (self.plan.warm and not self.in_place)
        if self.plan.command.startswith("bisect"):
            return ["bisect", "ops", "-g", "c0", "-t", "acc", *place, *jobs]
        if self.plan.command == "suite":
            return ["suite", "ops", *jobs, *["-c", f"c{commit}"] * self.plan.warm]
        return ["build", "ops", "-c", f"c{commit}", *place]

    def check_answer(self, commit: int, status: int, document: Any, said: str) -> None:
        if self.plan.command.startswith("bisect"):
            blamed = [found["commit"] for found in document.get("culprits", [])]
            culprit = scene.git(self.repo, "rev-parse", f"c{scene.CULPRIT}")
            right = not status and blamed == [culprit]
        elif self.plan.command == "suite":
            right = status == 1 and scene.CASES == {
                case["test_case_id"]: case["pass"] for case in document.get("cases", [])}
        else:
            tree = self.repo if self.in_place else next(self.home.glob("work/*/tree0"), self.root)
            right = not status and (tree / "out/sum").read_text().strip() == scene.git(
                self.repo, "show", f"c{commit}:sum")
        assert right, f"a wrong answer, with exit status {status}:\n{said}"

    @contextlib.contextmanager
    def full_disk(self) -> Iterator[None]:
        over = threading.Event()

        def keep_full() -> None:
            while self.plan.harsh and not over.wait(0.001):
                for disk in self.disks:
                    fill(disk / "ballast", self.inodes)

        for disk in self.disks:
            fill(disk / "ballast", self.inodes)
            # With a little room left, the disk fills up at a later write.
            with contextlib.suppress(OSError):
                blocks = disk / "ballast/blocks"
                room = self.chance.choice([0, 1, 4, 30]) * 4096
                os.truncate(blocks, blocks.stat().st_size - room)
        hog = threading.Thread(target=keep_full, daemon=True)
        hog.start()
        yield
        over.set()
        hog.join()
        for disk in self.disks:
            shutil.rmtree(disk / "ballast")

    @contextlib.contextmanager
    def read_only_home(self) -> Iterator[None]:
        """Linux refuses to remount a disk with files open for writing, so a read-only mount of
        the same disk goes on top."""
        mount("--bind", self.root / "read-only", self.root / "a")
        yield
        subprocess.run(["umount", "--no-mtab", "--lazy", self.root / "a"], check=True)

    def strike(self, process: subprocess.Popen[bytes] | None, faults: contextlib.ExitStack) -> None:
        if needs_mounts(self.plan):
            faults.enter_context(
                self.full_disk() if self.plan.fault == "full disk" else self.read_only_home())
        elif process and self.plan.fault == "Ctrl-C":
            for _ in range(3 if self.plan.harsh else 1):
                os.killpg(process.pid, signal.SIGINT)
                time.sleep(self.chance.uniform(0, 0.01))
        elif process and self.plan.harsh:
            kill_everything()
        elif process:
            process.kill()

    def run_and_strike(self, args: list[str], due: float, faults: contextlib.ExitStack
                       ) -> tuple[int, int]:
        """Returns the exit status and the number of ticks."""
        os.mkfifo(self.root / "ticks")
        pipe, ticks = os.open(self.root / "ticks", os.O_RDWR), 0
        if not due and needs_mounts(self.plan):
            self.strike(None, faults)
            due = float("inf")
        with open(self.root / "out", "w") as out, open(self.root / "err", "w") as err:
            process = subprocess.Popen(
                [FORGE, *args, "--json"], cwd=self.root, stdout=out, stderr=err,
                env={**self.env, "GIT_TRACE": str(self.root / "ticks")}, start_new_session=True)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None:
            assert time.monotonic() < deadline, "the command hangs"
            if ticks >= due:
                time.sleep(self.chance.uniform(0, 0.003))
                self.strike(process, faults)
                due = float("inf")
            elif select.select([pipe], [], [], 0.02)[0]:
                ticks += os.read(pipe, 1 << 16).count(b"\n")
        return process.returncode, ticks

    def check_untouched(self, before: dict[str, object], when: str) -> None:
        now = scene.snapshot(self.repo)
        changed = sorted(key for key in {*before, *now} if before.get(key) != now.get(key))
        assert not changed, f"{when}, the checkout differs in {changed}"

    def check_ending(self, commit: int, status: int) -> bool:
        """Returns whether the fault ended the command. If it did not, the answer must be right."""
        said = (self.root / "err").read_text()
        if status == {"kill -9": -signal.SIGKILL, "Ctrl-C": -signal.SIGINT}.get(self.plan.fault):
            return True
        document = json.loads((self.root / "out").read_text())
        if status != {"Ctrl-C": 130, "full disk": 3, "read-only home": 3}.get(self.plan.fault):
            self.check_answer(commit, status, document, said)
            return False
        assert document["error"]
        return True

    def run(self, length: int) -> dict[str, int]:
        before = scene.snapshot(self.repo)
        if self.plan.warm:
            assert self.forge("build", "ops", "-c", "c6", *["--in-place"] * self.in_place)[0] == 0
        if self.plan.fault == "read-only home":
            (self.root / "read-only").mkdir()
            mount("--bind", "-o", "ro", self.root / "a", self.root / "read-only")
        commit = self.chance.choice([1, 3, 4]) if self.plan.fault else 3
        with contextlib.ExitStack() as faults:
            status, ticks = self.run_and_strike(
                self.arguments(commit),
                self.plan.moment * length if self.plan.fault else float("inf"), faults)
            # A supervisor outlives kill -9 for as long as it takes to end what it started.
            await_no_process(30 if self.plan.fault == "kill -9" else 0)
        ended = self.check_ending(commit, status)
        if not self.may_owe:
            self.check_untouched(before, "after the fault")
        status, _, said = self.forge("flakes", "ops")
        assert not status and "passed over" not in said, f"the store does not open:\n{said}"
        commit = self.chance.choice([commit, 0, 2])
        self.check_answer(commit, *self.forge(*self.arguments(commit)))
        await_no_process(0)
        self.check_untouched(before, "after the next command")
        scene.git(self.repo, "fsck", "--connectivity-only")
        for report in (self.root / "reports").iterdir():
            assert "ERROR" not in (text := report.read_text()) and "runtime error" not in text, text
        return {"ticks": ticks, "ended": ended}


class Harness:
    """Runs trials on copies of one repository, which it makes in `folder`."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.lengths: dict[tuple[str, bool], int] = {}
        scene.make_repository(folder)

    def start(self, plan: Plan, length: int) -> dict[str, int]:
        with tempfile.TemporaryDirectory(dir=self.folder) as root:
            done = subprocess.run(
                [*UNSHARE * needs_mounts(plan), sys.executable, "-B", __file__,
                 json.dumps([plan, length, str(self.folder), root])], text=True,
                capture_output=True)
            if done.returncode:
                said = "".join(path.read_text() for path in Path(root).glob("err"))
                raise AssertionError(f"{plan}\n{done.stderr}\nThe command said:\n{said}")
        outcome: dict[str, int] = json.loads(done.stdout)
        return outcome

    def run(self, plan: Plan) -> bool:
        """Raises AssertionError on a failure. Returns whether the fault ended the command."""
        key = (plan.command, plan.warm)
        if key not in self.lengths:
            self.lengths[key] = self.start(plan._replace(fault=""), 0)["ticks"]
        return bool(self.start(plan, self.lengths[key])["ended"])


def main() -> None:
    plan, length, template, root = json.loads(sys.argv[1])
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        print(json.dumps(Trial(Plan(*plan), Path(template), Path(root).resolve()).run(length)))
    finally:
        kill_everything()


if __name__ == "__main__":
    main()
