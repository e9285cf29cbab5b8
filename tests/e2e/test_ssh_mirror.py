"""The ssh runner: what is sent to the board, and with which times."""
import os
import random
import shutil
import time

import pytest
from conftest import measuring, only_with_all
from remote_contract import CSV, suite
from ssh_board import contents, mirrors, server, sshd

__all__ = ["server", "sshd"]  # Fixtures.
pytestmark = only_with_all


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


def test_log_that_both_sides_write_hides_no_edit(repo, forge, sshd):
    repo.commit({"Makefile": "app: gen.c\n\tcp gen.c app\ngen.c: gen.in\n\tcp gen.in gen.c\n",
                 "gen.in": "t=1", "gen.c": "t=1"})
    repo.configure(runner=sshd.runner(), build={"command": "make > log"},
                   tests={"performance": measuring("cat app")})
    for value in 1, 2:
        time.sleep(0.05)
        repo.write({"gen.in": f"t={value}", "log": value})
        assert forge.json("run", "ops")["results"] == {"t": value}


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
