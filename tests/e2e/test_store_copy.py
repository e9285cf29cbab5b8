"""forge store copy."""
import json

import pytest
from store_kinds import (Store, copy, every_store, imported, made_server, no_other_server, run,
                         server, sql_stores, store, use)

__all__ = ["made_server", "no_other_server", "server", "store"]  # Fixtures.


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
