"""Finding, loading and checking plugins: good, wrong and broken ones."""
import os
import shutil
import signal
import subprocess

import pytest

from conftest import BUILD, SOURCE, is_running, measuring

FIXTURES = SOURCE / "tests/e2e/plugins"
GLIB = subprocess.getoutput("pkg-config --cflags --libs glib-2.0").split()
STOCK = sorted((BUILD / "lib/forge/plugins").glob("*.so"))
# These are checked where their servers are started.
NEED_A_SERVER = {"store-postgres", "runner-ssh", "runner-slurm"}


def compile_plugin(source, path, *edits):
    """Builds a C file after replacing each (old, new) in it."""
    text = source.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-w", f"-I{SOURCE}/sdk/include", "-xc", "-", "-o",
                    path, *GLIB], input=text.replace("@NAME@", "mine"), text=True, check=True)
    return path


def template(folder, kind, *edits):
    return compile_plugin(SOURCE / f"sdk/template/{kind}/plugin.c", folder / f"{kind}-mine.so",
                          *edits)


def failed_checks(forge, *args, **options):
    document = forge.json("plugin", "check", *args, status=1, **options)
    assert document["success"] is False
    return {check["name"] for check in document["checks"] if check["result"] == "fail"}


@pytest.fixture
def faulty(forge):
    return compile_plugin(FIXTURES / "faulty.c", forge.home / "plugins/extractor-faulty.so")


@pytest.mark.parametrize("path", [path for path in STOCK if path.stem not in NEED_A_SERVER],
                         ids=lambda path: path.stem)
def test_stock_plugin_conforms(forge, path):
    document = forge.json("plugin", "check", path, env={"TMPDIR": str(forge.root)})
    assert document["success"] and path.name.startswith(document["kind"])
    assert {check["name"] for check in document["checks"] if check["result"] != "pass"} <= {
        "validate", "sample"}
    assert not list(forge.root.iterdir()), "it left something in FORGE_HOME or TMPDIR"


WRONG = [
    ("extractor", {"options"}, '"A log, or a folder of logs"', "NULL"),
    ("extractor", {"options"}, "    {0},", '{"n", FORGE_OPTION_INTEGER, 0, "x", NULL, "h"}, {0}'),
    ("extractor", {"options"}, "    {0},", '{"unit", FORGE_OPTION_TEXT, 0, NULL, NULL, "h"}, {0}'),
    ("extractor", {"table"}, '"avg"', '"mean"'),
    ("extractor", {"empty", "binary", "truncated"}, "return status;",
     "run->sample(run, &(forge_sample){sizeof(forge_sample)}); return FORGE_OK;"),
    ("extractor", {"empty", "binary", "truncated"}, "return status;", "return FORGE_FAILED;"),
    ("store", {"append"}, "record->commit = cursor->fields[COMMIT];", 'record->commit = "";'),
    ("store", {"idempotent", "writers"}, '"-%s.record", record->time, record->id',
     '"-%d.record", record->time, rand() + getpid()'),
    ("store", {"order"}, '"%020"', '"%"'),
    ("store", {"query"}, "strcmp(query->type", "strcasecmp(query->type"),
    ("store", {"hashes"}, "(digits && strncmp", "(strncmp"),
    ("store", {"documents"}, "record->document = cursor->fields[DOCUMENT];",
     'record->document = strtok(cursor->fields[DOCUMENT], "\\r");'),
    ("store", {"cursors"}, "record->id = cursor->fields[ID];",
     "static char id[99]; record->id = strcpy(id, cursor->fields[ID]);"),
    ("bisect", {"pair"}, ".commit = bad,", ".commit = bad - 1,"),
    ("bisect", {"pair"}, "turn->probe(turn, commit, 1);", "turn->probe(turn, commit + 2, 1);"),
    ("bisect", {"pair"}, "FORGE_LOWER_IS_BETTER ? 1 : -1", "FORGE_LOWER_IS_BETTER ? 1 : 1"),
    ("bisect", {"series"}, ".series = series,", ".series = 0,"),
    ("bisect", {"threshold", "good-is-bad"}, "!isnan(search->threshold)", "0"),
    ("bisect", {"ambiguous"}, "suspects > 1", "0"),
    ("bisect", {"ambiguous"}, "turn->candidate(turn, i);", ";"),
    ("bisect", {"no-regression"}, "search->regression * fabs(good)", "0"),
    ("bisect", {"budget"}, "self->search->max_tests &&", "0 &&"),
]


