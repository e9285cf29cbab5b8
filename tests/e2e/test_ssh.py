"""The ssh runner: connections, options, and work on several hosts."""
import shutil
import signal
from pathlib import Path

import pytest
from conftest import is_running, measuring, only_with_all, wait_for
from remote_contract import CSV, PLUGINS, Contract, Far, finish, hanging, lines, members, suite
from ssh_board import mirrors, server, sshd, wire

__all__ = ["server", "sshd", "wire"]  # Fixtures.
pytestmark = only_with_all


@pytest.fixture
def far(sshd, wire):
    return Far(sshd.runner(port=wire.port), wire.cut)


def two_boards(sshd, forge):
    """Steps tell them apart by $BOARD."""
    config = forge.root / "ssh_config"
    config.write_text(sshd.config.read_text() + "".join(
        f"Host {name}\n SetEnv BOARD={name}\n" for name in ("one", "two")))
    return sshd.runner(host=["one", "two"], ssh_options=["-F", str(config)])


class TestContract(Contract):
    pass


def test_it_conforms_behind_a_noisy_login(forge, sshd):
    sshd.login.write_text("printf 'Welcome\\n\\0\\036 no line end'; echo motd >&2")
    forge("plugin", "check", PLUGINS / "runner-ssh.so", "--set", "host=board",
          "--set", f"port={sshd.port}", "--set", f"ssh_options=-F{sshd.config}",
          "--set", "dir=.forge/it's $a \"b\" *")


def test_local_build_is_tested_there_over_one_connection(repo, forge, sshd, wire):
    repo.commit({"source": "add,3\n"})
    (sshd.home / "env.sh").write_text("export WHERE=$BASH_SOURCE")
    steps = [{"result": CSV, "artifacts": ["where"],
              "command": "mkdir -p prof; cp built prof/a.csv; touch undeclared; echo $PWD "
                         "{repo_path} $WHERE ${LOCAL_SECRET-no} ${LC_TIME-no} $(ls -A) > where"},
             {"command": "test -e env.sh", "working_dir": "~"}]
    repo.configure(build={"command": "cp source built", "artifacts": ["built"]}, tests={
        "performance": {"runner": sshd.runner(port=wire.port), "source_env": "~/env.sh",
                        "steps": steps}})
    sockets = set(Path("/tmp").glob("forge-ssh-*"))
    record = forge.json("run", "ops", env={"LOCAL_SECRET": "1", "LC_TIME": "C"})
    [there] = mirrors(sshd)
    assert record["results"] == {"add": 3} and record["machine"].startswith("ssh board:")
    assert repo.read("where").split()[:5] == [*map(str, (there, there, sshd.home / "env.sh")),
                                              "no", "no"]
    assert ".git" not in repo.read("where") and not (repo.path / "undeclared").exists()
    assert wire.connections == 1 and there.parent.stat().st_mode & 0o077 == 0
    wait_for(lambda: set(Path("/tmp").glob("forge-ssh-*")) <= sockets)


def test_board_that_lost_its_files_fails_no_test(repo, forge, sshd, wire):
    repo.configure(runner=sshd.runner(port=wire.port), build={"command": "touch built"},
                   tests={"accuracy": {"command": hanging(forge, 1) + "test -e built"}})
    process = forge.start("run", "ops")
    members(forge)
    shutil.rmtree(sshd.home / ".forge")
    wire.cut()
    assert "was removed while forge worked in it" in finish(process, 3)[1]


def test_silent_cut_is_no_timeout_and_the_first_attempt_is_ended(repo, forge, sshd, wire):
    gone = f"! grep -qs sleep /proc/$(head -1 {forge.root}/pids)/cmdline"
    repo.configure(runner=sshd.runner(port=wire.port, keepalive=1),
                   tests={"accuracy": {"command": hanging(forge, 1) + gone, "timeout": 3}})
    process = forge.start("test", "ops")
    members(forge)
    wire.go_silent()
    assert "lost the connection" in finish(process)[1]


