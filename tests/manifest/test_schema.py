import re

import pytest
import yaml
from jsonschema import Draft7Validator

from a2a_iac.kinds import SECTIONS
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.schema import json_schema
from docs.generate.manifests import reference_page

MANIFEST, ENVIRONMENT = Draft7Validator(json_schema()), Draft7Validator(json_schema(environment=True))


@pytest.mark.parametrize("schema", [MANIFEST.schema, ENVIRONMENT.schema])
def test_every_key_is_described(schema):
    Draft7Validator.check_schema(schema)
    for model in (schema, *schema["$defs"].values()):
        assert all(key["description"] for key in model.get("properties", {}).values())


def test_the_sample_is_valid(sample):
    MANIFEST.validate(yaml.safe_load(sample))


@pytest.mark.parametrize(
    ("validator", "text", "valid"),
    [
        (MANIFEST, "", True),
        (MANIFEST, "agents:\nx-anything: [1]\nexposed_agents: {a: , b: {name: 1.10}}", True),
        (MANIFEST, "agents: {a: {provider: {card_url: u}, alias: {auth: none}, acl: {roles: r}}}", True),
        (
            MANIFEST,
            "agents: {a: {provider: p, alias: a, acl: c, mode: Synchronous, active: '{{ x }}'}}",
            True,
        ),
        (MANIFEST, "aliases: {a: {auth: {type: API-KEY, key: {keep: 'yes'}}, ignore: transport}}", True),
        (MANIFEST, "aliases: {a: {auth: {type: api_key, key: literal}}}", False),
        (MANIFEST, "agents: {a: {provider: p, alias: a}}", True),
        (MANIFEST, "acls: {a: {access: everyone}}", False),
        (MANIFEST, "acls: {a: {ignore: [nope]}}", False),
        (MANIFEST, "acls: {a b: {}}", False),
        (MANIFEST, "agent: {}", False),
        (
            ENVIRONMENT,
            "instance: sandbox\nelevation: false\noverrides: {agents: {a: null}}\nvars: {a: [1]}",
            True,
        ),
        (ENVIRONMENT, "instance: a\nauth: {type: Basic, username: u, password: {env: P}}", True),
        (ENVIRONMENT, "instance: a\noverrides: {agent: {}}", False),
        (ENVIRONMENT, "defaults: {agents: {acll: a}}", False),
    ],
)
def test_forms(validator, text, valid):
    assert validator.is_valid(yaml.safe_load(text)) is valid


def test_the_reference_page():
    page = reference_page()
    for model in (*(each.spec for each in SECTIONS.values() if not each.fixed_keys), Environment):
        assert all(f"| `{key}` |" in page for key in model.model_fields)
    assert page.count("| `moved_from` |") == 1
    assert "| `mode` | `sync`, `async` | `sync` |" in page and "4,000,000 bytes" in page
    headings = {heading.lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", page, re.M)}
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= headings
