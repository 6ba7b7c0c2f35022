"""Promise 13: no copied file or shared name makes a run act on what the user did not mean."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import a2a_iac
from tests.support.records import is_active, record_writes
from tests.support.site import Site, command


@pytest.fixture
def other(tmp_path, sb, agents):
    """A second stack on the same instance."""
    other = Site(tmp_path / "other", agents, stack="other")
    other.environment("dev", sb)
    return other


def only_as(site, name, sb, **keys):
    for path in (site.root / "environments").iterdir():
        path.unlink()
    site.environment(name, sb, **keys)


def test_a_copied_environment_is_refused_beside_its_original_and_alone(site, sb):
    only_as(site, "prod", sb, overrides={"agents": {"advisor": {"protect": True}}})
    site.one()
    site.apply()
    site.run("plan")
    before = len(sb.writes)
    site.environment("dev", sb)
    assert "same instance and stack as prod" in site.apply("-e", "dev", code=1).err
    assert "made for prod" in site.apply("plan_output/prod.plan.json", "-e", "dev", code=1).err
    only_as(site, "dev", sb)
    assert "is the environment prod" in site.apply(code=1).err
    assert "is the environment prod" in site.run("destroy", "--yes", code=1).err
    assert not sb.writes[before:]


def test_an_environment_can_be_renamed(site, sb):
    site.one()
    site.apply()
    only_as(site, "test", sb, renamed_from="dev")
    site.apply()
    only_as(site, "test", sb)
    assert site.converged()


def test_two_environments_share_an_instance_as_two_stacks(site, sb):
    site.environment("test", sb, overrides={"stack": "team-test"})
    assert site.plan("-e", "test").json["stack"] == "team-test"
    site.apply("plan_output/test.plan.json")


def test_a_variable_that_nothing_uses_is_refused(site, sb, prod):
    site.environment("prod", prod, overrides={"agents": {"advisor": {"description": "{{ note }}"}}})
    site.one()
    assert '"nite"' in site.plan("-e", "prod", "--var", "nite=a", "--var", "note=a", code=1).err
    assert '"note"' in site.plan("-e", "dev", "--var", "note=a", code=1).err
    assert '"nite"' in site.run("doctor", "-e", "dev", "--var", "nite=a", code=1).err
    site.apply("-e", "dev")
    site.run("promote", "dev", "prod", "--yes", "--var", "note=a")
    site.run("diff", "prod", "dev", "--var", "note=a")
    site.run("validate", "--var", "note=a")
    assert is_active(prod)


def test_two_stacks_that_save_to_one_folder_keep_their_own_plans(site, other, sb):
    site.environment("dev", sb, elevation=False)
    site.one()
    other.declare(agents={"billing": other.agent("billing")})
    site.run("plan")
    site.run("plan", "-f", other.root)
    assert "dev.team.plan.json" in site.apply("plan_output/dev.plan.json", code=1).err
    assert not sb.writes
    assert (site.out / "dev.team.acls.xml").exists()
    site.apply("plan_output/dev.team.plan.json", code=3)
    site.run("plan")
    assert {path.name for path in site.out.glob("*.json")} == {"dev.plan.json", "dev.other.plan.json"}


def test_init_names_each_project_s_stack_differently(tmp_path):
    def named(folder, *arguments):
        command(tmp_path, "init", folder, *arguments)
        return json.loads(command(tmp_path, "validate", "-f", folder, "--show", "--json").out)[
            "environments"
        ]["sandbox"]["stack"]

    first, second = named("a/HR team"), named("b/HR team")
    assert first != second
    assert re.fullmatch("hr-team-[0-9a-f]{6}", first)
    assert named("c", "--stack", "007") == "007"
    assert "cannot name a stack" in command(tmp_path, "init", "d", "--stack", "a: b", code=1).err


def test_destroy_yes_covers_only_what_is_declared(site, sb):
    site.one()
    site.apply()
    site.declare(agents={"billing": site.agent("billing")})
    before = len(sb.writes)
    assert "same name" in site.run("destroy", "--yes", code=1).err
    with a2a_iac.connect(site.root, out_dir=site.out) as stack, pytest.raises(a2a_iac.Refusal):
        stack.destroy(yes=True)
    assert not record_writes(sb, before)
    site.run("destroy", "--yes", "--allow-delete")
    assert not sb.rows("sn_aia_agent", agent_type="external")


@pytest.mark.parametrize(("first", "second"), [("sync", "async"), ("async", "sync")])
def test_two_stacks_cannot_flip_a_setting(site, other, first, second):
    site.declare(settings={"communication_mode": first})
    site.apply()
    other.declare(settings={"communication_mode": second})
    assert 'the stack "team"' in other.apply(code=1).err
    site.declare(settings={})
    site.apply()
    other.apply()
    assert other.converged()


def at_once(*sites):
    def apply(site):
        with a2a_iac.connect(site.root, out_dir=site.out) as stack:
            try:
                return stack.apply().exit_code
            except a2a_iac.Refusal as refusal:
                return refusal.findings[0].code

    with ThreadPoolExecutor(len(sites)) as pool:
        return list(pool.map(apply, sites))


@pytest.mark.sweep
def test_stacks_that_apply_at_once_share_no_exposure_and_duplicate_no_property(site, other, sb):
    name = "sn_aia.external_agents.enabled"
    for row in sb.rows("sys_properties", name=name):
        sb.delete("sys_properties", row["sys_id"])
    assert at_once(site, other) == [0, 0]
    assert len(sb.rows("sys_properties", name=name)) == 1
    for each in (site, other):
        each.declare(exposed_agents={"triage": {"name": "Incident Triage"}})
    assert set(at_once(site, other)) == {0, "clash"}
