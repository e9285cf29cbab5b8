"""The three stores: what they keep, find and refuse."""
import json
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from store_kinds import (PLUGIN, Store, copy, during_test, every_store, imported, kept, made_server,
                         no_other_server, postgres_store, run, server, sql_stores, store, use)

__all__ = ["made_server", "no_other_server", "server", "store"]  # Fixtures.


@postgres_store
def test_postgres_conforms(forge, store):
    document = forge.json("plugin", "check", PLUGIN, "--set", f"url={store.spec['url']}")
    assert {check["result"] for check in document["checks"]} == {"pass"}


@every_store
def test_records_are_stored_compared_and_private(repo, forge, store):
    use(repo, store.spec)
    first = run(forge, "--compare-last")
    repo.commit()
    second = run(forge, "--compare-last", env={"TIME": "20"})
    third = run(forge, "-b", "HEAD~", "--fail-on-regression", env={"TIME": "15"}, status=1)
    assert [record["comparison"][0]["baseline"] for record in (second, third)] == [10, 10]
    assert store.ids() == sorted(record["id"] for record in (first, second, third))
    assert not kept(forge)
    assert not [path for path in store.folder.rglob("*") if path.stat().st_mode & 0o077]


@every_store
def test_baseline_is_the_newest_run_under_any_length_of_its_hash(repo, forge, store):
    chance = random.Random(7)
    commits = repo.history(4, lambda i: {})[:3]
    runs = [(chance.choice(commits), chance.choice([4, 7, 12, 40]),
             chance.choice(["performance", "perf", "accuracy"])) for _ in range(300)]
    for i, (commit, digits, kind) in enumerate(runs):
        imported(forge, chance.random(), commit[:digits], f"2026-03-23T10:00:00.{i:06}", i + 1,
                 type=kind)
    use(repo, "json")
    assert copy(forge, store.spec) == {"copied": 300}
    use(repo, store.spec)
    for commit in commits:
        newest = max(i for i, row in enumerate(runs) if row[::2] == (commit, "performance"))
        assert run(forge, "-b", commit)["comparison"][0]["baseline"] == newest + 1


def test_baseline_lies_beyond_many_runs_of_other_operators(repo, forge):
    use(repo, "json")
    head = repo.git("rev-parse", "HEAD")
    imported(forge, "wanted", head, "2026-03-22T10:00:00", 7)
    for i in range(40):
        imported(forge, i, head, results={"mul": 1})
    assert run(forge, "-b", head)["comparison"][0]["baseline"] == 7


