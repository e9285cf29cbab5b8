"""Other commits are built without touching the checkout, and no stale build is tested."""
import signal
import subprocess

import pytest
from conftest import Repo, measuring, wait_for

COPY = {"command": "cp source built", "artifacts": ["built"]}
SHOW = {"performance": measuring("cat built")}


@pytest.fixture
def commits(repo):
    repo.commit({".gitignore": "built\nignored/\n"})
    return repo.history(3, lambda i: {"source": f"v={i}"})


def tree(forge):
    found, = forge.home.glob("work/*/tree0")
    return found


def measured(forge, *args):
    return forge.json("test", "ops", *args)["results"]["v"]


def make_dirty(repo):
    repo.write({"source": "v=7", "staged": "new", "notes": "mine", "ignored/big": "data"})
    repo.git("stash", "push", "-m", "an older stash")
    repo.write({"source": "v=8"})
    repo.git("add", "source", "staged")
    repo.write({"source": "v=9"})
    return repo.snapshot()


def test_commit_is_built_in_a_private_worktree(repo, forge, commits):
    repo.configure(build=COPY, tests=SHOW)
    before = make_dirty(repo)
    hook = repo.path / ".git/hooks/post-checkout"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    shown = forge("build", "ops", "-c", commits[0][:8], env={"GIT_DIR": "/elsewhere"}).stdout
    assert f"Artifact: {tree(forge)}/built" in shown
    record = forge.json("test", "ops", "-c", "HEAD~1")
    assert (record["results"], record["commit"], record["dirty"]) == ({"v": 1}, commits[1], False)
    assert repo.snapshot() == before


def test_paths_inside_the_repository_name_the_worktree(repo, forge, commits):
    (forge.root / "link").symlink_to(repo.path)
    (forge.root / "ops-extra").write_text("outside")
    repo.commit({"sub/keep": "", "env.sh": "export FROM=$BASH_SOURCE"})
    repo.configure(repo_path=f"{forge.root}/link", vars={"inc": f"-I{repo.path}/inc"},
                   test_path=f"{repo.path}/sub", source_env=f"{forge.root}/link/env.sh",
                   tests={"accuracy": {
                       "command": f"cat {repo.path}-extra {{repo_path}}/../ops-extra; "
                                  "echo > seen $PWD $FROM $E {inc} {repo_path}",
                       "args": [f"--in={repo.path}/x"], "env": {"E": f"/lib:{repo.path}/lib"},
                       "success_pattern": "outsideoutside", "artifacts": f"{repo.path}/sub/se*"}})
    forge("test", "ops", "-c", "HEAD")
    root = tree(forge)
    assert (root / "sub/seen").read_text().split() == [
        f"{root}/sub", f"{root}/env.sh", f"/lib:{root}/lib", f"-I{root}/inc", str(root),
        f"--in={root}/x"]


def test_repo_path_may_be_an_oddly_named_subfolder(forge):
    repo = Repo(forge, "my [ops] 算子")
    commits = repo.history(2, lambda i: {"it's here/source": f"v={i}"})
    config = repo.configure(repo_path=f"{repo.path}/it's here", tests=SHOW,
                            build={**COPY, "command": "cp {repo_path}/source built"})
    assert forge.json("test", config, "-c", commits[0])["results"] == {"v": 0}
    assert forge.json("run", config)["results"] == {"v": 1}


def test_builds_stay_incremental_until_clean(repo, forge, commits):
    repo.configure(build={"command": "echo {commit} >> objects"})
    for commit in commits:
        forge("build", "ops", "-c", commit)
    assert (tree(forge) / "objects").read_text().split() == commits
    removed = tree(forge)
    assert forge.json("clean", "ops")["removed"] == [str(removed)]
    assert not removed.exists() and len(repo.git("worktree", "list").splitlines()) == 1
    forge("build", "ops", "-c", commits[0])
    assert len(forge.json("clean")["removed"]) == 1


def test_reproducer_is_copied_in_and_yields_to_tracked_files(repo, forge):
    old = repo.commit({"repro": "v=1"})
    repo.git("rm", "repro")
    repo.commit()
    repo.configure(tests={"performance": measuring("cat repro")})
    repo.write({"repro": "v=2"})
    assert "copied in: repro" in forge("test", "ops", "-c", "HEAD").stdout
    assert [measured(forge, "-c", commit) for commit in ("HEAD", old, "HEAD")] == [2, 1, 2]
    repo.write({"repro": "v=30"})
    assert measured(forge, "-c", "HEAD") == 30
    (repo.path / "repro").unlink()
    forge("test", "ops", "-c", "HEAD", status=1)


