"""Suites: cases, the verdict, flake classes, the archive and tracing."""
import contextlib
import datetime
import json
import random
import shlex
import signal
import sqlite3
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BUILD, is_running, measuring, wait_for


def suites(repo, config=None, **files):
    """JSON is YAML, so each keyword is a suite with its list of cases."""
    repo.write({f"e2e/{name}.yaml": json.dumps({"cases": cases}, indent=1)
                for name, cases in files.items()})
    config = config or {}
    repo.configure(**{"suites": ["e2e/*.yaml"], **config,
                      "policy": {"retry_delay": 0, **config.get("policy", {})}})


def by_id(document):
    return {case["test_case_id"]: case for case in document["cases"]}


def scripted(forge, name, runs, **keys):
    """A case whose attempts, over all commands, follow `runs`: '.' passes and 'F' fails."""
    count = forge.root / f"{name}.count"
    return {"id": name, "command": f"echo >> {count}; n=$(wc -l < {count}); runs={runs}; "
                                   '[ "${runs:n-1:1}" = . ]', **keys}


def names_below(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if not p.is_dir())


def test_example_of_the_article(repo, forge):
    def case(name, runs, **keys):
        count = forge.root / name
        return {"id": name, "on_fail": {"capture": ["logs/"]}, **keys,
                "command": f"mkdir logs; echo {name} > logs/{name}.log; echo >> {count}; r={runs}; "
                           f'[ "${{r:$(wc -l < {count})-1:1}}" = F ] || echo PERFECT_TOKEN'}

    wanted = {"expect": {"stdout_contains": "PERFECT_TOKEN"}}
    suites(repo, {"policy": {"required_suites": ["smoke_critical"], "max_retries": 1,
                             "allow_flake": ["ui_anim_03"]}},
           smoke_critical=[case("adapt_smoke_01", "."), case("adapt_forbid_no_sample", "."),
                           case("adapt_wrong_expect", "..FF.FFFF", **wanted)],
           visual=[case("ui_anim_03", ".FF.FF.FF", **wanted)])
    for status in (0, 0, 1, 0, 1):
        forge("suite", "ops", status=status)
    run = forge.json("suite", "ops", "--correlation-id", "run-a3", status=1)
    assert run["verdict"] == "fail" and "adapt_wrong_expect" in run["reason"]
    assert {name: (case["pass"], case["classification"]) for name, case in by_id(run).items()} == {
        "adapt_smoke_01": (True, "stable"), "adapt_forbid_no_sample": (True, "stable"),
        "adapt_wrong_expect": (False, "real_fail"), "ui_anim_03": (False, "quarantine")}
    assert run["known_flakes"] == ["ui_anim_03"]
    folder = forge.home / "artifacts" / run["timestamp"][:10] / "run-a3"
    once = ["adapt_wrong_expect.log", "artifacts/logs/adapt_wrong_expect.log", "lesson_hint.md",
            "meta.json"]
    assert names_below(folder / "adapt_wrong_expect") == sorted(
        once + [f"attempt-2/{name}" for name in once])
    assert "ui_anim" not in (folder / "adapt_wrong_expect" / once[0]).read_text()
    meta = json.loads((folder / "adapt_wrong_expect/meta.json").read_text())
    assert (meta["run_id"], meta["correlation_id"], meta["verdict"], meta["commit"]) == (
        run["run_id"], "run-a3", "fail", repo.git("rev-parse", "HEAD"))
    assert meta["cases"][0]["failed_expect"] == "stdout_contains PERFECT_TOKEN"
    assert meta["fixture_sha"] and meta["environment"]["fingerprint"]
    hint = (folder / "adapt_wrong_expect/lesson_hint.md").read_text()
    assert all(word in hint for word in ("PERFECT_TOKEN", "fault_signature", "lesson_id"))
    assert json.loads((folder / "verdict.json").read_text())["cases"] == run["cases"]
    assert list(by_id(forge.json(*shlex.split(meta["reproduce"])[1:]))) == ["adapt_wrong_expect"]


