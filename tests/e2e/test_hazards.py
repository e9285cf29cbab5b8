"""Everyday habits that could lose work or put one build's number under another's name."""
import os
import subprocess

import pytest
from conftest import Repo, measuring

SHOW = {"performance": measuring("cat source")}


@pytest.fixture
def old(repo):
    return repo.history(2, lambda i: {"source": f"v={i}", "local": ""})[0]


def measured(forge, *args, command="test", name="ops", **options):
    return forge.json(command, name, *args, **options)["results"]["v"]


def hide_an_edit(repo):
    repo.git("update-index", "--assume-unchanged", "local")
    repo.write({"local": "mine", "README": "dirty"})


def replace_a_file_with_a_folder(repo):
    (repo.path / "local").unlink()
    repo.write({"local/inner": "mine"})


def untrack_an_edited_file(repo):
    repo.git("rm", "--cached", "local")
    repo.write({"local": "mine"})


@pytest.mark.parametrize("habit", [hide_an_edit, replace_a_file_with_a_folder,
                                   untrack_an_edited_file])
def test_in_place_refuses_what_a_stash_would_lose(repo, forge, old, habit):
    repo.configure(tests=SHOW)
    habit(repo)
    before = repo.snapshot()
    assert "local" in forge("test", "ops", "-c", old, "--in-place", status=2).stderr
    assert repo.snapshot() == before and measured(forge) == 1


@pytest.fixture
def library(repo, forge):
    """A submodule on a branch. The commit before HEAD has a file there that is now gone."""
    origin = Repo(forge, "origin")
    origin.commit({"gone": "tracked then"})
    repo.git("submodule", "add", origin.path, "lib")
    repo.commit()
    origin.path = repo.path / "lib"
    origin.git("checkout", "-b", "feature")
    origin.git("rm", "gone")
    origin.commit()
    repo.git("commit", "-am", "Update the library")
    return origin


def test_in_place_keeps_a_submodules_branch_and_untracked_files(repo, forge, library):
    repo.configure(build={"command": "cat lib/gone"})
    forge("build", "ops", "-c", "HEAD~", "--in-place")
    assert library.git("branch", "--show-current") == "feature"
    library.write({"gone": "mine"})
    before = repo.snapshot()
    forge("build", "ops", "-c", "HEAD~", "--in-place", status=3)
    assert repo.snapshot() == before and library.git("branch", "--show-current") == "feature"


def test_submodule_that_the_commit_lacks_is_away_and_comes_back_whole(repo, forge, library):
    library.write({"notes": "mine"})
    repo.configure(build={"command": "test ! -e lib && mkdir lib && echo built > lib/object"})
    before = repo.snapshot()
    assert "in the way of a submodule" in forge("build", "ops", "-c", "HEAD~2", "--in-place").stdout
    assert repo.snapshot() == before and library.git("branch", "--show-current") == "feature"
    assert [path.read_text() for path in repo.path.glob(".git/forge-kept/*/object")] == ["built\n"]


@pytest.mark.parametrize("mode", [[], ["--in-place"]])
def test_folder_that_became_a_submodule(repo, forge, mode):
    vendored = repo.commit({"lib/source": "v=1"})
    repo.git("rm", "-r", "lib")
    origin = Repo(forge, "origin")
    origin.commit({"source": "v=2"})
    repo.git("submodule", "add", origin.path, "lib")
    repo.commit()
    repo.configure(tests={"performance": measuring("cat lib/source && touch lib/object")})
    repo.write({"lib/object": ""})
    before = repo.snapshot()
    assert [measured(forge, "-c", commit, *mode) for commit in (vendored, "HEAD")] == [1, 2]
    assert repo.snapshot() == before


def test_file_in_a_submodule_is_not_taken_for_that_of_a_commit_with_a_plain_folder(repo, forge):
    good = repo.commit({"lib/__init__.py": "", "right": ""})
    repo.git("rm", "-r", "lib", "right")
    origin = Repo(forge, "origin")
    origin.commit({"source": ""})
    repo.git("submodule", "add", origin.path, "lib")
    repo.commit()
    repo.commit()
    repo.write({"lib/__init__.py": ""})
    repo.configure(build={"command": "test -e right"})
    before = repo.snapshot()
    forge("bisect", "ops", "-g", good, "-t", "build", "--in-place", "--strategy", "binary")
    assert repo.snapshot() == before