def test_outputs_in_the_checkout_are_not_copied_in(repo, forge, commits):
    repo.configure(build={"command": "[ -e cache ] || cp source cache; cp cache lib.so; sleep .02",
                          "artifacts": ["*.so"]},
                   tests={"performance": measuring("cat lib.so")})
    forge("build", "ops")
    repo.write({"by_hand.so": "built without forge"})
    assert measured(forge, "-c", commits[0]) == 0
    assert not (tree(forge) / "by_hand.so").exists()


def test_object_file_built_by_hand_is_rebuilt(repo, forge, commits):
    makefile = repo.commit({"Makefile": "object: source\n\tcp source object\n"})
    repo.commit({"source": "v=5"})
    repo.configure(build={"command": "true"},
                   tests={"performance": measuring("make -s; cat object")})
    forge("build", "ops", "-c", makefile)
    repo.write({"object": "v=5"})
    assert measured(forge, "-c", makefile) == 2


def test_ignored_files_come_by_workspace_copy(repo, forge, commits):
    repo.write({"ignored/deep/weights": "w"})
    build = {"command": "cat ignored/deep/weights"}
    repo.configure(build=build)
    message = forge("build", "ops", "-c", "HEAD", status=1).stderr
    assert "workspace.copy" in message and "ignored/" in message.split("Log:")[1]
    repo.configure(build=build, workspace={"copy": ["ign*"]})
    forge("build", "ops", "-c", "HEAD")


@pytest.mark.parametrize("mode", [[], ["--in-place"]])
def test_submodules_follow_the_commit_offline(repo, forge, mode):
    inner, library = Repo(forge, "inner"), Repo(forge, "library")
    inner.commit({"deep": "d=1"})
    library.commit({"source": "v=1 "})
    library.git("submodule", "add", inner.path, "inner")
    library.commit()
    repo.git("submodule", "add", library.path, "lib")
    old = repo.commit()
    library.commit({"source": "v=2 "})
    repo.git("submodule", "update", "--init", "--recursive", "--remote")
    repo.git("commit", "-qam", "Update the library")
    for gone in (inner, library):
        gone.path.rename(f"{gone.path}-gone")
    repo.configure(tests={"performance": measuring("cat lib/source lib/inner/deep")})
    before = repo.snapshot()
    assert [measured(forge, "-c", commit, *mode) for commit in (old, "HEAD", old)] == [1, 2, 1]
    assert repo.snapshot() == before
    forge("test", "ops", "-c", "HEAD~2", *mode, status=1)
    assert measured(forge, "-c", "HEAD", *mode) == 2 and repo.snapshot() == before


def test_in_place_stashes_and_restores(repo, forge, commits):
    repo.configure(build={"command": "cp source built; echo >> README; false"})
    before = make_dirty(repo)
    assert ".patch" in forge("build", "ops", "-c", commits[0], "--in-place", status=1).stderr
    assert repo.read("built") == "v=0"
    (repo.path / "built").unlink()
    assert repo.snapshot() == before


def test_in_place_never_overwrites_an_ignored_file(repo, forge, commits):
    old = repo.commit({"ignored/big": "tracked then"})
    repo.git("rm", "-r", "ignored")
    repo.commit()
    repo.configure(build=COPY, workspace={"mode": "in_place"})
    before = make_dirty(repo)
    assert "ignored/big" in forge("build", "ops", "-c", old, status=3).stderr
    assert repo.snapshot() == before


def interrupt_in_place(repo, forge, commit, stop):
    repo.configure(build={"command": f"touch {forge.root}/started; sleep 60"},
                   tasks={"next": {"command": "true"}})
    with forge.start("build", "ops", "-c", commit, "--in-place") as process:
        wait_for((forge.root / "started").exists)
        process.send_signal(stop)
        process.communicate()
    return process.returncode


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_in_place_restores_when_stopped(repo, forge, commits, stop):
    before = make_dirty(repo)
    assert interrupt_in_place(repo, forge, commits[0], stop) == 128 + stop
    assert repo.snapshot() == before


