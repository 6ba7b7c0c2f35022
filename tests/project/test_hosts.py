"""Each recipe of docs/hosts.md is valid as written, and deploys against a stand-in for its host."""

import json
import re

import pytest
import yaml

from docs.generate.pages import ROOT
from tests.agents.oauth_server import Client, OAuthServer

SECRET = "canary-recipe-40c1"
RECIPES = [
    pytest.param(block, id=section.partition("\n")[0])
    for section in (ROOT / "docs/hosts.md").read_text().split("\n## ")
    for block in re.findall(r"```yaml\n(.*?)```", section, re.DOTALL)
]


def declare(site, recipe):
    entry = {key: value for key, value in recipe.items() if key != "credentials"}
    entry |= {"acl": {"roles": ["itil"]}, "tests": [{"send": "hi", "expect": "echo: hi"}]}
    site.declare(credentials=recipe.get("credentials", {}), agents={"advisor": entry})


@pytest.mark.parametrize("block", RECIPES)
def test_recipe(site, sb, agents, block, monkeypatch):
    recipe = yaml.safe_load(block)
    (site.root / "cards").mkdir()
    (site.root / "cards/advisor.json").write_text(json.dumps(agents.card("advisor")))
    declare(site, recipe)
    site.environment("dev", sb, instance="acme")
    assert site.run("validate", "--json").codes() == set()

    monkeypatch.setenv("ADVISOR_SECRET", SECRET)
    sb.insert("sys_script_include", name="OAuthGoogleIdToken")
    sb.insert("oauth_2_0_credentials", name="IBM IAM")
    site.environment("dev", sb)
    recipe["provider"]["card_url"] = agents.card_url("advisor")
    recipe["alias"].pop("url", None)
    auth = recipe["alias"].get("auth")
    instance_only = auth == "ibm" or "jwt_provider" in block
    with OAuthServer() as issuer:
        if "token_url" in block:
            method = "client_secret_basic" if "client_auth" in auth else "client_secret_post"
            audience = auth.get("params", {}).get("audience", "")
            issuer.clients["CLIENT"] = Client(SECRET, method, tuple(auth.get("scopes", ())), audience)
            auth["token_url"] = issuer.token_url
        if "token_url" in block or instance_only:
            agents.admits["advisor"] = issuer.admits
        declare(site, recipe)
        site.apply()
        results = site.run("verify", "--json", code=int(instance_only)).json["results"]
    assert [each["result"] for each in results] == ["skipped" if instance_only else "passed"]