def test_printed_steps_bring_a_submodule_back(repo, forge, library):
    library.write({"notes": "mine"})
    repo.configure(build={"command": "git checkout -q -b elsewhere"})
    files = repo.snapshot()[0]
    steps = forge("build", "ops", "-c", "HEAD~2", "--in-place", status=3).stderr.split("run:")[1]
    subprocess.run(["sh", "-ec", steps], env=forge.env, check=True)
    assert repo.snapshot()[0] == files and repo.git("branch", "--show-current") == "main"


def test_reproducer_in_a_submodule_is_copied_in(repo, forge, library):
    library.write({"repro": "v=4"})
    repo.configure(tests={"performance": measuring("cat lib/repro")})
    assert measured(forge, "-c", "HEAD") == 4


def test_commit_made_while_in_place_is_not_orphaned(repo, forge, old):
    repo.configure(tests={"accuracy": {
        "command": "git -c user.name=a -c user.email=a@b commit --allow-empty -m Mine"}})
    record = forge.json("test", "ops", "-c", old, "--in-place", status=3)
    assert "HEAD was moved" in record["error"] and record["dirty"]
    assert repo.git("log", "-1", "--format=%s") == "Mine"


def test_in_place_comes_back_past_a_generated_file(repo, forge, old):
    repo.commit({"generated": "tracked now"})
    repo.configure(build={"command": "sleep 0.02; echo made > generated"})
    before = repo.snapshot()
    forge("build", "ops", "-c", old, "--in-place")
    assert repo.snapshot() == before


@pytest.mark.parametrize("path", ["~/ops", "$HOME/ops", '"${HOME}/ops"', "{repo_path}/../ops",
                                  "{test_path}/../ops", "{given}"])
def test_every_spelling_of_the_checkout_names_the_worktree(repo, forge, old, path):
    repo.configure(repo_path="~/ops", tests={"performance": measuring(f"cat {path}/source")})
    args = ["--arg", f"given={repo.path}"]
    assert [measured(forge, *args, *commit, env={"HOME": str(forge.root)})
            for commit in (["-c", old], [])] == [0, 1]


def test_skipped_step_lends_the_capture_of_the_same_operator(repo, forge):
    repo.configure(build={"steps": [
        {"command": "echo v={op_name} > {op_name}.pkg; echo {op_name}.pkg",
         "capture": {"package": "(.+)"}, "artifacts": "{op_name}.pkg",
         "skip_if_artifacts_exist": True}, {"command": "cp {package} installed"}]},
        tests={"performance": measuring("cat installed", op_filter="v")})
    assert [measured(forge, "--op", op, command="run") for op in (1, 2, 1)] == [1, 2, 1]


@pytest.mark.parametrize("flag, name", [("--op", "op_name"), ("--ip", "install_path")])
def test_each_operator_and_install_path_is_rebuilt_after_a_switch(repo, forge, old, flag, name):
    installed = f"{forge.root}/installed-{{{name}}}"
    repo.configure(build={"command": f"cp source {installed}"},
                   tests={"performance": measuring(f"cat {installed}", op_filter="v")})
    assert measured(forge, "-c", old, flag, "a") == 0
    forge("build", "ops", flag, "b")
    assert measured(forge, flag, "a") == 1
    assert "build" not in forge.json("test", "ops", flag, "b")


def test_build_with_other_variables_or_of_another_config_is_not_tested(repo, forge):
    keys = {"build": {"command": "echo v={level} > source"}, "tests": SHOW}
    debug = repo.configure(**keys, name="debug", vars={"level": 0})
    debug.rename(forge.root / "configs/debug.json")
    repo.configure(**keys, vars={"level": 3})
    assert [measured(forge, "--arg", "level=1", command="run"), measured(forge),
            measured(forge, name="debug"), measured(forge)] == [1, 3, 0, 3]


