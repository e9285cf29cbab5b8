#!/usr/bin/env python3
"""Times forge report on a small and a large history, beside forge history on the same.

Needs hyperfine and GNU time. With a folder as its argument, it leaves the pages there.
"""
import json
import random
import shutil
import sys
from pathlib import Path

from report_lab import configure, forge, make_commits
from timing import FORGE, megabytes, milliseconds, scratch_folder

SIZES = [(10, 20), (1000, 200)]


def fill(name: str, operators: int, commits: list[str]) -> None:
    """Stores a run of each commit, with 3% noise and a step of 20% in every fiftieth operator."""
    configure(name)
    forge("test", name)
    template, = Path(f"home/results/{name}").glob("*.json")
    record = json.loads(template.read_text())
    template.unlink()
    chance = random.Random(1)
    for i, commit in enumerate(commits):
        results = {f"Operator_{n}": round((10 + n) * chance.gauss(1, 0.03) * (
            1.2 if n % 50 == 0 and i > len(commits) // 2 else 1), 3) for n in range(operators)}
        record.update(id=f"{i:016x}", commit=commit, results=results,
                      samples={op: [value] for op, value in results.items()})
        template.with_name(f"{int(template.name[:16]) + i}_test_{commit}_{i:016x}_performance.json"
                           ).write_text(json.dumps(record))


def main() -> None:
    kept = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    with scratch_folder():
        commits = make_commits([(f"Commit {i}", {"bench.sh": "echo a=1"}) for i in range(200)])
        for operators, count in SIZES:
            name = f"ops{operators}"
            fill(name, operators, commits[-count:])
            report = f"{FORGE} report {name} -o {name}.html"
            times = milliseconds({"page": report, "markdown": f"{FORGE} report {name} --markdown",
                                  "history": f"{FORGE} history {name}"}, runs=2)
            print(f"{operators:,} operators x {count} commits: "
                  + ", ".join(f"{form} {time:.0f} ms" for form, time in times.items())
                  + f"; {megabytes(report.split())[0]:.0f} MB of memory, a page of "
                  f"{Path(f'{name}.html').stat().st_size / 1000:,.0f} kB")
            if kept:
                shutil.copy(f"{name}.html", kept)


if __name__ == "__main__":
    main()
