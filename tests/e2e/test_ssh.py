"""The ssh runner, against a real sshd on loopback."""
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from conftest import is_running, measuring, only_with_all, wait_for
from remote_contract import CSV, PLUGINS, Contract, Far, finish, hanging, lines, members, suite
from servers import Wire, private_sshd

pytestmark = only_with_all


@pytest.fixture(scope="module")
def server():
    with private_sshd() as started:
        yield started


@pytest.fixture
def sshd(server):
    server.login.write_text("")
    yield server
    shutil.rmtree(server.home / ".forge", ignore_errors=True)


@pytest.fixture
def wire(sshd):
    made = Wire(sshd.port)
    yield made
    made.close()


@pytest.fixture
def far(sshd, wire):
    return Far(sshd.runner(port=wire.port), wire.cut)


def mirrors(sshd):
    return sorted(sshd.home.glob(".forge/mirrors/*/tree"))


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


def contents(folder):
    return {str(p.relative_to(folder)): os.readlink(p) if p.is_symlink() else
            p.is_dir() or (p.read_bytes(), p.stat().st_mode & 0o100)
            for p in folder.rglob("*") if ".git" not in p.relative_to(folder).parts}


def test_mirror_follows_random_changes(repo, forge, sshd):
    names = ["a", "#b", "-c", "d e", "f\ng", "算*", "it's", ";h", "[i]\\", "\udcff"]
    repo.configure(runner=sshd.runner(), tasks={"it": {"command": "true"}})
    chance = random.Random(8)
    for _ in range(5):
        for _ in range(25):
            parts = [chance.choice(names[:3]) for _ in range(chance.randrange(3))]
            path = repo.path.joinpath(*parts, chance.choice(names))
            for taken in [*reversed(path.parents[:len(parts)]), path]:
                if taken.is_symlink() or (taken.is_file() and (taken != path or not parts)):
                    taken.unlink()
            shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            kind = chance.randrange(5)
            if kind < 3:
                path.write_bytes(chance.randbytes(4))
                path.chmod(chance.choice([0o600, 0o700]))
                os.utime(path, (1e9, 1e9))
            elif kind == 3 and not path.exists():
                path.symlink_to(chance.choice(names[3:]) + " absent")
        forge("task", "ops", "it")
        assert contents(mirrors(sshd)[0]) == contents(repo.path)


def test_outputs_there_outlast_a_sync_and_sources_are_put_right(repo, forge, sshd):
    repo.commit({"source": "mine", "deleted": "mine"})
    repo.write({"out/old": "from here", "big/data": "", "x.iso": ""})
    repo.configure(runner=sshd.runner(exclude=["big/", "*.iso"]), tasks={
        "spoil": {"steps": [
            {"command": "echo patched > source; rm deleted; echo built | tee out/old big"},
            {"command": "true", "runner": "local"}, {"command": "grep -q patched source"}]},
        "look": {"command": "true"}})
    forge("task", "ops", "spoil")
    forge("task", "ops", "look")
    there = {name: item[0] for name, item in contents(mirrors(sshd)[0]).items() if name != "out"}
    assert there == {"README": b"An operator library\n", "source": b"mine", "deleted": b"mine",
                     "out/old": b"built\n", "big": b"built\n"}


def test_changed_source_is_newer_than_what_a_fast_clock_built(repo, forge, sshd):
    repo.commit({"source": "t=1"})
    make = "[ built -nt source ] || cp source built; cat built"
    repo.configure(runner=sshd.runner(), tests={"performance": measuring(make)})
    forge("test", "ops")
    repo.write({"source": "t=2"})
    os.utime(repo.path / "source", (1e9, 1e9))
    assert forge.json("test", "ops")["results"] == {"t": 2}


def test_old_local_result_that_was_sent_there_is_stale(repo, forge, sshd):
    repo.write({"prof/a.csv": "add,1\n"})
    os.utime(repo.path / "prof/a.csv", (1e9, 1e9))
    repo.configure(runner=sshd.runner(), tests={"performance": {"steps": [
        {"command": "touch output; echo dir=prof", "capture": {"dir": "dir=(.*)"}},
        {"command": "true", "result": {**CSV, "path": "{dir}/*.csv"}}]}})
    assert "stale" in forge("test", "ops", status=1).stderr
    repo.write({"prof/a.csv": "add,2\n"})
    os.utime(repo.path / "prof/a.csv", (1e9, 1e9))
    assert "stale" in forge("test", "ops", status=1).stderr


def test_artifacts_come_back_and_spare_an_edit_made_meanwhile(repo, forge, sshd):
    repo.commit({"out/notes": "old"})
    edit = f"echo edited > {repo.path}/out/notes"
    repo.configure(runner=sshd.runner(), build={
        "command": f"{edit}; head -c 3000000 /dev/urandom > out/run; chmod +x out/run",
        "artifacts": ["out"]})
    forge("build", "ops")
    assert contents(repo.path)["out/run"] == contents(mirrors(sshd)[0])["out/run"]
    assert repo.read("out/notes") == "edited\n"
    repo.configure(runner=sshd.runner(), build={
        "command": "echo new > made", "artifacts": ["made"], "skip_if_exists": "made"})
    forge("build", "ops")
    # The fetched copy does not travel back, so the stamp holds.
    assert "Skipped" in forge("build", "ops").stdout