def sharing(repo, forge, **config):
    install = {"command": f"cp source {forge.root}/installed"}
    return repo.configure(build=install, tasks={"deploy": install}, **config,
                          tests={"performance": measuring(f"cat {forge.root}/installed")})


def test_linked_worktrees_share_their_install_folder(repo, forge, old):
    repo.git("worktree", "add", forge.root / "linked", old)
    for folder, command, value in [("ops", "run", 1), ("linked", "run", 0), ("ops", "test", 1)]:
        sharing(repo, forge, repo_path=f"../{folder}")
        assert measured(forge, command=command) == value


def test_task_at_another_commit_may_have_replaced_the_install(repo, forge, old):
    sharing(repo, forge)
    forge("build", "ops")
    forge("task", "ops", "deploy", "-c", old)
    assert measured(forge) == 1


def test_no_test_follows_a_failed_build(repo, forge, old):
    repo.configure(build={"command": "false"}, tests=SHOW)
    forge("build", "ops", status=1)
    assert "Rebuilding first" in forge("test", "ops", status=1).stdout


def test_install_before_the_compile_does_not_complete_a_build(repo, forge, old):
    tests = {"performance": measuring(f"cat {forge.root}/installed")}
    repo.configure(tests=tests, build={"steps": [
        {"name": "compile", "command": "cp source built"},
        {"name": "install", "command": f"cp built {forge.root}/installed"}]})
    forge("build", "ops")
    repo.commit({"source": "v=2"})
    for step in ("install", "compile"):
        forge("build", "ops", "-s", step)
    assert measured(forge) == 2


def test_committing_what_was_built_keeps_a_no_op_build_right(repo, forge, old):
    repo.commit({".gitignore": "out", "Makefile": "out: source $(wildcard *.src)\n\tcat $^ > out"})
    repo.configure(build={"command": "make", "artifacts": "out"},
                   tests={"performance": measuring("cat out", aggregate="sum")})
    assert measured(forge, "-c", "HEAD") == 1
    repo.write({"new.src": " v=10"})
    assert measured(forge, "-c", "HEAD") == 11
    repo.write({"source": "v=2"})
    assert measured(forge, command="run") == 12
    repo.commit({"new.src": " v=10", "source": "v=2"})
    for name in ("new.src", "source"):
        os.utime(repo.path / name, (1e9, 1e9))
    assert measured(forge) == 12


def test_edits_of_a_carried_file_keep_arriving(repo, forge, old):
    repo.configure(tests={"performance": measuring("chmod +x repro; ./repro")})
    for value in (1, 22):
        repo.write({"repro": f"echo v={value}"})
        assert measured(forge, "-c", old) == value


def test_last_output_of_a_step_is_never_taken_for_the_users(repo, forge, old):
    repo.configure(build={"command": "sleep 0.02; test -e made || cp source made"},
                   tests={"performance": measuring("cat made")})
    for _ in range(8):
        (repo.path / "made").unlink(missing_ok=True)
        forge("build", "ops")
        assert "copied in" not in forge("build", "ops", "-c", old).stdout


def test_source_saved_while_a_step_runs_stays_a_source(repo, forge):
    repo.write({"new.src": "v=1", ".gitignore": "out"})
    repo.configure(build={"command": "cp new.src out", "skip_if_exists": "out"},
                   tasks={"save": {"command": "echo v={case} > new.src"}},
                   tests={"performance": measuring("cat out")})
    forge("build", "ops")
    for value in (2, 3):
        forge("task", "ops", "save", "--cs", value)
        assert measured(forge, command="run") == value


def test_what_points_at_the_checkout_is_not_carried_as_it_is(repo, forge, old):
    repo.write({"build/CMakeCache.txt": f"CMAKE_HOME_DIRECTORY={repo.path}", "build/Makefile": ""})
    (repo.path / "link").symlink_to(repo.path / "source")
    repo.configure(tests={"performance": measuring("test ! -e build && cat link")})
    assert measured(forge, "-c", old) == 0