def test_next_command_finishes_the_restore_after_kill(repo, forge, commits):
    before = make_dirty(repo)
    interrupt_in_place(repo, forge, commits[0], signal.SIGKILL)
    assert repo.read("source") == "v=0"
    assert "Finishing the restore" in forge("task", "ops", "next").stdout
    assert repo.snapshot() == before


def test_tree_changed_after_kill_is_left_alone_with_the_steps(repo, forge, commits):
    before = make_dirty(repo)
    interrupt_in_place(repo, forge, commits[0], signal.SIGKILL)
    repo.write({"README": "edited since"})
    message = forge("task", "ops", "next", status=3).stderr
    assert "git checkout main" in message and "git stash pop --index 'stash@{0}'" in message
    assert repo.read("README") == "edited since"
    for step in (["checkout", "."], ["checkout", "main"], ["stash", "pop", "--index"]):
        repo.git(*step)
    forge("task", "ops", "next")
    assert repo.snapshot() == before


SKIPPING = {"command": "cp source built; : {case}", "artifacts": ["built"],
            "skip_if_artifacts_exist": True}


def skipped(forge, *args, case="a"):
    return forge.json("build", "ops", "--cs", case, *args)["steps"][0]["status"] == "skipped"


def test_skip_counts_only_while_the_stamp_matches(repo, forge, commits):
    repo.configure(build=SKIPPING)
    changes = [lambda: None, lambda: repo.commit(), lambda: repo.write({"source": "v=8"}),
               lambda: repo.write({"source": "v=9"}), lambda: repo.write({"new.c": ""}),
               lambda: repo.write({"built": "by hand"}),
               lambda: repo.configure(build={**SKIPPING, "env": {"CFLAGS": "-O3"}})]
    for change in changes:
        change()
        assert [skipped(forge), skipped(forge)] == [False, True]
    assert not skipped(forge, case="b")


def test_another_toolchain_script_makes_another_build(repo, forge, commits):
    first, second = forge.root / "env[1].sh", forge.root / "env2.sh"
    for script, text in (first, "CC=gcc"), (first, "CC=clang"), (second, "CC=clang"):
        script.write_text(text)
        repo.configure(build={"steps": [SKIPPING], "source_env": str(script)})
        assert [skipped(forge), skipped(forge)] == [False, True]


def test_make_builds_again_with_another_toolchain(repo, forge, commits):
    script = forge.root / "env.sh"
    repo.commit({"Makefile": "app: source\n\techo $(TC) > app\n"})
    repo.configure(build={"command": "make", "artifacts": ["app"], "source_env": str(script)})
    for toolchain in "old", "new":
        script.write_text(f"export TC={toolchain}")
        forge("build", "ops")
        assert repo.read("app") == f"{toolchain}\n"


def test_touched_script_leaves_a_no_op_build_valid(repo, forge, commits):
    script = forge.root / "env.sh"
    repo.configure(build={"command": "[ -e out ] || { mkdir out; cp source out; }",
                          "artifacts": ["out"], "source_env": str(script)})
    for _ in range(2):
        script.write_text("CC=gcc")
        forge("build", "ops")


def test_files_built_under_another_machines_name_are_not_taken_for_the_users(repo, forge, commits):
    for machine in "a", "b", "a", "c":
        repo.write({"source": f"v={machine}"})
        repo.configure(build=SKIPPING, runner={"type": "local", "machine": machine})
        assert [skipped(forge), skipped(forge)] == [False, True]


def test_file_without_a_stamp_counts_until_forge_moves_the_checkout(repo, forge, commits):
    repo.write({"built": "by hand"})
    repo.configure(build=SKIPPING, tasks={"nothing": {"command": "true"}})
    assert skipped(forge)
    forge("task", "ops", "nothing", "-c", commits[0], "--in-place")
    assert not skipped(forge)


def test_half_written_file_of_a_failed_build_is_not_trusted(repo, forge, commits):
    repo.configure(build={**SKIPPING, "command": "echo half > built; false"})
    forge("build", "ops", status=1)
    forge("build", "ops", status=1)


def test_commit_independent_step_is_skipped_at_any_commit(repo, forge, commits):
    repo.configure(build={**SKIPPING, "commit_independent": True})
    assert [skipped(forge, "-c", commit) for commit in commits] == [False, True, True]


