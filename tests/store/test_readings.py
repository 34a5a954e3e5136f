"""The cache of parsed baselines, in a real database."""

import random

import pytest
from sqlalchemy import select

from lookout.model.settings import Retention
from lookout.store import maintenance, schema
from tests.support.watching import pricing


def cached(watcher):
    with watcher.open() as app:
        return [row.data for row in app.store.rows(select(schema.readings))]


def test_an_entry_does_not_outlive_its_baseline_nor_a_secret_in_it(watcher, monkeypatch):
    watcher.configure('headers = { X-Key = "${KEY}" }')
    for key, entries in (("old-secret-1234", 1), ("new-secret-6789", 0)):
        monkeypatch.setenv("KEY", key)
        watcher.check(pricing(extra=f"<p>Your key is {key}</p>"))
        assert len(cached(watcher)) == entries


def test_the_cache_is_pruned_before_any_history(watcher):
    prose = "".join(f"<p>{random.Random(seed).randbytes(100).hex()}</p>" for seed in range(1000))
    for views in range(100, 104):
        watcher.check(pricing(extra=prose, views=views))
    [entry] = cached(watcher)
    with watcher.open() as app:
        size, free = maintenance.database_size(app.store)
        pruned = maintenance.prune(
            app.store, Retention(max_size=size - free - len(entry) // 2), watcher.clock()
        )
    assert (pruned.checks, pruned.over_size, cached(watcher)) == (0, False, [])


@pytest.mark.parametrize("damage", ["'x'", "CAST(data AS TEXT)", "substr(data, 1, 40)"])
def test_a_damaged_entry_costs_no_alert(watcher, damage):
    watcher.check(pricing())
    with watcher.open() as app, app.store.write() as connection:
        connection.exec_driver_sql(f"UPDATE readings SET data = {damage}")
    assert watcher.check(pricing(59)).status == "changed"
