"""The slurm runner, against a real Slurm of one node with two fake cards."""
import json
import os
import signal
import subprocess

import pytest
from conftest import is_running, measuring, only_with_all, wait_for
from remote_contract import PLUGINS, Contract, Far, finish, hanging, lines, members
from servers import private_slurm

pytestmark = [only_with_all, pytest.mark.skipif(
    os.geteuid() != 0, reason="slurmd and its private network need root")]
NPU = {"type": "slurm", "partition": "npu", "gres": "npu:1"}


@pytest.fixture(scope="module")
def cluster():
    with private_slurm() as started:
        yield started


@pytest.fixture(autouse=True)
def slurm(cluster, forge):
    forge.env.update(cluster.env)
    yield cluster
    try:
        wait_for(lambda: not cluster.jobs())
    finally:
        cluster("scancel", "--me")


@pytest.fixture
def far(slurm):
    return Far(NPU, lambda: slurm("scancel", *slurm.jobs("running")))


@pytest.fixture
def rival(slurm, forge):
    """Another job has both cards, until its input is closed."""
    with subprocess.Popen(["srun", "--gres=npu:2", "cat"], env=forge.env,
                          stdin=subprocess.PIPE) as job:
        wait_for(lambda: slurm.jobs("running"))
        yield job


class TestContract(Contract):
    pass


def test_it_conforms(forge):
    forge("plugin", "check", PLUGINS / "runner-slurm.so", "--set", "gres=npu:1")


def test_request_reaches_slurm_and_names_the_machine(repo, forge):
    look = "scontrol show job $SLURM_JOB_ID > job; echo t=1"
    repo.configure(runner={**NPU, "account": "ops", "args": ["--time", "7"]},
                   tests={"performance": measuring(look)})
    record = forge.json("test", "ops", env={"SLURM_LABELIO": "1"})
    for word in "Partition=npu", "Account=ops", "TimeLimit=00:07:00", "npu:1", "JobName=forge-ops":
        assert word in repo.read("job")
    assert record["machine"] == "slurm --partition=npu --gres=npu:1 --account=ops --time 7"
    assert record["steps"][0]["ran_on"] == "node1"


@pytest.mark.parametrize("args, size", [(["--export=PATH"], 1), ([], 100000)])
def test_variables_arrive_whatever_their_size_and_slurms_export(repo, forge, args, size):
    look = f"[[ ${{#LARGE}} == {size} && ! $FORGE_AGENT ]]; exit $((7 + $?))"
    repo.configure(runner={**NPU, "args": args}, env={"LARGE": "'" * size},
                   build={"command": look})
    assert "status 7" in forge("build", "ops", status=1).stderr


def test_time_in_the_queue_is_shown_and_is_not_part_of_the_timeout(repo, forge, slurm, rival):
    repo.configure(runner=NPU, tests={"accuracy": {"command": "true", "timeout": 2}})
    process = forge.start("test", "ops", "--json")
    wait_for(lambda: slurm.jobs("pending"))
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(2.5)
    rival.stdin.close()
    out, err = finish(process)
    assert "Queued" in err and "in the queue" in err
    assert json.loads(out)["steps"][0]["queued_seconds"] > 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_nothing_stays_queued_after_forge(repo, forge, slurm, rival, stop):
    repo.configure(runner=NPU, build={"command": "touch ran"})
    process = forge.start("build", "ops")
    wait_for(lambda: slurm.jobs("pending"))
    process.send_signal(stop)
    finish(process, -stop if stop == signal.SIGKILL else 128 + stop)
    wait_for(lambda: not slurm.jobs("pending"))
    assert not (repo.path / "ran").exists()


def test_refused_allocation_is_no_failed_test(repo, forge):
    repo.configure(runner={**NPU, "gres": "npu:3"}, tests={"accuracy": {"command": "true"}})
    error = forge("test", "ops", status=3).stderr
    assert "3 attempts" in error and "Requested node configuration is not available" in error