@pytest.mark.parametrize("runs, critical, listed, verdict, words", [
    ("..", True, False, "pass", "every case passed"),
    ("F.", True, True, "fail", "critical"),
    ("F.", False, False, "pass", "passed on retry 1"),
    ("FF.", False, False, "fail", "not in allow_flake"),
    ("FF.", False, True, "pass", "Known flakes:\n  a"),
])
def test_verdict(repo, forge, runs, critical, listed, verdict, words):
    suites(repo, {"policy": {"max_retries": 1, "allow_flake": ["a"] * listed}},
           s=[scripted(forge, "a", runs, critical=critical)])
    shown = forge("suite", "ops", status=verdict == "fail").stdout
    assert shown.startswith(f"Verdict: {verdict}: ") and words in shown


def test_retries_back_off(repo, forge):
    suites(repo, {"policy": {"max_retries": 3, "retry_delay": 0.05}},
           s=[{"id": "a", "command": f"date +%s.%N >> {forge.root}/times; false"}])
    assert forge.json("suite", "ops", status=1)["cases"][0]["attempts"] == 4
    times = list(map(float, (forge.root / "times").read_text().split()))
    assert all(times[i + 1] - times[i] >= 0.05 * 2 ** i for i in range(3))


@pytest.mark.parametrize("expect, failed", [
    ({"exit_code": 3, "stdout_contains": ["first", "t=1.5"], "stderr_contains": "w(arn",
      "stdout_matches": r"(?m)^t=\d", "stdout_excludes": "w(arn", "file_exists": "out/*.bin",
      "metrics": {"t": {"min": 1, "max": 1.5}}}, None),
    ({}, "exit_code 0"), ({"exit_code": 2}, "exit_code 2"),
    ({"exit_code": 3, "stdout_contains": "t=1x5"}, "stdout_contains t=1x5"),
    ({"exit_code": 3, "stdout_contains": "in setup"}, "stdout_contains in setup"),
    ({"exit_code": 3, "stderr_contains": "first"}, "stderr_contains first"),
    ({"exit_code": 3, "stdout_matches": "^t"}, "stdout_matches ^t"),
    ({"exit_code": 3, "stdout_excludes": "first"}, "stdout_excludes first"),
    ({"exit_code": 3, "file_exists": "{case_id}.bin"}, "file_exists a.bin"),
    ({"exit_code": 3, "metrics": {"*": {"max": 1}}}, "metrics t max 1, but it is 1.5"),
    ({"exit_code": 3, "metrics": {"u": {"max": 9}}}, "metrics u, but there is no such result"),
])
def test_expectations(repo, forge, expect, failed):
    suites(repo, s=[{"id": "a", "expect": expect, "setup": "echo in setup", "steps": [
        {"command": "echo first; mkdir out; touch out/x.bin"},
        measuring("echo t=1.5; echo 'w(arn' >&2; exit 3")]}])
    assert forge.json("suite", "ops", status=bool(failed))["cases"][0]["failed_expect"] == failed


def test_each_attempt_has_its_own_sandbox_fixtures_and_environment(repo, forge):
    repo.write({"e2e/fixtures/add/in": "1", "data/shared": "2", "env.sh": "export S=sourced"})
    (repo.path / "e2e/fixtures/add/link").symlink_to("../../../data/shared")
    check = ('[ "$(ls -A . $TMPDIR | xargs) $(cat fixtures/add/* data/shared) $E $S" = '
             '".: data fixtures $TMPDIR: 122 top sourced" ] && [ $PWD = {sandbox} ] && echo clean; '
             "touch litter $TMPDIR/litter; echo 9 | tee fixtures/add/*; false")
    suites(repo, {"env": {"E": "top"}, "source_env": "{repo_path}/env.sh",
                  "policy": {"max_retries": 1}},
           s=[{"id": "a", "matrix": {"n": [1, 2]}, "fixtures": ["fixtures/add", "../data/sh*"],
               "command": check}])
    before = repo.snapshot()
    shown = forge("suite", "ops", "-v", "--jobs", 2, status=1).stdout
    assert shown.splitlines().count("clean") == 4 and repo.snapshot() == before
    assert not list(forge.home.glob("work/*/*.sandboxes/*"))
    archived = next(forge.home.glob("artifacts/*/*/a-1/inputs"))
    assert (archived / "fixtures/add/in").read_text() == "1"


