"""A private sshd and a private Slurm on loopback, for the remote runners' tests and benchmark."""
import contextlib
import ctypes
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Callable, Iterator

SEARCH = os.environ["PATH"] + ":/usr/sbin:/sbin"


def program(name: str) -> str:
    found = shutil.which(name, path=SEARCH)
    assert found, f"{name} is not installed: run tests/setup.sh"
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def until(condition: Callable[[], object], log: Path) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


@contextlib.contextmanager
def serving(command: list[Any], log: Path, env: dict[str, str] | None = None) -> Iterator[int]:
    with log.open("a") as output, subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env) as server:
        try:
            yield server.pid
        finally:
            server.terminate()
            try:
                server.wait(20)
            except subprocess.TimeoutExpired:
                server.kill()


class Wire:
    """Carries connections to a port of this machine, until it is cut or goes silent."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.ends: list[socket.socket] = []
        self.silent: set[socket.socket] = set()
        self.connections = 0
        self.refusing = False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                self.connections += 1
                if self.refusing:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self.target))
                self.ends += [near, far]
                for pair in (near, far), (far, near):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=pair, daemon=True).start()

    def carry(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if source not in self.silent:
                    sink.sendall(data)
        if source not in self.silent:
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

    def cut(self) -> None:
        for end in list(self.ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def go_silent(self) -> None:
        """Neither side of the present connections hears of it."""
        self.silent.update(self.ends)

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for end in [self.listener, *self.ends]:
            end.close()


class Sshd:
    """Every session runs `login` first, with `home` as its home folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.home, self.login, self.config = folder / "home", folder / "login", folder / "config"
        self.home.mkdir()
        self.login.touch()
        for key in "host", "user":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key],
                           check=True)
        (folder / "known").write_text("private " + (folder / "host.pub").read_text())
        self.config.write_text(f"""
            HostName 127.0.0.1
            User {getpass.getuser()}
            HostKeyAlias private
            UserKnownHostsFile {folder}/known
            GlobalKnownHostsFile /dev/null
            IdentitiesOnly yes
            IdentityAgent none
            IdentityFile {folder}/user
            KexAlgorithms curve25519-sha256
            SendEnv LANG LC_*
            """)
        (self.home / ".bashrc").write_text(f". {self.login}\n")
        (folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/user.pub
            PidFile none
            StrictModes no
            UsePAM no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            AcceptEnv LANG LC_* BOARD
            SetEnv HOME={self.home}
            """)

    def runner(self, **options: object) -> dict[str, object]:
        """Every host name leads to this server."""
        return {"type": "ssh", "host": "board", "port": self.port,
                "ssh_options": ["-F", str(self.config)], **options}


@contextlib.contextmanager
def private_sshd() -> Iterator[Sshd]:
    with tempfile.TemporaryDirectory(prefix="sshd-") as folder:
        sshd, log = Sshd(Path(folder)), Path(folder, "log")
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        with serving([program("sshd"), "-D", "-e", "-f", f"{folder}/sshd_config"], log):
            until(lambda: "Server listening" in log.read_text(), log)
            yield sshd


class Slurm:
    """One node with two cards, in a network of its own. Commands go there through `env`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        for name in "state", "spool":
            (folder / name).mkdir()
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        (folder / "gres.conf").write_text("Name=npu Count=2 Flags=CountOnly\n")
        (folder / "slurm.conf").write_text("\n".join([
            "ClusterName=private", f"SlurmctldHost={socket.gethostname().split('.')[0]}(127.0.0.1)",
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny", "SlurmUser=root",
            f"AuthInfo=socket={folder}/munge", f"StateSaveLocation={folder}/state",
            f"SlurmdSpoolDir={folder}/spool", f"SlurmctldPidFile={folder}/ctld.pid",
            f"SlurmdPidFile={folder}/d.pid", "ProctrackType=proctrack/linuxproc",
            "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU", "GresTypes=npu",
            "SlurmdParameters=config_overrides", "ReturnToService=2", "MpiDefault=none",
            "SchedulerParameters=sched_interval=1,sched_min_interval=0", "KillWait=5",
            "PreemptType=preempt/partition_prio", "PreemptMode=CANCEL", "MailProg=/bin/true",
            "NodeName=node1 NodeAddr=127.0.0.1 CPUs=8 Gres=npu:2",
            "PartitionName=npu Nodes=node1 Default=YES PriorityTier=1",
            "PartitionName=urgent Nodes=node1 PriorityTier=2", ""]))

    def __call__(self, *command: object) -> str:
        return subprocess.run(list(map(str, command)), env={**os.environ, **self.env}, text=True,
                              capture_output=True, timeout=60).stdout.strip()

    def jobs(self, states: str = "pending,running") -> list[str]:
        return self("squeue", "--noheader", "-o%i", f"--states={states}").split()


@contextlib.contextmanager
def private_network() -> Iterator[None]:
    """Moves this thread, and what it starts, into a network that has loopback alone."""
    libc, new_network = ctypes.CDLL(None, use_errno=True), 0x40000000
    with open("/proc/thread-self/ns/net") as outer:
        if libc.unshare(new_network) != 0:
            raise PermissionError(ctypes.get_errno(), "cannot make a network namespace")
        try:
            subprocess.run([program("ip"), "link", "set", "lo", "up"], check=True)
            # With 127.0.0.1 alone, getaddrinfo() takes the machine to have no IPv4.
            subprocess.run([program("ip"), "address", "add", "127.0.0.2/8", "dev", "lo"],
                           check=True)
            yield
        finally:
            libc.setns(outer.fileno(), new_network)


@contextlib.contextmanager
def private_slurm() -> Iterator[Slurm]:
    """Needs root, and raises PermissionError without."""
    with private_network(), tempfile.TemporaryDirectory(prefix="slurm-") as folder, \
            contextlib.ExitStack() as servers:
        os.chmod(folder, 0o755)
        slurm, log = Slurm(Path(folder)), Path(folder, "log")
        env = {**os.environ, **slurm.env}
        servers.enter_context(serving(
            [program("munged"), "--foreground", "--force", f"--socket={folder}/munge",
             f"--key-file={folder}/key", f"--pid-file={folder}/munge.pid",
             f"--seed-file={folder}/seed"], log))
        until(Path(folder, "munge").exists, log)
        servers.enter_context(serving([program("slurmctld"), "-D"], log, env))
        servers.enter_context(serving([program("slurmd"), "-D", "-N", "node1"], log, env))
        until(lambda: slurm("sinfo", "--noheader", "-pnpu", "-o%T") == "idle", log)
        try:
            yield slurm
        finally:
            slurm("scancel", "--me")
            until(lambda: not slurm.jobs("running,completing"), log)
