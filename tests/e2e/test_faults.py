"""kill -9, Ctrl-C, a full disk and a read-only home lose nothing and cause no wrong answer.

This is a sample of tests/bench/faults.py, and then the moments that are too short for it to hit.
"""
import signal
import subprocess
import sys

import pytest
from conftest import SOURCE, wait_for

sys.path.append(str(SOURCE / "tests/bench"))
from fault_trial import Harness, needs_mounts, plan_for, why_no_mounts  # noqa: E402

SAMPLE = [plan_for(seed) for seed in range(20)]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return Harness(tmp_path_factory.mktemp("faults"))


@pytest.mark.parametrize("plan", SAMPLE, ids=lambda plan: f"{plan.command}, {plan.fault}")
def test_seeded_fault(harness, plan):
    if needs_mounts(plan) and why_no_mounts():
        pytest.skip(why_no_mounts())
    harness.run(plan)


@pytest.fixture
def old(repo):
    """Between this commit and HEAD, files come, go and change on both sides of `middle`."""
    first = repo.commit({"a-old": "old", "first": "1", "middle": "1", "z-last": "1"})
    repo.git("rm", "a-old")
    repo.commit({"a-new": "new", "first": "22", "middle": "22", "z-last": "22"})
    repo.write({"README": "an older stash"})
    repo.git("stash")
    repo.write({"first": "staged", "middle": "staged", "a-staged": "staged"})
    repo.git("add", ".")
    repo.write({"middle": "edited", "z-last": "edited", "notes": "untracked"})
    repo.configure(build={"command": "echo $(cat a-* first middle z-last)"},
                   tasks={"next": {"command": "true"}})
    return first


def kill_git_and_forge(repo, forge, writes, *args):
    """git stops, through a filter, when it writes `middle` for the given time."""
    count, stopped = forge.root / "count", forge.root / "stopped"
    repo.write({".git/info/attributes": "middle filter=stop"})
    smudge = (f"echo >> {count}; if [ $(wc -l < {count}) = {writes} ]; then touch {stopped}; "
              f"while [ -e {stopped} ]; do sleep 0.01; done; kill -9 0; fi; cat")
    with forge.start(*args, env={"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "filter.stop.smudge",
                                 "GIT_CONFIG_VALUE_0": smudge}) as process:
        wait_for(stopped.exists)
        process.kill()
        process.communicate()
    stopped.unlink()


@pytest.mark.parametrize("writes", [1, 2, 3, 4], ids=["stash", "checkout", "return", "pop"])
def test_restore_is_finished_after_git_died_halfway(repo, forge, old, writes):
    before = repo.snapshot()
    kill_git_and_forge(repo, forge, writes, "build", "ops", "-c", old, "--in-place")
    assert "Finishing the restore" in forge("task", "ops", "next").stdout
    assert repo.snapshot() == before and not list(repo.path.glob(".git/*.lock"))


def test_edit_of_a_half_moved_file_is_not_taken_for_gits(repo, forge, old):
    kill_git_and_forge(repo, forge, 2, "build", "ops", "-c", old, "--in-place")
    repo.write({"first": "1 and more"})
    assert "the tree has changed since" in forge("task", "ops", "next", status=3).stderr
    assert repo.read("first") == "1 and more"


def test_private_worktree_keeps_nothing_of_a_checkout_that_died(repo, forge, old):
    (repo.path / "a-staged").unlink()
    forge("build", "ops", "-c", "HEAD")
    tree, = forge.home.glob("work/*/tree0")
    (tree / "object").write_text("built before")
    kill_git_and_forge(repo, forge, 1, "build", "ops", "-c", old)
    assert (tree / "a-old").exists()
    forge("build", "ops", "-c", "HEAD")
    assert sorted(path.name for path in tree.iterdir()) == [
        ".git", "README", "a-new", "first", "middle", "notes", "object", "z-last"]


def test_half_made_worktree_is_made_again(repo, forge, old):
    kill_git_and_forge(repo, forge, 1, "build", "ops", "-c", old)
    (repo.path / ".git/worktrees/tree0/commondir").write_text("")
    assert "starts afresh" in forge("build", "ops", "-c", "HEAD").stdout
    assert len(repo.git("worktree", "list").splitlines()) == 2


def test_copy_that_was_cut_short_is_made_again(repo, forge, old):
    repo.write({"notes": "x" * 100_000})
    repo.configure(build={"command": "test $(wc -c < notes) = 100000"})
    subprocess.run(["prlimit", "--fsize=50000", "--core=0", forge.program, "build", "ops",
                    "-c", old], cwd=forge.root, env=forge.env, capture_output=True)
    assert [path.stat().st_size for path in forge.home.glob("work/*/tree0/notes")] == [50_000]
    forge("build", "ops", "-c", old)


def kill_during_the_build(repo, forge, commit, first="true"):
    repo.configure(build={"command": f"{first}; touch {forge.root}/started; sleep 60"},
                   tasks={"next": {"command": "true"}})
    with forge.start("build", "ops", "-c", commit, "--in-place") as process:
        wait_for((forge.root / "started").exists)
        process.send_signal(signal.SIGKILL)
        process.communicate()


def test_output_of_a_killed_step_is_not_taken_for_the_users(repo, forge, old):
    before = repo.snapshot()
    kill_during_the_build(repo, forge, old, "sleep 0.02; echo generated | tee a-new cache")
    assert "Moved a-new" in forge("task", "ops", "next").stdout
    assert "copied in: notes\n" in forge("task", "ops", "next", "-c", old).stdout
    (repo.path / "cache").unlink()
    assert repo.snapshot() == before


def test_stash_whose_log_was_written_and_not_its_ref(repo, forge, old):
    before, users = repo.snapshot(), repo.git("rev-parse", "refs/stash")
    kill_during_the_build(repo, forge, old)
    repo.write({".git/refs/stash": users + "\n", ".git/refs/stash.lock": ""})
    forge("task", "ops", "next")
    assert repo.snapshot() == before and repo.git("rev-parse", "refs/stash") == users


def test_lock_of_a_git_at_work_is_left_alone(repo, forge, old):
    before = repo.snapshot()
    kill_during_the_build(repo, forge, old)
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=repo.path, stdin=subprocess.PIPE):
        repo.write({".git/index.lock": ""})
        assert "index.lock" in forge("task", "ops", "next", status=3).stderr
    forge("task", "ops", "next")
    assert repo.snapshot() == before


def test_build_that_fills_the_disk_leaves_room_for_the_restore(repo, forge, old):
    if why_no_mounts():
        pytest.skip(why_no_mounts())
    disk = forge.root / "disk"
    disk.mkdir()
    repo.configure(repo_path=f"{disk}/ops", build={"command": "cat /dev/zero > ../huge"})
    before = repo.snapshot()
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c",
         'mount -t tmpfs -o size=20m none disk && cp -a ops disk && ! "$@" && rm -r ops && '
         "cp -a disk/ops .", "sh", forge.program, "build", "ops", "-c", old, "--in-place"],
        cwd=forge.root, env=forge.env, text=True, capture_output=True)
    assert done.returncode == 0 and "Restored main and your changes" in done.stdout, done.stderr
    assert "is full, so this run does not count" in done.stderr
    assert repo.snapshot() == before
