"""What a release stored must open in every later one. Never regenerate a folder: add another."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from a2a_iac.sandbox import Sandbox
from tests.support.records import TABLES, open_agents
from tests.support.site import command

UPGRADE = {
    "agent.advisor": ["records created: sys_gen_ai_skill_config"],
    "inbound_client.copilot": ["only_a2a: false -> true"],
}
"""What the first release did not write."""


def details(plan):
    return {change["address"]: change["details"] for change in plan.json["changes"]}


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def folder(request, tmp_path):
    """Manifests, the sandbox's data after applying them, and a plan saved with `--var message=Changed`."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "sandbox.db")) as database:
        database.executescript((tmp_path / "sandbox.sql").read_text())
    return tmp_path


def test_ids_ledger_and_fingerprints_are_recognised(folder):
    plan = command(folder, "plan", "--json")
    assert (details(plan), plan.codes()) == (UPGRADE, {"token-missing"})
    command(folder, "apply", "--yes")
    assert command(folder, "plan", "--json").changes == {}


def test_protection_is_remembered(folder):
    (folder / "manifests/stack.yaml").write_text("stack: stored")
    assert command(folder, "plan", "--json", code=1).codes("error") == {"protected"}


def test_the_saved_plan_applies(folder):
    assert command(folder, "apply", "saved.plan.json", "--json").json["done"] == ["agent.advisor"]
    assert details(command(folder, "plan", "--json", "--var", "message=Changed")) == UPGRADE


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