def test_fixture_sha_follows_the_contents_and_large_fixtures_are_left_out(repo, forge):
    suites(repo, {"archive": {"max_fixture_mb": 0.001}},
           s=[{"id": "a", "fixtures": "data", "command": "false"}])
    digests = []
    for text in ("one", "two", "one"):
        repo.write({"e2e/data/big": "x" * 2000, "e2e/data/small": text})
        folder = Path(forge.json("suite", "ops", status=1)["cases"][0]["artifact_dir"]).parent
        meta = json.loads((folder / "meta.json").read_text())
        digests.append(meta["fixture_sha"])
    assert digests[0] == digests[2] != digests[1] and meta["fixtures_omitted"] == ["data/big"]
    assert names_below(folder / "inputs") == ["data/small"]


@pytest.mark.parametrize("keys, failed", [
    ({}, None), ({"setup": ["true", "exit 4"]}, "setup: exit_code 0"),
    ({"command": "sleep 60", "timeout": 0.3}, "timeout 0.3"), ({"command": "false"}, "exit_code 0"),
])
def test_teardown_always_runs(repo, forge, keys, failed):
    suites(repo, s=[{"id": "a", "command": "true", "teardown": f"touch {forge.root}/torn", **keys}])
    assert forge.json("suite", "ops", status=bool(failed))["cases"][0]["failed_expect"] == failed
    assert (forge.root / "torn").exists()


def test_teardown_runs_after_ctrl_c_and_nothing_is_stored(repo, forge):
    suites(repo, s=[{"id": "a", "command": f"echo $$ > {forge.root}/pid; exec sleep 60",
                     "teardown": f"sleep 0.1; touch {forge.root}/torn"},
                    {"id": "b", "command": f"touch {forge.root}/late"}])
    with forge.start("suite", "ops") as process:
        wait_for(lambda: (forge.root / "pid").exists() and (forge.root / "pid").read_text())
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130 and not is_running((forge.root / "pid").read_text())
    assert (forge.root / "torn").exists() and not (forge.root / "late").exists()
    assert not (forge.home / "results").exists()


def test_server_and_captures_of_setup_last_until_the_case_ends(repo, forge):
    suites(repo, s=[{"id": "a", "command": "kill -0 {pid}",
                     "setup": {"command": "sleep 60 >/dev/null 2>&1 & echo $!",
                               "capture": {"pid": r"(\d+)"}},
                     "teardown": f"kill -0 {{pid}} && echo {{pid}} > {forge.root}/pid"},
                    {"id": "b", "command": f"! kill -0 $(cat {forge.root}/pid)"}])
    forge("suite", "ops")


def test_failed_teardown_fails_the_case(repo, forge):
    suites(repo, s=[{"id": "a", "command": "true", "teardown": "false"}])
    assert "teardown: exit_code 0" in forge("suite", "ops", status=1).stdout


def test_case_that_could_not_run_is_no_failure(repo, forge):
    suites(repo, s=[{"id": "a", "command": "echo busy", "unavailable_pattern": "busy"}])
    assert "could not run" in forge("suite", "ops", status=3).stderr
    assert not (forge.home / "results").exists() and not (forge.home / "artifacts").exists()


def test_matrix_and_selection(repo, forge):
    repo.write({"e2e/extra.yaml": """\
suite: named
cases:
  - id: add
    tags: [math]
    matrix: {dtype: [fp16, "a b;c"], shape: [[8, 8], 1.10]}
    command: printf '%s|' {dtype} {shape}
    expect: {stdout_contains: "{dtype}|{shape}|"}
  - id: "mul_{dtype}"
    critical: true
    matrix: {dtype: [fp16]}
    command: "true"
"""})
    suites(repo, other=[{"id": "io", "tags": "slow", "command": "true"}])

    def selected(*args):
        return list(by_id(forge.json("suite", "ops", *args)))

    adds = ["add-fp16-8x8", "add-fp16-1.10", "add-a_b;c-8x8", "add-a_b;c-1.10"]
    assert selected() == [*adds, "mul_fp16", "io"]
    assert selected("named") == [*adds, "mul_fp16"] and selected("--case", "add") == adds
    assert selected("--case", "*fp16*", "--tag", "math", "--tag", "slow") == adds[:2]
    assert "left out: mul_fp16" in forge("suite", "ops", "other").stdout
    for args, words in [(["nmed"], "did you mean 'named'"), (["--tag", "fast"], "math, slow"),
                        (["--case", "sub*"], "no case"), (["other", "--tag", "math"], "no case"),
                        (["--rerun-failed"], "none failed")]:
        assert words in forge("suite", "ops", *args, status=2).stderr


