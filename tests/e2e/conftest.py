"""Drives the real forge binary in a throwaway folder with its own FORGE_HOME."""
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FORGE_BUILD", SOURCE / "build")).resolve()
SANITIZER_EXIT = 97

only_with_all = pytest.mark.skipif(not os.environ.get("FORGE_TEST_ALL"),
                                   reason="needs a server, a browser or minutes: tests/run --all")


class Forge:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.program = BUILD / "bin" / "forge"
        self.env = {k: v for k, v in os.environ.items()
                    if not k.startswith(("FORGE_", "GIT_", "OPTOOL_"))}
        self.env.update(
            FORGE_HOME=str(self.home), GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1",
            ASAN_OPTIONS=f"exitcode={SANITIZER_EXIT}", UBSAN_OPTIONS=f"exitcode={SANITIZER_EXIT}",
            G_SLICE="always-malloc")

    def start(self, *args, env=None, cwd=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([self.program, *map(str, args)], cwd=cwd or self.root, text=True,
                                env={**self.env, **(env or {})}, errors="replace", **options)

    def __call__(self, *args, status=0, **options):
        """Runs forge, asserts its exit status, and returns .stdout, .stderr and .text (both)."""
        with self.start(*args, **options) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, f"exit {process.returncode}\n{out}\n{err}"
        result = subprocess.CompletedProcess(args, status, out, err)
        result.text = out + err
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path.resolve())


@pytest.fixture
def samples():
    """The folder of real tool output that FORGE_SAMPLES names."""
    if not os.environ.get("FORGE_SAMPLES"):
        pytest.skip("FORGE_SAMPLES is not set")
    return Path(os.environ["FORGE_SAMPLES"]).resolve()


class Repo:
    """A throwaway git repository, and the config that points at it."""

    def __init__(self, forge, name="ops", *init_args):
        self.forge = forge
        self.name = name
        self.path = forge.root / name
        self.path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", *init_args)

    def git(self, *args):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com",
                    "-c", "protocol.file.allow=always"]
        return subprocess.run(["git", *identity, *map(str, args)], cwd=self.path, check=True,
                              env=self.forge.env, text=True, capture_output=True).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(str(text))

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files=None, subject="Change something"):
        """Commits these files alone, and returns the hash."""
        self.write(files or {})
        if files:
            self.git("add", "-f", "--", *files)
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def history(self, count, files_at):
        """Makes `count` commits, of which number i holds files_at(i). Returns their hashes."""
        return [self.commit({"number": i, **files_at(i)}, f"Commit {i}") for i in range(count)]

    def configure(self, **config):
        path = self.forge.root / "configs" / f"{self.name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"name": self.name, "repo_path": str(self.path), **config}))
        return path

    def snapshot(self):
        """All that forge must leave as it found it."""
        files = {str(p): p.read_bytes() for p in self.path.rglob("*")
                 if p.is_file() and ".git" not in p.relative_to(self.path).parts}
        return [files, self.git("status", "--porcelain=v2", "--branch"), self.git("stash", "list"),
                self.git("ls-files", "--stage"), self.git("config", "--local", "--list")]


@pytest.fixture
def repo(forge):
    made = Repo(forge)
    made.commit({"README": "An operator library\n"}, "Start")
    return made


def measuring(command, **result):
    """A test whose command prints lines of "name=number"."""
    pattern = r"(?P<op>\S+)=(?P<value>\S+)"
    return {"command": command, "result": {"type": "stdout", "pattern": pattern, **result}}


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