def test_folders_are_not_shared_and_one_that_is_not_forges_is_left_alone(repo, forge, sshd):
    repo.configure(runner=sshd.runner(), tasks={"it": {"command": "touch output"}})
    forge("task", "ops", "it")
    [first] = mirrors(sshd)
    forge("task", "ops", "it", env={"FORGE_HOME": str(forge.root / "other")})
    assert len(mirrors(sshd)) == 2
    (first.parent / "forge-mirror.1").unlink()
    assert "not a folder of forge's" in forge("task", "ops", "it", status=3).stderr
    assert (first / "output").exists()


def test_forgotten_mirror_keeps_no_old_file(repo, forge, sshd):
    repo.write({"old": ""})
    repo.configure(runner=sshd.runner(), tasks={"it": {"command": "true"}})
    forge("task", "ops", "it")
    shutil.rmtree(forge.home)
    (repo.path / "old").unlink()
    forge("task", "ops", "it")
    assert contents(mirrors(sshd)[0]) == contents(repo.path)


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


def test_old_file_that_comes_back_with_an_artifact_is_no_result_here(repo, forge, sshd):
    def test(command):
        return {"steps": [{"command": command, "runner": sshd.runner(), "artifacts": ["prof"]},
                          {"command": "true", "result": CSV}]}
    repo.configure(tests={"accuracy": test("mkdir prof; echo old,1 > prof/a.csv; false"),
                          "performance": test("echo new,2 > prof/b.csv")})
    forge("test", "ops", "--type", "accuracy", status=1)
    assert forge.json("test", "ops", "--type", "performance")["results"] == {"new": 2}


def test_half_written_artifact_of_a_cut_build_is_built_again(repo, forge, sshd, wire):
    command = f"[ -e out ] && exit; echo half > out; {hanging(forge, 1)} echo whole > out"
    repo.configure(runner=sshd.runner(port=wire.port),
                   build={"command": command, "artifacts": ["out"]})
    process = forge.start("build", "ops")
    members(forge)
    wire.cut()
    finish(process)
    assert repo.read("out") == "whole\n"


@pytest.mark.parametrize("folder", [".", "~"])
def test_failed_test_archives_what_it_wrote_there(repo, forge, sshd, folder):
    command = ("mkdir -p logs; echo $RUN > logs/$RUN.csv; ln -sf /etc/passwd logs/link; "
               "[ $RUN = first ]")
    repo.configure(runner=sshd.runner(), env={"RUN": "{run}"}, tests={"accuracy": {
        "command": command, "working_dir": folder, "on_fail": {"capture": ["logs"]}}})
    forge("test", "ops", "--arg", "run=first")
    kept = Path(forge.json("test", "ops", "--arg", "run=second", status=1)["archive"])
    assert contents(kept / "artifacts") == {"logs": True, "logs/second.csv": (b"second\n", 0)}


MAKEFILE = "bench: a.o\n\tcp a.o bench\na.o: a.c\n\tcp a.c a.o\nclean:\n\trm -f a.o bench\n"


def made_here(repo, sshd, **keys):
    """A project that is built there, and whose first version was once built here by hand."""
    repo.configure(runner=sshd.runner(), build={"command": "make"},
                   tests={"performance": measuring("cat bench")}, **keys)
    first = repo.commit({"Makefile": MAKEFILE, "a.c": "t=1"})
    for age, name in enumerate(["bench", "a.o", "a.c"]):
        repo.write({name: "t=1"})
        os.utime(repo.path / name, (time.time() - 100 - age,) * 2)
    return first


def test_old_object_that_is_sent_again_stays_old(repo, forge, sshd):
    made_here(repo, sshd, tasks={"clean": {"command": "make clean"}})
    repo.commit({"a.c": "t=2"})
    assert forge.json("run", "ops")["results"] == {"t": 2}
    forge("task", "ops", "clean")
    assert forge.json("run", "ops")["results"] == {"t": 2}


def test_files_that_are_dated_anew_keep_their_order(repo, forge, sshd):
    made_here(repo, sshd)
    repo.write({"a.c": "t=2"})
    os.utime(repo.path / "README", (time.time() + 60,) * 2)
    assert forge.json("run", "ops")["results"] == {"t": 2}
    for name, text in ("a.o", "t=3"), ("bench", "t=3"), ("a.c", "t=4"):
        time.sleep(0.02)
        repo.write({name: text})
    (mirrors(sshd)[0] / "later.log").touch()
    assert forge.json("run", "ops")["results"] == {"t": 4}


def test_hand_built_objects_do_not_stand_for_other_commits(repo, forge, sshd):
    first = made_here(repo, sshd)
    second = repo.commit({"a.c": "t=2"})
    assert forge.json("run", "ops", "-c", second)["results"] == {"t": 2}
    repo.write({"a.o": "t=9", "bench": "t=9"})
    assert forge.json("run", "ops", "-c", first)["results"] == {"t": 1}


