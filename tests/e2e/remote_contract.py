"""What holds on every remote runner. test_ssh.py and test_slurm.py run it against real servers.

Each gives the fixture `far`: the runner's config, and a way to take the machine from a step.
"""
import json
import signal
from collections import namedtuple
from pathlib import Path

import pytest
from conftest import BUILD, is_running, measuring, wait_for

Far = namedtuple("Far", "runner sever")
PLUGINS = BUILD / "lib" / "forge" / "plugins"
CSV = {"type": "csv", "path": "prof/*.csv", "op_column": 0, "value_column": 1, "header": False}


def lines(path):
    return path.read_text().split() if path.exists() else []


def family(forge, stubborn=False):
    """A command with one child that leaves its session, parent and environment behind."""
    pids, trap = forge.root / "pids", 'trap "" TERM; ' if stubborn else ""
    return (f"(env -i setsid sh -c '{trap}echo $$ >> {pids}; exec sleep 600' &); "
            f"echo $$ >> {pids}; exec sleep 600")


def members(forge):
    wait_for(lambda: len(lines(forge.root / "pids")) >= 2)
    return lines(forge.root / "pids")


def hanging(forge, *runs):
    """A command that counts its runs, and hangs in those with these numbers."""
    count = forge.root / "count"
    return (f"echo x >> {count}; case $(wc -l < {count}) in {'|'.join(map(str, runs))}) "
            f"{family(forge)};; esac; ")


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == status, f"exit {process.returncode}\n{out}\n{err}"
    return out, err


def suite(repo, cases, **config):
    repo.commit({"e2e/s.yaml": json.dumps({"cases": cases})})
    repo.configure(suites=["e2e/*.yaml"], **config)


