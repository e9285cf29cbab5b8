"""Results: reading, storing and comparing them."""
import json
import os
import sys

import pytest
from conftest import measuring

TABLE = ("op,us\\nmatmul_a,1\\nmatmul_a,2\\nmatmul_a,9\\nmatmul_b,5\\n"
         "add,N/A\\nadd,7\\nt[0],3\\nt0,4\\n")


def perf(repo, command, config=None, **result):
    repo.configure(tests={"performance": {"command": command, "result": result}}, **config or {})


def csv(repo, command=f"printf '{TABLE}' > out.csv", **options):
    perf(repo, command, **{"type": "file", "path": "out.csv", "op_column": 0, "value_column": 1,
                           **options})


def results(forge, *args):
    return forge.json("test", "ops", *args)["results"]


def test_record_is_printed_and_stored(repo, forge):
    perf(repo, "echo time: 0.30000000000000004", type="stdout", pattern=r"time: (\S+)", unit="ms")
    record = forge.json("test", "ops", "-t", "perf")
    expected = {"repo": "ops", "commit": repo.git("rev-parse", "HEAD"), "type": "performance",
                "success": True, "dirty": False, "results": {"value": 0.1 + 0.2},
                "samples": {"value": [0.1 + 0.2]}, "unit": "ms", "format": 1}
    assert {key: record[key] for key in expected} == expected
    stored, = (forge.home / "results" / "ops").glob("*.json")
    assert json.loads(stored.read_text()) == record
    assert results(forge, "--op", "add") == {"add": 0.1 + 0.2}


@pytest.mark.parametrize("how, value", [(None, 9), ("last", 9), ("avg", 4), ("min", 1), ("max", 9),
                                        ("median", 2), ("sum", 12)])
def test_aggregates(repo, forge, how, value):
    csv(repo, aggregate=how)
    assert results(forge, "--op", "matmul_a") == {"matmul_a": value}


def test_stdout_takes_its_first_match_unless_it_aggregates(repo, forge):
    for how, value in [(None, 1), ("avg", 2)]:
        perf(repo, "seq 3", type="stdout", pattern=r"(\d)", aggregate=how)
        assert results(forge) == {"value": value}


def test_selection_of_operators(repo, forge):
    csv(repo)
    assert results(forge, "--op", "matmul*") == {"matmul_a": 9, "matmul_b": 5}
    assert results(forge, "--op", "t[0]") == {"t[0]": 3}
    assert results(forge, "--op", "t[0-9]") == {"t0": 4}
    everything = forge.json("test", "ops")
    assert len(everything["results"]) == 5 and everything["left_out"] == 1
    assert "matmul_a, matmul_b, add" in forge("test", "ops", "--op", "mul", status=1).stderr
    csv(repo, op_filter="{op_name}_?")
    assert list(results(forge, "--op", "matmul")) == ["matmul_a", "matmul_b"]


@pytest.mark.parametrize("output, pattern, words", [
    ("1e-05", "([0-9.]+)", "only part of the number '1e-05'"),
    ("1,234.5", "([0-9.]+)", "only part"), ("12.5", r"(\d+)", "only part"),
    ("t -3", r"(\d+)", "only part"), ("t 125", r"t.*(\d+)", "only part"),
    ("1,234.5 us", "([0-9.]+) us", "only part"), ("1_000", r"(\d+)", "only part"),
    ("0x10", r"(\d+)", "only part"),
    ("nan", r"(\S+)", "NaN"), ("fast", r"(\S+)", "not a number"), ("", r"(\d)", "matches nothing"),
])
def test_no_number_is_invented(repo, forge, output, pattern, words):
    perf(repo, f"echo {output}", type="stdout", pattern=pattern)
    record = forge.json("test", "ops", status=1)
    assert words in record["error"] and record["results"] == {} and not record["success"]


def test_file_of_an_earlier_run_is_stale(repo, forge):
    csv(repo, f"[ -e out.csv ] && chmod 600 out.csv || printf '{TABLE}' > out.csv")
    forge("test", "ops")
    assert "this run did not write it" in forge("test", "ops", status=1).stderr
    (repo.path / "out.csv").unlink()
    assert "this run did not write it" in forge("test", "ops", "--repeat", 2, status=1).stderr


def test_same_file_written_at_once_again_is_fresh(repo, forge):
    csv(repo)
    assert forge.json("test", "ops", "--op", "add", "--repeat", 30)["samples"] == {"add": [7] * 30}


