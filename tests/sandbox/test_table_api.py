import pytest

PROVIDER = "sn_aia_external_agent_provider"


def test_a_row_is_created_read_updated_and_deleted(sb, rest):
    created = rest.call("POST", PROVIDER, {"sys_id": "A" * 32, "name": "one", "sys_mod_count": "9", "x": "y"})
    row = created.json()["result"]
    assert (created.status_code, row["sys_id"], row["sys_mod_count"]) == (201, "A" * 32, "0")
    assert (row["is_secondary"], row["version"], "x" in row) == ("false", "", False)
    assert rest.call("GET", f"{PROVIDER}/{'a' * 32}").json()["result"] == row
    assert rest.call("POST", PROVIDER, {"sys_id": "A" * 32}).status_code == 403

    assert rest.patch(PROVIDER, row["sys_id"], name="one")["sys_mod_count"] == "0"
    merged = rest.call("PUT", f"{PROVIDER}/{row['sys_id']}", {"version": "v1"}).json()["result"]
    assert (merged["name"], merged["sys_mod_count"]) == ("one", "1")
    assert [rest.call("DELETE", f"{PROVIDER}/{row['sys_id']}").status_code for _ in "12"] == [204, 404]
    assert [write.status for write in sb.writes] == [201, 403, 200, 200, 204, 404]


def test_metadata_tables_share_one_primary_key(rest):
    rest.post("sys_alias", sys_id="1" * 32, name="a")
    assert rest.call("POST", "sn_aia_agent", {"sys_id": "1" * 32}).status_code == 403
    assert rest.list("sys_metadata", "sys_id=" + "1" * 32)[0]["sys_class_name"] == "sys_alias"


def test_supplied_ids_can_be_discarded(sb, rest):
    sb.behaviour.discard_all_ids = True
    assert rest.post(PROVIDER, sys_id="1" * 32)["sys_id"] == sb.writes[-1].sys_id != "1" * 32
    assert rest.post("sys_user_preference", sys_id="1" * 32)["sys_id"] == "1" * 32


def test_references_have_four_shapes(rest):
    def strategy(**params):
        return rest.list("sn_aia_agent", fields="strategy,strategy.name,parent,nothing", **params)[0]

    react = "f0bff21f9f13c6108f431597d90a1c74"
    assert strategy() == {"strategy": react, "strategy.name": "ReAct", "parent": ""}
    assert strategy(exclude_reference_link="false")["strategy"].keys() == {"link", "value"}
    assert strategy(display_value="true")["strategy"] == "ReAct"
    assert strategy(display_value="all")["strategy"] == {"display_value": "ReAct", "value": react}


def test_the_limit_comes_before_the_acl(sb, rest):
    for name in "abc":
        sb.insert(PROVIDER, sys_id=name * 32, name=name)
    sb.hide_row(PROVIDER, "a" * 32)
    first = rest.call("GET", PROVIDER, limit=1)
    assert (first.json()["result"], first.headers["X-Total-Count"]) == ([], "3")
    assert rest.send("GET", first.links["next"]["url"]).json()["result"][0]["name"] == "b"
    assert rest.call("GET", f"{PROVIDER}/{'a' * 32}").status_code == 404


def test_a_parent_lists_its_children_without_their_columns(sb, rest):
    sb.insert("http_connection", name="c", connection_url="https://agent.test/a")
    (row,) = rest.list("sys_connection")
    assert (row["sys_class_name"], row["host"]) == ("http_connection", "agent.test")
    assert "connection_url" not in row


@pytest.mark.parametrize(
    ("switches", "column", "sent", "stored"),
    [
        ({}, "channel", "sms", "nap"),
        ({"invalid_choice": "blank"}, "channel", "sms", ""),
        ({}, "channel", "", "nap"),
        ({}, "channel", "NULL", ""),
        ({}, "name", "n" * 300, "n" * 255),
        ({}, "internal_name", "mine", "global.global.a"),
        ({}, "description", " a\r\nb ", " a\r\nb "),
        ({"crlf_normalised": True, "trims": True}, "description", " a\r\nb ", "a\nb"),
        ({"script_writer": False}, "applicability_script", "new", "old"),
        ({"dangling_references": False}, "parent", "9" * 32, ""),
    ],
)
def test_a_write_can_succeed_and_store_something_else(sb, rest, switches, column, sent, stored):
    agent = sb.insert("sn_aia_agent", name="a", channel="nap", applicability_script="old")
    for name, value in switches.items():
        setattr(sb.behaviour, name, value)
    assert rest.patch("sn_aia_agent", agent["sys_id"], **{column: sent})[column] == stored


