"""Inputs of any size for each limit of docs/limits.md. Each writes its files into a folder."""
import json
from pathlib import Path
from typing import Callable, NamedTuple

MB = 1 << 20
TRUE: dict[str, object] = {"command": "true"}
Command = list[str]


def config(folder: Path, **keys: object) -> Command:
    (folder / "ops.json").write_text(json.dumps(dict(keys, name="ops", repo_path=".")))
    return ["validate", "./ops.json"]


def yaml(folder: Path, text: str) -> Command:
    (folder / "ops.yaml").write_text("name: ops\nrepo_path: .\n" + text)
    return ["validate", "./ops.yaml"]


def suites(folder: Path, *files: str) -> Command:
    for number, text in enumerate(files):
        (folder / f"suite{number}.yaml").write_text(text)
    return config(folder, suites="suite*.yaml")


def one_case(folder: Path, **keys: object) -> Command:
    return suites(folder, json.dumps({"cases": [dict(keys, id="case")]}))


def output(folder: Path, text: str, **keys: object) -> Command:
    (folder / "output").write_text(text)
    config(folder, build=dict(keys, command="cat output"))
    return ["build", "./ops.json"]


def result(folder: Path, text: str, **keys: object) -> Command:
    (folder / "data").write_text(text)
    config(folder, tests={"performance": {"command": "ln -f data result && touch result",
                                          "result": dict(keys, path="result")}})
    return ["test", "./ops.json"]


def table(folder: Path, text: str) -> Command:
    return result(folder, text, type="csv", op_column="op", value_column="time")


def json_result(folder: Path, more: str) -> Command:
    return result(folder, f'{{"time": 1, "more": {more}}}', type="json", pointer="/time")


def large_json_result(folder: Path, size: int) -> Command:
    command = json_result(folder, "0")
    with open(folder / "data", "a") as data:
        if size > 256 * MB:
            data.truncate(size)  # It is never read, so it may be a hole.
        else:
            data.write(" " * size)
    return command


def nested(depth: int) -> object:
    return [nested(depth - 1)] if depth else 0


def aliases(folder: Path, levels: int) -> Command:
    return yaml(folder, "_0: &a0 x\n" + "".join(
        f"_{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 10)}]\n" for i in range(levels)))


def names(count: int, value: object) -> dict[str, object]:
    return {f"n{i}": value for i in range(count)}


def steps(count: int) -> dict[str, object]:
    return {"steps": [{"command": f"echo {i} {{repo_path}} {{op_name}}"} for i in range(count)]}


def run_steps(folder: Path, count: int) -> Command:
    config(folder, build={"steps": [TRUE] * count})
    return ["build", "./ops.json"]


def command_of(folder: Path, command: str, **variables: str) -> Command:
    return config(folder, build={"command": command}, vars=variables)


class Input(NamedTuple):
    name: str
    make: Callable[[Path, int], Command]
    usual: int = 0  # A large size in real use, from which growth is measured.
    under: int = 0  # A size that works, at the limit or close to it.
    over: int = 0
    words: str = ""  # Of the refusal.
    status: int = 2


