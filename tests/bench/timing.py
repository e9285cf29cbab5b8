"""What the benchmarks share."""
import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

BUILD = Path(os.environ.get("FORGE_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
FORGE = str(BUILD / "bin" / "forge")
ROUNDS = int(os.environ.get("FORGE_BENCH_ROUNDS", 5))


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Works in a new folder, with FORGE_HOME at home/ and a git repository at repo/."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["FORGE_HOME"] = f"{folder}/home"
        subprocess.run(["git", "init", "-q", "-b", "main", "repo"], check=True)
        subprocess.run(["git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit",
                        "-q", "--allow-empty", "-m", "Start"], cwd="repo", check=True)
        yield


def milliseconds(commands: dict[str, str], runs: int,
                 prepare: str | None = None) -> dict[str, float]:
    """The median of each command, in the quietest of several rounds that take turns."""
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(ROUNDS):
        done = subprocess.run(["hyperfine", "-N", "--warmup=1", f"--runs={runs}",
                               *([f"--prepare={prepare}"] if prepare else []),
                               "--export-json=times.json", *commands.values()],
                              capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        for name, result in zip(commands, json.loads(Path("times.json").read_text())["results"]):
            best[name] = min(best[name], 1000 * result["median"])
    return best


def megabytes(command: list[str]) -> tuple[float, float]:
    """The peak resident memory of one run, and its seconds."""
    subprocess.run(["/usr/bin/time", "-f", "%M %e", "-o", "usage", *command], check=True,
                   capture_output=True)
    kilobytes, seconds = map(float, Path("usage").read_text().split())
    return kilobytes / 1000, seconds
