"""The bayes strategy on noisy tests. tests/strategy covers it in depth, without git."""
import json
from typing import Any

import pytest
from conftest import Repo, measuring

# Noise from a seed and a count of runs, so that every search is repeatable.
MACHINE = r"""
BEGIN { getline run < counter; close(counter); print run + 1 > counter; srand(7919 * run + 1) }
$1 == "fails" { exit rand() < $2 }
{ print $1 "=" $2 * (1 + noise * sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand())) }
"""
COUNT = 32


def prepare(repo: Repo, levels: dict[str, dict[int, float]], noise: float = 0.05,
            slow_once: int = -1, **bisect: float) -> list[str]:
    """`levels` gives, for each operator, its value from each of some commits on. The first build of
    commit `slow_once` runs at 115."""
    script, counter = repo.forge.root / "machine.awk", repo.forge.root / "counter"
    script.write_text(MACHINE)
    counter.write_text("0\n")
    command = f"awk -v counter={counter} -v noise={noise} -f {script} built"
    build = ("cp source built; if [ -s odd ] && mkdir " + str(repo.forge.root / "slowed")
             + "; then cp odd built; fi")
    repo.configure(build={"command": build}, bisect={"build_cost": 10, **bisect},
                   tests={"accuracy": {"command": command}, "performance": measuring(command)})
    return repo.history(COUNT, lambda i: {
        "odd": "matmul 115\n" if i == slow_once else "",
        "source": "".join(f"{op} {steps[max(at for at in steps if at <= i)]}\n"
                          for op, steps in levels.items() if min(steps) <= i)})


def search(repo: Repo, commits: list[str], kind: str = "perf", status: int = 0) -> Any:
    return repo.forge.json("bisect", "ops", "-g", commits[0], "-t", kind, status=status)


def blamed(document: Any, commits: list[str]) -> dict[int, list[str]]:
    return {commits.index(culprit["commit"]): culprit["ops"] for culprit in document["culprits"]}


def test_noisy_regression_is_found_with_its_size(repo: Repo) -> None:
    commits = prepare(repo, {"matmul": {0: 100, 13: 115}})
    found = search(repo, commits)
    assert blamed(found, commits) == {13: ["matmul"]}
    assert found["culprits"][0]["confidence"] >= 0.99
    effect = found["culprits"][0]["effects"][0]
    for side, level in (("before", 100), ("after", 115)):
        assert effect[side]["low"] < effect[side]["value"] < effect[side]["high"]
        assert effect[side]["value"] == pytest.approx(level, rel=0.08)
    assert found["builds"] <= 11


@pytest.mark.parametrize("slow", [0, 12])
def test_commit_whose_first_visit_is_slow_is_not_believed(repo: Repo, slow: int) -> None:
    """A slow 0 makes the ends look alike, and a slow 12 looks like the culprit."""
    commits = prepare(repo, {"matmul": {0: 100, 13: 115}}, noise=0.01, slow_once=slow)
    assert blamed(search(repo, commits), commits) == {13: ["matmul"]}
    assert (repo.forge.root / "slowed").exists()


def test_flaky_failure_is_found(repo: Repo) -> None:
    commits = prepare(repo, {"fails": {0: 0, 21: 0.5}})
    assert list(blamed(search(repo, commits, "acc"), commits)) == [21]


def test_one_search_finds_every_step_among_unchanged_operators(repo: Repo) -> None:
    steady: dict[str, dict[int, float]] = {f"op{i}": {0: 10 + i} for i in range(200)}
    commits = prepare(repo, {"add": {0: 100, 5: 120, 26: 150}, "conv": {0: 7, 17: 9}, **steady},
                      noise=0.03)
    assert blamed(search(repo, commits), commits) == {5: ["add"], 17: ["conv"], 26: ["add"]}


def test_noise_alone_is_no_regression(repo: Repo) -> None:
    found = search(repo, prepare(repo, {"matmul": {0: 100}}), status=4)
    assert (found["outcome"], found["culprits"]) == ("no_regression", [])


def test_operator_that_the_good_end_lacks_is_left_out(repo: Repo) -> None:
    commits = prepare(repo, {"add": {0: 100, 9: 130}, "young": {20: 50}}, noise=0.02)
    result = repo.forge("bisect", "ops", "-g", commits[0], "-t", "perf", "--json")
    assert blamed(json.loads(result.stdout), commits) == {9: ["add"]}
    assert "young has no result at the good end" in result.stderr


def test_small_budget_gives_candidates_and_no_culprit(repo: Repo) -> None:
    commits = prepare(repo, {"matmul": {0: 100, 13: 115}}, noise=0.1, max_tests=12)
    found = search(repo, commits, status=4)
    assert (found["outcome"], found["culprits"]) == ("undecided", [])
    assert commits[13] in found["candidates"] and found["tests"] <= 12


def test_deterministic_test_takes_the_builds_of_git_bisect(repo: Repo) -> None:
    commits = prepare(repo, {"fails": {0: 0, 11: 1}}, build_cost=0.1)
    found = search(repo, commits, "acc")
    assert list(blamed(found, commits)) == [11]
    assert found["builds"] <= 5 + 2
