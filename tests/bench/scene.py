"""A seeded repository with stored results, as the benchmarks of whole commands need one."""
import json
import random
import subprocess
from pathlib import Path
from typing import Any, Iterator

START = 1_700_000_000


def make_history(commits: int, files: int) -> list[str]:
    """Replaces the history of repo/. A file `broken` appears two thirds of the way along."""
    chance = random.Random(1)
    stream = []
    for number in range(commits):
        changed = [chance.randrange(files)] if number else range(files)
        paths = [f"ops/op{file % 100}/kernel{file}.c" for file in changed]
        paths += ["broken"] * (number == 2 * commits // 3)
        content = f"data <<END\nChange {number}\nEND\n"
        stream.append(f"commit refs/heads/long\ncommitter A <a@example.com> {START + 600 * number} "
                      f"+0000\n{content}" + "".join(f"M 644 inline {p}\n{content}" for p in paths))
    git = ["git", "-C", "repo"]
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(stream), text=True, check=True)
    subprocess.run([*git, "reset", "-q", "--hard", "long"], check=True)
    return subprocess.check_output([*git, "rev-list", "--reverse", "HEAD"], text=True).split()


def clone_runs(template: dict[str, Any], commits: list[str], count: int, operators: int,
               each: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """`count` runs along the commits, with their microseconds. Each has `each` of the operators."""
    chance = random.Random(2)
    for number in range(count):
        at = number * len(commits) // count
        results = {f"op{(number * each + i) % operators}": round(chance.gauss(50, 1.5), 3)
                   for i in range(each)}
        yield (START + 600 * at) * 10**6 + number, {
            **template, "id": f"{number:016x}", "commit": commits[at], "results": results,
            "samples": {op: [value] for op, value in results.items()}}


def write_record(folder: Path, time: int, record: dict[str, Any]) -> None:
    """As the json store names and lays out its files."""
    name = f"{time:016}_{record['kind']}_{record['commit']}_{record['id']}_{record['type']}.json"
    (folder / name).write_text(json.dumps(record, indent="\t"))
