"""Export, and the round trip back."""

import shlex
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from a2a_iac.sandbox import Sandbox
from tests.support.agents import Agents
from tests.support.records import connection_row, contents, record_writes
from tests.support.site import Site, key_auth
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
        strategy="de4aa3e60bd02210175740976877b262",
    )
    acl = sb.rows("sys_security_acl", name="global.global.Policy Advisor")[0]
    sb.update("sys_security_acl", acl["sys_id"], local_or_existing="Existing")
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
    assert "already holds a stack" in site.run("export", "out", "--stack", "third", code=1).err


def test_what_cannot_be_expressed_or_is_anothers_is_left_out_with_a_word(site, sb, agents, tmp_path):
    hand_made_acl(sb, wizard(sb, agents, "two-acls")["internal_name"], ["catalog"])
    other = Site(tmp_path / "other", agents, stack="other")
    other.environment("dev", sb)
    other.one()
    other.apply()
    result, text = round_trip(site, sb)
    assert result.err.count("is left out") == 2
    assert 'the stack "other" manages it' in result.err
    assert "\nagents:" not in text
    assert 'the stack "other" manages it' in site.run("export", "named", "--agent", "advisor").err


def test_an_agent_with_no_acl_or_no_alias_is_written_for_validate_to_ask(site, sb, agents):
    wizard(sb, agents, "open")
    sb.delete("sys_security_acl", sb.rows("sys_security_acl", name="global.global.open")[0]["sys_id"])
    wizard(sb, agents, "unlinked", alias="")
    assert "Next: a2a-iac validate" in site.run("export", "out").out
    asked = {
        (f["address"], f["message"])
        for f in site.run("validate", "-f", "out", "--json", code=1).json["findings"]
    }
    assert asked == {("agent.open", "`acl` is missing."), ("agent.unlinked", "`alias` is missing.")}
    for key, line in (("open", "acl: {roles: [itil]}"), ("unlinked", "alias: {}")):
        path = site.directory / f"out/agents/{key}.yaml"
        assert "# TODO" in path.read_text()
        path.write_text(f"{path.read_text()}    {line}\n")
    site.apply("-f", "out")
    assert site.converged("-f", "out")


def follow_next(site, result):
    return site.run(*shlex.split(result.out.rpartition("Next: a2a-iac ")[2]), "--json")


def test_the_next_step_after_a_partial_export_deletes_nothing_and_scheme_is_kept(site):
    bearer = site.agent("one", alias={"auth": key_auth(scheme="Bearer")})
    site.declare(agents={"one": bearer, "two": site.agent("two")})
    site.apply()
    result = site.run("export", "my out", "--agent", "one")
    assert "agent.two" in result.err
    assert follow_next(site, result).changes == {}
    assert "scheme: Bearer" in (site.directory / "my out/agents/one.yaml").read_text()


def test_an_export_adds_to_existing_manifests_and_changes_none(site, sb, agents):
    site.one()
    site.apply()
    written = (site.root / "main.yaml").read_text()
    agents.cards["second"] = {"url": f"{agents.url}/advisor/"}
    wizard(sb, agents, "second", name="Advisor!", alias=connection_row(sb)["connection_alias"])
    wizard(sb, agents, "third")
    result = site.run("export", "manifests")
    assert (site.root / "main.yaml").read_text() == written
    assert "alias: advisor\n" in (site.root / "agents/advisor-2.yaml").read_text()
    before = len(sb.writes)
    assert "agent.advisor" not in follow_next(site, result).changes
    site.apply()
    assert not record_writes(sb, before)
    assert site.run("export", "manifests", "--json").json["files"] == []


def test_defaults_that_would_change_an_added_entry_are_named(site, sb, agents):
    site.declare(defaults={"agents": {"active": False}})
    wizard(sb, agents, "advisor")
    assert "agent.advisor: the stack's defaults give it `active`" in site.run("export", "manifests").err


