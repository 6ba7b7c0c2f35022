"""What a release stored must open in every later one. Never regenerate a folder: add another."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from a2a_iac.sandbox import Sandbox
from tests.support.records import TABLES, open_agents
from tests.support.site import command

UPGRADES = {
    "format-1": {
        "agent.advisor": ["records created: sys_gen_ai_skill_config"],
        "inbound_client.copilot": ["only_a2a: false -> true"],
    },
    "format-2": {},
}
"""By folder, what the release that stored it did not write."""


def details(plan):
    return {change["address"]: change["details"] for change in plan.json["changes"]}


@pytest.fixture(params=UPGRADES)
def folder(request, tmp_path):
    """Manifests, the sandbox's data after applying them, and a plan saved with `--var message=Changed`."""
    folder = shutil.copytree(Path(__file__).with_name("stored") / request.param, tmp_path / request.param)
    with closing(sqlite3.connect(folder / "sandbox.db")) as database:
        database.executescript((folder / "sandbox.sql").read_text())
    return folder


def test_ids_ledger_and_fingerprints_are_recognised(folder):
    plan = command(folder, "plan", "--json")
    assert (details(plan), plan.codes()) == (UPGRADES[folder.name], {"token-missing"})
    command(folder, "apply", "--yes")
    assert command(folder, "plan", "--json").changes == {}


def test_protection_is_remembered(folder):
    for path in (folder / "manifests").glob("*.yaml"):
        path.unlink()
    (folder / "manifests/stack.yaml").write_text("stack: stored")
    assert command(folder, "plan", "--json", code=1).codes("error") == {"protected"}


def test_the_saved_plan_applies(folder):
    assert command(folder, "apply", "saved.plan.json", "--json").json["done"] == ["agent.advisor"]
    assert details(command(folder, "plan", "--json", "--var", "message=Changed")) == UPGRADES[folder.name]


def test_the_saved_plan_of_a_first_apply_makes_every_record(folder):
    """`first-apply.plan.json` was saved from the same manifests, against an empty sandbox."""
    data = folder / "sandbox.db"
    expected = derived_ids(data)
    data.unlink()
    applied = command(folder, "apply", "first-apply.plan.json", "--json")
    assert set(applied.json["done"]) == set(applied.changes)
    assert expected
    assert derived_ids(data) == expected
    with Sandbox(data) as sandbox:
        assert list(open_agents(sandbox).values()) == [("demo_agent", {"itil"})]


def derived_ids(data):
    with Sandbox(data) as sandbox:
        ids = {(table, row["sys_id"]) for table in TABLES for row in sandbox.rows(table)}
    return {(table, sys_id) for table, sys_id in ids if sys_id.startswith("a2a1")}