def test_many_imported_files_are_remembered_but_never_wrongly(repo, forge):
    use(repo, "json")
    old, other = repo.history(2, lambda i: {})
    repo.commit()
    paths = [imported(forge, i, old, f"2026-03-23T10:00:00.{i:06}", i + 1) for i in range(600)]

    def baseline(commit):
        return run(forge, "-b", commit)["comparison"][0]["baseline"]

    index = paths[0].with_name(".imports.1")
    assert baseline(old) == 600 and index.exists()
    paths[599].unlink()
    imported(forge, "new", other, value=5).replace(paths[598])
    assert (baseline(old), baseline(other)) == (598, 5)
    imported(forge, 597, other, "2026-03-24T10:00:00", 6)
    assert "597.json was edited" in forge("test", "ops", "-b", old, status=3).stderr
    assert (baseline(old), baseline(other)) == (597, 6)
    whole = index.read_bytes()
    for length in [0, 2, len(whole) // 2, whole.index(b"\0", 5000) + 1]:
        index.write_bytes(whole[:length])
        assert baseline(old) == 597


@pytest.mark.parametrize("damage", [b"", b'{"results": {"add"', b"[]", b"{}\0\0"])
def test_damaged_file_is_named_and_hides_nothing(repo, forge, damage):
    use(repo, "json")
    run(forge)
    last = run(forge, env={"TIME": "99"})
    path, = forge.home.glob(f"results/ops/*{last['id']}*")
    path.write_bytes(damage)
    result = forge("test", "ops", "--compare-last", "--json")
    assert str(path) in result.stderr
    assert json.loads(result.stdout)["comparison"][0]["baseline"] == 10
    result = forge("store", "copy", "ops", "--to", "sqlite", status=3)
    assert str(path) in result.stderr and "copied 2 records" in result.stdout


@sql_stores
def test_newer_schema_is_refused_untouched(repo, forge, store):
    use(repo, store.spec)
    first = run(forge)
    store.sql("UPDATE forge_schema SET version = 2")
    if not store.server:
        store.sql("PRAGMA journal_mode = DELETE")
    files = {path: path.read_bytes() for path in store.folder.glob("*")}
    refused = run(forge, status=3)
    assert "schema version 2, from a newer forge" in refused["error"] and not refused["success"]
    assert "newer forge" in forge("store", "copy", "ops", "--to", "json", status=3).stderr
    assert {path: path.read_bytes() for path in store.folder.glob("*")} == files
    assert store.ids() == [first["id"]]
    store.sql("UPDATE forge_schema SET version = 1")
    run(forge)
    assert refused["id"] in store.ids()


def test_file_that_is_no_database_is_left_alone(repo, forge):
    path = forge.root / "notes"
    path.write_text("Not a database\n" * 100)
    use(repo, {"type": "sqlite", "path": str(path)})
    assert f"{path}: file is not a database" in run(forge, status=3)["error"]
    assert path.read_text() == "Not a database\n" * 100


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_sqlite_that_stays_locked_or_is_replaced_loses_nothing(repo, forge, store):
    spec = {**store.spec, "timeout": 1}
    use(repo, spec)
    run(forge)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        result = forge("test", "ops", env={"TIME": "30"})
        assert "database is locked" in result.stderr and len(kept(forge)) == 1
        assert not [path for path in store.folder.glob("*") if path.stat().st_mode & 0o077]
        history = forge.json("history", "ops")["records"]
        assert sorted(record["results"]["add"] for record in history) == [10, 30]
    run(forge)
    assert len(store.ids()) == 3
    record = during_test(repo, forge, spec, lambda: shutil.rmtree(store.folder), "-b", "HEAD")
    assert store.ids() == [record["id"]]


@postgres_store
def test_postgres_from_the_environment_gets_only_its_own_records(repo, forge, store):
    server, other = store.server, Store("postgres", forge.root, store.server)
    use(repo, "postgres")
    forge.env.update(PGHOST=str(server.folder), PGUSER="forge", PGDATABASE="later")
    record = run(forge)
    assert "another store" in forge("test", "ops", env={"PGDATABASE": other.database}).stderr
    server.sql("postgres", "CREATE DATABASE later")
    store.database = "later"
    run(forge)
    assert len(other.ids()) == 1 and record["id"] in store.ids() and not kept(forge)


@postgres_store
def test_postgres_password_stays_secret(repo, forge, store):
    server, shown = store.server, ""
    use(repo, store.spec)
    run(forge)
    store.sql("CREATE ROLE lab LOGIN PASSWORD 'right-hunter2'; GRANT SELECT ON forge_schema TO lab;"
              "GRANT SELECT, INSERT ON forge_records TO lab")
    plain = server.url(store.database, "lab")
    for url in [server.url(store.database, "lab:wrong-hunter2"), f"{plain}&password=wrong-hunter2"]:
        use(repo, {"type": "postgres", "url": url})
        shown += forge("test", "ops").text + forge("show", "ops").text
    assert "password authentication failed" in shown and len(kept(forge)) == 2
    shown += "".join(path.read_text() for path in forge.home.rglob("*") if path.is_file())
    (forge.root / "pgpass").write_text("*:*:*:lab:right-hunter2\n")
    (forge.root / "pgpass").chmod(0o600)
    use(repo, {"type": "postgres", "url": plain})
    assert "Delivered 2" in forge("test", "ops").text
    use(repo, "json")
    for url in ["password=hunter2", "postgresql://u:hunter2/x@/db", "postgresql://u:a@hunter2@/db",
                "postgresql://u:hunter2%zz@/db", "postgresql://u:a hunter2@/db",
                "postgresql:///db?sslpassword=hunter2", "postgresql:///db?passwrd=hunter2"]:
        spec = json.dumps({"type": "postgres", "url": url})
        for text in (spec, spec[:-1], url):
            shown += forge("store", "copy", "ops", "--to", text, status=2).text
    assert "hunter2" not in shown + str(store.documents())


@postgres_store
def test_postgres_that_restarts_or_hangs_during_the_test(repo, forge, store):
    server, spec = store.server, {**store.spec, "timeout": 2}
    use(repo, store.spec)
    store.sql(f"ALTER DATABASE {store.database} SET synchronous_commit = off")
    first = run(forge)
    record = during_test(repo, forge, store.spec,
                         lambda: (server.stop(signal.SIGQUIT), server.start()), "-b", "HEAD")
    assert store.ids() == sorted([first["id"], record["id"]])
    use(repo, spec)
    with subprocess.Popen([server.bin / "psql", "-XAtq", store.spec["url"]], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        print("BEGIN; LOCK forge_records; SELECT 'locked';", file=other.stdin, flush=True)
        assert other.stdout.readline() == "locked\n"
        assert "did not answer in 2 s" in forge("test", "ops").stderr
    server.process.send_signal(signal.SIGSTOP)
    try:
        assert "timeout expired" in forge("test", "ops").stderr
    finally:
        server.process.send_signal(signal.SIGCONT)
    use(repo, store.spec)
    run(forge)
    assert len(store.ids()) == 5 and not kept(forge)