def test_rerun_failed(repo, forge):
    suites(repo, s=[scripted(forge, name, runs) for name, runs in
                    [("a", "."), ("b", "F."), ("c", "FF.")]])
    forge("suite", "ops", status=1)
    assert list(by_id(forge.json("suite", "ops", "--rerun-failed", status=1))) == ["b", "c"]
    assert list(by_id(forge.json("suite", "ops", "--rerun-failed"))) == ["c"]


def test_jobs_run_at_once(repo, forge):
    meet = f"touch {forge.root}/at{{n}}; until [ $(ls {forge.root}/at? | wc -l) = 4 ]; do :; done"
    suites(repo, s=[{"id": "a", "matrix": {"n": [1, 2, 3, 4]}, "command": meet, "timeout": 30}])
    forge("suite", "ops", "-j", 4)


@pytest.mark.parametrize("seed", range(3))
def test_classes_follow_the_first_attempts_of_the_window(repo, forge, seed):
    rng = random.Random(seed)
    firsts = {f"c{i}": rng.choices(".F", [3, rng.choice([0, 1, 3])], k=9) for i in range(8)}
    suites(repo, {"policy": {"max_retries": 1, "allow_flake": ["c[0-3]"], "flake_window": 6,
                             "flake_min_runs": 3, "flake_rate": 0.5}},
           s=[scripted(forge, name, "".join(runs).replace("F", "F."))
              for name, runs in firsts.items()])
    for count in range(1, 10):
        for name, case in by_id(forge.json("suite", "ops", "-j", 3)).items():
            window = firsts[name][:count][-6:]
            rate = window.count("F") / len(window)
            assert case["classification"] == (
                "too_new" if count < 3 else "stable" if not rate else "real_fail" if name > "c3"
                else "quarantine" if rate >= 0.5 else "flake")


def test_flakes_says_what_should_join_or_leave(repo, forge):
    runs = {"calm": ".....", "wobbly": ".F.F.", "fixed": "..FF.", "known": "..F..", "dead": "FFFFF"}
    suites(repo, {"policy": {"allow_flake": ["calm", "known", "dead", "deleted"]}},
           s=[scripted(forge, *pair) for pair in runs.items()])
    for status in (0, 1, 1, 1, 0):
        forge("suite", "ops", status=status)
    report = forge.json("flakes", "ops")
    assert (report["join"], report["leave"]) == (["wobbly"], ["calm", "dead", "deleted"])
    assert {name: case["recent"] for name, case in by_id(report).items()} == runs
    assert "known   flake         20%  ..F.." in forge("flakes", "ops").stdout


def test_captures_stay_inside_the_sandbox(repo, forge):
    (forge.root / "outside").mkdir()
    (forge.root / "outside/secret").write_text("private")
    suites(repo, s=[{
        "id": "a", "teardown": "rm -r logs",
        "on_fail": {"capture": ["logs", "door", "door/*", "{up}/*", ".*/*"]},
        "command": f"mkdir logs; echo mine > logs/a; mkfifo logs/pipe; touch ../beside; "
                   f"ln -s {forge.root}/outside door; ln -s ../door/secret logs/link; false"}])
    case, = forge.json("suite", "ops", "--arg", "up=..", status=1)["cases"]
    assert names_below(case["artifact_dir"]) == ["logs/a"]


def test_only_what_forge_archived_is_pruned(repo, forge):
    suites(repo, {"archive": {"dir": "../kept", "keep_days": 7}},
           s=[{"id": "a", "command": "false"}])
    days = {age: forge.root / "kept" / str(datetime.date.today() - datetime.timedelta(age))
            for age in (7, 8, 9)}
    for day in days.values():
        run = forge.json("suite", "ops", "--correlation-id", "old", status=1)
        (forge.root / "kept" / run["timestamp"][:10]).rename(forge.root / day.name)
    for day in days.values():
        (forge.root / day.name).rename(day)
    (days[9] / "mine").mkdir()
    forge("suite", "ops", status=1)
    assert (days[7] / "old").exists() and not days[8].exists()
    assert [path.name for path in days[9].iterdir()] == ["mine"]
    assert [e["gone"] for e in forge.json("trace", "old")["entries"] if e["kind"] == "archive"]