@pytest.mark.parametrize("kind, checks, old, new", WRONG,
                         ids=[f"{row[0]}-{min(row[1])}" for row in WRONG])
def test_wrong_plugin_fails_its_checks(forge, kind, checks, old, new):
    assert failed_checks(forge, template(forge.root, kind, (old, new))) == checks


def test_wrong_runner_fails_its_checks(forge):
    """All faults are in one plugin, since the checks of a runner take seconds."""
    careless = """
        forge_command changed = *command;
        changed.input = NULL;
        changed.env = NULL;
        forge_status status = FORGE_SERVICE(ctx, process)->run(ctx, &changed, result);
        if (result->how == FORGE_SIGNALED || result->how == FORGE_NOT_STARTED)
            result->how = FORGE_EXITED;
        return result->code == 255 ? ctx->fail(ctx, FORGE_UNAVAILABLE, "lost") : status;"""
    path = compile_plugin(
        SOURCE / "tests/runner/rooted.c", forge.root / "runner-rooted.so",
        ("FORGE_VERSION", '"1"'), ("TEXT, 1, NULL", f'TEXT, 0, "{forge.root}/board"'),
        ("return FORGE_SERVICE(ctx, process)->run(ctx, command, result);", careless),
        ("FORGE_SERVICE(ctx, process)->settle(ctx);", ""),
        ("return FORGE_SERVICE(ctx, files)->remove(", "unlink(path); return FORGE_OK; //"),
        ("|| rm -f", "|| :"), ("cp -p", "cp -n"))
    assert failed_checks(forge, path) == {
        "exit-codes", "signals", "not-started", "environment", "path", "input", "background",
        "sync", "remove", "confined", "fetch"}


def test_store_check_leaves_real_histories_alone(forge):
    shared = forge.root / "shared"
    (shared / "my_repo").mkdir(parents=True)
    result = forge("plugin", "check", template(forge.root, "store"), "--set", f"folder={shared}")
    assert "keeps the test records" in result.stderr
    written = {path.parent.name for path in shared.glob("*/*")}
    assert written and all(name.startswith("forge-check-") for name in written)


def test_check_refuses_bad_usage(forge):
    runner = template(forge.root, "runner")
    assert "did you mean 'card'" in forge("plugin", "check", runner, "--set", "crad=1",
                                          status=2).stderr
    assert "found a list" in forge("plugin", "check", runner, "--set", "card=1", "--set", "card=2",
                                   status=2).stderr
    assert "only an extractor" in forge("plugin", "check", runner, runner, status=2).stderr
    assert "absent.so" in forge.json("plugin", "check", "absent.so", status=3)["error"]


def test_check_needs_a_result_from_the_sample(forge):
    (forge.root / "a.log").write_text("no times\n")
    assert failed_checks(forge, template(forge.root, "extractor"), "a.log") == {"sample"}


@pytest.mark.parametrize("fault", ["print", "handler"])
def test_check_fails_bad_manners(forge, faulty, fault):
    assert "empty" in failed_checks(forge, faulty, env={"FAULT": f"call:{fault}"})


def test_check_has_a_time_limit(forge, faulty):
    env = {"FAULT": "call:hang", "FORGE_CHECK_TIMEOUT": "1"}
    assert failed_checks(forge, faulty, env=env) == {"empty"}
    env["FAULT"] = "load:hang"
    assert "did not answer" in forge("plugin", "check", faulty, env=env, status=3).stderr