INPUTS = [
    Input("config, bytes", lambda f, n: config(f, _note="x" * n),
          100_000, 16 * MB - 99, 16 * MB, "limit of 16 MB"),
    Input("JSON config, values", lambda f, n: config(f, _note=[0] * n),
          4000, 499_996, 5_000_000, "limit of 500000 values"),
    Input("YAML config, values", lambda f, n: yaml(f, "_note:\n" + "- 1\n" * n),
          4000, 499_996, 4_000_000, "limit of 500000 values"),
    Input("JSON config, levels", lambda f, n: config(f, _note=nested(n - 1)),
          0, 64, 65, "deeper than the limit of 64"),
    Input("YAML config, levels", lambda f, n: yaml(f, f"_note: {nested(n - 1)}"),
          0, 64, 65, "deeper than the limit of 64"),
    Input("key, bytes", lambda f, n: config(f, _note={"k" * n: [0] * 100_000}),
          0, 1024, 8 * MB, "limit of 1024 bytes"),
    Input("YAML aliases, tenfold levels", aliases, 0, 5, 12, "limit of 500000 values"),
    Input("YAML aliases of 1 MB", lambda f, n: yaml(f, f"_a: &a {'x' * MB}\n_b: [{'*a,' * n}]"),
          0, 29, 100_000, "32 MB of text"),
    Input("YAML merges", lambda f, n: yaml(f, "_a: &a {command: 'true', timeout: 5}\ntasks:\n"
                                           + "".join(f"  t{i}: {{<<: *a}}\n" for i in range(n))),
          100),
    Input("steps", lambda f, n: config(f, build=steps(n)),
          100, 10_000, 10_001, "limit of 10000 steps"),
    Input("steps that run", run_steps, 20),
    Input("tasks", lambda f, n: config(f, tasks=names(n, TRUE)),
          100, 10_000, 200_000, "limit of 10000 steps"),
    Input("steps of a workflow", lambda f, n: config(
        f, tasks=names(min(n, 10_000), TRUE), workflows={"all": list(names(n, 0))}),
          100, 10_000, 400_000, "limit of 10000 steps"),
    Input("workflows", lambda f, n: config(f, build=TRUE, workflows=names(n, ["build"])),
          10, 1000, 200_000, "limit of 1000 names"),
    Input("vars", lambda f, n: command_of(f, "echo " + " ".join(
        f"{{n{i}}}" for i in range(n)), **{f"n{i}": "x" for i in range(n)}),
          10, 1000, 400_000, "limit of 1000 names"),
    Input("env", lambda f, n: config(f, build=TRUE, env=names(n, "{repo_path}")),
          10, 1000, 400_000, "limit of 1000 names"),
    Input("vars, levels", lambda f, n: command_of(f, "{v0}", **{
        f"v{i}": f"{{v{i + 1}}}" if i < n - 1 else "true" for i in range(n)}),
          0, 32, 33, "limit of 32"),
    Input("vars, doubling levels", lambda f, n: command_of(f, "echo {v0}", **{
        f"v{i}": f"{{v{i + 1}}}" * 2 if i < n - 1 else "" for i in range(n)}),
          0, 13, 32, "10000 placeholders"),
    Input("placeholders in a command", lambda f, n: command_of(
        f, "echo" + " --an-option-that-takes-a-path='{repo_path}'" * n),
          100, 10_000, 10_001, "10000 placeholders"),
    Input("placeholders in a here-document", lambda f, n: command_of(
        f, "cat <<END\n" + "a line of a script for worker {worker}\n" * n + "END\n"), 100),
    Input("text, bytes", lambda f, n: command_of(f, "echo {long}", long="x" * (n - 5)),
          10_000, MB, 15 * MB, "limit of 1 MB"),
    Input("step, args of 1 MB", lambda f, n: config(
        f, build=dict(TRUE, args=["{long}"] * n), vars={"long": "x" * (MB - 99)}),
          0, 4, 400_000, "step expands past the limit of 4 MB"),
    Input("step, args of 10,000 placeholders", lambda f, n: config(
        f, build=dict(TRUE, args=["{many}"] * n), vars={"many": "{none}" * 9998, "none": ""}),
          0, 10, 400_000, "100000 placeholders"),
    Input("steps that inherit 1 MB", lambda f, n: config(
        f, build={"steps": [TRUE] * n}, env={"LONG": "x" * MB}),
          0, 30, 10_000, "limit of 32 MB in all"),
    Input("cases that expand too far", lambda f, n: one_case(
        f, command="x" * 2 * MB, matrix={"a": [*range(n)]}), 0, 0, 100_000, "limit of 1 MB"),
    Input("cases", lambda f, n: suites(f, "cases:\n" + "".join(
        f"- id: c{i}\n  command: ./run c{i}\n" for i in range(n))),
          1000, 100_000, 100_001, "limit of 100000 cases"),
    Input("cases of a matrix", lambda f, n: one_case(
        f, command="./run {a} {b}", matrix={"a": [*range(100)], "b": [*range(n // 100)]}),
          1000, 100_000, 40_000_000, "limit of 100000 cases"),
    Input("names of a matrix", lambda f, n: one_case(f, **TRUE, matrix=names(n, [1])),
          0, 32, 200_000, "limit of 32 names"),
    Input("steps of 1,000 cases", lambda f, n: one_case(
        f, steps=[TRUE] * n, matrix={"a": [*range(1000)]}),
          2, 0, 1001, "limit of 1000000 steps"),
    Input("suite files", lambda f, n: suites(f, *(
        f"cases: [{{id: c{i}, command: ./run}}]" for i in range(n))), 100),
    Input("suite files of 99,000 values", lambda f, n: suites(f, *(
        f"_note: [{'a,' * 99_000}]\ncases: [{{id: c{i}, command: ./run}}]" for i in range(n))),
          0, 5, 30, "the suites pass the limit of 500000 values"),
    Input("patterns of a key", lambda f, n: config(f, build=dict(
        TRUE, failure_pattern=[f"error {i}" for i in range(n)])),
          0, 100, 400_000, "limit of 100 patterns"),
    Input("pattern, bytes", lambda f, n: output(f, "x" * min(n, MB), success_pattern="x" * n),
          300, 30_000, 15 * MB, "limit of 30000 bytes"),
    Input("line of output, bytes", lambda f, n: output(
        f, "x" * n + " time=5\n", capture={"time": r"time=(\d+)"}), MB),
    Input("text of one match, bytes", lambda f, n: output(
        f, f"<{'x' * n}>", success_pattern="<[^>]*>"),
          500_000, 63 * MB, 65 * MB, "limit of 64 MB", 3),
    Input("backtracking, bytes", lambda f, n: output(
        f, "a" * n + "b", failure_pattern="(a+)+$"),
          0, 18, 99, "limit of 10000000 backtracking", 3),
    Input("slow pattern on one word, bytes", lambda f, n: output(
        f, "x" * n + " = 1\n", failure_pattern=r"(\w+) \1="), 0, 2000, MB, "limit of 600 ms", 3),
    Input("repeated group, bytes", lambda f, n: output(
        f, "x" * n, success_pattern=r"^(.|\n)*$"), 10_000, MB, 9 * MB, "limit of 128 MB", 3),
    Input("table row, bytes", lambda f, n: table(f, f"op,time,more\nadd,1,{'x' * n}\n"),
          20_000, 2 * MB - 99, 50 * MB, "limit of 2 MB", 1),
    Input("table columns", lambda f, n: table(
        f, f"op,time,{','.join(names(n, 0))}\n" + f"add,1{',0' * n}\n" * 10), 100),
    Input("table rows", lambda f, n: table(f, "op,time\n" + "add,1.5\n" * n), 50_000),
    Input("operators in a result", lambda f, n: table(
        f, "op,time\n" + "".join(f"op{i},1.5\n" for i in range(n))), 500),
    Input("JSON result, bytes", large_json_result, MB, 0, 257 * MB, "limit of 256 MB", 1),
    Input("JSON result, values", lambda f, n: json_result(f, f"[{'0,' * n}0]"),
          20_000, 0, 25_000_000, "limit of 25000000 values", 1),
    Input("JSON result, levels", lambda f, n: json_result(f, "[" * (n - 1) + "]" * (n - 1)),
          0, 1000, 1_000_000, "deeper than the limit of 1000", 1),
]
