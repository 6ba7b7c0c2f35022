"""A plan's lines leave nothing unseen, and say nothing false."""

import pytest

from a2a_iac.report.text import inert, told_apart
from tests.cli.test_whole_truth import formats
from tests.support.records import EXTERNAL, connection_row, only
from tests.support.site import key_auth


def details(site, address):
    return only(change for change in site.plan().json["changes"] if change["address"] == address)["details"]


@pytest.mark.parametrize("hidden", ["\U000e0068\U000e0069", "\u200b", "\ufe01\U000e0100\u3164"])
def test_invisible_text_shows_in_every_format(site, agents, hidden):
    text = "Answers questions about laptops."
    agents.cards["advisor"] = {"description": text}
    site.one()
    site.apply()
    agents.cards["advisor"] = {"description": text + hidden}
    texts, plan = formats(site)
    for shown in (*texts, "\n".join(only(plan["changes"])["details"])):
        assert text + hidden.encode("unicode_escape").decode() in shown
        assert hidden not in shown


@pytest.mark.parametrize(
    "text",
    [
        "\u2764\ufe0f\u200d\U0001f525 \u26a0\ufe0f 1\ufe0f\u20e3",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    ],
)
def test_emoji_and_scripts_keep_their_spelling(text):
    assert inert(text) == text


def test_a_run_of_joiners_is_no_spelling_and_a_changed_one_shows():
    assert inert("\u0645\u200c\u200d\u062e") == "\u0645\\u200c\\u200d\u062e"
    assert told_apart("\u26a0", "\u26a0\ufe0f") == ("\u26a0", "\u26a0\\ufe0f")


def test_a_secrets_line_names_a_new_source_and_scheme(site):
    site.one(alias={"auth": key_auth(scheme="Bearer")})
    assert "key: (set) from $AGENT_KEY, scheme: Bearer" in details(site, "alias.advisor")
    site.apply()
    site.one(alias={"auth": key_auth("PROD_KEY", scheme="Token")})
    assert details(site, "alias.advisor") == ["key: (rotated) from $PROD_KEY, scheme: Bearer -> Token"]


def test_a_connection_that_is_off_is_still_read(site, sb):
    site.one()
    site.apply()
    sb.update("http_connection", connection_row(sb)["sys_id"], active=False)
    lines = details(site, "alias.advisor")
    assert "http_connection.active: false -> true" in lines
    assert not [line for line in lines if line.startswith(("auth.", "url"))]


def test_a_column_of_one_of_several_records_names_it(site, sb):
    site.one()
    site.apply()
    row = sb.rows(f"{EXTERNAL}skill")[0]
    sb.update(f"{EXTERNAL}skill", row["sys_id"], description="Edited")
    assert f'(record {row["sys_id"]}, of "{row["name"]}")' in "\n".join(details(site, "agent.advisor"))


@pytest.mark.parametrize(("section", "key"), [("callbacks", "url"), ("providers", "card_url")])
def test_an_override_that_declares_a_part_which_nothing_uses_is_refused(site, sb, section, key):
    site.declare(**site.everything())
    site.environment("dev", sb, overrides={section: {"reply": {key: f"{site.agents.url}/other/"}}})
    assert '"reply" to override, and nothing uses a new one' in site.run("validate", code=1).err


def test_a_rename_says_which_writes_depend_on_the_platform(site):
    site.one()
    site.apply()
    site.one(name="Renamed")
    [line] = [each for each in site.plan().json["changes"][0]["details"] if "sys_security_acl.name" in each]
    assert line.endswith("(if the instance changes sn_aia_agent.internal_name)")
