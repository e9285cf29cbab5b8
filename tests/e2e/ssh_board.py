"""A real sshd on loopback that stands for a board, and a look at the mirrors on it."""
import os
import shutil

import pytest
from servers import Wire, private_sshd


@pytest.fixture(scope="module")
def server():
    with private_sshd() as started:
        yield started


@pytest.fixture
def sshd(server):
    server.login.write_text("")
    yield server
    shutil.rmtree(server.home / ".forge", ignore_errors=True)


@pytest.fixture
def wire(sshd):
    made = Wire(sshd.port)
    yield made
    made.close()


def mirrors(sshd):
    return sorted(sshd.home.glob(".forge/mirrors/*/tree"))


def contents(folder):
    return {str(p.relative_to(folder)): os.readlink(p) if p.is_symlink() else
            p.is_dir() or (p.read_bytes(), p.stat().st_mode & 0o100)
            for p in folder.rglob("*") if ".git" not in p.relative_to(folder).parts}