def test_glob_reads_only_what_this_run_wrote(repo, forge):
    csv(repo, "for v in {case!raw}; do mkdir p$v; printf 'op,us\\na,%s\\n' $v > p$v/r.csv; done",
        path="p*/r.csv", aggregate="sum")
    assert results(forge, "--cs", "1 2") == {"a": 3}
    assert results(forge, "--cs", "10 20") == {"a": 30}


def test_rows_that_an_earlier_run_appended_do_not_count(repo, forge):
    repo.write({"out.csv": "op,us\nold,100\na,100\n"})
    csv(repo, "echo a,{case} >> out.csv")
    assert results(forge, "--cs", 1, "--op", "a") == {"a": 1}
    forge("test", "ops", "--cs", 4, "--op", "old", status=1)
    csv(repo, "echo a,{case} >> out.csv", aggregate="avg")
    assert "result.append" in forge("test", "ops", "--cs", 2, status=1).stderr
    csv(repo, "echo a,{case} >> out.csv", aggregate="avg", append=True)
    assert forge.json("test", "ops", "--cs", 4, "--repeat", 2)["samples"] == {"a": [4, 4]}


def test_rewrite_that_starts_with_the_old_rows_loses_none(repo, forge):
    options = {"command": "seq -f a,%g {case} > out.csv", "aggregate": "sum", "header": False}
    csv(repo, **options)
    assert results(forge, "--cs", 2) == {"a": 3}
    assert forge.json("test", "ops", "--cs", 3, status=1)["results"] == {}
    csv(repo, **options, append=False)
    assert results(forge, "--cs", 4) == {"a": 10}


def test_appends_to_several_files_are_refused(repo, forge):
    csv(repo, "echo a,{case} | tee -a 1.csv 2.csv", path="*.csv", aggregate="min", header=False)
    forge("test", "ops", "--cs", 1)
    assert "earlier run" in forge("test", "ops", "--cs", 9, status=1).stderr


def test_no_result_vanishes(repo, forge):
    repo.configure(tests={
        "two": {"steps": [{"name": "cold", **measuring("echo t=9")}, measuring("echo t=1")]},
        "none": {**measuring("false"), "ignore_failure": True}})
    assert results(forge, "-t", "two") == {"cold.t": 9, "t": 1}
    assert "there is no result" in forge("test", "ops", "-t", "none", status=1).stderr


def test_run_during_which_the_checkout_changed_is_dirty(repo, forge):
    repo.configure(tests={"performance": measuring("echo edited >> README; echo t=1")})
    assert forge.json("test", "ops")["dirty"]


def test_result_file_may_come_from_an_earlier_step_under_a_captured_name(repo, forge):
    repo.configure(tests={"performance": {"steps": [
        {"command": "[ -e r.csv ] || printf 'op,us\\na,1\\n' > r.csv; echo $PWD/r.csv",
         "capture": {"file": "(.+)"}},
        {"command": "sleep 0.02", "result": {"type": "csv", "path": "{file}", "op_column": "op",
                                             "value_column": "us"}}]}})
    assert results(forge) == {"a": 1}
    assert "stale" in forge("test", "ops", status=1).stderr


def test_options_of_an_extractor_take_placeholders(repo, forge):
    perf(repo, """echo '{"add": {"us": 3}, "mul": {"us": 4}}'""", type="json",
         pointer="/{op_name}/us")
    assert results(forge, "--op", "mul") == {"mul": 4}


def test_junit_names_what_failed_after_a_failing_exit(repo, forge):
    repo.write({"report": '<testsuite><testcase name="a"/><testcase name="b">'
                          '<failure message="off by one"/></testcase></testsuite>'})
    perf(repo, "cp report out.xml; exit 1", type="junit", path="out.xml")
    record = forge.json("test", "ops", status=1)
    assert record["checks"] == {"a": "pass", "b": "fail"} and "off by one" in record["error"]


def test_encoding(repo, forge):
    repo.configure(tests={"performance": measuring("echo 矩阵=3 | iconv -f utf-8 -t gbk",
                                                   encoding="GBK")})
    assert results(forge) == {"矩阵": 3}


def test_repeat(repo, forge):
    counting = {**measuring("echo >> runs; echo n=$(wc -l < runs)"), "repeat": 3}
    repo.configure(tests={"accuracy": counting, "performance": {**counting, "repeat_agg": "max"}})
    assert results(forge, "-t", "perf") == {"n": 3}
    record = forge.json("test", "ops", "-t", "perf", "--repeat", 2, "--repeat-agg", "avg")
    assert (record["results"], record["samples"]) == ({"n": 4.5}, {"n": [4, 5]})
    assert forge.json("test", "ops", "-t", "acc", "--repeat", 5)["samples"] == {"n": [6]}


