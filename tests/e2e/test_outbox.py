"""Records that a store cannot take wait in the outbox."""
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from store_kinds import (during_test, every_store, kept, made_server, no_other_server, run, server,
                         store, use)
from test_plugins import template

__all__ = ["made_server", "no_other_server", "server", "store"]  # Fixtures.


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
