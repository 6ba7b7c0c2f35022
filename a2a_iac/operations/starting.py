"""The first manifests of a project, and a ready entry for an agent from its card."""

from pathlib import Path
from typing import Any

from a2a_iac.cards.credential import wanted_scheme
from a2a_iac.cards.security import Scheme
from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.manifest.load import environment_names, stack_name
from a2a_iac.manifest.write import Template, dump
from a2a_iac.operations.exporting import slug
from a2a_iac.operations.inspecting import inspect
from a2a_iac.operations.scaffolding import write_files
from a2a_iac.urls import is_url, origin

_STACK = """\
version: 1
stack: my-agents  # Names the owner of the records. Choose it before the first apply, and keep it.

settings:
  external_agents: true
"""
_SANDBOX = """\
# The embedded instance. For a real one, add a file beside this with `instance` and `auth`.
instance: sandbox
"""
_ACCESS = {"acl": {"roles": ["itil"]}}
_DEMO = {
    "provider": {"card_url": Template("{{ sandbox_url }}/demo/.well-known/agent-card.json")},
    "alias": {"auth": {"type": "none"}},
    **_ACCESS,
    "tests": [{"send": "Hello", "expect": "You said"}],
}


def start(directory: Path, card_url: str | None) -> tuple[list[Path], list[Finding]]:
    begun = stack_name(directory) is not None
    if begun and not card_url:
        raise Refusal(
            error(
                "exists", f"{directory} already holds a stack.", "Add an agent to it with `init --card URL`."
            )
        )
    key, agent, findings = _from_card(card_url) if card_url else ("demo", _DEMO, [])
    files = {} if begun else {"stack.yaml": _STACK}
    if not (directory.is_dir() and environment_names(directory)):
        files["environments/sandbox.yaml"] = _SANDBOX
        agent = agent if card_url else agent | {"environments": ["sandbox"]}
    files[f"agents/{key}.yaml"] = dump({"agents": {key: agent}})
    return write_files(directory, files), findings


def _auth(scheme: Scheme | None, secret_name: str) -> dict[str, Any]:
    if scheme is None:
        return {"type": "none"}
    secret = {"env": secret_name}
    if scheme.token_url:
        auth = {"type": "oauth", "token_url": scheme.token_url, "client_id": "servicenow"}
        return {**auth, "client_secret": secret, **({"scopes": list(scheme.scopes)} if scheme.scopes else {})}
    prefix = {"scheme": scheme.prefix} if scheme.prefix else {}
    return {"type": "api_key", "header": scheme.header, **prefix, "key": secret}


def _from_card(url: str) -> tuple[str, dict[str, Any], list[Finding]]:
    if not is_url(url):
        raise Refusal(
            error("usage", "--card takes the card's http(s) URL.", "The instance needs that URL too.")
        )
    card, found = inspect(url)
    findings = [warning(finding.code, finding.message, finding.hint) for finding in found]
    key = slug(card.name) or "agent"
    secret = f"{'A2A_' * key[0].isdigit()}{key.upper().replace('-', '_')}_SECRET"
    alias: dict[str, Any] = {"auth": _auth(wanted_scheme(card), secret)}
    if card.endpoint and origin(card.endpoint) != origin(url):
        alias["url"] = card.endpoint
        message = f"the card sends calls to another origin, so the entry pins {card.endpoint}."
        findings.append(warning("endpoint-origin", message, "Check that address before you apply."))
    if alias["auth"]["type"] != "none":
        hint = f"Set {secret}" + (
            ", and check `token_url` and `client_id`." if "token_url" in alias["auth"] else "."
        )
        findings.append(warning("secret-unchecked", "the agent wants a credential.", hint))
    return key, {"provider": {"card_url": url}, "alias": alias, **_ACCESS}, findings
