#!/usr/bin/env python3
"""Remakes docs/report.png from a seeded, simulated repository. Needs Chromium and pngquant.

With a folder as its argument, it leaves report.html there instead.
"""
import json
import os
import random
import subprocess
import sys
from pathlib import Path

from timing import FORGE, scratch_folder

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "report.png"
BROWSER_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-sync", "--disable-background-networking", "--disable-component-update",
                 "--user-data-dir=profile", *["--no-sandbox"] * (os.geteuid() == 0)]
OPERATORS = {"MatMulV3": 412, "FlashAttention": 1180, "RmsNorm": 18.4, "Softmax": 36.2,
             "SwiGlu": 27.5, "层归一化": 22.9, "RotaryEmbedding": 14.1, "GroupedMatmul": 655,
             "Transpose": 9.3, "TopK": 58.7, "Conv2D": 240, "Gather": 7.6}
COMMITS = 90
STEPS = {31: ("FlashAttention", 0.82, "Overlap the loads of K and V"),
         52: ("MatMulV3", 1.24, "Use one tiling for all shapes"),
         74: ("层归一化", 1.15, "在 fp32 中累加方差")}
BREAK = 81
# Noise that depends on the commit and on how many runs there have been.
BENCH = """echo >> "$FORGE_HOME/runs"
awk -v seed="$(wc -l < "$FORGE_HOME/runs")" 'BEGIN { srand(seed) }
    { printf "%s=%.4g\\n", $1, $2 * (1 + (rand() + rand() + rand() - 1.5) / 28) }' levels
"""
SUITE = """suite: smoke
cases:
  - id: golden
    matrix: {op: [matmul, softmax, rms_norm, top_k], dtype: [fp16, bf16]}
    command: "! grep -qx {op}-{dtype} {repo_path}/broken"
"""


def make_commits(files_at: list[tuple[str, dict[str, str]]]) -> list[str]:
    """Puts commits, each a subject and its files, on a new branch of repo/."""
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"
    stream = "".join(
        f"commit refs/heads/lab\ncommitter lab <lab@example.com> {1780000000 + 20000 * i} +0000\n"
        + data(subject) + "".join(f"M 644 inline {name}\n{data(text)}"
                                  for name, text in files.items())
        for i, (subject, files) in enumerate(files_at))
    git = ["git", "-C", "repo"]
    subprocess.run([*git, "fast-import", "--quiet"], input=stream.encode(), check=True)
    subprocess.run([*git, "checkout", "-q", "lab"], check=True)
    return subprocess.check_output([*git, "rev-list", "--reverse", "lab"], text=True).split()


def history() -> list[tuple[str, dict[str, str]]]:
    chance = random.Random(1)
    levels = dict(OPERATORS)
    commits = []
    for i in range(COMMITS):
        subject = (f"{chance.choice(['Add a shape to', 'Tidy', 'Document', 'Test'])} "
                   f"{chance.choice(list(OPERATORS))}")
        if i in STEPS:
            name, factor, subject = STEPS[i]
            levels[name] *= factor
        commits.append(("Round ties to even in TopK" if i == BREAK else subject, {
            "levels": "".join(f"{name} {level}\n" for name, level in levels.items()),
            "broken": "top_k-bf16\n" * (i >= BREAK), "bench.sh": BENCH, "e2e.yaml": SUITE}))
    return commits


def configure(name: str) -> None:
    Path("home/configs").mkdir(parents=True, exist_ok=True)
    result = {"type": "stdout", "pattern": r"(?P<op>\S+)=(?P<value>\S+)", "unit": "us"}
    Path(f"home/configs/{name}.json").write_text(json.dumps({
        "name": name, "repo_path": "../../repo", "suites": "e2e.yaml",
        "runner": {"type": "local", "machine": "simulated"},
        "tests": {"performance": {"command": "sh bench.sh", "result": result}}}))


def forge(*arguments: str) -> None:
    result = subprocess.run([FORGE, *arguments], capture_output=True, text=True)
    if result.returncode > 1:
        sys.exit(result.stderr)


def write_report() -> str:
    commits = make_commits(history())
    configure("npu_ops")
    for i, commit in enumerate(commits):
        if i % 3 != 1:
            forge("test", "npu_ops", "--commit", commit)
        if i % 5 == 4:
            forge("suite", "npu_ops", "--commit", commit)
    forge("bisect", "npu_ops", "--good", commits[30], "--bad", commits[70], "--op", "MatMulV3")
    forge("report", "npu_ops")
    return Path("report.html").read_text().replace(os.environ["FORGE_HOME"], "~/.forge")


def main() -> None:
    kept = Path(sys.argv[1]).resolve() / "report.html" if sys.argv[1:] else None
    with scratch_folder():
        page = kept or Path("report.html").resolve()
        page.write_text(write_report())
        if not kept:
            subprocess.run(
                ["chromium", *BROWSER_FLAGS, "--hide-scrollbars", "--window-size=1280,1340",
                 "--screenshot=full.png", page.as_uri()], check=True, capture_output=True)
            subprocess.run(["pngquant", "--force", "--output", PICTURE, "full.png"], check=True)


if __name__ == "__main__":
    main()
