#!/usr/bin/env python3
"""Times forge report on a small and a large history, beside forge history on the same.

Needs hyperfine, GNU time, Chromium and Selenium.
"""
import importlib
import json
import random
import shutil
from pathlib import Path

from report_lab import BROWSER_FLAGS, configure, forge, make_commits
from timing import FORGE, ROUNDS, megabytes, milliseconds, scratch_folder

SIZES = [(10, 20), (1000, 200)]
# The times from the start of loading, and from a search, until the page has been painted.
STOPWATCH = """
const painted = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
painted().then(async () => {
  const opened = performance.now(), search = document.querySelector("#trends input");
  search.value = "operator";
  search.dispatchEvent(new Event("input"));
  await painted();
  arguments[0]([opened, performance.now() - opened]);
});"""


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


def browser_milliseconds(page: Path) -> list[float]:
    # Selenium's type hints are incomplete, and mypy may run where it is not installed.
    webdriver = importlib.import_module("selenium.webdriver")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*BROWSER_FLAGS, "--window-size=1280,1340"]:
        options.add_argument(flag)
    rounds = []
    with webdriver.Chrome(service=service, options=options) as browser:
        for _ in range(ROUNDS):
            browser.get(page.as_uri())
            rounds.append(browser.execute_async_script(STOPWATCH))
    return [min(times) for times in zip(*rounds)]


def main() -> None:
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
            opening, search = browser_milliseconds(Path(f"{name}.html").resolve())
            print(f"  in the browser: opens in {opening:.0f} ms, a search takes {search:.0f} ms")


if __name__ == "__main__":
    main()
