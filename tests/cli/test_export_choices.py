"""What export does where the records allow no entry, or more than one."""

from tests.support.records import connection_row, only
from tests.support.wizard import wizard


def test_hand_made_inbound_clients_are_exported_or_named(site, sb):
    scope = only(sb.rows("sys_auth_scope", name="a2aauthscope"))["sys_id"]
    user = only(sb.rows("sys_user", user_name="svc_a2a"))["sys_id"]
    for name, columns in {
        "Machine": {"inbound_grant_type": "client_credential", "user": user},
        "Person": {"inbound_grant_type": "authz_code"},
    }.items():
        entity = sb.insert("oauth_entity", name=name, type="client", client_id=name, **columns)
        sb.insert("oauth_entity_auth_scope_mapping", oauth_entity=entity["sys_id"], auth_scope=scope)
    assert '"Person" is left out: people sign in' in site.run("export", "out").err
    assert [path.name for path in (site.directory / "out/inbound_clients").iterdir()] == ["machine.yaml"]
    site.apply("-f", "out")
    assert site.converged("-f", "out")


def test_of_two_connections_the_one_that_works_is_taken_and_the_other_named(site, sb, agents):
    wizard(sb, agents, "advisor")
    first = connection_row(sb)
    sb.advance(5)
    sb.copy("http_connection", first["sys_id"])
    sb.update("http_connection", first["sys_id"], connection_url="", credential="")
    assert "not carried: a record in http_connection" in site.run("export", "out").err
    assert "type: api_key" in (site.directory / "out/agents/advisor.yaml").read_text()


def test_of_two_callbacks_the_verified_one_is_taken_and_said(site, sb, agents):
    agent = wizard(sb, agents, "advisor")
    sb.update("sn_aia_external_agent_configuration", agent["external_agent_configuration"], synchronous=False)
    sb.insert("sn_aia_external_agent_callback_registry", url=f"{agents.url}/old")
    sb.insert("sn_aia_external_agent_callback_registry", url=f"{agents.url}/hook/", state="verified")
    said = site.run("export", "out").err
    assert f"{agents.url}/hook/ is chosen" in said
    assert f"{agents.url}/old" in said


def test_of_two_agents_with_one_name_the_exposed_one_is_adopted(site, sb):
    first = only(sb.rows("sn_aia_agent", name="Incident Triage"))
    twin = sb.insert("sn_aia_agent", name="twin", description="Another of the same name")
    sb.update("sn_aia_agent", twin["sys_id"], name=first["name"])
    config = only(sb.rows("sn_aia_agent_config", agent=twin["sys_id"]))
    sb.update("sn_aia_agent_config", config["sys_id"], public=True)
    assert "several records have its name" in site.run("export", "out").err
    site.apply("-f", "out")
    assert [row["agent"] for row in sb.rows("sn_aia_agent_config", public="true")] == [twin["sys_id"]]
