"""Names, streams and signals that are out of the ordinary."""

import os
import signal
import subprocess
import sys
from threading import Event
from xml.etree import ElementTree

import pytest

from tests.support.records import agent_row

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell, /dev/full and SIGHUP")


@pytest.mark.parametrize("name", ["Help\x07Desk", "Help\r\nDesk\n", "Help\uffffDesk"])
def test_a_control_character_in_a_cards_name_becomes_a_space(site, sb, agents, name):
    agents.cards["advisor"] = {"name": name}
    site.environment("dev", sb, elevation=False)
    site.one()
    site.apply(code=3)
    assert agent_row(sb, "Help Desk")
    assert "Help Desk" in "".join(ElementTree.parse(site.out / "dev.acls.xml").getroot().itertext())
    site.run("export", "copy")


@pytest.mark.parametrize("name", ["*", "Help.*", "*\n"])
def test_a_cards_name_that_is_a_wildcard_needs_another(site, sb, agents, name):
    agents.cards["advisor"] = {"name": name}
    site.environment("dev", sb, elevation=False)
    site.one(ignore=["card-invalid"])
    assert "Give the agent a `name`" in site.apply(code=1).err
    assert not sb.writes
    site.one(name="Advisor")
    site.apply(code=3)


def test_no_other_way_leads_to_a_wildcard_acl(site, sb):
    site.one(name="*")
    assert "wildcard" in site.run("validate", code=1).err
    site.one()
    site.apply()
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], name="*")
    assert "wildcard" in site.apply(code=1).err


@posix
@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("validate >&- <&-", 0),
        ("validate >/dev/full", 1),
        ("validate --json >/dev/full", 1),
        ("-h >/dev/full", 1),
    ],
)
def test_a_closed_or_full_stdout_gives_no_traceback(site, arguments, code):
    command = ["sh", "-c", f'"$0" -m a2a_iac {arguments}', sys.executable]
    ended = subprocess.run(command, cwd=site.directory, stderr=subprocess.PIPE, text=True, check=False)
    assert (ended.returncode, len(ended.stderr.splitlines())) == (code, code), ended.stderr


@posix
def test_a_hangup_releases_the_lock(site, sb):
    site.one()
    writing, signalled = Event(), Event()

    def hold(call):
        if call.method == "POST" and call.table == "sys_alias":
            writing.set()
            signalled.wait(20)

    sb.fault = hold
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, the child would ignore it.
    process = site.start("apply", "--yes")
    signal.signal(signal.SIGHUP, inherited)
    assert writing.wait(20)
    os.kill(process.pid, signal.SIGHUP)
    signalled.set()
    assert "apply was interrupted" in process.communicate(timeout=20)[0]
    site.apply()
    assert site.converged()


def test_a_name_that_finds_no_record_is_reported_where_it_was_written(site):
    site.declare(agents={"advisor": site.agent("advisor", acl="staff", subflow="No Such Flow")})
    (site.root / "acls.yaml").write_text("acls:\n  staff:\n    roles:\n      - itil\n      - itill\n")
    lines = (site.root / "main.yaml").read_text().splitlines()
    places = {each["place"].rsplit(":", 1)[0] for each in site.plan(code=1).json["findings"]}
    subflow = lines.index("    subflow: No Such Flow") + 1
    assert places == {"manifests/acls.yaml:5", f"manifests/main.yaml:{subflow}"}
