"""Completion, in real bash and zsh on a terminal, and through the query that their scripts make."""
import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import time

import pytest

from conftest import BUILD, Forge, Repo
from test_man_page import commands, flags_of

ODD = ["a b", "b'c", 'c"d', "d$(touch ran)", "e`touch ran`", "f;touch ran", "g:h", "h=i", "i\\j",
       "j!!", "k*", "l~{a,b}", "m算子", "n#&|<>()", "o@p", "p'", 'q"', "'r", '"s', "t\\"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Nothing that completion does may change this."""
    forge = Forge(tmp_path_factory.mktemp("completion").resolve())
    forge.env["HOME"] = str(forge.root)
    repo = Repo(forge)
    repo.commit({"e2e/smoke.yaml": "cases: [{id: add, tags: [math], command: x},"
                                   " {id: mul, matrix: {t: [fp16]}, command: x}]"})
    repo.git("tag", "v1.0")
    repo.git("branch", "fix/it's$(touch${IFS}ran)")
    run = {"command": "true"}
    repo.configure(
        build={"steps": [{"name": "compile", **run}, {"name": "install it", **run}]},
        tests={"accuracy": run, "performance": run}, vars={"soc": "x", "_note": "y"},
        tasks={"lint": {"steps": [{"name": name, **run} for name in [*ODD, "two\nlines"]]}},
        workflows={"nightly": ["build"]}, suites="e2e/*.yaml")
    (forge.root / "configs/broken.json").write_text('{"name": "broken", "tests": {"acc": 3}}')
    (forge.root / "team configs").mkdir()
    (forge.root / "team configs/their ops.json").write_text(
        json.dumps({"name": "theirs", "repo_path": ".", "tests": {"latency": run}}))
    before = sorted(forge.root.rglob("*")), repo.snapshot()
    yield forge
    assert (sorted(forge.root.rglob("*")), repo.snapshot()) == before


def offered(forge, line):
    """What is offered at the | of the line, or at its end."""
    before, _, after = line.partition("|")
    result = forge("completion", "zsh", "--", f"forge {before}", after)
    assert not result.stderr
    kind, *lines = result.stdout.splitlines() or ["words"]
    words = {re.sub(r"\\(.)", r"\1", re.match(r"(\\.|[^:])*", line)[0]) for line in lines}
    return words if kind.startswith(("words", "keys")) else kind


@pytest.mark.parametrize("line, expected", [
    ("build ", {"ops", "broken"}),
    ("--config-dir 'team configs' build ", {"their ops"}),
    ("build | --config-dir=team\\ configs", {"their ops"}),
    ("test --config ~/team\\ configs theirs -t ", {"latency"}),
    ('test "${HOME}/team configs/their ops.json" -t ', {"latency"}),
    ("test ops -t ", {"accuracy", "performance"}),
    ("test -vt | ops", {"accuracy", "performance"}),
    ("test --ty=| ops", {"accuracy", "performance"}),
    ("bisect ops -t ", {"accuracy", "performance", "build"}),
    ("task ops ", {"build", "test_accuracy", "test_performance", "lint"}),
    ("task ", {"ops", "broken", "list", "show", "wait", "cancel", "resume"}),
    ("task ops lint --step ", set(ODD)),
    ("run ops -s ", {"compile", "install it"}),
    ("workflow --op x ops ", {"nightly"}),
    ("compare ops v1.0 ", {"HEAD", "main", "v1.0", "fix/it's$(touch${IFS}ran)"}),
    ("suite ops smoke ", {"smoke"}),
    ("suite ops --case ", {"add", "mul-fp16"}),
    ("suite ops --tag ", {"math"}),
    ("build ops --arg ", {"soc="}),
    ("test ops --repeat-agg ", {"avg", "max", "median", "min"}),
    ("bisect ops --strategy ", {"bayes", "binary"}),
    ("plugin new ", {"runner", "extractor", "store", "bisect"}),
    ("extract stdout log --set ", {"pattern="}),
    ("completion ", {"bash", "zsh"}), ("schema ", {"config", "suite"}),
    ("extract csv ", "files"), ("build ./", "files"), ("--config-dir ", "folders"),
    ("test broken -t ", set()), ("test absent -t ", set()), ("nonsense ", set()),
    ("--config-dir absent build ", set()), ("trace ", set()), ("build # ", set()),
])
def test_what_is_offered(site, line, expected):
    assert offered(site, line) == expected


def test_commands_and_flags_are_those_of_help(site):
    names = [name.split() for name in commands(site)]
    assert offered(site, "") == {words[0] for words in names}
    for words in names:
        assert words[-1] in offered(site, " ".join(words[:-1]) + " ")
        assert offered(site, " ".join(words) + " --") == flags_of(site, *words)


def test_plugins_are_offered(site):
    plugins = site.json("plugin", "list")["plugins"]
    assert offered(site, "plugin show ") == {plugin["name"] for plugin in plugins}
    assert offered(site, "extract ") == {p["name"] for p in plugins if p["kind"] == "extractor"}


def test_task_ids_are_offered(forge, repo):
    repo.configure(build={"command": "true"}, tasks={"idle": {"command": "sleep 600"}})
    try:
        over = forge.json("build", "ops", "--daemon")["id"]
        forge("task", "wait", over)
        active = forge.json("task", "ops", "idle", "--daemon")["id"]
        assert offered(forge, "task cancel ") == {active}
        assert offered(forge, "task show ") == {over, active}
    finally:
        forge("daemon", "stop")


def test_any_line_is_answered(site):
    chance = random.Random(1)
    pieces = ["task", "test", "plugin", "ops", "-t", "--", "-", "--step=", "--arg", "'", '"', "\\",
              "=", "#", "\n", "\1", "\udcff", "$", "~", " ", " ", " ", " "]
    for _ in range(100):
        before, after = ("".join(chance.choices(pieces, k=chance.randrange(8))) for _ in "12")
        result = site("completion", chance.choice(["bash", "zsh"]), "--", f"forge {before}", after,
                      before[chance.randrange(8):])
        assert not result.stderr


class Terminal:
    """An interactive shell in which the function `forge` shows the arguments that it gets."""

    def __init__(self, forge, shell, setup):
        env = {**forge.env, "PATH": f"{BUILD}/bin:{os.environ['PATH']}", "TERM": "vt100",
               "LC_ALL": "C.UTF-8", "HISTFILE": "", "INPUTRC": os.devnull}
        self.pid, self.fd = pty.fork()
        if not self.pid:
            os.chdir(forge.root)
            os.execvpe(shell, [shell, "--norc" if shell == "bash" else "-f", "-i"], env)
        self.enter(f"{setup}; forge() {{ printf '\\2'; printf '%s\\0' \"$@\"; printf '\\3'; }}; "
                   "forge")

    def enter(self, keys):
        os.write(self.fd, f"{keys}\n".encode())
        self.screen, deadline = b"", time.monotonic() + 60
        while b"\3" not in self.screen:
            assert time.monotonic() < deadline, self.screen
            if select.select([self.fd], [], [], 1)[0]:
                self.screen += os.read(self.fd, 65536)
        return re.search("\2(.*)\0\3", self.screen.decode(), re.S)[1].split("\0")

    def close(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)


SETUPS = {
    "bash": "source <(forge completion bash)",
    "bash-installed": "XDG_DATA_DIRS={share}; source /usr/share/bash-completion/bash_completion",
    "zsh": "bindkey -e; autoload compinit; compinit -u -D; source <(forge completion zsh)",
    "zsh-installed": "bindkey -e; fpath+={share}/zsh/site-functions; autoload compinit; "
                     "compinit -u -D",
}


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD / "core", "--prefix", prefix],
                   check=True, capture_output=True)
    return prefix / "share"


@pytest.fixture(scope="module", params=SETUPS)
def terminal(request, site, share):
    opened = Terminal(site, request.param.split("-")[0], SETUPS[request.param].format(share=share))
    yield opened
    opened.close()


def test_tab_completes(terminal):
    for keys, words in [
        ("bis\to\t--go\tv\t", ["bisect", "ops", "--good", "v1.0"]),
        ("dae\tun\t", ["daemon", "uninstall"]),
        ("test ops --type=p\t--repeat-agg me\t", ["test", "ops", "--type=performance",
                                                  "--repeat-agg", "median"]),
        ("test ops -ta\t", ["test", "ops", "-taccuracy"]),
        ("build ops --arg s\t1 -c f\t", ["build", "ops", "--arg", "soc=1", "-c",
                                         "fix/it's$(touch${IFS}ran)"]),
        ("build ops --arg=s\t1", ["build", "ops", "--arg=soc=1"]),
        ("--config-dir t\t test t\t-t \t", ["--config-dir", "team configs", "test", "their ops",
                                            "-t", "latency"]),
        ("--config-dir=t\t list", ["--config-dir=team configs", "list"]),
        ("test  ops\2\2\2\2-t a\t", ["test", "-t", "accuracy", "ops"]),
        ("validate configs/o\t", ["validate", "configs/ops.json"]),
        ("test broken -t a\t", ["test", "broken", "-t", "a"]),
        ("task ops lint -s a\\ \t-s g:\t-s h=\t-s o@\t-s m算\t",
         ["task", "ops", "lint", "-s", "a b", "-s", "g:h", "-s", "h=i", "-s", "o@p", "-s", "m算子"]),
    ]:
        assert [word.rstrip("/") for word in terminal.enter(f"forge {keys}")] == words
        assert b"error" not in terminal.screen


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_odd_names_stay_text(terminal, quote):
    for name in ODD:
        if name[0] != quote:
            start = "\\" * (not quote and not name[0].isalpha()) + name[0]
            assert terminal.enter(f"forge task ops lint -s {quote}{start}\t")[4:] == [name]


def test_several_are_listed(terminal):
    terminal.enter("forge test ops -t \t\t")
    assert b"accuracy" in terminal.screen and b"performance" in terminal.screen


def test_the_scripts_are_printed_as_they_are_installed(forge, share):
    for shell, path in [("bash", "bash-completion/completions/forge"),
                        ("zsh", "zsh/site-functions/_forge")]:
        assert forge("completion", shell).stdout == (share / path).read_text()
        assert forge.json("completion", shell)["script"] == (share / path).read_text()
    assert (share / "man/man1/forge.1").is_file()
    assert "only for bash and zsh" in forge("completion", "fish", status=2).stderr
