"""A private PostgreSQL server that listens on a unix socket alone. The tests use it too."""
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


class Postgres:
    """`forge` is its superuser and needs no password; every other role does."""

    def __init__(self, parent: Path = Path("/tmp")) -> None:
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        # A socket's path is limited to about 100 bytes, and the server refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="pg", dir=parent))
        self.data = self.folder / "data"
        self.options: dict[str, Any] = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        self.numbers = itertools.count()
        self.process: subprocess.Popen[bytes] | None = None
        subprocess.run([self.bin / "initdb", "--no-sync", "-U", "forge", "-E", "UTF8",
                        "--wal-segsize=1", self.data], check=True, capture_output=True,
                       **self.options)
        (self.data / "pg_hba.conf").write_text(
            "local all forge trust\nlocal all all scram-sha-256\n")

    def start(self) -> None:
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [self.bin / "postgres", "-D", self.data, "-k", self.folder, "-c",
                 "listen_addresses=", "-c", "max_wal_size=256MB"], stderr=log, **self.options)
        deadline = time.monotonic() + 60
        while subprocess.run([self.bin / "pg_isready", "-q", "-h", self.folder, "-U", "forge",
                              "-d", "postgres"], **self.options).returncode:
            assert self.process.poll() is None and time.monotonic() < deadline, (
                self.folder / "log").read_text()
            time.sleep(0.02)

    def stop(self, how: int = signal.SIGINT) -> None:
        """SIGQUIT is a crash: the server writes nothing more, and recovers when it starts."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
        self.process = None

    def remove(self) -> None:
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def sql(self, database: str, text: str) -> str:
        output: str = subprocess.run(
            [self.bin / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-U", "forge",
             database], input=text, text=True, check=True, stdout=subprocess.PIPE,
            **self.options).stdout
        return output.strip()

    def create(self, clauses: str = "") -> str:
        """Returns the name of a new database."""
        name = f"db{next(self.numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} {clauses}")
        return name

    def url(self, database: str, user: str = "forge") -> str:
        return f"postgresql://{user}@/{database}?host={self.folder}"
