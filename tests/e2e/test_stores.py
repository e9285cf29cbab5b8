"""The three stores, the outbox and forge store copy, against real files and a real server."""
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE, Forge, measuring, only_with_all
from test_plugins import template

sys.path.append(str(SOURCE / "tests/bench"))
from postgres_server import Postgres  # noqa: E402

PLUGIN = BUILD / "lib/forge/plugins/store-postgres.so"
POSTGRES = pytest.param("postgres", marks=[
    only_with_all, pytest.mark.skipif(not PLUGIN.exists(), reason="it was built without libpq")])
every_store = pytest.mark.parametrize("store", ["json", "sqlite", POSTGRES], indirect=True)
sql_stores = pytest.mark.parametrize("store", ["sqlite", POSTGRES], indirect=True)
postgres_store = pytest.mark.parametrize("store", [POSTGRES], indirect=True)


@pytest.fixture(scope="module")
def made_server():
    made = Postgres()
    yield made
    made.remove()


@pytest.fixture
def server(made_server):
    if not made_server.process:
        made_server.start()
    return made_server


@pytest.fixture(autouse=True)
def no_other_server(forge):
    forge.env = {name: value for name, value in forge.env.items() if not name.startswith("PG")}
    forge.env.update(PGHOST=str(forge.root / "no-server"), PGPASSFILE=str(forge.root / "pgpass"))


class Store:
    """A store outside FORGE_HOME, read here without forge."""

    def __init__(self, kind, folder, server=None):
        self.kind, self.folder, self.server = kind, folder, server
        self.path = folder / "records"
        self.database = server and server.create()
        self.spec = {"type": kind, **({"url": server.url(self.database)} if server else
                                      {"path": str(self.path)})}

    def sql(self, text):
        if self.server:
            return self.server.sql(self.database, text).splitlines()
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            return [str(row[0]) for row in database.execute(text)]

    def documents(self):
        if self.kind == "json":
            return sorted(path.read_bytes() for path in self.path.glob("*/*.json"))
        column = "encode(document, 'hex')" if self.server else "hex(document)"
        return sorted(map(bytes.fromhex, self.sql(f"SELECT {column} FROM forge_records")))

    def ids(self):
        return sorted(json.loads(document)["id"] for document in self.documents())

    def go_down(self):
        """A file stands where the folder was, or the server stops."""
        if self.server:
            return self.server.stop()
        self.folder.mkdir(exist_ok=True)
        self.folder.rename(self.folder.with_name("away"))
        self.folder.touch()

    def come_back(self):
        if self.server:
            return self.server.start()
        self.folder.unlink()
        self.folder.with_name("away").rename(self.folder)


@pytest.fixture
def store(request, forge):
    server = request.getfixturevalue("server") if request.param == "postgres" else None
    return Store(request.param, forge.root / "mount", server)


def use(repo, spec, command="echo add=${TIME:-10}", **config):
    return repo.configure(store=spec, tests={"performance": measuring(command)}, **config)


def run(forge, *args, **options):
    return forge.json("test", "ops", *args, **options)


def kept(forge):
    return sorted(forge.home.glob("outbox/*/*/*.json"))


def copy(forge, spec, **options):
    document = forge.json("store", "copy", "ops", "--to", json.dumps(spec), **options)
    return {key: document[key] for key in ["copied", "present", "damaged", "refused", "conflicting"]
            if document[key]}


def imported(forge, name, commit="abc1234", time="2026-03-23T10:00:00", value=1, **more):
    path = forge.home / "results" / "ops" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"repo": "ops", "commit": commit, "timestamp": time,
                                "type": "performance", "results": {"add": value}, **more}))
    return path


def during_test(repo, forge, spec, action, *args, status=0):
    """Calls `action` while the test's command runs."""
    gate = forge.root / "gate"
    os.mkfifo(gate)
    use(repo, spec, f"cat {gate}")
    with forge.start("test", "ops", "--json", *args) as process:
        with open(gate, "w") as output:
            action()
            output.write("add=20")
        out, err = process.communicate()
    gate.unlink()
    use(repo, spec)
    assert process.returncode == status, err
    return json.loads(out)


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


@every_store
def test_outbox_keeps_records_until_the_store_is_back(repo, forge, store):
    use(repo, store.spec)
    first = run(forge)
    store.go_down()
    result = forge("test", "ops", env={"TIME": "20"})
    path, = kept(forge)
    assert str(path) in result.stderr and path.stat().st_mode & 0o077 == 0
    assert run(forge, status=1, env={"TIME": "nan"})["kept"]
    assert "nothing was run" in run(forge, "-b", "HEAD", status=3)["error"]
    gated = run(forge, "--fail-on-regression", status=3, env={"TIME": "30"})
    assert "could not be compared" in gated["error"] and len(kept(forge)) == 3
    assert "another store" not in forge("store", "copy", "ops", "--to", "sqlite", status=3).stderr
    store.come_back()
    result = forge("test", "ops", "--compare-last", "--json")
    assert "Delivered 3 kept records" in result.stderr and not kept(forge)
    assert json.loads(result.stdout)["comparison"][0]["baseline"] == 30
    assert len(store.ids()) == 5 and {first["id"], gated["id"]} < set(store.ids())
    assert not any(b'"kept"' in document for document in store.documents())


