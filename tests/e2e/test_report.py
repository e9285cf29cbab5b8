"""What forge report says, and its Markdown. test_report_page.py looks at the page."""
import html
import json
import os
import random
import re
import shlex
import subprocess

import pytest
from conftest import measuring, only_with_all
from report_pages import AWKWARD, awkward_history, document, measure, write_suite


def short(data, number):
    return data["commits"][number][0]


def regressed(data):
    return [(data["trends"][entry["trend"]]["op"], round(entry["percent"]))
            for entry in data["regressions"]]


def follow(forge, entry, **options):
    return forge.json(*shlex.split(entry["command"])[1:], **options)


def test_regression_has_a_command_and_then_the_culprit_that_it_found(repo, forge):
    measure(repo, ["add=10 mul=5"] * 3)
    culprit = repo.commit({"out": "add=13 mul=5"})
    measure(repo, ["add=13 mul=5"] * 3)
    data = document(forge)
    assert regressed(data) == [("add", 30)] and data["headline"] == "1 regression"
    follow(forge, data["regressions"][0])
    data = document(forge)
    entry, = data["regressions"]
    assert short(data, entry["culprit"]["commit"]) == culprit[:12] and "command" not in entry


@pytest.mark.parametrize("levels, better, expected", [
    ([10, 20, 10], "lower", []), ([10, 20, 10.5], "lower", []), ([10, 5], "lower", []),
    ([10, 20, 15], "lower", [100]), ([10, 20, 10, 13], "lower", [30]),
    ([10, 13, 26], "lower", [100, 30]), ([10, 5], "higher", [-50]), ([10, 5, 11], "higher", [])])
def test_only_regressions_that_last_are_listed(repo, forge, levels, better, expected):
    measure(repo, [f"add={level}" for level in levels for _ in range(4)], {"better": better})
    assert regressed(document(forge)) == [("add", percent) for percent in expected]


def test_culprit_of_another_regression_operator_or_machine_is_not_borrowed(repo, forge):
    commits = measure(repo, [f"add={add} mul={mul}" for add, mul in
                             [(10, 5), (20, 9), (10, 9), (15, 9)] for _ in range(3)])
    forge("bisect", "ops", "--good", commits[0], "--bad", commits[5], "--op", "add")
    measure(repo, [], runner={"type": "local", "machine": "other"})
    forge("bisect", "ops", "--good", commits[6], "--op", "add")
    data = document(forge)
    assert regressed(data) == [("mul", 80), ("add", 50)] and len(data["bisects"]) == 2
    assert not any("culprit" in entry for entry in data["regressions"])


def test_culprit_counts_although_the_trend_is_too_short_to_show_it(repo, forge):
    commits = measure(repo, ["add=10", "add=20"])
    for _ in range(2):
        forge("bisect", "ops", "--good", commits[0])
    forge("report", "ops", "-o", "summary.md")
    summary = (forge.root / "summary.md").read_text()
    assert "**1 culprit found by bisect**" in summary
    assert f"**Culprit** `{commits[1][:12]}`" in summary
    measure(repo, ["add=10"])
    assert document(forge)["findings"] == []


def test_search_that_found_nothing_is_named_beside_its_command(repo, forge):
    repo.configure(tests={"performance": measuring(f"cat {shlex.quote(str(forge.root))}/out")})
    for value in (10, 10, 10, 20, 20, 20):
        repo.commit()
        (forge.root / "out").write_text(f"add={value} mul={value}")
        forge("test", "ops")
    assert forge("report", "ops", "--markdown").stdout.count("forge bisect") == 1
    follow(forge, document(forge)["regressions"][0], status=4)
    assert [entry["searched"] for entry in document(forge)["regressions"]] == [0, 0]
    assert "a bisect ended with `no_regression`" in forge("report", "ops", "--markdown").stdout


def test_commit_without_a_run_is_not_passed_off_as_measured(repo, forge):
    measure(repo, ["add=10"], suites="e2e.yaml")
    assert not document(forge)["stale"]
    write_suite(repo, {"add": "true"})
    assert "This commit has no stored run" in forge("report", "ops", "--markdown").stdout
    assert document(forge)["headline"] == "Not tested yet"
    assert not forge.json("report", "ops")["head_tested"]
    forge("suite", "ops")
    assert not document(forge)["stale"]


