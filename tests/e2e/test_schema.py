"""forge schema, read by python-jsonschema, against what forge validate says."""
import copy
import json
import random
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from conftest import SOURCE, Forge
from test_plugins import FIXTURES, compile_plugin, template

# What validate says of a key, type or choice that a table refuses.
OF_THE_TABLES = re.compile(r"unknown key|: missing: |is not one of|belongs in a step|"
                           r"expected (a|an|true or) [^\n]*, found (?!\"-?[0-9])")

STEP = {"name": "one", "command": "true", "args": ["-x", 1], "working_dir": ".", "timeout": 5,
        "env": {"A": "b"}, "success_pattern": "ok", "failure_pattern": ["bad"], "runner": "local",
        "ignore_failure": False, "artifacts": ["out"], "capture": {"word": "(x)"}}
CONFIG = {
    "name": "ops", "repo_path": ".", "description": "All keys", "$schema": "x", "_note": [1],
    "vars": {"n": 3, "_why": {}}, "env": {"B": True}, "source_env": "/env.sh",
    "runner": {"type": "local"}, "store": {"type": "json", "path": "/results"},
    "workspace": {"mode": "in_place", "copy": "x", "isolated": "yes"},
    "bisect": {"strategy": {"type": "binary"}, "regression": 5, "max_tests": 9, "threshold": -1},
    "policy": {"max_retries": 0, "allow_flake": []}, "archive": {"keep_days": "7"},
    "devices": {"ids": [0, 1], "env": "CARD"},
    "build": {"timeout": None, "steps": [STEP, {"command": "make"}]},
    "tests": {
        "source_env": "/tests.sh",
        "accuracy": {"command": "true", "on_fail": {"capture": "logs"}, "result": {
            "type": "tensor", "actual": "y.bin", "golden": "g.bin", "dtype": "fp16"}},
        "performance": {"command": "true", "repeat": 3, "repeat_agg": "max", "result": {
            "pattern": "(\\d+)", "aggregate": "sum", "better": "higher"}},
        "table": {"command": "true", "result": {"path": "a.csv", "value_column": 2,
                                                "where": ["a=b"], "decimal": ","}},
        "report": {"steps": [{"command": "true", "result": {
            "type": "file", "format": "junit", "path": "a.xml"}}]}},
    "tasks": {"lint": {"command": "true"}, "_off": 3},
    "workflows": {"ci": ["build", "lint"]},
}
SUITE = {"suite": "smoke", "_note": {}, "cases": [
    {"id": "add", "critical": True, "tags": ["math"], "matrix": {"shape": [[8, 8], 4]},
     "setup": "mkdir logs", "teardown": ["sync", {"command": "true", "timeout": 1}],
     "command": "true", "result": {"pattern": "(x)"}, "on_fail": {"capture": ["logs"]},
     "expect": {"exit_code": 1, "stdout_contains": "PASS", "stderr_matches": ["x"],
                "metrics": {"add": {"min": 1, "max": 2.5}, "_why": "text"}}},
    {"id": "mul", "setup": {"command": "true"}, "steps": [{"command": "true", "args": [1]}]}]}
VALUES = [None, True, False, 0, 1, -1, 2.5, 3.0, "", "x", "7", " 1e1 ", "OFF", "true", "max", "csv",
          "file", "local", [], ["x"], [1, True], [None], [[]], [{}], {}, {"a": "b"}, {"a": []},
          {"_a": []}, {"type": "local"}, {"command": "true"}, [{"command": "true"}]]


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return json.loads(Forge(tmp_path_factory.mktemp("schema"))("schema").stdout)


def mistakes(schema, document):
    return [f"{list(error.absolute_path)}: {error.message}"
            for error in Draft7Validator(schema).iter_errors(document)]


