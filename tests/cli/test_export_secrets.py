"""No secret reaches an export or a comparison, wherever a person has typed it."""

import pytest

from tests.support.records import EXTERNAL, agent_row, connection_row, record_writes
from tests.support.wizard import wizard

HUSH = "hush0a1b2c3d4e5f6g7h8"
SECRET = {
    "u_headers": f'{{"X-Functions-Key": "{HUSH}"}}',
    "u_gateway": f'{{"Ocp-Apim-Subscription-Key":"{HUSH}"}}',
    "u_session": f'{{"Cookie": "{HUSH}"}}',
    "u_pairs": f'[{{"name": "x-api-key", "value": "{HUSH}"}}]',
    "u_lines": f"Accept: text/plain\nX-Auth: {HUSH}",
    "u_header_script": f"request.setRequestHeader('Authorization', '{HUSH}');",
    "u_basic_script": f"request.setBasicAuth('snow', '{HUSH}');",
    "u_basic": f"Basic {HUSH}==",
    "u_jwt": f"eyJ{HUSH}.e30.x",
    "u_note": f"use sk-{HUSH} for now",
    "u_pem": f"-----BEGIN PRIVATE KEY-----\n{HUSH}",
    "u_auth": HUSH,
    "u_secret_for_prod": HUSH,
}
HARMLESS = {
    "u_tenant": '{"X-Tenant": "emea", "key": "hr"}',
    "u_skills": "Basic troubleshooting, and password resets",
    "u_token_url": "https://id.acme.io/token",
    "u_token_limit": "4000",
    "u_sorting": "var sort_key = 'name';",
}


def text_of(folder):
    return "\n".join(f"{path}\n{path.read_text()}" for path in sorted(folder.rglob("*.yaml")))


def test_secrets_in_headers_scripts_and_custom_columns_are_named_and_the_rest_is_carried(site, sb, agents):
    for column in SECRET | HARMLESS:
        sb.add_column(EXTERNAL + "configuration", column)
    agent = wizard(sb, agents, "advisor")
    sb.update(EXTERNAL + "configuration", agent["external_agent_configuration"], **SECRET, **HARMLESS)
    exported = site.run("export", "out")
    compared = site.run("doctor", "--compare", "advisor", "--json")
    assert HUSH not in exported.text + compared.text + text_of(site.directory / "out")
    assert [column for column in SECRET if f"configuration.{column}" not in exported.err] == []
    assert compared.json["extra"]["agent.advisor"][EXTERNAL + "configuration"] == HARMLESS


def test_a_secret_in_a_url_becomes_a_variable_that_has_to_be_set(site, sb, agents):
    wizard(sb, agents, "advisor")
    sb.update(EXTERNAL + "configuration", agent_row(sb)["external_agent_configuration"], synchronous=False)
    sb.insert(EXTERNAL + "callback_registry", url=f"{agents.url}/h?sig={HUSH}", state="verified")
    endpoint = f"{agents.url}/advisor/?v=1&code={HUSH}"
    sb.update("http_connection", connection_row(sb)["sys_id"], connection_url=endpoint)
    exported = site.run("export", "out", "--json")
    assert HUSH[:8] not in exported.text + text_of(site.directory / "out")
    assert exported.json["next"][0] == "validate"
    assert "alias_advisor_a2a_code" in site.plan("-f", "out", code=1).err

    hints = [each["hint"] for each in exported.json["findings"] if "secret in a URL" in each["message"]]
    given = [f"--var={hint.split()[-1].replace('VALUE.', HUSH)}" for hint in hints]
    before = len(sb.writes)
    site.apply("-f", "out", *given)
    assert (len(given), record_writes(sb, before)) == (2, [])


@pytest.mark.parametrize("password", [HUSH, f"a@{HUSH}"])
def test_a_password_in_a_url_is_not_exported(site, sb, agents, password):
    wizard(sb, agents, "advisor")
    endpoint = f"{agents.url}/advisor/".replace("//", f"//snow:{password}@")
    sb.update("http_connection", connection_row(sb)["sys_id"], connection_url=endpoint)
    said = site.run("export", "out").text + site.run("doctor", "--compare", "advisor", "--json").text
    assert HUSH not in said + text_of(site.directory / "out")