def test_check_can_be_interrupted(forge, faulty):
    scratch = forge.root / "tmp"
    scratch.mkdir()
    with forge.start("plugin", "check", faulty,
                     env={"FAULT": "call:hang", "TMPDIR": str(scratch)}) as process:
        next(line for line in process.stdout if " table " in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 128 + signal.SIGINT
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("fault, message", [
    ("call:segv", "crashed"), ("call:abort", "aborted"), ("call:overflow", "crashed"),
    ("call:exit", "called exit()"), ("load:segv", "crashed"), ("load:exit", "called exit()")])
def test_crash_names_the_plugin(forge, faulty, fault, message):
    for command in [("extract", "faulty", os.devnull), ("plugin", "check", faulty)]:
        error = forge.json(*command, env={"FAULT": fault}, status=3)["error"]
        assert str(faulty) in error and message in error


SERVER = "setsid sleep 60 & echo $! >>{repo_path}/pids; "


def expect_clean_crash(forge, repo, plugin, **options):
    document = forge.json("test", repo.name, "-t", "perf", status=3, **options)
    assert str(plugin) in document["error"]
    assert {is_running(pid) for pid in repo.read("pids").split()} == {False}


@pytest.mark.parametrize("fault", ["call:segv", "call:exit"])
def test_extractor_crash_ends_background_steps(forge, repo, faulty, fault):
    repo.configure(tests={"performance": {"command": SERVER + "true",
                                          "result": {"type": "faulty"}}})
    expect_clean_crash(forge, repo, faulty, env={"FAULT": fault})


def test_runner_crash_ends_the_running_step(forge, repo):
    path = template(forge.home / "plugins", "runner",
                    ("changed.env = env;", "changed.env = env; changed.output = (void *)abort;"))
    command = SERVER + "echo $$ >>pids; echo add=1; sleep 60"
    repo.configure(runner="mine", tests={"performance": measuring(command)})
    expect_clean_crash(forge, repo, path)


def test_check_survives_an_exit_that_no_handler_sees(forge, faulty):
    document = forge.json("plugin", "check", faulty, env={"FAULT": "call:_exit"}, status=3)
    assert document["checks"][-1]["result"] == "crash" and str(faulty) in document["error"]


def test_search_order(forge):
    folders = [forge.root / "first", forge.root / "second", forge.home / "plugins"]
    stock = BUILD / "lib/forge/plugins/extractor-stdout.so"
    for folder in folders:
        folder.mkdir(parents=True)
        shutil.copy(stock, folder)
    env = {"FORGE_PLUGIN_PATH": f"{folders[0]}:{folders[1]}"}
    for path in [folder / stock.name for folder in folders]:
        listed = forge.json("plugin", "list", env=env)["plugins"]
        assert [plugin["path"] for plugin in listed if plugin["name"] == "stdout"] == [str(path)]
        path.write_text("broken, so that the error shows which file a command loads")
        assert str(path) in forge("extract", "stdout", os.devnull, env=env, status=3).stderr
        path.unlink()
    assert forge.json("plugin", "show", "stdout", env=env)["plugins"][0]["path"] == str(stock)


@pytest.mark.parametrize("path", ["", ":", "/absent::"])
def test_current_directory_is_not_searched(forge, path):
    shutil.copy(template(forge.root / "plugins", "extractor"), forge.root)
    env = {"FORGE_PLUGIN_PATH": path}
    assert "unknown extractor" in forge("extract", "mine", os.devnull, env=env, status=2).stderr
    assert "mine" not in [p["name"] for p in forge.json("plugin", "list", env=env)["plugins"]]


@pytest.mark.parametrize("old, new, message", [
    ("FORGE_PLUGIN_HEAD,", "FORGE_PLUGIN_HEAD, .abi_major = 7, .abi_minor = 2,",
     "ABI 7.2, but this forge has ABI 1."),
    ("FORGE_PLUGIN_HEAD,", "FORGE_PLUGIN_HEAD, .abi_minor = 99,", "ABI 1.99"),
    ("forge_plugin_entry", "other_entry", "not a forge plugin"),
    ("return status;", "return absent_function();", "absent_function"),
    (".extract = extract", ".extract = NULL", "a required call"),
    ('"@NAME@"', '"other"', "must be named extractor-other.so"),
])
def test_unloadable_plugin_is_refused(forge, old, new, message):
    path = template(forge.home / "plugins", "extractor", (old, new))
    for command in [("extract", "mine", os.devnull), ("plugin", "check", path)]:
        error = forge.json(*command, status=3)["error"]
        assert str(path) in error and message in error


def test_plugin_with_shorter_structs(forge):
    compile_plugin(FIXTURES / "older.c", forge.home / "plugins/extractor-older.so")
    assert forge.json("extract", "older", os.devnull)["results"] == {"add": 42}
    options = forge.json("plugin", "show", "older")["plugins"][0]["options"]
    assert [(o["name"], o["help"]) for o in options] == [("label", None), ("scale", None)]


@pytest.mark.parametrize("fault", ["segv", "exit", "_exit", "hang"])
def test_broken_files_do_not_break_the_list(forge, faulty, fault):
    text = faulty.with_name("store-text.so")
    text.write_text("no plugin")
    cut = faulty.with_name("runner-cut.so")
    cut.write_bytes(faulty.read_bytes()[:2000])
    document = forge.json("plugin", "list", env={"FAULT": f"load:{fault}"})
    assert {item["path"] for item in document["broken"]} == {str(faulty), str(text), str(cut)}
    assert all(item["path"] in item["error"] for item in document["broken"])
    assert [plugin["path"] for plugin in document["plugins"]] == list(map(str, STOCK))
