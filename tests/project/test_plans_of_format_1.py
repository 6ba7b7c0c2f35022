"""Plans that 0.1.0 saved, in cases where its rows do not say everything. Never regenerate them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from a2a_iac.sandbox import Sandbox
from tests.support.records import only
from tests.support.site import command

HERE = Path(__file__).parent
CONFIG = "e814d884a679464c87f57142f5d2b4fe"


@pytest.fixture
def folder(tmp_path):
    for source in ("stored/format-1", "plans-of-format-1"):
        shutil.copytree(HERE / source, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("name", ["shared-assistant", "client-extra", "ignored"])
def test_it_applies(folder, name):
    applied = command(folder, "apply", f"{name}.plan.json", "--json")
    assert applied.changes
    assert set(applied.json["done"]) == set(applied.changes)


def test_what_it_ignored_can_be_forbidden(folder):
    with (folder / "manifests/environments/sandbox.yaml").open("a") as file:
        file.write("\npolicy: {forbid: [description-weak]}\n")
    refused = command(folder, "apply", "ignored.plan.json", "--json", code=1)
    assert refused.codes("error") == {"description-weak"}


def test_what_a_person_switched_off_is_held_and_the_rest_applied(folder):
    """The plan switches the agent on again, and changes its message."""
    with closing(sqlite3.connect(folder / "sandbox.db")) as database, database:
        database.executescript((folder / "sandbox.sql").read_text())
        database.execute(
            "UPDATE sn_aia_agent_config SET data = json_set(data, '$.active', 'false') WHERE sys_id = ?",
            [CONFIG],
        )
    applied = command(folder, "apply", "held.plan.json", "--json", code=3)
    assert only(applied.json["changes"])["details"] == ["messages.completed: Done -> Changed"]
    with Sandbox(folder / "sandbox.db") as sandbox:
        assert only(sandbox.rows("sn_aia_agent_config", sys_id=CONFIG))["active"] == "false"
        assert sandbox.rows("sn_aia_agent", post_processing_message="Changed")
