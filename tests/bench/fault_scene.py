"""The repository that fault trials work on, and what must stay as it is."""
import json
import os
import random
import subprocess
from pathlib import Path

COMMITS = 8
CULPRIT = 5
FIRST_WITH_SUBMODULE = 2
ENV = {**{k: v for k, v in os.environ.items() if not k.startswith(("FORGE_", "GIT_", "OPTOOL_"))},
       "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "G_SLICE": "always-malloc"}
# A file too many, too few or cut short changes the sum, and the commit then fails its test.
SUM = "cat src/* $(ls lib/*.c 2>/dev/null) | cksum"
TICK = 'echo step >> "${GIT_TRACE:-/dev/null}"; '
CASES = {"passes": True, "writes": True, "serves": True, "fails": False}


def git(folder: Path, *args: str) -> str:
    return subprocess.run(["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.com",
                           "-c", "protocol.file.allow=always", *args], cwd=folder, check=True,
                          env={**ENV, "GIT_OPTIONAL_LOCKS": "0"}, text=True,
                          capture_output=True).stdout.strip()


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def rewrite(folder: Path, number: int, count: int) -> None:
    """Changes files of several pages each, and replaces one with another."""
    chance = random.Random(number)
    (folder / f"only{number - 1}.c").unlink(missing_ok=True)
    write(folder, {name: chance.randbytes(6000).hex("\n", 40)
                   for name in [f"only{number}.c", *(f"{i}.c" for i in range(count))]})


def suite_file() -> str:
    commands = {"passes": "true", "writes": "seq 3000 > made && cat made",
                "serves": "setsid sleep 600 & true", "fails": "seq 3000 > made; false"}
    return json.dumps({"cases": [{"id": name, "command": TICK + command, "teardown": TICK,
                                  "on_fail": {"capture": ["made"]}}
                                 for name, command in commands.items()]})


def make_repository(folder: Path) -> None:
    """Makes folder/ops, with the tags c0, c1, ... and work in progress of every kind."""
    repo, library = folder / "ops", folder / "library"
    for made in (repo, library):
        made.mkdir(parents=True)
        git(made, "init", "-q", "-b", "main", "--template=")
    git(library, "commit", "--allow-empty", "-m", "Start")
    write(repo, {".gitignore": "out/\n*.bin\n", "README": "Operators\n", "old": "Unused\n",
                 "e2e.yaml": suite_file()})
    for number in range(COMMITS):
        if number == FIRST_WITH_SUBMODULE:
            git(repo, "submodule", "add", str(library), "lib")
        if number >= FIRST_WITH_SUBMODULE:
            rewrite(repo / "lib", number, 4)
            git(repo / "lib", "add", ".")
            git(repo / "lib", "commit", "-m", f"Library {number}")
        rewrite(repo / "src", number, 12)
        write(repo, {"state": "right" if number < CULPRIT else "wrong", "sum": subprocess.run(
            SUM, shell=True, cwd=repo, check=True, text=True, capture_output=True).stdout})
        git(repo, "add", ".")
        git(repo, "commit", "-m", f"Commit {number}")
        git(repo, "tag", f"c{number}")
    write(repo, {"README": "An idea for later\n"})
    git(repo, "stash", "push", "-m", "The user's own")
    write(repo, {"src/0.c": "staged\n" * 999, "src/1.c": "staged\n", "src/new.c": "new\n" * 999})
    git(repo, "add", ".")
    write(repo, {"src/1.c": "staged, then edited\n" * 999, "src/2.c": "edited\n" * 999,
                 "notes/today": "untracked\n" * 999, "lib/notes": "untracked\n",
                 "weights.bin": "ignored\n" * 999})
    (repo / "old").unlink()


def config(repo: Path, store: str, scribbles: bool) -> dict[str, object]:
    """With `scribbles`, the build changes a tracked file."""
    build = f"mkdir -p out && {SUM} > out/sum" + " && echo built >> README" * scribbles
    return {"name": "ops", "repo_path": str(repo), "store": store, "suites": ["e2e.yaml"],
            "policy": {"max_retries": 0}, "workspace": {"copy": ["*.bin"], "isolated": True},
            "build": {"steps": [
                {"command": TICK + build, "artifacts": "out/sum", "skip_if_artifacts_exist": True},
                {"command": TICK + "cp state out/state", "artifacts": "out/state"}]},
            "tests": {"accuracy": {"command": TICK + "cmp sum out/sum && cmp weights.bin "
                                   f"{repo}/../ops/weights.bin && cp out/state out/seen && "
                                   "grep right out/seen"}}}


def snapshot(repo: Path) -> dict[str, object]:
    """The user's files, index, stash and branch, in the submodule too. Builds write out/."""
    state: dict[str, object] = {}
    for path in repo.rglob("*"):
        parts = path.relative_to(repo).parts
        if parts[0] not in (".git", "out"):
            state["/".join(parts)] = path.is_file() and (path.read_bytes(), path.stat().st_mode)
    for folder in (repo, repo / "lib"):
        for query in ("ls-files --stage", "stash list --format=%H%gs", "for-each-ref",
                      "rev-parse HEAD --symbolic-full-name HEAD", "config --local --list"):
            try:
                state[f"git {query} in {folder.name}"] = git(folder, *query.split())
            except (subprocess.CalledProcessError, FileNotFoundError):
                pass
    # One of these would make the user's next git command fail.
    state.update({str(lock.relative_to(repo)): "" for lock in (repo / ".git").rglob("*.lock")
                  if "worktrees" not in lock.parts})
    return state
