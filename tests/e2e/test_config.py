"""Finding and checking configs, and the command line."""
import json
import os
import pty
import subprocess

import pytest
from conftest import SOURCE

YAML = """\
name: ops
repo_path: ../ops
vars: {version: 1.10, country: no}
_shared: &quick {timeout: 5, ignore_failure: yes}
build:
  <<: *quick
  command: |
    echo {version} {country} > seen
    false
"""


def write_config(forge, name, text):
    path = forge.root / "configs" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_yaml_is_typed_by_the_schema(repo, forge):
    write_config(forge, "ops.yml", YAML)
    forge("build", "ops")
    assert repo.read("seen") == "1.10 no\n"


@pytest.mark.parametrize("extension", ["json", "yaml"])
def test_bom_and_crlf_change_nothing(repo, forge, extension):
    clean = json.dumps({"name": "ops", "repo_path": "../ops", "description": "算子"}, indent=1,
                       ensure_ascii=False)
    write_config(forge, f"ops.{extension}", "\ufeff" + clean.replace("\n", "\r\n"))
    assert forge.json("show", "ops")["description"] == "算子"


def test_search_order(repo, forge):
    def describe(folder):
        (forge.root / folder).mkdir(parents=True, exist_ok=True)
        (forge.root / folder / "file.json").write_text(
            json.dumps({"name": "ops", "repo_path": str(repo.path), "description": folder}))

    def found(*args, **options):
        return forge.json("show", *args, **options)["description"]

    describe("home/configs")
    assert found("ops") == found("file") == "home/configs"
    for folder in ("configs", "variable", "flag"):
        describe(folder)
    assert found("ops") == "configs"
    assert found("ops", env={"OPTOOL_CONFIG_DIR": "variable"}) == "variable"
    assert found("ops", "--config-dir", "flag", env={"OPTOOL_CONFIG_DIR": "variable"}) == "flag"
    assert found("variable/file.json") == "variable"


def test_broken_config_does_not_block_the_others(repo, forge):
    repo.configure(build={"command": "true"}, description="Works")
    write_config(forge, "broken.json", "{")
    listed = forge("list")
    assert "Works" in listed.stdout and "broken.json" in listed.stderr
    assert ["error" in entry for entry in forge.json("list")["repos"]] == [True, False]
    forge("build", "ops")
    assert "1 of 2 configs" in forge("validate", status=2).stderr


def test_all_mistakes_are_reported_at_once(repo, forge):
    path = repo.configure(
        _comment="fine", biuld={}, store="jsno", workflows={"ci": ["test_accurcy"]},
        tasks={"first": {"command": "touch ran"}, "../up": {"command": "true"}},
        bisect={"regression": "lots"},
        tests={"accuracy": {"steps": [
            {"command": "true", "timout": 1, "success_pattern": "("},
            {"result": {"type": "file", "path": "a", "value_colum": 1, "aggregate": "mean"}}]}})
    message = forge("task", "ops", "first", status=2).stderr
    for expected in ["biuld: unknown key (did you mean 'build'?)", "did you mean 'json'",
                     "tests.accuracy.steps[0].timout: unknown key (did you mean 'timeout'?)",
                     "steps[0].success_pattern: bad pattern", "steps[1].command: missing",
                     "result.value_colum: unknown key", "'mean' is not one of avg",
                     "did you mean 'test_accuracy'", "bisect.regression: expected a number",
                     "tasks.../up"]:
        assert any(line.strip().startswith(str(path)) and expected in line
                   for line in message.splitlines()), expected
    assert not (repo.path / "ran").exists()


@pytest.mark.parametrize("name, text, words", [
    ("a.json", '{\n"name": "a",\n}', "a.json:3: not valid JSON"),
    ("a.json", "", "empty"),
    ("a.json", "[]", "expected an object"),
    ("a.json", '{"name": "a", "repo_path": "."} {}', "not valid JSON"),
    ("a.json", '{"name": "a", "name": "b", "repo_path": "."}', "given twice"),
    ("a.json", '{"name": "../a", "repo_path": "."}', "file's name"),
    ("a.json", '{"name": "a", "repo_path": "gone"}', "there is no folder"),
    ("a.json", '{"name": "a"}'.encode("utf-16"), "encoding is not UTF-8"),
    ("a.json", "[" * 100_000, "deeper than"),
    ("a.json", " " * (17 << 20), "limit of 16 MB"),
    ("a.json", '{"name": "a", "repo_path": ".", "vars": {"x": "{y}", "y": "{x}"}, '
               '"build": {"command": "{x}"}}', "refers to itself"),
    ("a.json", '{"name": "a", "repo_path": ".", "build": {"command": "a;", "args": "b"}}',
     "no argument can follow"),
    ("a.yaml", "name: a\nrepo_path: .\nbuild:\n  comand: x\n", "a.yaml:4: build.comand"),
    ("a.yaml", "name: a\n\tx: 1\n", "not tabs"),
    ("a.yaml", "name:\u00a0a\nrepo_path: .\n", "not the ASCII one"),
    ("a.yaml", "name: a\nrepo_path\uff1a.\nvars: {}\n", "not the ASCII one"),
    ("a.yaml", "```yaml\nname: a\n```\n", "remove the ``` lines"),
    ("a.yaml", "name: a\n\ndescription: \x1b[1m\n", "a.yaml:3: not valid YAML: control"),
    ("a.yaml", "# Nothing yet\n", "it is empty"),
    ("a.json", '{"name": "a", "repo_path": ".", "vars": {"x": NaN}}', "x: this number is not fin"),
    ("a.yaml", "name: a\nrepo_path: .\ntest_path: {repo_path}\n", "put quotes"),
    ("a.yaml", "a: &a [*a]", "anchor"),
    ("a.yaml", "a: " + "[" * 500, "deeper than"),
    ("a.yaml", "a0: &a0 [x]\n" + "".join(
        f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)), "aliases"),
], ids=lambda value: str(value)[:24])
def test_bad_config_gets_one_message_that_names_the_cause(forge, name, text, words):
    write_config(forge, name, text)
    result = forge("validate", "a", "--json", status=2)
    assert words in json.loads(result.stdout)["error"] and result.stderr.count("error:") == 1