@every_store
def test_baseline_gate_holds_when_the_store_goes_down_during_the_test(repo, forge, store):
    use(repo, store.spec)
    run(forge)
    record = during_test(repo, forge, store.spec, store.go_down, "-b", "HEAD",
                         "--fail-on-regression", status=1)
    assert "regressed: add" in record["error"] and len(kept(forge)) == 1


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_outbox_is_for_one_store_and_survives_damage_and_races(repo, forge, store):
    use(repo, store.spec)
    store.go_down()
    ids = [run(forge)["id"] for _ in range(5)]
    damaged, newer = (kept(forge)[0].with_name(name) for name in ["cut.json", "newer.json"])
    use(repo, "sqlite")
    assert "5 records of ops for another store" in forge("test", "ops").stderr
    damaged.write_text('{"format": 1, "id": "a')
    newer.write_text('{"format": 2}')
    store.come_back()
    use(repo, {**store.spec, "timeout": 60, "_note": "the same store"})
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: forge("history", "ops", "--json"), range(4)))
    assert all(len(json.loads(result.stdout)["records"]) == 5 for result in results)
    assert "cut.json is damaged" in results[0].stderr and "newer forge" in results[0].stderr
    assert store.ids() == sorted(ids) and kept(forge) == [damaged, newer]


def test_outbox_serves_a_third_party_store(repo, forge):
    template(forge.home / "plugins", "store")
    mount = forge.root / "mount"
    mount.touch()
    use(repo, {"type": "mine", "folder": str(mount)})
    assert run(forge, env={"TIME": "7"})["kept"]
    mount.unlink()
    assert run(forge, "--compare-last")["comparison"][0]["baseline"] == 7 and not kept(forge)


def test_record_kept_under_a_wrong_setting_can_be_redirected(repo, forge):
    use(repo, {"type": "sqlite", "path": f"{repo.path}/README/typo.db"})
    run(forge, env={"TIME": "7"})
    use(repo, "sqlite")
    advice = forge("history", "ops").stderr.splitlines()[1]
    subprocess.run(advice, shell=True, check=True)
    assert run(forge, "--compare-last")["comparison"][0]["baseline"] == 7 and not kept(forge)


@every_store
def test_record_that_can_be_saved_nowhere_fails_the_command(repo, forge, store):
    use(repo, {**store.spec, **({"url": "postgresql:///db"} if store.server else {})})
    if not store.server:
        store.go_down()
    forge.home.mkdir()
    (forge.home / "outbox").touch()
    record = run(forge, status=3)
    assert "nor was it kept" in record["error"] and not record["success"]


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


@every_store
def test_copy_is_whole_and_repeatable(repo, forge, store):
    use(repo, "json")
    run(forge)
    imported(forge, "python", "un_known/..", type="性能 ' --")
    imported(forge, "suite", "", kind="suite", type="suite")
    imported(forge, "newer", format=2, kind="of_the_future")
    gbk = imported(forge, "gbk", time="1969-07-20T20:17:00Z")
    gbk.write_bytes(gbk.read_bytes().replace(b'"add": 1', '"矩阵" :\r\n1.10'.encode("gbk")))
    original = sorted(path.read_bytes() for path in forge.home.glob("results/ops/*"))
    assert copy(forge, store.spec) == {"copied": 5}
    assert copy(forge, store.spec) == {"present": 5}
    assert store.documents() == original
    use(repo, store.spec)
    assert copy(forge, {"type": "json"}) == {"present": 5}
    back = Store("json", forge.root / "back")
    assert copy(forge, back.spec) == {"copied": 5} and back.documents() == original
    use(repo, back.spec)
    assert copy(forge, store.spec) == {"present": 5}


@sql_stores
def test_copy_names_what_it_leaves_behind(repo, forge, store):
    use(repo, "json")
    imported(forge, "first")
    copy(forge, store.spec)
    imported(forge, "first", value=2)
    store.sql("ALTER TABLE forge_records ADD COLUMN guard INTEGER CHECK (type <> 'unwanted')")
    for i in range(400):
        imported(forge, i, time=f"2026-03-23T10:00:00.{i:06}",
                 type="unwanted" if i == 9 else "performance")
    assert copy(forge, store.spec, status=3) == {"copied": 399, "refused": 1, "conflicting": 1}
    assert len(store.documents()) == 400
    store.sql("UPDATE forge_records SET document = '{' "
              "WHERE id = (SELECT MIN(id) FROM forge_records)")
    use(repo, store.spec)
    assert copy(forge, {"type": "json", "path": "new"}, status=3) == {"copied": 399, "damaged": 1}


def test_copy_stops_at_a_target_that_takes_nothing(repo, forge):
    use(repo, "json")
    for i in range(50):
        imported(forge, i)
    target = Store("sqlite", forge.root / "mount")
    target.go_down()
    assert "stopped after 0" in forge("store", "copy", "ops", "--to", json.dumps(target.spec),
                                      status=3).stderr
    target.come_back()
    copy(forge, target.spec)
    target.sql("DELETE FROM forge_records")
    target.sql("ALTER TABLE forge_records ADD COLUMN guard INTEGER CHECK (0)")
    assert copy(forge, target.spec, status=3) == {"refused": 20}


@pytest.mark.parametrize("args, words", [
    ([], "--to is missing"), (["--to", "sqlit"], "did you mean 'sqlite'"),
    (["--to", '{"type": "sqlite", "pth": "x"}'], "did you mean 'path'"),
    (["--to", '{"type": "sqlite", "timeout": 0}'], "timeout must be"),
    (["--to", '{"path": "x"}'], "a store's name"), (["--to", "json"], "already uses that store")])
def test_copy_refuses_bad_usage(repo, forge, args, words):
    use(repo, {"type": "json", "path": "results"})
    assert words in forge("store", "copy", "ops", *args, status=2).stderr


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