def test_failed_test_is_archived_with_its_own_captures(repo, forge):
    repo.write({"logs/older": "another run"})
    time.sleep(0.02)
    repo.configure(tests={"accuracy": {"command": "echo why | tee logs/new; false",
                                       "on_fail": {"capture": "logs/"}}})
    folder = forge.json("test", "ops", env={"TOKEN": "hunter2", "CC": "clang"}, status=1)["archive"]
    assert names_below(folder) == ["artifacts/logs/new", "lesson_hint.md", "meta.json",
                                   "test_accuracy.log"]
    meta = (Path(folder) / "meta.json").read_text()
    assert "clang" in meta and "hunter2" not in meta


def test_correlation_id_and_labels_reach_everything(repo, forge):
    show = {"command": 'echo "<$FORGE_CORRELATION_ID $FORGE_LABEL_RISK>"'}
    suites(repo, {"build": show, "tests": {"accuracy": show},
                  "workflows": {"ci": ["build", "test_accuracy", "suite:s"]}},
           s=[{"id": "a", **show, "expect": {"exit_code": 1}}], other=[{"id": "b", **show}])
    run = forge.json("workflow", "ops", "ci", "--label", "risk=high", status=1,
                     env={"FORGE_CORRELATION_ID": "job-7"})
    assert list(by_id(run["tasks"][2])) == ["a"]
    assert forge.json("build", "ops")["correlation_id"].startswith("run-")
    trace = forge.json("trace", "job-7")
    assert trace["labels"] == {"risk": "high"}
    assert [entry["kind"] for entry in trace["entries"]] == [
        "log", "log", "record", "log", "archive", "record"]
    for log in (entry["path"] for entry in trace["entries"] if entry["kind"] == "log"):
        assert all(text in Path(log).read_text() for text in ("<job-7 high>", "Label: risk=high"))
    for path in [*forge.home.glob("results/ops/*"), *forge.home.glob("artifacts/*/job-7/a/meta*")]:
        stored = json.loads(path.read_text())
        assert (stored["correlation_id"], stored["labels"]) == ("job-7", {"risk": "high"})
    forge("trace", "job-8", status=2)
    assert "file's name" in forge("build", "ops", "--correlation-id", "../up", status=2).stderr


def test_junit_fails_exactly_the_cases_that_fail_the_run(repo, forge):
    suites(repo, {"policy": {"max_retries": 1, "allow_flake": ["known"]}},
           one=[{"id": "<&\"算子", "command": r"printf '\1\377]]>\033[31m' >&2; false"},
                scripted(forge, "retried", "F."), scripted(forge, "vital", "F.", critical=True)],
           two=[{"id": "known", "command": "false"}, {"id": "fine", "command": "true"}])
    forge("suite", "ops", "--junit", "out/report.xml", status=1)
    root = ElementTree.parse(forge.root / "out/report.xml").getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures"), s.get("skipped")) for s in root] == [
        ("one", "3", "2", "0"), ("two", "2", "0", "1")]
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "<&\"算子": ["failure"], "retried": ["system-out"], "vital": ["failure"],
        "known": ["skipped", "system-out"], "fine": []}


CHECKING = {"id": "add", "fixtures": ["golden"], "command": "cmp golden {repo_path}/built"}
BUILDING = {"build": {"command": "cp source built"}}


def test_suite_at_a_commit_builds_it_and_uses_its_files(repo, forge):
    early = repo.commit({"source": "new"})
    suites(repo, BUILDING, s=[CHECKING])
    repo.git("add", "e2e")
    old = repo.commit({"source": "old", "e2e/golden": "old"})
    repo.commit({"source": "new", "e2e/golden": "new"})
    run = forge.json("suite", "ops", "-c", old)
    assert (run["commit"], run["verdict"]) == (old, "pass")
    assert "those of your checkout" in forge("suite", "ops", "-c", early).stdout
    assert "Rebuilding first" in forge("suite", "ops").stdout


