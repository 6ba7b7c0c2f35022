"""doctor is read in ten seconds: a line a topic, then the root cause and its cure."""

import pytest

from tests.support.records import only, role_id


def revoke(sb, role):
    admin = only(sb.rows("sys_user", user_name="admin"))["sys_id"]
    sb.delete(
        "sys_user_has_role", only(sb.rows("sys_user_has_role", user=admin, role=role_id(sb, role)))["sys_id"]
    )


def problems(result):
    return [line for line in result.out.splitlines() if line.startswith(("error:", "warning:"))]


def test_a_healthy_instance_takes_a_line_a_topic(site):
    site.apply()
    brief = site.run("doctor")
    assert len(brief.out.splitlines()) <= 10
    assert not problems(brief)
    report, verbose = site.run("doctor", "--json").json, site.run("doctor", "--verbose").out
    assert all(f"{check['name']}: {check['detail']}" in verbose for check in report["checks"])
    assert "name" in report["schema"]["sn_aia_agent"]


def test_a_missing_application_is_one_problem(site, sb):
    sb.behaviour.agents_installed = False
    assert problems(site.run("doctor", code=1)) == ["error: plugin: Now Assist AI Agents is not installed"]


def test_a_missing_admin_role_is_one_problem(site, sb):
    revoke(sb, "admin")
    result = site.run("doctor", code=1)
    assert problems(result) == ["error: roles: the account is refused most tables"]
    assert "Give the account the roles admin" in result.out


def test_the_script_writer_role_is_asked_for(site, sb):
    revoke(sb, "snc_required_script_writer_permission")
    assert "role snc_required_script_writer_permission" in site.run("doctor").out


@pytest.mark.parametrize("denied", ["sn_aia", "all"])
def test_refused_range_queries_are_one_problem(site, sb, denied):
    site.apply()
    sb.behaviour.query_range_denied = denied
    result = site.run("doctor")
    assert "a filter is refused" in only(problems(result))
    assert "query_range" in result.out


def test_errors_come_before_warnings(site, sb):
    sb.behaviour.batch, sb.behaviour.elevation = False, "mfa"
    result = site.run("doctor", code=1)
    assert problems(result)[0].startswith("error: elevation")
    assert "MFA Exempted User Group" in result.out
