"""forge doctor, on machines, homes, repositories and plugins with something wrong."""
import os
import shutil
import signal
import subprocess

import pytest

from conftest import BUILD, SOURCE, Repo, is_running, only_with_all, wait_for
from servers import Wire, private_sshd
from test_plugins import FIXTURES, compile_plugin, template

RUN = {"command": "true"}
ROOTED = {"FORGE_PLUGIN_PATH": str(BUILD / "tests/plugins")}


def findings(forge, *args, status=0, **options):
    """The findings that are not "ok", by name. Low disk space is the machine's and not a test's."""
    document = forge.json("doctor", *args, status=status, **options)
    assert document["success"] == (status == 0)
    found = {}
    for check in document["checks"]:
        if check["status"] != "ok" and "only" not in check["detail"].split(" and ")[-1]:
            found[check["name"]] = found.get(check["name"], "") + (
                "{status}: {detail}; {fix}\n".format(**check))
    return found


def details(forge, name, *args, **options):
    return [check["detail"] for check in forge.json("doctor", *args, **options)["checks"]
            if check["name"] == name]


def test_a_sound_setup_passes_and_nothing_is_written(forge, repo):
    repo.write({"env.sh": "touch sourced", "README": "edited"})
    repo.configure(source_env="{repo_path}/env.sh", build=RUN, tests={"accuracy": RUN},
                   devices={"ids": [0], "lock_dir": str(forge.root)})
    before = sorted(forge.root.rglob("*")), repo.snapshot()
    assert findings(forge) == {} and findings(forge, "ops") == {}
    assert [check["name"] for check in forge.json("doctor", "ops")["checks"]] == [
        "kernel", "git", "bash", "home", "plugins", "hints", "daemon", "config", "store", "runner",
        "source_env", "devices", "repository"]
    assert repo.git("rev-parse", "--short=12", "HEAD") in forge("doctor", "ops").stdout
    assert (sorted(forge.root.rglob("*")), repo.snapshot()) == before


@pytest.mark.parametrize("script, problem", [
    (None, "cannot run git: No such file"), ("echo git version 2.9.5", "2.9.5 is too old"),
    ("echo git version 2.31.1", "2.31.1 is too old"), ("echo no libpcre >&2; exit 1", "no libpcre"),
    ("exec /bin/sleep 600", "does not answer"), ("echo git version 2.100.0", None)])
def test_git_and_bash(forge, script, problem):
    if script:
        (forge.root / "git").write_text(f"#!/bin/sh\n{script}\n")
        (forge.root / "git").chmod(0o700)
    found = findings(forge, "--timeout", 1 if "sleep" in str(script) else 60, status=3,
                     env={"PATH": str(forge.root)})
    assert "Install bash" in found["bash"]
    assert problem in found["git"] if problem else "git" not in found


def test_home(forge):
    forge.home.write_text("")
    assert "Not a directory" in findings(forge, status=3)["home"]
    forge.home.unlink()
    forge.home.mkdir()
    forge.home.chmod(0o777)
    assert f"chmod 700 {forge.home}" in findings(forge)["home"]
    forge.home.chmod(0o700)
    assert findings(forge) == {} and not list(forge.home.iterdir())