def members(node):
    """Each (container, key) below the node."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from members(node[key])


def mutate(document, chance):
    document = copy.deepcopy(document)
    places = list(members(document))
    holder, key = chance.choice(places)
    how = chance.choice(["value"] * 4 + ["drop", "typo", "comment", "stray"] * isinstance(key, str))
    if how == "value":
        holder[key] = copy.deepcopy(chance.choice(VALUES))
    elif how == "stray":
        other, name = chance.choice([place for place in places if isinstance(place[1], str)])
        holder[name] = copy.deepcopy(other[name])
    else:
        value = holder.pop(key)
        holder.update({"drop": {}, "typo": {key + "z": value}, "comment": {"_" + key: value}}[how])
    return document


def assert_agreement(forge, schema, documents):
    """Document i is what the i-th config of the configs folder has to check."""
    verdicts = forge.json("validate", status=2)["configs"]
    validator = Draft7Validator(schema)
    accepted = refused = 0
    for document, verdict in zip(documents, verdicts, strict=True):
        if verdict["valid"]:
            assert not mistakes(schema, document), verdict["file"]
            accepted += 1
        elif OF_THE_TABLES.search(verdict["error"]):
            assert not validator.is_valid(document), verdict["error"]
            refused += 1
    assert min(accepted, refused) > len(documents) / 5


def test_it_is_a_schema_with_the_help_of_the_tables(forge, schema):
    Draft7Validator.check_schema(schema)
    assert forge.json("schema") == schema
    for name in re.findall(r'"#/definitions/(\w+)"', json.dumps(schema)):
        assert name in schema["definitions"]
    assert schema["definitions"]["workspace"]["properties"]["mode"] == {
        "description": "where to check out other commits", "default": "private",
        "type": ["string", "number", "boolean", "null"], "enum": ["private", "in_place", None]}
    bisect = schema["definitions"]["bisect"]["properties"]
    assert bisect["confidence"]["default"] == 0.99
    assert bisect["build_before_test"]["default"] is True
    assert {"bayes", "binary"} <= set(schema["definitions"]["strategy"]["examples"])


def test_every_object_of_a_config_is_described(schema):
    for holder, key in members(schema):
        if key == "type" and holder[key] in (["object", "null"], ["array", "null"]):
            assert "allOf" in holder, holder


def test_every_option_of_every_plugin_is_there(forge, schema):
    described = {holder["description"]: holder["properties"] for holder, key in members(schema)
                 if key == "properties" and "description" in holder}
    for plugin in forge.json("plugin", "list")["plugins"]:
        for option in plugin["options"]:
            assert described[plugin["summary"]][option["name"]]["description"] == option["help"]


@pytest.mark.parametrize("path", sorted([*SOURCE.glob("configs/*.json"), *SOURCE.glob(
    "configs/*.yaml"), SOURCE / "configs/demo/demo.json"]), ids=lambda path: path.name)
def test_example_configs_fit(schema, path):
    load = json.loads if path.suffix == ".json" else yaml.safe_load
    assert not mistakes(schema, load(path.read_text()))


def examples_in_docs(language):
    for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]:
        yield from re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def test_configs_in_the_docs_fit(schema):
    """A block is a config, some of its keys, or results. Data for extractors is none of these."""
    checked = 0
    for block in examples_in_docs("json"):
        for text in re.split(r'(?<=[^,])\n(?="\w+":)', block):
            try:
                example = json.loads(text if text[0] == "{" else f"{{{text}}}")
            except json.JSONDecodeError:
                continue
            example = {"result": example} if "type" in example else example
            if "result" in example:
                example = {"tests": {"some": {"command": "true", **example}}}
            if set(example) & set(schema["properties"]):
                assert not mistakes(schema, {"name": "a", "repo_path": ".", **example}), text
                checked += 1
    assert checked >= 8


def test_a_starter_config_fits(forge, repo, schema):
    with open(forge.json("init", cwd=repo.path)["file"]) as file:
        assert not mistakes(schema, json.load(file))


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_validate(forge, schema, seed):
    chance = random.Random(seed)
    configs = [CONFIG] + [mutate(CONFIG, chance) for _ in range(250)]
    (forge.root / "configs").mkdir()
    for number, config in enumerate(configs):
        (forge.root / f"configs/{number:05}.json").write_text(json.dumps(config))
    forge("validate", "00000")
    assert_agreement(forge, schema, configs)


def test_that_of_suites_agrees_with_validate(forge):
    schema = forge.json("schema", "suite")
    Draft7Validator.check_schema(schema)
    chance = random.Random(0)
    suites = [SUITE] + [mutate(SUITE, chance) for _ in range(300)]
    (forge.root / "configs").mkdir()
    for number, suite in enumerate(suites):
        (forge.root / f"{number}.json").write_text(json.dumps(suite))
        (forge.root / f"configs/{number:05}.json").write_text(
            json.dumps({"name": "ops", "repo_path": "..", "suites": f"{number}.json"}))
    forge("validate", "00000")
    assert_agreement(forge, schema, suites)


@pytest.mark.parametrize("case, text", [
    ("{id: a}", "command: missing"), ("{id: a, command: x, setup: {comand: y}}", "did you mean"),
    ("{id: a, command: x, env: [b]}", "env: expected"),
    ("{id: a, command: x, capture: [b]}", "capture: expected")])
def test_a_case_that_cannot_be_planned_is_a_mistake(forge, repo, case, text):
    repo.commit({"e2e.yaml": f"cases: [{case}]"})
    repo.configure(suites="e2e.yaml")
    for command in ["validate", "suite"]:
        assert text in forge(command, "ops", status=2).stderr


def test_example_suites_fit(forge):
    schema = forge.json("schema", "suite")
    texts = [text for text in examples_in_docs("yaml") if "cases:" in text]
    assert texts
    for text in [*texts, (SOURCE / "configs/demo/project/e2e.yaml").read_text()]:
        assert not mistakes(schema, yaml.safe_load(text))
    assert "only of config and suite" in forge("schema", "suit", status=2).stderr


def test_a_plugin_is_checked_once_it_is_installed(forge, schema):
    def using(**result):
        return {"name": "a", "repo_path": ".", "store": {"type": "theirs", "any": {}},
                "build": {"command": "x", "result": {"type": "mine", "path": "a", **result}}}

    assert not mistakes(schema, using(tpyo=1))
    assert mistakes(schema, using(better="worse"))
    template(forge.home / "plugins", "extractor", ("    {0},", """
        {"cores", FORGE_OPTION_LIST, 0, "1", "1|2|all", "Which"}, {0},"""))
    installed = forge.json("schema")
    for result in [{}, {"cores": 2}, {"cores": ["all", 1, "2"]}, {"cores": None}]:
        assert not mistakes(installed, using(**result))
    for result in [{"tpyo": 1}, {"cores": 3}, {"cores": ["some"]}, {"path": None}]:
        assert mistakes(installed, using(**result))


@pytest.mark.parametrize("fault", ["load:segv", "load:print"])
def test_a_faulty_plugin_spoils_nothing(forge, fault):
    compile_plugin(FIXTURES / "faulty.c", forge.home / "plugins/extractor-faulty.so")
    result = forge("schema", env={"FAULT": fault})
    assert not mistakes(json.loads(result.stdout), CONFIG)
    assert ("its options are left out" in result.stderr) == (fault == "load:segv")
