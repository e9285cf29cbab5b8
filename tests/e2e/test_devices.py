"""Leases on cards, and a bisect that probes several commits at once."""
import json
import signal

import pytest
from conftest import Repo, measuring, wait_for

# Fails if another test is on the same card.
ALONE = "mkdir {root}/on$CARD || touch {root}/shared; sleep 0.02; rmdir {root}/on$CARD"


def cards(forge, *ids):
    return {"ids": list(ids), "env": "CARD", "lock_dir": str(forge.root)}


def holding(forge, name, *ids):
    """Starts a test, with a FORGE_HOME of its own, that holds a card until it is stopped."""
    other = Repo(forge, name)
    other.configure(devices=cards(forge, *ids),
                    tests={"accuracy": {"command": "touch held; sleep 60"}})
    process = forge.start("test", name, env={"FORGE_HOME": str(forge.root / f"{name}-home")})
    wait_for((other.path / "held").exists)
    return process


def test_test_takes_a_free_card_and_records_it(repo, forge):
    repo.configure(devices=cards(forge, 4, 7), build={"command": 'test -z "$CARD"'},
                   tests={"performance": measuring("echo env=$CARD placeholder={device}")})
    with holding(forge, "other", 4) as other:
        record = forge.json("run", "ops")
        other.terminate()
    assert (record["device"], record["results"]) == ("7", {"env": 7, "placeholder": 7})
    assert (forge.root / "forge-device-7.lock").stat().st_mode & 0o777 == 0o666


def test_it_says_whom_it_waits_for_and_a_crash_frees_the_card(repo, forge):
    repo.configure(devices=cards(forge, 0), tests={"accuracy": {"command": "true"}})
    with holding(forge, "other", 0) as other, forge.start("test", "ops") as waiting:
        line = next(line for line in waiting.stdout if "Waiting" in line)
        assert "device 0, held by forge other test_accuracy" in line and str(other.pid) in line
        other.send_signal(signal.SIGKILL)
        assert waiting.wait(30) == 0


def test_device_has_no_value_in_a_build(repo, forge):
    repo.configure(devices=cards(forge, 0), build={"command": "echo {device}"})
    assert "only in a test" in forge("build", "ops", status=2).stderr


def test_cases_never_share_a_card(repo, forge):
    repo.write({"s.yaml": json.dumps({"cases": [
        {"id": "a", "matrix": {"n": list(range(12))}, "command": ALONE.format(root=forge.root)}]})})
    repo.configure(devices=cards(forge, 0, 1), suites="s.yaml")
    run = forge.json("suite", "ops", "--jobs", 5)
    assert {case["device"] for case in run["cases"]} == {"0", "1"}
    assert not (forge.root / "shared").exists()


def parallel(repo, forge, count, at, **config):
    """Card n is 3n% slower. Each build installs into a folder of its worker's."""
    installed = f"{forge.root}/installed{{worker}}"
    test = ALONE.format(root=forge.root) + f"; echo t=$(($(cat {installed}) * (100 + 3 * CARD)))"
    repo.configure(**{
        "workspace": {"isolated": True}, "bisect": {"build_cost": 10},
        "build": {"command": "touch ../{worker}.busy; "
                             f"ls ../*.busy | wc -l >> {forge.root}/busy; "
                             f"sleep 0.2; cp time {installed}; rm ../{{worker}}.busy"},
        "tests": {"performance": measuring(test)}, **config})
    return repo.history(count, lambda i: {"time": 100 if i < at else 115})


@pytest.mark.parametrize("ids, count, at", [([0, 1, 2, 3], 60, 41), ([0, 1], 30, 1), (None, 30, 29),
                                            ([0, 1, 2, 3], 4, 2)])
def test_parallel_bisect_overlaps_builds_and_never_tests(repo, forge, ids, count, at):
    commits = parallel(repo, forge, count, at, devices=ids and cards(forge, *ids))
    before = repo.snapshot()
    found = forge.json("bisect", "ops", "-g", commits[0], "--jobs", 4)
    assert [culprit["commit"] for culprit in found["culprits"]] == [commits[at]]
    assert not (forge.root / "shared").exists() and repo.snapshot() == before
    assert (max((forge.root / "busy").read_text().split()) > "1") == (count > 8)


def test_difference_between_cards_is_no_regression(repo, forge):
    commits = parallel(repo, forge, 30, 99, devices=cards(forge, 0, 4))
    found = forge.json("bisect", "ops", "-g", commits[0], "--jobs", 2, status=4)
    assert found["culprits"] == []


@pytest.mark.parametrize("broken, jobs", [(0, 2), (1, 2), (2, 4), (None, 4)])
def test_card_that_fails_everything_blames_no_commit(repo, forge, broken, jobs):
    commits = repo.history(30, lambda i: {"check": f"exit {int(i >= 25)}"})
    repo.configure(workspace={"isolated": True}, devices=cards(forge, *range(jobs)),
                   tests={"accuracy": {"command": f"[ $CARD != {broken} ] && sh check"}})
    found = forge.json("bisect", "ops", "-g", commits[0], "-j", jobs,
                       status=0 if broken is None else 3)
    if broken is None:
        assert [culprit["commit"] for culprit in found["culprits"]] == [commits[25]]
    else:
        assert f"nothing passes on card {broken} " in found["error"]
        assert not list(forge.home.rglob("*.jsonl"))


def test_card_that_dies_midway_blames_no_commit(repo, forge):
    commits = repo.history(24, lambda i: {"check": f"exit {int(i >= 20)}"})
    dying = f"[ $CARD != 1 ] || mkdir {forge.root}/dead"
    repo.configure(workspace={"isolated": True}, devices=cards(forge, 0, 1, 2),
                   tests={"accuracy": {"command": f"({dying}) && sh check"}})
    said = forge("bisect", "ops", "-g", commits[0], "-j", 3, status=3).text
    assert "nothing passes on card 1 " in said and "resumes" not in said


@pytest.mark.parametrize("task, mishap", [("build", "false"), ("test", "sleep 30")])
def test_sound_card_survives_a_mishap_at_the_good_end(repo, forge, task, mishap):
    commits = repo.history(20, lambda i: {"check": f"exit {int(i >= 14)}"})
    late = (f"if [ $(cat number) = 0 -a -e {forge.root}/seen ] && mkdir {forge.root}/once; "
            f"then {mishap}; fi")
    steps = {"build": "true", "test": "true", task: late}
    test = f"{steps['test']}; [ $(cat number) != 14 ] || touch {forge.root}/seen; sh check"
    repo.configure(workspace={"isolated": True}, devices=cards(forge, 0, 1),
                   build={"command": steps["build"]},
                   tests={"accuracy": {"command": test, "timeout": 3}})
    found = forge.json("bisect", "ops", "-g", commits[0], "-j", 2)
    assert found["culprits"][0]["commit"] == commits[14] and (forge.root / "once").exists()


def test_jobs_need_isolation_and_the_refusal_shows_how(repo, forge):
    commits = parallel(repo, forge, 2, 1, workspace={})
    message = forge("bisect", "ops", "-g", commits[0], "-j", 2, status=2).stderr
    assert all(word in message for word in ("{worker}", "{commit}", '"isolated": true'))
