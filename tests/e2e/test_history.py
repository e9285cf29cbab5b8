"""forge history, and the good commit that bisect takes from it."""
import csv
import io
import json
import shlex
import subprocess

import pytest
from conftest import Repo, measuring


def record(repo, forge, values, **config):
    """Commits each of the texts as the test's output, and tests it. Returns the commits."""
    repo.configure(tests={"performance": measuring("cat out", unit="us")}, **config)
    commits = []
    for value in values:
        commits.append(repo.commit({"out": value}, f"Commit {len(commits)}"))
        forge("test", "ops")
    return commits


def listed(forge, *args):
    return [r["commit"] for r in forge.json("history", "ops", *args)["records"]]


def test_change_is_shown_with_a_command_that_pins_it(repo, forge):
    commits = record(repo, forge, ["add=10 mul=5"] * 3, vars={"soc": "a"})
    culprit = repo.commit({"out": "add=13 mul=5"})
    commits += record(repo, forge, ["add=13 mul=5"] * 3, vars={"soc": "a"})
    history = forge.json("history", "ops", "-t", "perf")
    assert [r["commit"] for r in history["records"]] == commits[::-1]
    change, = history["changes"]
    assert (change["op"], change["commit"], change["verdict"]) == ("add", commits[3], "regressed")
    assert change["change_percent"] == pytest.approx(30)
    text = forge("history", "ops").stdout
    assert "▁▁▁███" in text and "▁▁▁▁▁▁" in text and change["bisect"] in text
    found = forge.json(*shlex.split(change["bisect"])[1:])
    assert [(c["commit"], c["ops"]) for c in found["culprits"]] == [(culprit, ["add"])]


def test_order_is_that_of_the_commits_and_not_of_the_runs(repo, forge):
    repo.configure(tests={"performance": measuring("cat out")})
    commits = repo.history(5, lambda i: {"out": f"add={i + 1}"})
    for i in (3, 4, 0, 2, 1):
        forge("test", "ops", "-c", commits[i])
    assert listed(forge) == commits[::-1]
    assert listed(forge, "--limit", 2) == [commits[4], commits[3]]
    assert listed(forge, commits[1]) == [commits[1], commits[0]]


def test_what_stands_for_no_ancestor_is_left_out_and_counted(repo, forge):
    commits = record(repo, forge, ["add=10"] * 3)
    repo.git("checkout", "-qb", "try")
    record(repo, forge, ["add=50"] * 2)
    repo.git("checkout", "-q", "main")
    repo.write({"out": "add=90"})
    forge("test", "ops")
    history = forge.json("history", "ops")
    assert [r["commit"] for r in history["records"]] == commits[::-1] and not history["changes"]
    assert history["left_out"] == {"dirty": 1, "other_commits": 2, "older": False,
                                   "shallow": False}
    assert len(forge.json("history", "ops", "try")["changes"]) == 1


def test_side_branch_that_forked_early_is_not_taken_for_a_fix(repo, forge):
    commits = record(repo, forge, ["add=10"] * 3 + ["add=20"] * 4)
    repo.git("checkout", "-qb", "side", commits[2])
    side = record(repo, forge, ["add=10"] * 3)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    record(repo, forge, ["add=20"] * 2)
    history = forge.json("history", "ops")
    assert [c["commit"] for c in history["changes"]] == [commits[3]]
    assert set(side) < {r["commit"] for r in history["records"]}


def test_unlike_runs_make_no_change_point(repo, forge):
    record(repo, forge, ["add=10"] * 3, vars={"size": "1"})
    record(repo, forge, ["add=20"] * 3, vars={"size": "2"})
    record(repo, forge, ["add=40"] * 3, vars={"size": "2"},
           runner={"type": "local", "machine": "other"})
    assert forge.json("history", "ops")["changes"] == []
    assert forge("history", "ops").stdout.count("performance on") == 3


def test_direction_is_the_extractors(repo, forge):
    repo.configure(tests={"performance": measuring("cat out", better="higher")})
    for value in (10, 10, 20, 20):
        repo.commit({"out": f"add={value}"})
        forge("test", "ops")
    change, = forge.json("history", "ops")["changes"]
    assert (change["verdict"], change["bisect"]) == ("improved", None)


