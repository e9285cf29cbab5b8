#!/usr/bin/env python3
"""Times the stores with 100,000 records. Exits 1 if a target is missed.

Needs hyperfine, GNU time and PostgreSQL's server. An argument gives another number of records.
"""
import datetime
import json
import os
import random
import subprocess
import sys
from pathlib import Path

from postgres_server import Postgres
from timing import FORGE, megabytes, milliseconds, scratch_folder

MOST_MILLISECONDS = {"json": 100, "imported": 100, "sqlite": 10}
OUTPUT = " ".join(f"op{i}={10 + i}.5" for i in range(10))
RUNS_PER_COMMIT = 5


def configure(name: str, store: object) -> None:
    result = {"type": "stdout", "pattern": r"(?P<op>\S+)=(?P<value>\S+)"}
    Path(f"{name}.json").write_text(json.dumps({
        "name": "ops", "repo_path": "repo", "store": store,
        "tests": {"performance": {"command": f"/bin/echo {OUTPUT}", "result": result}}}))


def write_history(count: int) -> None:
    """Clones a real record. The oldest ones are of HEAD, and no later one is."""
    configure("sample", {"type": "json", "path": "sample"})
    record = json.loads(subprocess.run([FORGE, "test", "sample.json", "--json"], check=True,
                                       capture_output=True).stdout)
    folder = Path("home/imported/ops")
    folder.mkdir(parents=True)
    chance = random.Random(1)
    start = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(minutes=count + 1)
    for number in range(count):
        if number and number % RUNS_PER_COMMIT == 0:
            record["commit"] = chance.randbytes(20).hex()
        record["id"] = chance.randbytes(8).hex()
        record["timestamp"] = (start + datetime.timedelta(minutes=number)).isoformat()
        (folder / f"{record['commit'][:7]}_performance_{number:015}.json").write_text(
            json.dumps(record))


def copy(source: str, name: str, store: object) -> None:
    configure(name, store)
    command = [FORGE, "store", "copy", f"{source}.json", "--to", json.dumps(store)]
    (memory, seconds), (_, again) = megabytes(command), megabytes(command)
    print(f"copy from {source} to {name}: {seconds:.1f} s, {memory:.0f} MB; again: {again:.1f} s",
          flush=True)


def comparing_meets_target(name: str, oldest: str) -> bool:
    test = f"{FORGE} test {name}.json"
    times = milliseconds({"plain": test, "--compare-last": f"{test} --compare-last",
                          "--baseline": f"{test} --baseline {oldest}"}, runs=5)
    plain = times.pop("plain")
    added = ", ".join(f"{flag} adds {time - plain:.1f} ms" for flag, time in times.items())
    print(f"{name:9} forge test {plain:.1f} ms; {added}", flush=True)
    return max(times.values()) - plain < MOST_MILLISECONDS.get(name, float("inf"))


def measure(count: int, server: Postgres) -> bool:
    write_history(count)
    git = ["git", "-C", "repo", "-c", "user.name=b", "-c", "user.email=b@example.com"]
    oldest = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Later"], check=True)
    configure("imported", {"type": "json", "path": "imported"})
    copy("imported", "sqlite", {"type": "sqlite"})
    copy("sqlite", "json", {"type": "json"})
    copy("sqlite", "postgres", {"type": "postgres", "url": server.url(server.create())})
    os.sync()
    return all([comparing_meets_target(name, oldest)
                for name in ["sqlite", "json", "imported", "postgres"]])


def main() -> int:
    server = Postgres()
    try:
        server.start()
        with scratch_folder():
            met = measure(int(sys.argv[1]) if sys.argv[1:] else 100_000, server)
    finally:
        server.remove()
    print("All targets met." if met else "A target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