@pytest.mark.parametrize("mode", [[], ["--in-place"]])
def test_bisect_finds_what_broke_a_case_that_was_written_later(repo, forge, mode):
    commits = repo.history(10, lambda i: {"source": "right" if i < 6 else "wrong"})
    suites(repo, BUILDING, s=[CHECKING, {"id": "other", "command": "false"}])
    repo.git("add", "e2e")
    repo.commit({"e2e/golden": "right"})
    culprit, = forge.json("bisect", "ops", "-g", commits[0], "--case", "add", *mode)["culprits"]
    assert culprit["commit"] == commits[6] and "--case add" in culprit["reproduce"]
    assert mode or not forge.json(*shlex.split(culprit["reproduce"])[1:], status=1)["success"]
    assert "one case" in forge("bisect", "ops", "-g", commits[0], "--case", "*", status=2).stderr


@pytest.mark.parametrize("text, words", [
    ("  - id: b\n   command: x\n", "s.yaml:5: not valid YAML"),
    ("  - id: a\n    command: x\n", "s.yaml:4: cases[1]: duplicate id 'a': it is also at"),
    ("  - id: b\n    command: x\n    expect:\n      stdout_contain: x\n",
     "s.yaml:7: cases[1].expect.stdout_contain: unknown key (did you mean 'stdout_contains'?)"),
    ("  - id: b\n    command: x\n    expect:\n      file_exists:\n", "s.yaml:7"),
    ("  - id: b\n    steps: [{command: x}]\n    tgs: y\n", "s.yaml:6: cases[1].tgs"),
    ("  - id: b\n    command: x {nothing}\n", "s.yaml:4: cases[1].command: missing variable"),
    ("  - id: b\n    command: x\n    fixtures: gone\n", "s.yaml:6: cases[1]: there is no fixture"),
    ("  - id: b\n    command: x\n    ignore_failure: true\n    expect: {exit_code: 2}\n",
     "s.yaml:7"),
    ("  - id: ../b\n    command: x\n", "file's name"), ("  - command: x\n", "id: missing"),
    ("  - id: b\n    command: x\n    on_fail: {capture: [a/../..]}\n", "leaves"),
    ("  - id: b\n    command: x\n    setup: [[x]]\n", "s.yaml:6"),
    ("  - id: b\n    command: x\n    matrix: {n: []}\n", "s.yaml:6: cases[1].matrix.n"),
    ("  - id: b\n    command: x\n    matrix: {" + ", ".join(f"n{i}: [1, 2]" for i in range(70))
     + "}\n", "limit of 100000 cases"),
], ids=range(14))
def test_mistake_is_reported_with_file_and_line_before_anything_runs(repo, forge, text, words):
    suites(repo)
    repo.write({"e2e/s.yaml": f"cases:\n  - id: a\n    command: touch {forge.root}/ran\n{text}"})
    assert words in forge("suite", "ops", status=2).stderr and not (forge.root / "ran").exists()
    forge("validate", "ops", status=0 if "variable" in words else 2)


@pytest.mark.parametrize("config, words", [
    ({"policy": {"required_suites": ["smoke"]}}, "there is no suite 'smoke'"),
    ({"workflows": {"ci": ["suite:smoke"]}}, "there is no suite 'smoke'"),
    ({"suites": "nowhere/*.yaml"}, "no YAML file"),
])
def test_config_that_cannot_give_a_verdict_is_an_error(repo, forge, config, words):
    suites(repo, config, s=[{"id": "a", "command": "true"}])
    assert words in forge("suite", "ops", status=2,
                          env={"FORGE_PLUGIN_PATH": str(BUILD / "tests/plugins")}).stderr


def test_bisect_does_not_blame_a_commit_whose_setup_alone_fails(repo, forge):
    commits = repo.history(16, lambda i: {"state": "nosetup" if 7 <= i <= 9 else "bug" * (i > 12)})
    repo.commit({"e2e/check.sh": "! grep -q bug $1"})
    suites(repo, s=[{"id": "c", "setup": "! grep -q nosetup {repo_path}/state",
                     "command": "sh {suite_dir}/check.sh {repo_path}/state"}])
    found = forge.json("bisect", "ops", "-g", commits[0], "--case", "c")
    assert [culprit["commit"] for culprit in found["culprits"]] == [commits[13]]