def test_op_selects_by_name_or_glob(repo, forge):
    record(repo, forge, ["t[0]=1 t0=2 矩阵乘=3", "mul=4"])
    for op, names in [("t[0]", ["t[0]"]), ("t*", ["t[0]", "t0"]), ("矩阵*", ["矩阵乘"])]:
        found, = forge.json("history", "ops", "--op", op)["records"]
        assert list(found["results"]) == list(found["samples"]) == names
    assert "No such runs" in forge("history", "ops", "--op", "conv").stdout
    assert "performance" in forge("history", "ops", "-t", "performanc", status=2).stderr


def test_csv_cells_stay_text(repo, forge):
    repo.configure(tests={"performance": measuring("cat out")})
    commit = repo.commit({"out": '@a,"b"=-1.5 1-2=2 矩阵乘=0.30000000000000004'}, "=cmd|' /C calc'!A0")
    forge("test", "ops")
    text = forge("history", "ops", "--csv").stdout
    assert text.startswith("\ufeffcommit,")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert [(r["op"], r["value"]) for r in rows] == [
        ('\'@a,"b"', "-1.5"), ("'1-2", "2"), ("矩阵乘", "0.30000000000000004")]
    assert (rows[0]["commit"], rows[0]["subject"]) == (commit, "'=cmd|' /C calc'!A0")
    assert forge("history", "ops", "--csv", "--op", "1-2").stdout.startswith("commit,")


def test_python_tools_records_are_placed_by_their_short_hash(repo, forge):
    repo.configure(tests={"performance": measuring("cat out")})
    commits = repo.history(4, lambda i: {})
    folder = forge.home / "results" / "ops"
    folder.mkdir(parents=True)
    for i, commit in enumerate(commits):
        (folder / f"{i}.json").write_text(json.dumps({
            "repo": "ops", "commit": commit[:8], "timestamp": f"2024-01-0{9 - i}T10:00:00",
            "type": "performance", "results": {"add": 10 if i < 2 else 15}}))
    assert [c["commit"] for c in forge.json("history", "ops")["changes"]] == [commits[2]]
    assert "Python tool" in forge("history", "ops").stdout


def test_outside_git_runs_stand_in_the_order_of_time(forge):
    repo = Repo(forge)
    (repo.path / ".git").rename(forge.root / "gone")
    repo.configure(tests={"performance": measuring("cat out")})
    for value in (10, 10, 20, 20):
        repo.write({"out": f"add={value}"})
        forge("test", "ops")
    history = forge.json("history", "ops")
    assert [r["results"]["add"] for r in history["records"]] == [20, 20, 10, 10]
    assert [c["bisect"] for c in history["changes"]] == [None]


def test_bisect_starts_before_the_regression_that_is_still_there(repo, forge):
    commits = record(repo, forge, ["add=10"] * 2)
    culprit = repo.commit({"out": "add=20"})
    for count in (1, 3):
        record(repo, forge, ["add=20"] * count)
        found = forge.json("bisect", "ops")
        assert (found["good"], found["culprits"][0]["commit"]) == (commits[1], culprit)
    assert forge.json("bisect", "ops", "--threshold", 15)["good"] == commits[1]
    last = repo.git("rev-parse", "HEAD")
    repo.commit({"out": "add=40"})
    assert forge.json("bisect", "ops", "--threshold", 30)["good"] == last
    assert "--good is missing" in forge("bisect", "ops", "--arg", "size=2", status=2).stderr


def test_bisect_starts_at_the_last_commit_that_passed(repo, forge):
    repo.configure(tests={"accuracy": {"command": "sh check"}}, suites=["e2e.yaml"])
    repo.commit({"e2e.yaml": "cases: [{id: add, command: 'sh {repo_path}/check'}]"})
    commits = repo.history(6, lambda i: {"check": f"exit {int(i >= 3)}"})
    for i in (0, 1, 4):
        for command in ("test", "suite"):
            forge(command, "ops", "-c", commits[i], status=int(i >= 3))
    text = forge("history", "ops").stdout
    assert "..F  fails" in text and f"--good {commits[1][:12]} --bad {commits[4][:12]}" in text
    for args in ([], ["--case", "add"]):
        found = forge.json("bisect", "ops", *args)
        assert (found["good"], found["culprits"][0]["commit"]) == (commits[1], commits[3])
    assert found["case"] == "add"