def test_points_read_back_as_the_medians_of_their_commits(repo, forge):
    chance = random.Random(7)
    repo.configure(tests={"performance": measuring(f"cat {shlex.quote(str(forge.root))}/out")})
    expected = {}
    for _ in range(10):
        commit = repo.commit()[:12]
        names = ["always"] + [name for name in "abc" if chance.random() < 0.6]
        for _ in range(chance.choice([1, 3])):
            values = {name: float(f"{chance.uniform(-1, 1) * 10 ** chance.randint(-9, 9):.6g}")
                      for name in names}
            (forge.root / "out").write_text(" ".join(f"{n}={v}" for n, v in values.items()))
            forge("test", "ops")
            for name, value in values.items():
                expected.setdefault((name, commit), []).append(value)
    data, found = document(forge), {}
    for trend in data["trends"]:
        number = -1
        for at, value, runs in re.findall(r"(?:(\d+):)?([^ *]+)(?:\*(\d+))?", trend["points"]):
            number = int(at) if at else number + 1
            found[trend["op"], short(data, number)] = float(value), int(runs or 1)
    assert found == {key: (sorted(runs)[len(runs) // 2], len(runs))
                     for key, runs in expected.items()}


def test_failing_test_is_red_until_a_newer_commit_passes_for_its_operator(repo, forge):
    repo.configure(vars={"op_name": "", "soc": "a"},
                   tests={"accuracy": {"command": "! grep -x {op_name}{soc} broken"}})
    test = ["test", "ops", "--arg", "soc=b", "--op"]
    good = repo.commit({"broken": ""})
    forge(*test, "add")
    culprit = repo.commit({"broken": "addb"})
    repo.commit()
    forge(*test, "add", status=1)
    forge(*test, "mul")
    forge(*test, "add", "--commit", good)
    entry, = document(forge)["red_tests"]
    assert (entry["name"], entry["op"]) == ("accuracy", "add") and os.path.exists(entry["log"])
    assert follow(forge, entry)["culprits"][0]["commit"] == culprit
    data = document(forge)
    assert short(data, data["red_tests"][0]["culprit"]["commit"]) == culprit[:12]
    repo.commit({"broken": ""})
    forge(*test, "add")
    assert document(forge)["headline"] == "No regression found, and nothing fails"
    assert document(forge, "HEAD~")["headline"] == "1 failing test"


def test_test_that_never_passed_is_offered_again(repo, forge):
    repo.configure(tests={"accuracy": {"command": "false"}})
    forge("test", "ops", status=1)
    entry, = document(forge)["red_tests"]
    assert follow(forge, entry, status=1)["type"] == "accuracy"


def test_case_is_red_by_its_newest_commit_whatever_ran_last(repo, forge):
    repo.configure(suites="e2e.yaml", policy={"allow_flake": ["flaky"]})
    cases = {"add": "test ! -e {repo_path}/broken", "mul": "true", "flaky": "false"}
    good = write_suite(repo, cases)
    culprit = repo.commit({"broken": ""})
    repo.commit()
    forge("suite", "ops", status=1)
    forge("suite", "ops", "--case", "mul")
    forge("suite", "ops", "--commit", good)
    data = document(forge)
    assert dict(data["cases"]) == {"add": "F .", "mul": "...", "flaky": "k k"}
    entry, = data["red_cases"]
    assert (entry["name"], entry["cause"]) == ("add", "expected exit_code 0")
    assert os.path.exists(f"{entry['archive']}/meta.json") and "archive_absent" not in entry
    follow(forge, entry)
    data = document(forge)
    assert short(data, data["red_cases"][0]["culprit"]["commit"]) == culprit[:12]
    write_suite(repo, {"mul": "true"})
    assert document(forge)["red_cases"] == []


def test_case_stays_red_however_often_others_run(repo, forge):
    repo.configure(suites="e2e.yaml")
    write_suite(repo, {"add": "false", "mul": "true"})
    forge("suite", "ops", status=1)
    for _ in range(61):
        forge("suite", "ops", "--case", "mul")
    assert [entry["name"] for entry in document(forge)["red_cases"]] == ["add"]


def test_failure_of_all_operators_counts_for_each(repo, forge):
    measure(repo, ["add=10"])
    repo.commit({"out": "nothing"})
    forge("test", "ops", status=1)
    assert document(forge, "--op", "add")["headline"] == "1 failing test"
    assert document(forge, "--op", "mul")["headline"] == "No runs to judge by"


def test_what_is_no_longer_run_is_no_longer_red(repo, forge):
    measure(repo, ["add=10 old=5"] * 3 + ["add=10 old=9"] * 3)
    assert regressed(document(forge)) == [("old", 80)]
    measure(repo, ["add=10"])
    assert regressed(document(forge)) == []
    tests = {"accuracy": {"command": "test {cann}{soc} = 9a"}}
    repo.configure(tests=tests, vars={"cann": "8", "soc": "a"})
    forge("test", "ops", status=1)
    repo.configure(tests=tests, vars={"cann": "9", "soc": "a"})
    assert len(document(forge)["red_tests"]) == 1
    forge("test", "ops", "--arg", "soc=b", status=1)
    repo.commit()
    forge("test", "ops")
    assert len(document(forge)["red_tests"]) == 1
    assert "`cann=9` `soc=b`, last run at" in forge("report", "ops", "--markdown").stdout


def test_added_variable_ends_old_failures_but_no_regression(repo, forge):
    measure(repo, ["add=10"] * 3 + ["add=20"] * 3)
    repo.commit({"out": "nothing"})
    forge("test", "ops", status=1)
    measure(repo, ["add=20"], vars={"jobs": "8", "op_name": ""})
    assert document(forge)["headline"] == "1 regression"


def test_token_in_a_variable_is_neither_stored_nor_compared(repo, forge):
    for value, token in (10, "hf_firstsecret"), (20, "hf_secondsecret"):
        measure(repo, [f"add={value}"] * 3, vars={"HF_TOKEN": token, "per_token": "true"})
    files = sorted(forge.home.glob("results/ops/*.json"))
    assert not any("secret" in file.read_text() for file in files)
    files[0].write_text(files[0].read_text().replace("***", "hf_olderssecret"))
    assert regressed(document(forge)) == [("add", 100)]
    text = forge("history", "ops").stdout + forge("report", "ops", "--markdown").stdout
    assert "secret" not in text and "--arg" not in text and "per_token=true" in text


def test_named_secret_is_not_shown_or_stored_as_a_label(repo, forge):
    repo.configure(vars={"db_password": "hunter2"}, tests={"accuracy": {
        "command": "cat README", "capture": {"api_token": "An (.*)"}}})
    said = forge("test", "ops", "--arg", "passwd=hunter2", "--label", "ci_token=hunter2hunter2")
    assert "api_token = ***" in said.text and "hunter2" not in said.text + forge("show", "ops").text
    assert not [p for p in forge.home.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]


def test_runs_of_a_modified_tree_or_another_branch_judge_nothing(repo, forge):
    repo.configure(suites="e2e.yaml", tests={"accuracy": {"command": "false"}})
    write_suite(repo, {"add": "false"})
    repo.git("checkout", "-qb", "side")
    repo.commit()
    for _ in ("on the side branch", "on main, modified"):
        forge("suite", "ops", status=1)
        forge("test", "ops", status=1)
        repo.git("checkout", "-q", "main")
        repo.write({"README": "modified"})
    data = document(forge)
    assert (data["headline"], data["dirty"], data["astray"]) == ("No runs to judge by", 1, 1)
    assert [(run["astray"], run["dirty"]) for run in data["suite_runs"]] == \
        [(True, False), (False, True)]
    assert "Left out: 1 test run of a modified tree" in forge("report", "ops", "--markdown").stdout


def test_probes_stand_in_commit_order_and_outlive_their_commits(repo, forge):
    repo.configure(tests={"performance": measuring("cat out")})
    start = repo.git("rev-parse", "HEAD")
    commits = repo.history(12, lambda i: {"out": f"add={10 if i < 7 else 20}"})
    probed = {probe["commit"] for probe in forge.json("bisect", "ops", "-g", commits[0])["probes"]}
    data = document(forge)
    bisect, = data["bisects"]
    assert bisect["ordered"]
    assert [(short(data, stop["commit"]), stop["place"]) for stop in bisect["stops"]] == \
        [(commit[:12], i + 1) for i, commit in enumerate(commits) if commit in probed]
    repo.git("reset", "-q", "--hard", start)
    for commit in commits[3:]:
        (repo.path / ".git/objects" / commit[:2] / commit[2:]).unlink()
    data = document(forge)
    bisect, = data["bisects"]
    assert not bisect["ordered"] and len(bisect["stops"]) == len(probed)
    assert [short(data, bisect["stops"][end]["commit"]) for end in (0, -1)] == \
        [commits[0][:12], commits[-1][:12]]
    assert bisect["culprits"][0]["subject"] == "Commit 7"


def test_records_with_fields_of_the_wrong_type_are_survived(repo, forge):
    commits = measure(repo, ["add=10"] * 3 + ["add=20"] * 3, suites="e2e.yaml")
    write_suite(repo, {"add": "false", "mul": "true"})
    forge("suite", "ops", status=1)
    forge("bisect", "ops", "--good", commits[0])
    chance = random.Random(3)

    def spoil(node):
        if chance.random() < 0.08:
            return chance.choice([None, 7, "--all", [], [1], {}, {"a": None}, True])
        if isinstance(node, dict):
            return {key: spoil(value) for key, value in node.items()}
        return [spoil(item) for item in node] if isinstance(node, list) else node
    whole = {path: json.loads(path.read_text()) for path in forge.home.glob("results/ops/*.json")
             if "_test_" not in path.name}
    assert len(whole) == 2
    for _ in range(20):
        for path, record in whole.items():
            path.write_text(json.dumps({key: spoil(value) for key, value in record.items()}))
        assert regressed(document(forge)) == [("add", 100)]


def test_no_secret_reaches_either_form(repo, forge):
    url = "https://user:hunter2@example.com/x"
    repo.configure(vars={"token": "in-the-config", "url": ""}, suites="e2e.yaml", tests={
        "accuracy": {"command": 'echo "$TOKEN"; test -e ok || echo "FAILED $TOKEN"',
                     "failure_pattern": "FAILED.*"}})
    forge.env["TOKEN"] = "inherited-value"
    good = repo.commit({"ok": ""})
    write_suite(repo, {"add": 'echo "$TOKEN"; false'})
    forge("test", "ops", "--arg", f"url={url}")
    repo.git("rm", "-q", "ok")
    repo.commit(subject=f"Fetch from {url}")
    forge("test", "ops", "--arg", f"url={url}", status=1)
    forge("suite", "ops", status=1)
    forge("bisect", "ops", "--good", good)
    repo.commit()
    forge("bisect", "ops", "--good", "HEAD~", status=4)
    for form in ("--output=-", "--markdown"):
        text = forge("report", "ops", form).stdout
        assert "user:***@" in text and "matches failure_pattern" in text
        assert not re.search("hunter2|inherited-value|in-the-config|tester@", text)


def test_filters_select_trends_and_bisects(repo, forge):
    commits = measure(repo, ["add=10 mul=5"] * 3 + ["add=20 mul=7"] * 3)
    forge("bisect", "ops", "--good", commits[0], "--op", "add")
    for args, expected, bisects in [(["-t", "perf"], ["add", "mul"], 1),
                                    (["--op", "m*"], ["mul"], 0),
                                    (["--regression", 80], ["add"], 1), (["--limit", 2], [], 1)]:
        data = document(forge, *args)
        assert ([op for op, _ in regressed(data)], len(data["bisects"])) == (expected, bisects)


def test_where_the_report_goes(repo, forge):
    measure(repo, ["add=10"])
    page = forge.root / "report.html"
    assert forge.json("report", "ops") == {
        "repo": "ops", "path": str(page), "trends": 1, "bisects": 0, "suite_runs": 0,
        "regressions": 0, "failing_tests": 0, "failing_cases": 0, "head_tested": True,
        "older_left_out": False, "other_culprits": 0}
    assert page.stat().st_mode & 0o077 == 0
    summary = forge("report", "ops", "--markdown").stdout
    assert forge.json("report", "ops", "--markdown")["text"] == summary
    (forge.root / "link").symlink_to(page)
    with open(page) as reader:
        forge("report", "ops", "--markdown", "-o", "link")
        assert reader.read().startswith("<!doctype html>")
    assert (forge.root / "link").is_symlink() and page.read_text() == summary
    assert "must name a file" in forge("report", "ops", "-o", ".", status=2).stderr
    assert "report.html/x" in forge("report", "ops", "-o", "report.html/x", status=3).stderr


def test_folder_outside_git_has_a_report(forge):
    (forge.root / "plain").mkdir()
    (forge.root / "configs").mkdir()
    (forge.root / "configs/ops.json").write_text(json.dumps(
        {"name": "ops", "repo_path": "../plain", "tests": {"performance": measuring("cat out")}}))
    for value in (10, 10, 10, 20, 20, 20, "none"):
        (forge.root / "plain/out").write_text(f"add={value}")
        forge("test", "ops", status=int(value == "none"))
    assert "1 regression, 1 failing test" in forge("report", "ops", "--markdown").stdout
    assert len(document(forge)["commits"]) == 7


@only_with_all
def test_markdown_keeps_users_text_as_code(repo, forge):
    awkward_history(repo)
    rendered = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink"],
                              input=forge("report", "ops", "--markdown").stdout, text=True,
                              capture_output=True, check=True).stdout
    spans = [html.unescape(text) for text in re.findall("<code>(.*?)</code>", rendered)]
    assert set(AWKWARD[:10]) | {" ".join(AWKWARD), "<i>|", "<u>lab"} <= set(spans)
    rest = re.sub("<code.*?</code>", "", rendered, flags=re.S)
    assert set(re.findall(r"<(\w+)", rest)) == \
        {"h3", "p", "strong", "table", "thead", "tbody", "tr", "th", "td", "pre"}
    assert not re.search("[@#`|&]", rest) and "And 1 more." in rest
