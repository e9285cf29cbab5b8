"""Killed writers and a full disk lose no acknowledged record."""
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import BUILD, Forge
from store_kinds import (POSTGRES, Postgres, Store, every_store, kept, made_server, no_other_server,
                         run, server, store, use)

__all__ = ["made_server", "no_other_server", "server", "store"]  # Fixtures.


@every_store
def test_eight_writers_that_are_killed_lose_no_acknowledged_record(repo, forge, store):
    """All start on an empty store. Each has its own home, so none waits for another's test."""
    use(repo, store.spec)

    def write(number):
        chance, acknowledged, killed = random.Random(number), [], 0
        env = {"FORGE_HOME": str(forge.root / f"home{number}")}
        started = time.monotonic()
        acknowledged.append(run(forge, env=env))
        seconds = time.monotonic() - started
        for _ in range(10):
            with forge.start("test", "ops", "--json", env=env) as process:
                try:
                    process.wait(seconds * chance.uniform(0.2, 1.2))
                except subprocess.TimeoutExpired:
                    process.kill()
                out, err = process.communicate()
            assert process.returncode in (0, -signal.SIGKILL), err
            acknowledged += [json.loads(out)] if out.endswith("}\n") else []
            killed += process.returncode != 0
            seconds *= 1.3 if process.returncode else 0.7
        acknowledged.append(run(forge, env=env))
        assert not any("kept" in record for record in acknowledged)
        return [record["id"] for record in acknowledged], killed

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(write, range(8)))
    stored = store.ids()
    assert sum(killed for _, killed in outcomes) and len(set(stored)) == len(stored)
    assert {id for ids, _ in outcomes for id in ids} <= set(stored)
    assert store.kind != "sqlite" or store.sql("PRAGMA integrity_check") == ["ok"]


def fill(disk):
    with pytest.raises(OSError, match="No space"), open(disk / "filler", "wb", 0) as filler:
        while True:
            filler.write(bytes(4096))


def survive_a_full_disk(kind, root, disk):
    """Runs in a mount namespace of its own, with a small file system at `disk`."""
    forge = Forge(root)
    server = Postgres(disk) if kind == "postgres" else None
    try:
        if server:
            server.start()
        store = Store(kind, disk / "store", server)
        config = root / "configs" / "ops.json"
        config.write_text(json.dumps({**json.loads(config.read_text()), "store": store.spec}))
        records = [run(forge)]
        fill(disk)
        while sum("kept" in record for record in records) < 2:
            assert len(records) < 200, "the store never ran out of room"
            records.append(run(forge))
        # Now the outbox has no room either.
        (disk / "filler").unlink()
        (disk / "outbox").mkdir()
        fill(disk)
        (forge.home / "outbox").rename(root / "outbox")
        (forge.home / "outbox").symlink_to(disk / "outbox")
        assert "nor was it kept" in run(forge, status=3)["error"]
        (forge.home / "outbox").unlink()
        (root / "outbox").rename(forge.home / "outbox")
        (disk / "filler").unlink()
        if server:
            server.stop(signal.SIGQUIT)
            server.start()
        records.append(run(forge))
        assert store.ids() == sorted(record["id"] for record in records) and not kept(forge)
    finally:
        if server:
            server.remove()


@pytest.mark.parametrize("kind", ["json", "sqlite", POSTGRES])
def test_full_disk_loses_no_acknowledged_record(repo, forge, kind):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    use(repo, kind, "seq -f op%g=1.5 2000")
    size = "64m" if kind == "postgres" else "1m"
    with tempfile.TemporaryDirectory(dir="/tmp") as disk:
        script = f'mount -t tmpfs -o size={size} none {disk} && exec "$@"'
        subprocess.run(["unshare", "-m", "sh", "-c", script, "sh", sys.executable, "-B", __file__,
                        kind, disk], cwd=forge.root, check=True,
                       env={**forge.env, "FORGE_BUILD": str(BUILD)})


if __name__ == "__main__":
    survive_a_full_disk(sys.argv[1], Path.cwd(), Path(sys.argv[2]))