def test_board_that_hears_nothing_ends_the_work_itself(repo, forge, sshd, wire):
    repo.configure(runner=sshd.runner(port=wire.port, keepalive=1),
                   build={"command": hanging(forge, 1)})
    process = forge.start("build", "ops")
    pids = members(forge)
    wire.go_silent()
    process.kill()
    finish(process, -signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, pids)))


def test_unusable_hosts_give_their_cause_and_no_prompt(repo, forge, sshd, wire):
    (forge.root / "bin").mkdir()
    for tool in "bash", "grep", "sleep":
        (forge.root / "bin" / tool).symlink_to(shutil.which(tool))
    sshd.login.write_text(f"PATH={forge.root}/bin")
    wire.refusing = True
    unknown = sshd.runner(ssh_options=["HostKeyAlias=stranger", "-F", str(sshd.config)])
    causes = {"board lacks rsync": sshd.runner(), "Host key verification failed": unknown,
              "Permission denied": sshd.runner(user="nobody"),
              "Connection": sshd.runner(port=wire.port)}
    repo.configure(tasks={f"t{i}": {"command": "true", "runner": runner}
                          for i, runner in enumerate(causes.values())})
    running = [forge.start("task", "ops", f"t{i}") for i in range(len(causes))]
    for cause, process in zip(causes, running):
        assert cause in finish(process, 3)[1]
    assert wire.connections == 3


def test_ctrl_c_ends_a_login_that_hangs(repo, forge, sshd):
    sshd.login.write_text(f"echo $$ > {forge.root}/login; cat > /dev/null")
    repo.configure(runner=sshd.runner(), build={"command": "true"})
    process = forge.start("build", "ops")
    wait_for(lambda: lines(forge.root / "login"))
    process.send_signal(signal.SIGINT)
    assert "trying again" not in finish(process, 130)[1]


@pytest.mark.parametrize("options, words", [
    ({"host": "-oProxyCommand=true"}, "not the name of a host"),
    ({"host": ["board", "a b"]}, "not the name of a host"),
    ({"host": []}, "host"), ({"port": 70000}, "65535"), ({"dir": "~other/x"}, "dir:"),
    ({"dir": "{repo_path}/x"}, "placeholders")])
def test_bad_options_are_refused(repo, forge, sshd, options, words):
    repo.configure(runner=sshd.runner(**options), build={"command": "true"})
    assert words in forge("validate", "ops", status=2).text


def test_results_of_another_board_are_no_baseline(repo, forge, sshd):
    test = {"performance": measuring("echo t=1")}
    repo.configure(runner=sshd.runner(host="one"), tests=test)
    forge("test", "ops")
    repo.configure(runner=sshd.runner(host="two"), tests=test)
    assert "ssh one" in forge("test", "ops", "--baseline", "HEAD", status=2).stderr


def test_suite_spreads_over_hosts_and_each_has_the_build(repo, forge, sshd):
    met = forge.root / "met"
    command = (f"echo $BOARD >> {met}; until [ $(wc -l < {met}) -ge 2 ]; do sleep 0.02; done; "
               "grep -x $BOARD {repo_path}/installed")
    suite(repo, [{"id": "a", "matrix": {"n": [1, 2]}, "command": command, "timeout": 60}],
          runner=two_boards(sshd, forge), build={"command": "echo $BOARD > installed"})
    forge("build", "ops")
    forge("suite", "ops", "--jobs", 2)
    assert sorted(lines(met)) == ["one", "two"]
    assert not [p for tree in mirrors(sshd) for p in tree.glob("*.tmp")]


def test_many_workers_reach_one_host_at_once(repo, forge, sshd):
    suite(repo, [{"id": "a", "matrix": {"n": list(range(16))}, "command": "true"}],
          runner=sshd.runner())
    assert [c["pass"] for c in forge.json("suite", "ops", "--jobs", 4)["cases"]] == [True] * 16