LAZY = {"command": "[ -e built ] || cp source built", "artifacts": ["built"]}


def test_artifact_that_was_not_written_needs_a_matching_stamp(repo, forge, commits):
    repo.configure(build=LAZY)
    forge("build", "ops")
    forge("build", "ops")
    repo.commit({"source": "v=5"})
    assert "did not write it" in forge("build", "ops", status=1).stderr


@pytest.mark.parametrize("mode", [[], ["--in-place"]])
def test_artifacts_are_deleted_on_a_move(repo, forge, commits, mode):
    repo.configure(build=LAZY, tests=SHOW)
    assert [measured(forge, "-c", commits[i], *mode) for i in (0, 0, 1)] == [0, 0, 1]
    assert measured(forge) == 2


def test_deletion_spares_tracked_files_and_follows_no_link(repo, forge, commits):
    outside = forge.root / "outside"
    outside.mkdir()
    repo.commit({"generated": "tracked"})
    repo.configure(tasks={"look": {"command": "cat generated out/lib"}}, build={
        "command": f"ln -sfn {outside} out; echo x | tee out/lib generated",
        "artifacts": ["out/lib", "generated"]})
    forge("build", "ops", "-c", "HEAD")
    forge("task", "ops", "look", "-c", repo.commit())
    assert (outside / "lib").exists()


def installing(repo, forge, **config):
    shared = forge.root / "installed"
    repo.configure(build={"command": f"cp source built; cp built {shared}", "artifacts": ["built"],
                          "skip_if_artifacts_exist": True},
                   tests={"performance": measuring(f"cat {shared}")}, **config)


def test_plain_test_rebuilds_after_another_commit_was_installed(repo, forge, commits):
    installing(repo, forge)
    forge("build", "ops")
    assert "Rebuilding" not in forge("test", "ops").stdout
    assert measured(forge, "-c", commits[0]) == 0
    shown = forge("test", "ops").stdout
    assert f"Rebuilding first: the last build was of commit {commits[0][:12]}" in shown
    assert measured(forge) == 2 and measured(forge, "-c", commits[0]) == 0


def test_build_of_dropped_changes_does_not_stand_for_the_commit(repo, forge, commits):
    installing(repo, forge)
    repo.write({"source": "v=9"})
    forge("build", "ops")
    repo.git("stash")
    assert measured(forge) == 2


def test_isolated_builds_need_no_rebuild(repo, forge, commits):
    repo.configure(build=COPY, tests=SHOW, workspace={"isolated": True})
    forge("build", "ops")
    forge("build", "ops", "-c", commits[0])
    assert "build" not in forge.json("test", "ops")


def test_one_build_and_measure_at_a_time(repo, forge, commits):
    shared = forge.root / "installed"
    repo.configure(build={"command": f"cp source {shared}; sleep 0.3"},
                   tests={"performance": measuring(f"cat {shared}")})
    with forge.start("run", "ops", "-c", commits[0]) as other:
        wait_for(shared.exists)
        assert forge.json("run", "ops")["results"] == {"v": 2}
        assert "v           0" in other.communicate()[0]


def test_forge_inside_a_step_does_not_wait_for_ever(repo, forge):
    repo.configure(build={"command": f"cd ..; {forge.program} test ops"},
                   tests={"accuracy": {"command": "true"}})
    assert "would wait for it for ever" in forge("build", "ops", status=1).stderr


def test_incremental_build_survives_a_change_that_it_ignores(repo, forge):
    repo.commit({"Makefile": "all: lib tool\nlib tool: %: %.c\n\tcp $< $@\n", "lib.c": 1,
                 "tool.c": 1, ".gitignore": "lib\ntool\n"})
    repo.configure(build={"command": "make", "artifacts": ["lib", "tool"]})
    subprocess.run(["make"], cwd=repo.path, check=True, capture_output=True)
    for change in [{}, {"README": "More"}, {"tool.c": 2}]:
        repo.commit(change)
        assert len(forge.json("build", "ops")["artifacts"]) == 2
    assert "dating" not in forge("build", "ops").stdout
    repo.commit({"Makefile": "all:\n\t-false\n", "lib.c": 2})
    assert "lib is stale" in forge("build", "ops", status=1).stderr
    assert (repo.read("lib"), repo.read("tool")) == ("1", "2")