def on_the_node(forge, script):
    """Puts a script in the place of the bash that srun starts."""
    bash = forge.root / "bin" / "bash"
    bash.parent.mkdir()
    bash.write_text(f"#!/bin/sh\n{script}\n")
    bash.chmod(0o700)
    forge.env["PATH"] = f"{bash.parent}:{forge.env['PATH']}"


def test_node_with_another_checkout_at_that_path_runs_nothing(repo, forge):
    on_the_node(forge, f"""exec unshare -m sh -c 'mount -t tmpfs none {repo.path} &&
        git init -q {repo.path} && touch -d 2020-01-01 {repo.path}/.git/config &&
        exec /bin/bash "$@"' sh "$@" """)
    repo.configure(runner=NPU, tests={"accuracy": {"command": "true"}})
    assert "a file system that the nodes share" in forge("test", "ops", status=3).stderr


@pytest.mark.parametrize("move", [2, 5])
def test_move_to_a_slower_node_misleads_no_bisect(repo, forge, move):
    count = forge.root / "count"
    on_the_node(forge, f"echo >> {count}; [ $(wc -l < {count}) -lt {move} ] || "
                       'export SLURMD_NODENAME=slow FACTOR=3; exec /bin/bash "$@"')
    commits = repo.history(12, lambda i: {"time": 100 if i < 7 else 110,
                                          "run": "echo t=$(($(cat time) * ${FACTOR-2}))"})
    repo.configure(runner=NPU, tests={"performance": measuring("sh run")})
    found = forge.json("bisect", "ops", "-g", commits[0])
    assert [c["commit"] for c in found["culprits"]] == [commits[7]]
    assert {probe["ran_on"] for probe in found["probes"]} == {"node1", "slow"}


def preempt(slurm):
    slurm("srun", "--partition=urgent", "--exclusive", "true")


def fail_node(slurm):
    slurm("scontrol", "update", "nodename=node1", "state=down", "reason=test")
    slurm("scontrol", "update", "nodename=node1", "state=resume")


@pytest.mark.parametrize("mishap", [preempt, fail_node])
def test_step_that_slurm_ended_runs_again(repo, forge, slurm, mishap):
    repo.configure(runner=NPU, tests={"accuracy": {"command": hanging(forge, 1)}})
    process = forge.start("test", "ops")
    pids = members(forge)
    mishap(slurm)
    assert "trying again" in finish(process)[1] and len(lines(forge.root / "count")) == 2
    assert not is_running(pids[0]) and not is_running(pids[1])


def test_later_steps_join_the_job_that_holds_a_server(repo, forge):
    repo.configure(runner={**NPU, "gres": "npu:2"}, build={"steps": [
        {"command": "echo $SLURM_JOB_ID > job; sleep 600 & echo $! > pid"},
        {"command": "grep -x $SLURM_JOB_ID job && kill -0 $(cat pid)"}]})
    forge("build", "ops")
    assert not is_running(repo.read("pid"))


def test_bisect_fans_out(repo, forge):
    commits = repo.history(7, lambda i: {"source": f"t={100 if i < 3 else 150}"})
    repo.configure(workspace={"isolated": True}, tests={"performance": {
        "runner": NPU, **measuring("cat source")}})
    found = forge.json("bisect", "ops", "-g", commits[0], "--jobs", 2)
    assert [c["commit"] for c in found["culprits"]] == [commits[3]]
    assert {probe["ran_on"] for probe in found["probes"]} == {"node1"}


@pytest.mark.parametrize("args", [["--pty"], ["-n4"], ["--time=1", "--output=x"], ["hostname"]])
def test_arguments_that_would_break_a_step_are_refused(repo, forge, args):
    repo.configure(runner={**NPU, "args": args}, build={"command": "true"})
    assert args[-1] in forge("validate", "ops", status=2).text
