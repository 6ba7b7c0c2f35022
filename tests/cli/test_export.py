"""Export, and the round trip back."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from a2a_iac.sandbox import Sandbox
from tests.support.records import contents, record_writes
from tests.support.site import Site
from tests.support.sweep import sweep
from tests.support.wizard import hand_made_acl, wizard


def round_trip(site, sb, *arguments):
    result = site.run("export", "out", *arguments)
    before = len(sb.writes)
    site.apply("-f", "out")
    assert not record_writes(sb, before)
    assert site.converged("-f", "out")
    return result, "\n".join(path.read_text() for path in sorted((site.directory / "out").rglob("*.yaml")))


def test_a_wizard_built_agent_comes_out_as_a_person_would_write_it(site, sb, agents):
    wizard(
        sb,
        agents,
        "advisor",
        name="Policy Advisor",
        assistants=["Now Assist panel"],
        processing_message="Checking",
    )
    round_trip(site, sb)
    assert (
        (site.directory / "out/agents/policy-advisor.yaml").read_text().split("\n", 1)[1]
        == f"""\
aliases:
  advisor-a2a:
    name: advisor A2A
    auth: {{type: api_key, header: X-Key, key: {{keep: true}}}}
    adopt: true

providers:
  advisor:
    card_url: {agents.card_url("advisor")}
    adopt: true

agents:
  policy-advisor:
    name: Policy Advisor
    provider: advisor
    alias: advisor-a2a
    acl: itil
    channels: [panel]
    messages: {{in_progress: Checking}}
    adopt: true
"""
    )


def test_a_managed_stack_of_every_kind_keeps_its_keys_and_guards(site, sb):
    sections = site.everything()
    site.declare(**sections)
    site.apply()
    sections["agents"]["helper"] = sections["agents"].pop("advisor") | {
        "moved_from": "advisor",
        "protect": True,
    }
    site.declare(**sections)
    site.apply()
    before = len(sb.writes)
    _, text = round_trip(site, sb)
    assert len(sb.writes) == before
    assert all(
        part in text
        for part in ("moved_from: advisor", "protect: true", "exposed_agents:", "  bot:", "scopes: [invoke]")
    )


def test_one_agent_is_exported_and_what_others_use_stays_theirs(site, sb, agents):
    wizard(sb, agents, "one")
    agents.cards["two"] = {"url": f"{agents.url}/one/"}
    wizard(sb, agents, "two", alias=sb.rows("sys_alias")[0]["sys_id"])
    assert 'Did you mean "two"?' in site.run("export", "out", "--agent", "twoo", code=1).err
    _, text = round_trip(site, sb, "--agent", "two", "--stack", "second")
    assert ("stack: second" in text, "existing: true" in text, "name: one\n" in text) == (True, True, False)
    assert "already holds a stack" in site.run("export", "out", code=1).err


def test_what_cannot_be_expressed_or_is_anothers_is_left_out_with_a_word(site, sb, agents, tmp_path):
    hand_made_acl(sb, wizard(sb, agents, "two-acls")["internal_name"], ["catalog"])
    other = Site(tmp_path / "other", agents, stack="other")
    other.environment("dev", sb)
    other.one()
    other.apply()
    result, text = round_trip(site, sb)
    assert result.err.count("is left out") == 2
    assert "\nagents:" not in text


PIECES = [*"aB1 :#'\"^,-é\\", "{{", "}}", "{%", "{#"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: f"x{''.join(pieces)}x")
AGENT = st.fixed_dictionaries(
    {
        "name": TEXT | st.sampled_from(["No", "012", "1.10", "null"]),
        "description": TEXT | TEXT.map(lambda s: f"{s}\n{s}\n"),
        "processing_message": TEXT | st.just(""),
        "roles": st.lists(st.sampled_from(["itil", "catalog", "knowledge"]), min_size=1, unique=True)
        | st.just(["public"]),
        "assistants": st.lists(
            st.sampled_from(["Now Assist panel", "HR Assistant", "Now Assist in Virtual Agent"]), unique=True
        ),
        "channel": st.sampled_from(["", "nap", "nap_and_va"]),
        "skills": st.booleans(),
    }
)


@pytest.mark.parametrize("examples", sweep([4, 20], quick=[4]))
def test_any_wizard_built_agents_make_the_round_trip(agents, examples):
    @settings(max_examples=examples)
    @given(st.lists(AGENT, min_size=1, max_size=3, unique_by=lambda agent: agent["name"].casefold()))
    def check(built):
        with Sandbox() as sb, tempfile.TemporaryDirectory() as folder:
            site, empty = Site(Path(folder), agents), contents(sb)
            site.environment("dev", sb)
            for number, agent in enumerate(built):
                wizard(sb, agents, f"card{number}", **agent)
            _, text = round_trip(site, sb)
            assert "typed-in-studio" not in text
            site.run("destroy", "--yes", "-f", "out")
            assert contents(sb) == empty

    check()
