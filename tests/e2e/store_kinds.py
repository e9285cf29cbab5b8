"""The three stores on real files and a real server, and ways to fill and read them."""
import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from conftest import BUILD, SOURCE, measuring, only_with_all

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