@pytest.mark.parametrize("call, name, text, status", [
    ("int flock(int f, int o) { errno = ENOLCK; return -1; }", "home", "locks do not work", 3),
    ("int flock(int f, int o) { return 0; }", "home", "two can hold one lock", 3),
    ("int fsync(int f) { errno = ENOSPC; return -1; }", "home", "No space left", 3),
    ("int statvfs64(const char *p, struct statvfs64 *s) { s->f_frsize = 1000; "
     "s->f_blocks = s->f_bavail = 5000; return 0; }", "home", "only 5.0 MB free", 0),
    ("int statvfs64(const char *p, struct statvfs64 *s) { s->f_flag = ST_NOEXEC; return 0; }",
     "home", "mounted noexec", 0),
    ('int access(const char *p, int m) { return -(m & 2 && strstr(p, "/logs")); }',
     "home", "chown -R", 3),
    ("int memfd_create(const char *n, unsigned f) { errno = ENOSYS; return -1; }",
     "kernel", "memfd_create does not work", 3),
    ("int prctl(int o, ...) { errno = EINVAL; return -1; }", "kernel", "SUBREAPER", 3),
])
def test_a_machine_that_lacks_something(forge, call, name, text, status):
    """One call of libc answers as it would there."""
    source = forge.root / "call.c"
    source.write_text("#define _GNU_SOURCE\n#include <errno.h>\n#include <string.h>\n"
                      f"#include <sys/statvfs.h>\n{call}")
    forge.home.mkdir(mode=0o700)
    (forge.home / "logs").mkdir()
    env = {"LD_PRELOAD": str(compile_plugin(source, forge.root / "call.so")),
           "ASAN_OPTIONS": forge.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    checks = forge.json("doctor", env=env, status=status)["checks"]
    assert any(check["name"] == name and text in check["detail"] + check["fix"]
               for check in checks if check["status"] != "ok"), checks


def test_a_missing_library_is_named(forge):
    plugin = forge.home / "plugins/extractor-faulty.so"
    plugin.parent.mkdir(parents=True)
    build = ["cc", "-shared", "-fPIC", f"-I{SOURCE}/sdk/include", FIXTURES / "faulty.c", "-o"]
    subprocess.run([*build, forge.root / "libvendor.so", "-Wl,-soname,libvendor.so.7"], check=True)
    subprocess.run([*build, plugin, "-Wl,--no-as-needed", forge.root / "libvendor.so"], check=True)
    found = findings(forge, status=3)["plugins"]
    assert str(plugin) in found and "Install the package that has libvendor.so.7," in found


def test_a_plugin_that_crashes_ends_no_check(forge, repo):
    compile_plugin(FIXTURES / "faulty.c", forge.home / "plugins/extractor-faulty.so")
    repo.configure(build={**RUN, "result": {"type": "faulty"}})
    found = findings(forge, "ops", status=3, env={"FAULT": "load:abort"})
    assert "crashed" in found["plugins"] and "crashed" in found["config"]


def test_a_program_without_its_lib_folder(forge):
    (forge.root / "bin").mkdir()
    forge.program = shutil.copy(forge.program, forge.root / "bin")
    found = findings(forge, status=3)
    assert "runner-local.so is not in" in found["plugins"] and "no hints" in found["hints"]


def test_config_mistakes_exit_2(forge, repo):
    repo.configure(biuld=RUN)
    Repo(forge, "other").configure(build=RUN)
    assert "did you mean 'build'" in findings(forge, status=2)["config"]
    assert set(findings(forge, "ops", status=2)) == {"config"}
    assert "no commit yet" in findings(forge, "other")["repository"]
    assert "did you mean 'ops'" in forge("doctor", "opz", status=2).stderr
    assert "does not exist" in findings(forge, "--config-dir", "absent", status=2)["config"]


def test_clones_that_lack_something(forge, repo):
    inner = Repo(forge, "inner")
    inner.commit()
    repo.git("submodule", "add", "-q", inner.path, "third party")
    repo.commit({".gitattributes": "*.bin filter=lfs", "golden/y.bin": "a pointer"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.configure()
    assert set(findings(forge, "ops")) == {"lfs"}
    repo.git("clone", "-q", "--depth=1", "--filter=blob:none", f"file://{repo.path}", "../clone")
    repo.configure(repo_path=str(forge.root / "clone"))
    found = findings(forge, "ops")
    assert "--unshallow" in found["repository"] and "partial clone" in found["repository"]
    assert "clone/third party" in found["submodules"] and "lfs install" in found["lfs"]
    subprocess.run(found["submodules"].split("; Run ")[1], shell=True, check=True,
                   env={**forge.env, "GIT_ALLOW_PROTOCOL": "file"})
    assert "submodules" not in findings(forge, "ops")


def test_a_folder_that_git_cannot_read(forge, repo):
    repo.configure()
    (repo.path / ".git/config").write_text("[broken")
    assert "bad config" in findings(forge, "ops", status=3)["repository"]
    shutil.rmtree(repo.path / ".git")
    assert "not in a git repository" in findings(forge, "ops")["repository"]


def test_an_unfinished_restore_is_named_and_left_alone(forge, repo):
    repo.commit({"README": "newer"})
    repo.write({"README": "edited"})
    started = forge.root / "started"
    repo.configure(build={"command": f"touch {started}; sleep 600"}, tasks={"idle": RUN})
    with forge.start("build", "ops", "--commit", "HEAD~", "--in-place") as build:
        wait_for(started.exists)
        build.kill()
    before = repo.snapshot()
    assert "has not restored" in findings(forge, "ops")["in-place"]
    assert repo.snapshot() == before
    forge("task", "ops", "idle")
    assert findings(forge, "ops") == {}


def test_source_env_and_leases(forge, repo):
    (forge.root / "it's here.sh").write_text("")
    scripts = [f"{forge.root}/it's here.sh", "/{sdk}/env.sh", "{repo_path}/gone.sh", "/gone.sh"]
    repo.configure(tasks={str(i): {**RUN, "source_env": path} for i, path in enumerate(scripts)},
                   devices={"ids": [0], "lock_dir": "/absent"})
    found = findings(forge, "ops", status=3)
    assert [line.split()[1] for line in found["source_env"].splitlines()] == [
        f"{repo.path}/gone.sh", "/gone.sh"]
    assert "/absent" in found["devices"]


@pytest.mark.parametrize("store", ["json", "sqlite"])
def test_the_store_is_read(forge, repo, store):
    repo.configure(tests={"accuracy": RUN}, store=store)
    assert "no record yet" in details(forge, "store", "ops")[0]
    record = forge.json("test", "ops")
    assert record["timestamp"][:19] in details(forge, "store", "ops")[0]


@pytest.mark.parametrize("body, text", [
    ('return ctx->fail(ctx, FORGE_UNAVAILABLE, "db://me:secret@db is down");', "me:***@db is down"),
    ("for (;;) sleep(1);", "did not answer"), ("abort();", "crashed")])
def test_a_store_that_does_not_open(forge, repo, body, text):
    template(forge.home / "plugins", "store", (".append =", ".open = fail_to_open, .append ="), (
        "static const forge_store", f"static forge_status fail_to_open(forge_context *ctx) "
                                    f"{{ {body} }}\nstatic const forge_store"))
    repo.configure(store="mine", build=RUN)
    result = forge("doctor", "ops", "--json", "--timeout", 1 if "sleep" in body else 60, status=3)
    assert text in result.stdout and text in result.stderr and "secret" not in result.text
    assert '"name":"repository"' in result.stdout


def test_each_runner_is_tried_once_and_gets_no_files(forge, repo):
    rooted = {"type": "rooted", "root": str(forge.root / "board")}
    repo.commit({"e2e.yaml": "cases: [{id: a, command: x, runner: local}]"})
    repo.configure(runner=rooted, build=RUN, tests={"accuracy": {**RUN, "runner": rooted}},
                   suites="e2e.yaml")
    assert [text.split()[0] for text in details(forge, "runner", "ops", env=ROOTED)] == [
        "rooted", "local"]
    assert not (forge.root / "board").exists()


def test_a_runner_that_is_down_or_busy(forge, repo):
    rooted = {"type": "rooted", "root": str(forge.root / "board")}
    repo.configure(build={**RUN, "runner": {**rooted, "outages": 9}})
    assert "build.runner" in findings(forge, "ops", status=3, env=ROOTED)["runner"]
    repo.configure(build={**RUN, "runner": {**rooted, "queue": 600}})
    assert "warning: rooted answers, but true was still in its queue" in findings(
        forge, "ops", "--timeout", 2, env=ROOTED)["runner"]


@only_with_all
def test_a_host_behind_ssh(forge, repo):
    repo.write({"env.sh": ""})
    with private_sshd() as sshd:
        (sshd.home / "there.sh").write_text("")
        wire = Wire(sshd.port)
        scripts = ["{repo_path}/env.sh", "~/there.sh", "~/gone.sh"]
        repo.configure(runner=sshd.runner(port=wire.port), tasks={
            str(i): {**RUN, "source_env": path} for i, path in enumerate(scripts)})
        found = findings(forge, "ops", status=3)
        assert set(found) == {"source_env"} and found["source_env"].count("failed") == 1
        assert f"{sshd.home}/gone.sh" in found["source_env"]
        assert not list(sshd.home.rglob("env.sh"))
        wire.refusing = True
        assert "board" in findings(forge, "ops", status=3)["runner"]
        wire.close()


def test_ctrl_c_ends_what_it_started(forge, repo):
    pid = forge.root / "pid"
    (forge.root / "bash").write_text(
        f'#!/bin/sh\ncase "$3" in for*) echo $$ >{pid}.new; mv {pid}.new {pid}; sleep 600; esac\n')
    (forge.root / "bash").chmod(0o700)
    repo.configure(build=RUN)
    with forge.start("doctor", "ops", env={"PATH": f"{forge.root}:{os.environ['PATH']}"}) as doctor:
        wait_for(pid.exists)
        doctor.send_signal(signal.SIGINT)
        assert "failed" not in doctor.communicate()[0] and doctor.returncode == 130
    wait_for(lambda: not is_running(pid.read_text()))


def test_tasks_that_wait_for_the_daemon(forge, repo):
    started = forge.root / "started"
    repo.configure(build={"command": f"touch {started}; sleep 600"})
    try:
        forge("build", "ops", "--daemon")
        wait_for(started.exists)
        assert "1 running" in details(forge, "daemon")[0]
    finally:
        forge("daemon", "stop")
    assert "forge daemon start" in findings(forge)["daemon"]