def test_restrictions_apply_until_lifted(sb, rest):
    sb.hide_column(PROVIDER, "version")
    sb.drop_writes(PROVIDER, "api")
    sb.remove_column(PROVIDER, "is_secondary")
    sb.set_length(PROVIDER, "name", 2)
    row = rest.post(PROVIDER, name="long", api="x", version="v1")
    assert (row["name"], row["api"], row.keys() & {"version", "is_secondary"}) == ("lo", "", set())
    assert rest.call("GET", PROVIDER, query="version=v1").status_code == 403
    sb.deny_table(PROVIDER)
    assert rest.call("GET", PROVIDER).status_code == 403
    sb.lift_restrictions()
    assert rest.list(PROVIDER)[0]["version"] == "v1"


def test_a_secret_reads_back_as_ciphertext(sb, rest):
    table = "api_key_credentials"
    row = rest.post(table, api_key="canary")
    assert row["api_key"] not in ("", "canary", rest.patch(table, row["sys_id"], api_key="canary")["api_key"])
    assert "canary" not in repr(sb.dump())
    sb.behaviour.secret_needs_display_flag = True
    rest.patch(table, row["sys_id"], api_key="dropped")
    assert sb.rows(table)[0]["api_key"] == "canary"
    rest.call("PATCH", f"{table}/{row['sys_id']}", {"api_key": "kept"}, input_display_value="true")
    assert sb.rows(table, api_key="kept")


def test_an_applications_row_is_changed_only_from_its_scope(sb, rest):
    (row,) = sb.rows("sys_properties", name="sn_aia.external_agents.enabled")
    target, change = f"sys_properties/{row['sys_id']}", {"value": "true"}
    assert rest.call("PATCH", target, change, transaction_scope="global").status_code == 403
    assert rest.call("PATCH", target, change, transaction_scope=row["sys_scope"]).status_code == 200

    admin = sb.rows("sys_user", user_name="admin")[0]["sys_id"]
    sb.insert("sys_user_preference", name="apps.current_app", user=admin, value=row["sys_scope"])
    assert rest.post("sys_alias", name="a b", sys_scope="global")["id"] == "sn_aia.a_b"


def test_private_preferences_are_hidden_but_counted(sb, rest):
    sb.insert("sys_user_preference", name="p", user=sb.rows("sys_user", user_name="deployer")[0]["sys_id"])
    sb.behaviour.preferences_private = True
    reply = rest.call("GET", "sys_user_preference")
    assert (reply.json()["result"], reply.headers["X-Total-Count"]) == ([], "1")


def test_the_dictionary_lists_a_column_under_the_table_that_defines_it(sb, rest):
    def columns(table):
        return {row["element"]: row for row in rest.list("sys_dictionary", f"name={table}")}

    (table,) = rest.list("sys_db_object", "name=http_connection", fields="super_class.name")
    assert table == {"super_class.name": "sys_connection"}
    assert "credential" not in columns("http_connection")
    assert columns("sys_connection")["credential"]["reference"] == "discovery_credentials"
    choices = rest.list("sys_choice", "name=sn_aia_agent^element=channel")
    assert {choice["value"] for choice in choices} == {"nap", "nap_and_va"}
    assert "current_version" in columns("sn_aia_agent_config")
    sb.behaviour.later_release = False
    assert "current_version" not in columns("sn_aia_agent_config")
    sb.behaviour.dictionary_readable = False
    assert rest.call("GET", "sys_dictionary").status_code == 403


def test_bad_requests_get_the_platforms_status(sb, rest):
    assert rest.call("GET", "sys_ai_agent").json()["error"]["message"] == "Invalid table sys_ai_agent"
    assert rest.call("GET", PROVIDER, limit=0).status_code == 400
    assert rest.call("GET", PROVIDER, query="name=" + "x" * 8200).status_code == 414
    assert rest.call("POST", PROVIDER, "text").status_code == 400
    assert rest.call("DELETE", PROVIDER).status_code == 405
    assert rest.send("GET", f"/api/now/v1/table/{PROVIDER}").status_code == 404
    assert rest.send("GET", "/api/now/nothing").status_code == 400
    sb.behaviour.agents_installed = False
    assert rest.call("GET", PROVIDER).status_code == 400
