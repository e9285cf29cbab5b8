"""The ssh runner: the files and paths that come back from the board."""
import os
import shutil
from pathlib import Path

import pytest
from conftest import only_with_all
from remote_contract import CSV, finish, hanging, members
from ssh_board import contents, mirrors, server, sshd, wire

__all__ = ["server", "sshd", "wire"]  # Fixtures.
pytestmark = only_with_all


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


def test_captured_path_stays_remote_until_something_comes_back(repo, forge, sshd):
    there = {"runner": sshd.runner()}
    repo.configure(tests={"accuracy": {"command": "test {out} = $PWD/out"}}, build={"steps": [
        {**there, "command": "mkdir out; echo OUT=$PWD/out", "capture": {"out": "OUT=(.*)"}},
        {"command": "test {out} != $PWD/out"},
        {**there, "command": "echo x > {out}/lib", "artifacts": ["out/lib"]},
        {"command": "test {out} = $PWD/out"}]})
    forge("build", "ops")
    forge("test", "ops")
