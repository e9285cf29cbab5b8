"""The engine through a runner that works under another root and shares no file with it."""
import random
from pathlib import Path

import pytest
from conftest import BUILD, measuring

PLUGINS = BUILD / "tests" / "plugins"
RESULT = {"type": "csv", "path": "prof/*.csv", "op_column": 0, "value_column": 1, "header": False}


@pytest.fixture
def board(forge):
    forge.env["FORGE_PLUGIN_PATH"] = str(PLUGINS)
    return {"type": "rooted", "root": str(forge.root / "board")}


def test_it_conforms(forge, board):
    forge("plugin", "check", PLUGINS / "runner-rooted.so", "--set", f"root={board['root']}")


def test_local_build_is_tested_there_and_results_come_back(repo, forge, board):
    repo.commit({"source": "add,3\n", "env.sh": "export WHERE=$BASH_SOURCE"})
    repo.configure(build={"command": "cp source built", "artifacts": ["built"]},
                   source_env="{repo_path}/env.sh", tests={"performance": {"steps": [
                       {"runner": board, "result": RESULT, "artifacts": ["where"],
                        "command": "mkdir -p prof; cp built prof/a.csv; touch undeclared; "
                                   "echo $PWD {repo_path} $WHERE > where"},
                       {"command": "test -s where"}]}})
    record = forge.json("run", "ops")
    there = f"{board['root']}{repo.path}"
    assert record["results"] == {"add": 3} and record["machine"].startswith("rooted+")
    assert repo.read("where").split() == [there, there, f"{there}/env.sh"]
    assert not (repo.path / "undeclared").exists()


def test_stale_file_there_is_not_this_runs(repo, forge, board):
    repo.configure(runner=board, tests={"performance": {
        "command": "mkdir prof && echo add,3 > prof/a.csv; true", "result": RESULT}})
    forge("test", "ops")
    assert "stale" in forge("test", "ops", status=1).stderr


def test_bisect_runs_there_with_no_stale_artifact(repo, forge, board):
    repo.configure(runner=board, tests={"accuracy": {"command": "grep -q right built"}},
                   build={"command": "[ -e built ] || cp source built", "artifacts": ["built"]})
    commits = repo.history(8, lambda i: {"source": "right" if i < 5 else "wrong"})
    assert forge.json("bisect", "ops", "-g", commits[0])["culprits"][0]["commit"] == commits[5]


def test_time_in_the_queue_is_not_part_of_the_timeout(repo, forge, board):
    repo.configure(runner={**board, "queue": 1.5}, build={"command": "sleep 0.1", "timeout": 1})
    assert "Queued" in forge("build", "ops").stdout


def test_lost_machine_is_retried_and_never_a_failed_test(repo, forge, board):
    repo.configure(runner={**board, "outages": 1}, tests={"accuracy": {"command": "true"}})
    assert "trying again" in forge("test", "ops").stderr
    repo.configure(runner={**board, "outages": 9}, tests={"accuracy": {"command": "true"}})
    assert "connection was lost" in forge("test", "ops", status=3).stderr
    assert len(list((forge.home / "results" / "ops").iterdir())) == 1


def test_cases_run_there_with_their_fixtures_and_captures(repo, forge, board):
    repo.commit({"e2e/in": "given", "e2e/s.yaml": """cases:
      - {id: a, fixtures: [in], command: 'cp in out; echo $PWD $TMPDIR > where; false',
         on_fail: {capture: [out, where]}}"""})
    repo.configure(runner=board, suites=["e2e/*.yaml"])
    kept = Path(forge.json("suite", "ops", status=1)["cases"][0]["artifact_dir"])
    assert (kept / "out").read_text() == "given"
    assert all(path.startswith(board["root"]) for path in (kept / "where").read_text().split())


def test_prefix_stands_before_programs_builtins_and_scripts(repo, forge):
    repo.commit({"plain": "[[ $MARK == set ]]"})
    (repo.path / "plain").chmod(0o700)
    commands = ["printenv MARK", "./plain", "command printenv MARK", "cd . && test $MARK = set"]
    repo.configure(runner={"type": "local", "prefix": ["env", "MARK=set"]},
                   tests={"accuracy": {"steps": [{"command": command} for command in commands]}})
    assert forge.json("test", "ops")["machine"].endswith(" env MARK=set")
    forge("plugin", "check", BUILD / "lib/forge/plugins/runner-local.so", "--set", "prefix=env")


def test_prefix_that_cannot_work_fails_no_test(repo, forge):
    def task(prefix):
        return {"command": "false", "runner": {"type": "local", "prefix": prefix}}
    repo.configure(tasks={"absent": task(["no-such-prefix"]), "sound": task(["env"]),
                          "broken": task(["taskset", "-c", "99999"]), "text": task("nice -n 1")})
    running = {name: forge.start("task", "ops", name) for name in ("absent", "broken")}
    forge("task", "ops", "sound", status=1)
    assert "list of words" in forge("task", "ops", "text", status=2).stderr
    for process in running.values():
        assert "prefix: " in process.communicate()[1] and process.returncode == 3


@pytest.mark.parametrize("seed", range(3))
def test_boards_of_very_different_speeds_mislead_no_bisect(repo, forge, board, seed):
    chance = random.Random(seed)
    culprit, speeds = chance.randrange(1, 16), [chance.randrange(60, 160) for _ in range(3)]
    commits = repo.history(16, lambda i: {"time": 100 if i < culprit else 112})
    command = (f"speeds=(0 {' '.join(map(str, speeds))}); "
               "echo t=$(($(cat time) * speeds[{worker}]))")
    repo.configure(runner=board, workspace={"isolated": True},
                   tests={"performance": measuring(command)})
    [found] = forge.json("bisect", "ops", "-g", commits[0], "--jobs", 3)["culprits"]
    assert found["commit"] == commits[culprit]