def test_case_moves_files_between_here_and_there(repo, forge, sshd):
    suite(repo, [{"id": "a", "setup": "echo add,2 > input", "steps": [
        {"command": "mkdir prof; cp input prof/a.csv", "runner": sshd.runner(),
         "artifacts": ["prof"]},
        {"command": "grep -q add prof/a.csv && echo add,4 > input"},
        {"command": "cp input prof/a.csv", "runner": sshd.runner(), "result": CSV}],
        "expect": {"metrics": {"add": {"min": 4, "max": 4}}}}])
    forge("suite", "ops")


def test_bisect_of_a_case_takes_it_from_the_checkout(repo, forge, sshd):
    commits = repo.history(4, lambda i: {"source": "right" if i < 2 else "wrong"})
    repo.commit({"e2e/want": "right", "e2e/check": 'cmp want "$1"'})
    suite(repo, [{"id": "a", "fixtures": ["want"],
                  "command": "sh {suite_dir}/check {repo_path}/source"}],
          runner=sshd.runner(), bisect={"strategy": "binary"})
    found = forge.json("bisect", "ops", "-g", commits[0], "--case", "a")
    assert [c["commit"] for c in found["culprits"]] == [commits[2]]


def test_bisect_takes_no_slow_board_for_a_regression(repo, forge, sshd):
    commits = repo.history(12, lambda i: {"time": 100 if i < 7 else 110})
    command = "factor=2; [ $BOARD = one ] || factor=3; echo t=$(($(cat time) * factor))"
    repo.configure(runner=two_boards(sshd, forge), workspace={"isolated": True},
                   tests={"performance": measuring(command)})
    found = forge.json("bisect", "ops", "-g", commits[0], "--jobs", 2)
    assert [c["commit"] for c in found["culprits"]] == [commits[7]]
    assert {p["ran_on"][:7] for p in found["probes"]} == {"ssh one", "ssh two"}
    assert {p["results"]["t"] for p in found["probes"]} <= {200, 220, 300, 330}


def test_local_suite_needs_no_build_host(repo, forge, sshd, wire):
    suite(repo, [{"id": "a", "command": "test -e {repo_path}/out"}], build={
        "runner": sshd.runner(port=wire.port), "command": "echo x > out", "artifacts": ["out"]})
    forge("build", "ops")
    wire.refusing = True
    forge("suite", "ops")


def test_full_disk_there_is_not_the_commits_fault(repo, forge, sshd):
    """The board's stat is made to say so, since the server's mounts are not the test's."""
    (forge.root / "bin").mkdir()
    fake = forge.root / "bin/stat"
    fake.write_text(f'#!/bin/sh\n[ "$1" != -f ] || exec echo 4096 3000 500 100 90\n'
                    f'exec {shutil.which("stat")} "$@"\n')
    fake.chmod(0o755)
    sshd.login.write_text(f"PATH={fake.parent}:$PATH")
    repo.configure(runner=sshd.runner(), tests={"accuracy": {"command": "echo x > {op_name}"}})
    forge("test", "ops", "--op", "absent/file", status=1)
    assert "on ssh board" in forge("test", "ops", "--op", "/dev/full", status=3).stderr
    assert len(forge.json("history", "ops")["records"]) == 1


def test_board_that_fails_everything_blames_no_commit(repo, forge, sshd):
    commits = repo.history(16, lambda i: {"check": f"exit {int(i >= 13)}"})
    repo.configure(runner=two_boards(sshd, forge), workspace={"isolated": True},
                   build={"command": "[ $BOARD = one ]"},
                   tests={"accuracy": {"command": "sh check"}})
    said = forge("bisect", "ops", "-g", commits[0], "--jobs", 2, status=3).stderr
    assert "nothing passes on ssh two" in said
    assert "ssh two" in forge("doctor", "ops").stdout