def test_result_that_cannot_be_saved_fails_the_command(repo, forge):
    csv(repo)
    forge.home.mkdir()
    (forge.home / "results").write_text("a file in the way")
    record = forge.json("test", "ops", status=3)
    assert "not saved" in record["error"] and not record["success"]
    assert os.path.exists(record["kept"])


def timed(repo, **config):
    repo.configure(tests=dict.fromkeys(["performance", "accuracy"], measuring("cat times")),
                   **config)
    return repo.commit({"times": "add=10 mul=10 div=10"})


def verdicts(document):
    return {row["op"]: row["verdict"] for row in document["comparison"]}


def test_compare_last_and_baseline(repo, forge):
    first = timed(repo)
    assert "No earlier result" in forge("test", "ops", "-t", "perf", "--compare-last").stdout
    repo.commit({"times": "add=12 mul=10.5 div=5 new=1"})
    record = forge.json("test", "ops", "-t", "perf", "--compare-last")
    assert verdicts(record) == {"add": "regressed", "mul": "same", "div": "improved"}
    assert record["comparison"][0] == {"op": "add", "baseline": 10, "current": 12,
                                       "change_percent": 20, "interval_percent": None,
                                       "verdict": "regressed"}
    assert "Too few samples" in forge("test", "ops", "-t", "perf", "-b", first[:7]).stdout
    gate = ["test", "ops", "-t", "perf", "-b", first, "--fail-on-regression"]
    assert "regressed: add" in forge(*gate, status=1).stderr
    forge(*gate, "--regression", 25)


def test_workflow_is_a_gate(repo, forge):
    first = timed(repo, workflows={"ci": ["test_performance"]})
    forge("workflow", "ops", "ci", "--fail-on-regression")
    repo.commit({"times": "add=20"})
    forge("workflow", "ops", "ci", "--baseline", first, "--fail-on-regression", status=1)


def test_each_operator_gets_its_own_last_result(repo, forge):
    timed(repo)
    forge("test", "ops", "-t", "perf")
    forge("test", "ops", "-t", "perf", "--op", "add")
    assert len(forge.json("test", "ops", "-t", "perf", "--compare-last")["comparison"]) == 3


def test_accuracy_figure_has_no_verdict_until_it_has_a_direction(repo, forge):
    timed(repo)
    forge("test", "ops", "-t", "acc")
    repo.commit({"times": "add=5"})
    assert verdicts(forge.json("test", "ops", "-t", "acc", "-b", "HEAD~")) == {"add": None}
    repo.configure(tests={"accuracy": measuring("cat times", better="higher")})
    assert verdicts(forge.json("test", "ops", "-b", "HEAD~")) == {"add": "regressed"}


def test_like_is_compared_with_like(repo, forge):
    timed(repo, vars={"soc": "910"})
    compare = ["test", "ops", "-t", "perf", "-b", "HEAD"]
    assert "no performance result is stored" in forge(*compare, status=2).stderr
    forge("test", "ops", "-t", "perf")
    forge(*compare, "--op", "add", "--ip", "/elsewhere")
    assert "soc was 910, and is now 310" in forge(*compare, "--arg", "soc=310", status=2).stderr
    repo.configure(vars={"soc": "910"}, tests={"performance": measuring("cat times", unit="ms")})
    assert "unit was ''" in forge(*compare, status=1).stderr
    repo.configure(vars={"soc": "910"}, tests={"performance": measuring("cat times")},
                   runner={"type": "local", "machine": "other"})
    assert "machine was" in forge(*compare, status=2).stderr


@pytest.mark.parametrize("gate", [[], ["--fail-on-regression"]])
def test_gate_stays_shut_when_no_earlier_result_is_like_this_one(repo, forge, gate):
    unlike = 1 if gate else 0

    def compare(*args, status=0):
        return forge("test", "ops", "-t", "perf", "--compare-last", *gate, *args,
                     status=status).text

    timed(repo, vars={"soc": "910"})
    compare("--op", "absent", status=1)
    assert "No earlier result" in compare("--op", "add")
    assert "No earlier result" in compare("--op", "mul")
    compare("--op", "absent", status=1)
    assert "soc was 910, and is now 310" in compare("--arg", "soc=310", status=unlike)
    assert "Compared with" in compare("--arg", "soc=310")
    repo.commit({"times": "renamed=10"})
    assert "other operators: add, mul, div" in compare("--arg", "soc=310", status=unlike)
    repo.configure(vars={"soc": "310"}, tests={"performance": measuring("cat times", unit="ms")})
    assert "unit was ''" in compare(status=unlike)