class Contract:
    def test_exit_status_of_the_step_is_its_own(self, repo, forge, far):
        steps = [{"command": f"exit {code}", "ignore_failure": True} for code in (255, 1, 137)]
        repo.configure(runner=far.runner, tests={"accuracy": {"steps": [
            *steps, {"command": "(while sleep 0.1 && kill -CONT $$; do :; done) & kill -STOP $$"},
            {"command": "kill -KILL $$"}]}})
        done = forge("test", "ops", "--json", status=1)
        assert [s["exit_code"] for s in json.loads(done.stdout)["steps"]] == [255, 1, 137, 0, -1]
        assert "killed by signal 9" in done.stderr and "trying again" not in done.stderr

    def test_variables_and_source_env_arrive_on_no_command_line(self, repo, forge, far):
        repo.commit({"env.sh": "echo noise; export SOURCED=$BASH_SOURCE; f() { echo t=7; }\n"
                               "export -f f"})
        look = ("grep -qs 's3[c]ret' /proc/[0-9]*/cmdline && exit 9; "
                "[[ $KEY == $'s3\\143ret \\'\\n算' && $SOURCED == {repo_path}/env.sh ]] && f")
        repo.configure(runner=far.runner, env={"KEY": "s3cret '\n算"},
                       source_env="{repo_path}/env.sh", tests={"performance": measuring(look)})
        assert forge.json("test", "ops")["results"] == {"t": 7}

    def test_stale_result_is_not_this_runs(self, repo, forge, far):
        repo.configure(runner=far.runner, tests={"performance": {
            "command": "mkdir prof && echo add,3 > prof/a.csv; true", "result": CSV}})
        assert forge.json("test", "ops")["results"] == {"add": 3}
        assert "stale" in forge("test", "ops", status=1).stderr

    def test_timeout_ends_the_whole_tree(self, repo, forge, far):
        repo.configure(runner=far.runner,
                       build={"command": family(forge, stubborn=True), "timeout": 1})
        assert "timed out" in forge("build", "ops", status=1).stderr
        assert not any(map(is_running, members(forge)))

    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
    def test_end_of_forge_ends_the_whole_tree(self, repo, forge, far, stop):
        repo.configure(runner=far.runner, build={"command": family(forge)})
        process = forge.start("build", "ops")
        pids = members(forge)
        process.send_signal(stop)
        finish(process, -stop if stop == signal.SIGKILL else 128 + stop)
        wait_for(lambda: not any(map(is_running, pids)), 30 if stop == signal.SIGKILL else 0)

    def test_lost_machine_is_tried_three_times_and_blames_nobody(self, repo, forge, far):
        repo.configure(runner=far.runner, tests={"accuracy": {
            "command": f"trap 'exit 1' TERM HUP; echo $$ >> {forge.root}/pids; sleep 600 & wait"}})
        process = forge.start("test", "ops")
        for attempt in range(3):
            wait_for(lambda: len(lines(forge.root / "pids")) > attempt)
            far.sever()
        assert "could not run in 3 attempts" in finish(process, 3)[1]
        assert not list(forge.home.glob("results/ops/*"))
        wait_for(lambda: not any(map(is_running, lines(forge.root / "pids"))))

    def test_bisect_survives_a_loss_midway(self, repo, forge, far):
        commits = repo.history(8, lambda i: {"source": f"t={100 if i < 5 else 150}"})
        repo.configure(runner=far.runner, bisect={"strategy": "binary"},
                       build={"command": "[ -e built ] || cp source built", "artifacts": ["built"]},
                       tests={"performance": measuring(hanging(forge, 3) + "cat built")})
        process = forge.start("bisect", "ops", "-g", commits[0], "--json")
        pids = members(forge)
        far.sever()
        out, err = finish(process)
        assert [c["commit"] for c in json.loads(out)["culprits"]] == [commits[5]]
        assert {probe["status"] for probe in json.loads(out)["probes"]} == {"passed"}
        assert "trying again" in err and not any(map(is_running, pids))

    @pytest.mark.parametrize("command", ["test", "suite"])
    def test_task_whose_server_was_lost_begins_again(self, repo, forge, far, command):
        servers = forge.root / "servers"
        alive = f"grep -q sleep /proc/$(tail -1 {servers})/cmdline"
        steps = [{"command": f"setsid sleep 600 & echo $! >> {servers}"},
                 {"command": hanging(forge, 1) + alive}]
        suite(repo, [{"id": "a", "steps": steps}], runner=far.runner,
              tests={"accuracy": {"steps": steps}})
        process = forge.start(command, "ops")
        members(forge)
        far.sever()
        finish(process)
        assert len(lines(servers)) == 2 and not any(map(is_running, lines(servers)))

    def test_cases_run_at_once_and_their_failures_are_archived(self, repo, forge, far):
        met = forge.root / "met"
        meet = f"echo x >> {met}; until [ $(wc -l < {met}) -ge 2 ]; do sleep 0.02; done; "
        (forge.root / "secret").write_text("of another")
        repo.commit({"e2e/data/in": "given", "e2e/tool": "from the suite"})
        suite(repo, [
            {"id": "good", "fixtures": ["data"], "timeout": 60,
             "command": meet + "cat data/in {suite_dir}/tool; mkdir empty; touch $TMPDIR/x made",
             "expect": {"stdout_contains": "givenfrom the suite", "file_exists": ["empty", "m*"]}},
            {"id": "bad", "timeout": 60, "setup": "mkdir {sandbox}/logs",
             "command": meet + f"echo why > logs/run; ln -s {forge.root}/secret logs/link",
             "expect": {"file_exists": "absent"}, "on_fail": {"capture": ["logs/"]}},
        ], runner=far.runner)
        good, bad = forge.json("suite", "ops", "--jobs", 2, status=1)["cases"]
        assert good["pass"] and bad["failed_expect"] == "file_exists absent"
        kept = {p.name: p.read_text() for p in Path(bad["artifact_dir"], "logs").iterdir()}
        assert kept == {"run": "why\n"}