def test_long_history_with_merges_is_read_in_pieces(repo, forge):
    first, = record(repo, forge, ["add=10"])
    stream = "".join(
        f"commit refs/heads/{'side' if i % 3 else 'main'}\nmark :{i + 1}\n"
        f"committer T <t@example.com> {10**9 + i * 7919 % 1000} +0000\ndata 1\nx\n"
        + (f"from {first}\n" if i < 2 else "") + (f"merge :{i}\n" if i and not i % 3 else "")
        for i in range(3000))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, text=True,
                   check=True)
    last, = record(repo, forge, ["add=10"])
    assert listed(forge) == [last, first]
    assert listed(forge, "--limit", 1) == [last]


def test_untested_merge_of_a_busier_branch_hides_nothing(repo, forge):
    commits = record(repo, forge, ["add=10"] * 3 + ["add=20"] * 3)
    for name, machine in ("same", {}), ("other", {"runner": {"type": "local", "machine": "dev"}}):
        repo.git("checkout", "-qb", name, commits[2])
        repo.commit(subject=name)
        record(repo, forge, ["add=10"] * 5, **machine)
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-edit", name)
        assert [c["commit"] for c in forge.json("history", "ops")["changes"]] == [commits[3]]


@pytest.mark.parametrize("levels", [[10, 20, 16], [10, 13, 17]])
def test_bisect_starts_before_all_that_still_stands(repo, forge, levels):
    commits = record(repo, forge, [f"add={level}" for level in levels for _ in range(3)])
    assert forge.json("bisect", "ops")["good"] == commits[2]


def test_first_result_is_a_cold_start_only_if_it_is_worse(repo, forge):
    commits = record(repo, forge, ["add=10 mul=20"] + ["add=20 mul=10"] * 8)
    assert [(c["op"], c["commit"]) for c in forge.json("history", "ops")["changes"]] == \
        [("add", commits[1])]


def test_many_runs_of_each_commit_do_not_shorten_the_history(repo, forge):
    commits = record(repo, forge, ["add=10"] * 3 + ["add=20"] * 3)
    newest = max(forge.home.glob("results/ops/*.json"))
    for i in range(300):
        newest.with_name(f"{int(newest.name[:16]) + i + 1}{newest.name[16:]}").write_text(
            newest.read_text())
    history = forge.json("history", "ops")
    assert [c["commit"] for c in history["changes"]] == [commits[3]]
    assert len(history["records"]) == 306 and not history["left_out"]["older"]


def test_shallow_clone_is_named_as_the_cause(repo, forge):
    record(repo, forge, ["add=10"] * 3 + ["add=20"] * 3)
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", "../shallow")
    repo.configure(tests={"performance": measuring("cat out")}, repo_path="../shallow")
    summary = forge("report", "ops", "--markdown").stdout
    assert "No regression" not in summary
    for text in summary, forge("history", "ops").stdout, forge("bisect", "ops", status=2).stderr:
        assert "git fetch --unshallow" in text


def test_csv_guards_what_looks_like_a_date_or_an_amount(repo, forge):
    repo.configure(tests={"accuracy": {"command": "true"}})
    active = ["Jan 5", "1-Jan", "MARCH1", "$5", "(5)", "5 PM", "#N/A", "2024年1月", "1e5", "True"]
    plain = ["May", "add_1", "Decode 2", "e"]
    for subject in active + plain:
        repo.commit(subject=subject)
        forge("test", "ops")
    rows = csv.DictReader(io.StringIO(forge("history", "ops", "--csv").stdout[1:]))
    assert [row["subject"] for row in rows][::-1] == ["'" + text for text in active] + plain


def test_emptied_or_copied_record_is_named_and_not_counted(repo, forge):
    commits = record(repo, forge, ["add=10"] * 2)
    first, second = sorted(forge.home.glob("results/ops/*.json"))
    first.write_text("{}")
    second.with_name("backup.json").write_text(second.read_text())
    assert listed(forge) == commits[1:]
    said = forge("history", "ops").stderr
    assert "is damaged" in said and "backup.json is passed over: it is a copy" in said


@pytest.mark.parametrize("store", ["json", "sqlite"])
def test_store_path_may_start_at_home(repo, forge, store):
    forge.env["HOME"] = str(forge.root / "user")
    commits = record(repo, forge, ["add=10"], store={"type": store, "path": "~/kept"})
    assert (forge.root / "user/kept").exists() and listed(forge) == commits
    (forge.root / "user").rename(forge.home / "~")
    assert listed(forge) == commits