def test_no_file_has_a_name_that_windows_reserves_or_cannot_tell_apart(site, sb, agents):
    keys = ("aux", "nul.v2", "Case", "case")
    site.declare(
        agents={
            key: site.agent(
                f"c{n}",
                provider={"name": f"p{n}", "card_url": agents.card_url(f"c{n}")},
                alias={"name": f"a{n}"},
            )
            for n, key in enumerate(keys)
        }
    )
    site.apply()
    (site.directory / "out/agents").mkdir(parents=True)
    (site.directory / "out/agents/CASE.yaml").write_text("version: 1\n")
    round_trip(site, sb)
    names = sorted(path.name for path in (site.directory / "out/agents").iterdir())
    assert names == ["CASE.yaml", "aux_.yaml", "case-2.yaml", "nul_.v2.yaml"]


@pytest.mark.parametrize("command", ["init", "export"])
def test_a_failure_leaves_no_half_folder(site, sb, agents, command):
    wizard(sb, agents, "advisor")
    blocker = site.directory / "out/agents"
    blocker.parent.mkdir()
    blocker.write_text("a file where a folder is needed")
    site.run(command, "out", code=1)
    assert list(blocker.parent.iterdir()) == [blocker]
    blocker.unlink()
    site.run(command, "out")


def test_the_hand_over_works_as_the_guide_says(site, sb, prod):
    guide = (Path(__file__).parents[2] / "docs/adopting.md").read_text().partition("To hand an agent")[2]
    site.environment("prod", prod)
    for keys in ({}, {"release": True}):
        site.declare(
            agents={
                "laptop": site.agent("laptop", name="Laptop Helper", **keys),
                "stays": site.agent("stays"),
            }
        )
        for env in ("dev", "prod"):
            site.apply("-e", env)
    before = [len(each.writes) for each in (sb, prod)]
    commands = [shlex.split(line)[1:] for line in guide.splitlines() if line.strip().startswith("a2a-iac ")]
    for command in commands:
        site.run(*command, *(["--yes"] if command[0] == "apply" else []))
    site.declare(agents={"stays": site.agent("stays")})
    for env, instance, since in zip(("dev", "prod"), (sb, prod), before, strict=True):
        assert site.converged("-f", "laptops", "-e", env)
        plan = site.plan("-e", env)
        assert (plan.changes, plan.codes(), record_writes(instance, since)) == ({}, set(), [])


def test_the_hand_over_never_points_prods_secret_at_devs_host(site, sb, prod):
    with Agents() as prod_agents:
        theirs = {"agents": {"laptop": {"provider": {"card_url": prod_agents.card_url("laptop")}}}}
        site.environment("prod", prod, overrides=theirs)
        for keys in ({}, {"release": True}):
            site.declare(agents={"laptop": site.agent("laptop", **keys)})
            for env in ("dev", "prod"):
                site.apply("-e", env)
        before = len(prod.writes)
        for env in ("dev", "prod"):
            site.run("export", "laptops", "-e", env, "--stack", "laptops", "--agent", "laptop")
        assert (
            "`key` is kept, and adopting would send it"
            in site.apply("-f", "laptops", "-e", "prod", code=1).err
        )
        assert len(prod.writes) == before
        file = site.directory / "laptops/environments/prod.yaml"
        overrides = {"providers": {"laptop": {"card_url": prod_agents.card_url("laptop")}}}
        overrides |= {"aliases": {"laptop": {"url": f"{prod_agents.url}/laptop/"}}}
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"overrides": overrides}))
        site.apply("-f", "laptops", "-e", "prod")
        assert record_writes(prod, before) == []


PIECES = [*"aB1 :#'\"^,-é\\", "{{", "}}", "{%", "{#"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: f"x{''.join(pieces)}x")
AGENT = st.fixed_dictionaries(
    {
        "name": TEXT | st.sampled_from(["No", "012", "1.10", "null"]),
        "description": TEXT | TEXT.map(lambda s: f"{s}\n{s}\n"),
        "processing_message": TEXT | st.just(""),
        "role": TEXT | TEXT.map(lambda s: f" {s}\n\n{s} ") | st.sampled_from(["012", "null", "True"]),
        "roles": st.lists(st.sampled_from(["itil", "catalog", "knowledge"]), min_size=1, unique=True)
        | st.just(["public"]),
        "assistants": st.lists(
            st.sampled_from(["Now Assist panel", "HR Assistant", "Now Assist in Virtual Agent"]), unique=True
        ),
        "channel": st.sampled_from(["", "nap", "nap_and_va"]),
        "skills": st.booleans(),
    }
)


@pytest.mark.parametrize("examples", [2, pytest.param(20, marks=pytest.mark.sweep)])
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