def test_dirty_or_failed_run_never_stands_for_its_commit(repo, forge):
    timed(repo)
    repo.write({"times": "add=99"})
    assert forge.json("test", "ops", "-t", "perf")["dirty"]
    repo.write({"times": "add=nan"})
    forge("test", "ops", "-t", "perf", status=1)
    repo.git("checkout", ".")
    forge("test", "ops", "-t", "perf", "-b", "HEAD", status=2)
    last = forge.json("test", "ops", "-t", "perf", "--compare-last")
    assert last["comparison"][0]["baseline"] == 99


def test_results_of_the_python_tool_are_baselines(repo, forge):
    head = timed(repo)
    folder = forge.home / "results" / "ops"
    folder.mkdir(parents=True)
    for day, value in [(23, 8), (22, 1)]:
        (folder / f"{head[:7]}_performance_202603{day}_100000.json").write_text(json.dumps({
            "repo": "ops", "commit": head[:7], "timestamp": f"2026-03-{day}T10:00:00",
            "type": "performance", "results": {"add": value}}))
    (folder / "cut.json").write_text('{"repo": "op')
    result = forge("test", "ops", "-t", "perf", "-b", head, "--json")
    assert json.loads(result.stdout)["comparison"][0]["baseline"] == 8
    assert "Python tool" in result.stderr and "cut.json" in result.stderr


NOISY = """\
import pathlib, random, sys
runs = pathlib.Path(sys.argv[1])
runs.write_text(runs.read_text() + "." if runs.exists() else "")
count = len(runs.read_text())
random.seed(count)
slow = float(open("built").read())
for op in range(40):
    print(f"op{op}={100 * (1 + count / 100) * random.gauss(slow if op == 7 else 1, 0.02)}")
"""


def noisy(repo, forge, **config):
    command = f"{sys.executable} -S noisy.py {forge.root}/runs"
    repo.configure(build={"command": "cp factor built"}, tests={"performance": measuring(command)},
                   **config)
    return repo.commit({"noisy.py": NOISY, "factor": 1}), repo.commit({"factor": 1.4})


def test_repeats_give_an_interval(repo, forge):
    fast, slow = noisy(repo, forge)
    forge("test", "ops", "-c", fast, "--repeat", 4)
    rows = forge.json("test", "ops", "-c", slow, "--repeat", 4, "-b", fast)["comparison"]
    assert [row["op"] for row in rows if row["verdict"] == "regressed"] == ["op7"]
    low, high = rows[7]["interval_percent"]
    assert 20 < low < rows[7]["change_percent"] < high < 70


@pytest.mark.parametrize("isolated", [False, True])
def test_compare_interleaves_through_drift_until_it_decides(repo, forge, isolated):
    fast, slow = noisy(repo, forge, workspace={"isolated": isolated})
    before = repo.snapshot()
    document = forge.json("compare", "ops", fast, slow, "-t", "perf", "--fail-on-regression",
                          status=1)
    assert verdicts(document) == {f"op{i}": "regressed" if i == 7 else "same" for i in range(40)}
    assert document["comparison"][7]["change_percent"] == pytest.approx(40, abs=5)
    assert (document["builds"] == 2) == isolated and document["tests"] < 96
    assert repo.snapshot() == before


def test_compare_measures_each_commit_through_a_shared_install(repo, forge):
    shared = forge.root / "installed"
    repo.configure(build={"command": f"cp times {shared}"},
                   tests={"performance": measuring(f"cat {shared}")})
    commits = repo.history(2, lambda i: {"times": f"add={10 + 10 * i}"})
    for mode in ([], ["--in-place"]):
        row, = forge.json("compare", "ops", *commits, *mode)["comparison"]
        assert (row["baseline"], row["current"]) == (10, pytest.approx(20))


def test_secrets_stay_private(repo, forge):
    repo.write({"env.sh": "export TOKEN=sourced-secret"})
    repo.configure(source_env="{repo_path}/env.sh", vars={"mirror": "https://me:hunter2@host/x"},
                   env={"http_proxy": "http://me:hunter2@proxy:80"},
                   tests={"performance": measuring("echo a=1; : {mirror} {case}")})
    shown = forge("test", "ops", "--cs", "ftp://u:hunter2@h", env={"KEY": "inherited-secret"}).text
    shown += forge("show", "ops").text + forge("test", "ops", "--cs", "1", "--dry-run").text
    assert "https://me:***@host/x" in shown
    for path in [forge.home, *forge.home.rglob("*")]:
        assert os.stat(path).st_mode & 0o077 == 0, path
        shown += path.read_text() if path.is_file() else ""
    assert "hunter2" not in shown and "-secret" not in shown