def test_build_output_of_the_checkout_is_no_fixture_for_another_commit(repo, forge):
    commits = repo.history(2, lambda i: {"source": i})
    suites(repo, BUILDING, s=[{"id": "c", "fixtures": "{repo_path}/built", "command": "true"}])
    forge("build", "ops")
    forge("suite", "ops")
    assert "step's output" in forge("bisect", "ops", "-g", commits[0], "--case", "c",
                                    status=2).stderr
    forge("suite", "ops", "-c", commits[0], status=2)


def test_bounds_on_mangled_and_matrix_names_and_empty_folders(repo, forge):
    (repo.path / "e2e/fx/out").mkdir(parents=True)
    suites(repo, s=[{"id": "a", "matrix": {"n": [1, 9]}, "fixtures": "fx",
                     **measuring("echo _Z3add{n}={n}"),
                     "expect": {"file_exists": "fx/out", "metrics": {"_Z3add{n}": {"max": 5}}}}])
    assert [case["pass"] for case in forge.json("suite", "ops", status=1)["cases"]] == [True, False]


def test_every_teardown_step_runs_with_time_of_its_own(repo, forge):
    suites(repo, s=[{"id": "a", "command": "sleep 60", "timeout": 0.1,
                     "teardown": ["false", f"sleep 0.3; touch {forge.root}/torn"]}])
    assert "teardown failed too" in forge("suite", "ops", status=1).stdout
    assert (forge.root / "torn").exists()


def test_cases_get_earlier_captures_and_no_other_cases_environment(repo, forge):
    repo.write({"env.sh": "export DERIVED=$OUT"})
    suites(repo, {"tasks": {"deploy": {"command": "echo 80", "capture": {"port": "(.+)"}}},
                  "workflows": {"ci": ["deploy", "suite"]}, "vars": {"case_id": "none"},
                  "env": {"OUT": "{case_id}"}, "source_env": "{repo_path}/env.sh"},
           s=[{"id": "a", "matrix": {"n": [1, 2]}, "command": "[ {port}$DERIVED = 80a-{n} ]"}])
    forge("workflow", "ops", "ci")


def test_junit_is_red_whenever_the_command_is(repo, forge):
    def counts(*args, status):
        forge(*args, "--junit", "j.xml", status=status)
        root = ElementTree.parse(forge.root / "j.xml").getroot()
        return [int(root.get(key)) for key in ("tests", "failures", "errors")]

    suites(repo, {"tasks": {"bad": {"command": "false"}},
                  "workflows": {"both": ["suite:red", "suite:green"], "broken": ["bad", "suite"]}},
           red=[{"id": "r", "command": "false"}], green=[{"id": "g", "command": "true"}])
    assert counts("workflow", "ops", "both", "--keep-going", status=1) == [2, 1, 0]
    assert counts("suite", "ops", "green", status=0) == [1, 0, 0]
    assert counts("workflow", "ops", "broken", status=1) == [1, 0, 1]


def test_repositories_with_one_correlation_id_share_no_folder(repo, forge):
    folders = []
    for name in ("one", "two"):
        suites(repo, {"name": name}, s=[{"id": "a", "command": "false"}])
        case, = forge.json("suite", "ops", "--correlation-id", "p1", status=1)["cases"]
        folders.append(Path(case["artifact_dir"]).parts[-3:-1])
    assert folders == [("p1", "a"), ("p1.two", "a")]


def test_suite_runs_while_its_store_is_down(repo, forge):
    repo.commit({"e2e.yaml": "cases: [{id: add, command: 'true'}]"})
    repo.configure(suites="e2e.yaml", store={"type": "sqlite", "timeout": 1})
    forge("suite", "ops")
    with contextlib.closing(sqlite3.connect(forge.home / "results.db")) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert "without their earlier runs" in forge("suite", "ops").stderr
    assert forge.json("flakes", "ops")["cases"][0]["runs"] == 2