def test_validate_names_the_variables_that_are_needed(repo, forge):
    repo.configure(build={"command": "make {op_name} {commit}"})
    assert forge.json("validate", "ops")["needs"] == ["op_name"]


@pytest.mark.parametrize("args, words", [
    (["biuld", "ops"], "did you mean 'build'"), (["build"], "REPO is missing"),
    (["build", "ops", "more"], "unexpected 'more'"), (["build", "opz"], "did you mean 'ops'"),
    (["build", "ops", "--comit", "a"], "did you mean '--commit'"),
    (["build", "ops", "--commit"], "needs a value"), (["build", "ops", "--c", "a"], "could be"),
    (["build", "ops", "-c", "nowhere"], "unknown commit 'nowhere'"),
    (["build", "ops", "-c", "--help-me"], "unknown commit"),
    (["build", "ops", "--arg", "novalue"], "KEY=VALUE"),
    (["test", "ops"], "accuracy, performance"), (["test", "ops", "-t", "stress"], "no test"),
    (["test", "ops", "-tperf", "--repeat", "0"], "whole number from 1"),
    (["task", "ops", "lint"], "no task 'lint'"), (["workflow", "ops", "ci"], "no workflow"),
    (["--config-dir", "gone", "list"], "does not exist"), (["plugin"], "plugin list"),
])
def test_usage_error_is_status_2_with_a_json_document(repo, forge, args, words):
    step = {"command": "touch ran"}
    repo.configure(build=step, tests={"accuracy": step, "performance": step})
    document = json.loads(forge("--json", *args, status=2).stdout)
    assert words in document["error"] and not (repo.path / "ran").exists()


def test_long_options_can_be_abbreviated(repo, forge):
    repo.configure(tests={"performance": {"command": "true"}})
    assert forge.json("--conf", "configs", "test", "ops", "--ty=perf", "--comm", "HEAD")["success"]


def test_every_command_has_help_with_examples(forge):
    overview = forge("--help").stdout
    rows = overview.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    assert len(rows) >= 17
    for row in rows:
        words = [word for word in row.split("   ")[0].split()[:2] if word.islower()]
        assert f"  forge {' '.join(words)}" in forge(*words, "--help").stdout.split("Examples:")[1]


def on_terminal(forge, *args, **env):
    ours, theirs = pty.openpty()
    with forge.start(*args, stdout=theirs, stderr=theirs, env={"TERM": "xterm", **env}):
        os.close(theirs)
        return subprocess.run("cat", stdin=ours, capture_output=True, text=True).stdout


def test_colour_and_progress_only_on_a_terminal(repo, forge):
    repo.configure(build={"command": "echo compiling add.c; sleep 1.4"},
                   tasks={"quick": {"command": "true"}})
    shown = on_terminal(forge, "build", "ops", NO_COLOR="")
    assert "\033[32m" in shown and "s | compiling add.c" in shown
    assert "\033" not in on_terminal(forge, "task", "ops", "quick", NO_COLOR="1")
    assert "\033" not in forge("build", "ops").text


def test_init_writes_a_config_that_runs(repo, forge):
    repo.commit({"Makefile": "all:\n\techo 1 > built\ntest:\n\ttest -e built\n"})
    before = repo.snapshot()
    assert forge.json("init", cwd=repo.path)["repo"] == "ops"
    assert repo.snapshot() == before
    assert forge.json("run", "ops", "-t", "acc")["success"]
    assert "exists already" in forge("init", cwd=repo.path, status=2).stderr


@pytest.mark.parametrize("path", sorted(SOURCE.glob("configs/*.*")), ids=lambda path: path.name)
def test_example_configs_are_valid(forge, path):
    (forge.root / "ops-nn").mkdir()
    assert forge.json("validate", path, env={"HOME": str(forge.root)})["valid"]


def test_task_that_is_commented_out_says_so(repo, forge):
    repo.configure(_build={"command": "true"}, tests={"_performance": {"command": "true"}})
    assert '"_build" is a comment' in forge("build", "ops", status=2).stderr
    assert '"_performance" is a comment' in forge("test", "ops", "-t", "perf", status=2).stderr
