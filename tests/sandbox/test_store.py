import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from a2a_iac.sandbox import Behaviour, Refusal, Sandbox
from a2a_iac.sandbox.instance import Instance
from a2a_iac.sandbox.query import translate
from a2a_iac.sandbox.store import Store

PREFERENCES = "sys_user_preference"


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def test_data_outlives_a_run_and_seeds_are_written_once(tmp_path):
    path = tmp_path / "new" / "dev.db"
    with Sandbox(path) as sb:
        sb.insert("sys_alias", name="kept")
        sb.delete("sys_user_role", sb.rows("sys_user_role", name="itil")[0]["sys_id"])
    with Sandbox(path, port=sb.port) as sb:
        assert sb.rows("sys_alias", name="kept")
        assert not sb.rows("sys_user_role", name="itil")


def test_a_stored_format_1_database_opens_with_its_data(tmp_path):
    with Sandbox(database(tmp_path / "old.db", Path(__file__).with_name("format_1.sql").read_text())) as sb:
        (credential,) = sb.rows("discovery_credentials")
        assert (credential["name"], credential["api_key"]) == ("Advisor key", "Bearer example")
        assert sb.update("api_key_credentials", credential["sys_id"], name="New")["sys_mod_count"] == "1"
        assert sb.insert("sys_alias", name="in a table that the file lacked")


def test_a_format_1_database_gains_the_later_seeds_once(tmp_path):
    path = database(tmp_path / "old.db", Path(__file__).with_name("format_1.sql").read_text())
    with Sandbox(path) as sb:
        assert sb.rows("sn_aia_usecase", name="Default VA Workflow")
        assert not sb.rows("sn_aia_agent"), "what the file lacks of format 1 was deleted by its owner"
        sb.delete("ecc_agent", sb.rows("ecc_agent")[0]["sys_id"])
    with Sandbox(path) as sb:
        assert not sb.rows("ecc_agent")


def test_a_stored_format_2_database_opens_with_its_data(tmp_path):
    with Sandbox(database(tmp_path / "old.db", Path(__file__).with_name("format_2.sql").read_text())) as sb:
        (change,) = sb.rows("change_request", number="CHG0030001", short_description="Deploy")
        (file,) = sb.rows("sys_attachment", table_sys_id=change["sys_id"])
        assert sb.attachment(file["sys_id"]) == b"<p>Plan</p>"


def test_new_sandboxes_share_no_rows(sb):
    sb.insert("sys_alias", name="ours")
    with Sandbox() as other:
        assert not other.rows("sys_alias")


def test_a_person_copies_and_edits_under_their_own_name(sb, rest):
    made = rest.post("api_key_credentials", name="Key", api_key="secret")
    sb.person = "alice"
    edited = sb.update("api_key_credentials", made["sys_id"], order=5)
    assert (edited["sys_created_by"], edited["sys_updated_by"]) == ("admin", "alice")
    copy = sb.copy("discovery_credentials", made["sys_id"], name="Copy")
    assert (copy["name"], copy["api_key"], copy["sys_created_by"]) == ("Copy", "secret", "alice")
    assert len(sb.rows("api_key_credentials")) == 2


def test_unusable_files_are_refused_clearly(tmp_path):
    with pytest.raises(ValueError, match="newer"):
        Sandbox(database(tmp_path / "newer.db", "PRAGMA user_version = 99"))
    with pytest.raises(ValueError, match="another program"):
        Sandbox(database(tmp_path / "other.db", "CREATE TABLE notes (text)"))
    (tmp_path / "corrupt.db").write_text("not a database " * 100)
    with pytest.raises(ValueError, match="not sandbox data"):
        Sandbox(tmp_path / "corrupt.db")
    with pytest.raises(OSError, match="cannot open"):
        Sandbox(tmp_path)


def test_a_busy_port_raises(sb):
    with pytest.raises(OSError), Sandbox(port=sb.port):
        pass


def test_processes_that_share_a_new_file_agree_on_each_id(tmp_path):
    script = """if True:
        import sys
        from a2a_iac.sandbox import Refusal, Sandbox
        sb = Sandbox(sys.argv[1])
        for number in range(100):
            try:
                print(sb.insert("sys_user_preference", sys_id=number)["sys_id"])
            except Refusal:
                pass
    """
    command = [sys.executable, "-c", script, tmp_path / "shared.db"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(int(won) for run in runs for won in run.communicate()[0].split()) == list(range(100))
    assert [run.returncode for run in runs] == [0, 0, 0]


def test_restore_and_clone(sb):
    before = sb.dump()
    with Sandbox() as source:
        source.insert("api_key_credentials", api_key="theirs")
        source.insert(PREFERENCES, name="theirs")
        sb.insert(PREFERENCES, name="ours")
        sb.clone_from(source)
    assert sb.rows("api_key_credentials", api_key="theirs")
    assert [row["name"] for row in sb.rows(PREFERENCES)] == ["ours"]
    sb.restore(before)
    assert sb.dump() == before


def test_a_mistake_in_a_direct_call_is_not_silent(sb):
    with pytest.raises(ValueError, match="no column active"):
        sb.rows("sn_aia_agent", active=True)
    with pytest.raises(Refusal):
        sb.delete("sn_aia_agent", "absent")


@pytest.mark.parametrize(
    "query",
    [
        "sys_idSTARTSWITHab^ORDERBYsys_id",
        "sys_idINa,b",
        "name=a",
        "connection_aliasINa,b^active=true",
        "connection_alias.name=a",
    ],
)
def test_lookups_are_served_from_indexes(query):
    """Whether OR and NQ are too depends on SQLite's version. a2a-iac sends neither."""
    with closing(Store(None)) as store:
        instance = Instance(store, Behaviour())
        where, order = translate(instance, instance.table("http_connection"), query)
        sql = f"EXPLAIN QUERY PLAN SELECT data FROM sys_connection WHERE {where.sql} ORDER BY {order}"
        steps = [step[-1] for step in store._db.execute(sql, where.parameters)]
    assert not [step for step in steps if step.startswith("SCAN sys_")], steps
