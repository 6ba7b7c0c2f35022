"""Settle what the evidence leaves open, with one throwaway agent that is never linked to an endpoint."""

from uuid import uuid4

from a2a_iac.kinds.acl import tables as acl
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.credentials import api_key
from a2a_iac.kit.build import fallback_of, name_of
from a2a_iac.kit.doctor import Answers, Scratch
from a2a_iac.servicenow.calls import Record, flatten
from a2a_iac.servicenow.writing import Write

NAME = "a2a-iac write test"


def questions(scratch: Scratch) -> Answers:
    name = f"{NAME} {uuid4().hex[:8]}"
    agent, kept = scratch.insert(
        t.AGENT, {"name": name, "description": "one\r\ntwo ", "agent_type": "external"}
    )
    configs = scratch.find(t.CONFIG, "agent", agent["sys_id"])
    closed = [scratch.update(t.CONFIG, config, {"active": "false"}) for config in configs]
    yield "an agent keeps a supplied sys_id", kept
    yield "internal_name is global.global.<name>", agent.get("internal_name") == f"global.global.{name}"
    yield "line endings and spaces are stored as sent", agent.get("description") == "one\r\ntwo "
    yield "a config row is made with the agent", bool(configs)
    yield "it starts active", any(config.get("active") == "true" for config in configs)
    yield "it can be deactivated", bool(closed) and all(config.get("active") == "false" for config in closed)
    versions = scratch.find(t.VERSION, "target_id", agent["sys_id"])
    yield "state of the first version", versions[0].get("state", "hidden") if versions else "none is readable"
    for version in versions[:1]:
        yield (
            "a version can be published",
            scratch.update(t.VERSION, version, {"state": "published"}).get("state") == "published",
        )
    yield (
        "applicability_script can be cleared",
        scratch.update(t.AGENT, agent, {"applicability_script": ""}).get("applicability_script") == "",
    )
    yield from _secret_questions(scratch, name)
    if scratch.elevated:
        yield from _acl_questions(scratch, agent)
    renamed = scratch.update(t.AGENT, agent, {"name": f"{name} b"})
    yield "a rename changes internal_name", renamed.get("internal_name") != agent.get("internal_name")
    card, kept = scratch.insert(t.CARD, {"name": name, "agent": agent["sys_id"], "details": '{"skills":[]}'})
    yield "the external tables accept writes, and keep a supplied sys_id", kept
    again = scratch.client.write_one(Write("POST", t.CARD, card["sys_id"], {"name": name}))
    if again.state == "done":
        scratch.undo.callback(scratch.delete, t.CARD, again.result["sys_id"])
    yield "the answer to a duplicate sys_id", f"HTTP {again.status}"
    scratch.delete(t.CARD, card["sys_id"])
    again = scratch.client.write_one(Write("POST", t.CARD, card["sys_id"], {"agent": agent["sys_id"]}))
    if again.state == "done":
        card = flatten(again.result)
        scratch.undo.callback(scratch.delete, t.CARD, card["sys_id"])
    yield "a deleted sys_id can be used again", again.state == "done"
    scratch.delete(t.AGENT, agent["sys_id"])
    yield "deleting an agent deletes its config row", not scratch.find(t.CONFIG, "agent", agent["sys_id"])
    yield "deleting an agent deletes its card", not scratch.find(t.CARD, "sys_id", card["sys_id"])


def _secret_questions(scratch: Scratch, name: str) -> Answers:
    sample = uuid4().hex
    credential, _ = scratch.insert(api_key.TABLE, {"name": name, "active": "false", "api_key": sample})
    yield "a credential's type is filled in", bool(credential.get("type"))
    yield "a secret is stored without the display-value flag", bool(credential.get("api_key"))
    stored = scratch.update(api_key.TABLE, credential, {"api_key": sample[::-1]}, secret=True).get("api_key")
    yield "a secret is stored with the flag", bool(stored) and stored != credential.get("api_key")
    yield (
        "it reads back as",
        "nothing" if not stored else "plain text" if stored == sample[::-1] else "ciphertext",
    )


def _acl_questions(scratch: Scratch, agent: Record) -> Answers:
    kinds = scratch.find(acl.ACL_TYPE, "name", name_of(t.ACL_KIND))
    kind = kinds[0]["sys_id"] if kinds else fallback_of(t.ACL_KIND)
    values = {"name": agent.get("internal_name", ""), "type": kind, "operation": "execute", "active": "false"}
    rule, kept = scratch.insert(acl.ACL, values, elevated=True)
    yield "the elevated session can write an ACL", True
    yield "an ACL keeps a supplied sys_id", kept
    yield "an ACL with no role is given one", bool(scratch.find(acl.ACL_ROLE, acl.ACL, rule["sys_id"]))