def test_mirror_that_was_deleted_is_built_again(repo, forge, sshd):
    repo.configure(runner=sshd.runner(), build={"command": "touch built"},
                   tests={"accuracy": {"command": "test -e built"}})
    forge("build", "ops")
    assert "Rebuilding" not in forge("test", "ops").stdout
    shutil.rmtree(sshd.home / ".forge")
    assert "Rebuilding first: it is not built on ssh" in forge("test", "ops").stdout


def test_cmake_folder_from_here_does_not_stop_a_build_there(repo, forge, sshd):
    repo.commit({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"})
    for runner in "local", sshd.runner():
        repo.configure(runner=runner, build={"command": "cmake -B build && cmake --build build"})
        forge("build", "ops")


def test_captured_path_names_the_file_wherever_it_is_used(repo, forge, sshd):
    repo.configure(tasks={"it": {"steps": [
        {"command": "echo P=$PWD/README", "capture": {"here": "P=(.*)"}},
        {"command": "test {here} = $PWD/README && echo x > lib && echo P=$PWD/lib",
         "runner": sshd.runner(), "capture": {"there": "P=(.*)"}, "artifacts": ["lib"]},
        {"command": "test {there} = $PWD/lib"}]}})
    forge("task", "ops", "it")


def test_only_a_mere_copy_goes_when_a_step_deletes_its_original(repo, forge, sshd):
    repo.write({"out/mine": "mine"})
    repo.configure(runner=sshd.runner(), build={
        "command": "rm -rf out; mkdir out; for f in {op_name!raw}; do echo x > out/$f; done",
        "artifacts": ["out"]})
    forge("build", "ops", "--op", "mine copy edited added")
    repo.write({"out/edited": "edited"})
    repo.git("add", "out/added")
    forge("build", "ops", "--op", "new")
    assert sorted(os.listdir(repo.path / "out")) == ["added", "edited", "mine", "new"]
    repo.configure(runner=sshd.runner(), build={"steps": [
        {"command": "rm -r out"},
        {"command": "mkdir out; echo x > out/last", "artifacts": ["out/*"]}]})
    forge("build", "ops")
    assert sorted(os.listdir(repo.path / "out")) == ["added", "edited", "last", "mine"]


def test_results_that_came_back_outlive_the_boards_files(repo, forge, sshd):
    repo.configure(runner=sshd.runner(), tasks={"it": {
        "command": "mkdir -p prof; echo x > prof/{op_name}", "artifacts": ["prof"]}})
    forge("task", "ops", "it", "--op", "first")
    shutil.rmtree(mirrors(sshd)[0])
    forge("task", "ops", "it", "--op", "second")
    assert sorted(os.listdir(repo.path / "prof")) == ["first", "second"]


def test_log_that_both_sides_write_hides_no_edit(repo, forge, sshd):
    repo.commit({"Makefile": "app: gen.c\n\tcp gen.c app\ngen.c: gen.in\n\tcp gen.in gen.c\n",
                 "gen.in": "t=1", "gen.c": "t=1"})
    repo.configure(runner=sshd.runner(), build={"command": "make > log"},
                   tests={"performance": measuring("cat app")})
    for value in 1, 2:
        time.sleep(0.05)
        repo.write({"gen.in": f"t={value}", "log": value})
        assert forge.json("run", "ops")["results"] == {"t": value}


def test_captured_path_stays_remote_until_something_comes_back(repo, forge, sshd):
    there = {"runner": sshd.runner()}
    repo.configure(tests={"accuracy": {"command": "test {out} = $PWD/out"}}, build={"steps": [
        {**there, "command": "mkdir out; echo OUT=$PWD/out", "capture": {"out": "OUT=(.*)"}},
        {"command": "test {out} != $PWD/out"},
        {**there, "command": "echo x > {out}/lib", "artifacts": ["out/lib"]},
        {"command": "test {out} = $PWD/out"}]})
    forge("build", "ops")
    forge("test", "ops")


def test_case_with_a_runner_of_its_own_gets_its_build_back(repo, forge, sshd):
    suite(repo, [{"id": "a", "runner": sshd.runner(), "command": "cat {repo_path}/app"}],
          build={"runner": sshd.runner(), "command": "echo x > app"})
    forge("build", "ops")
    shutil.rmtree(sshd.home / ".forge")
    assert "Rebuilding first" in forge("suite", "ops").stdout


@pytest.mark.parametrize("rewritten", [False, True])
def test_untracked_source_with_an_old_time_is_built(repo, forge, sshd, rewritten):
    repo.commit({"Makefile": "bench: k.h\n\tcp k.h bench\n"})
    repo.configure(runner=sshd.runner(), build={"command": "make"}, tests={
        "performance": measuring("cat bench" + "; sed -i s/x/y/ k.h" * rewritten)})
    for value in 1, 2, 3:
        repo.write({"k.h": f"t={value}"})
        os.utime(repo.path / "k.h", (1e9, 1e9))
        assert forge.json("run", "ops")["results"] == {"t": value}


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
