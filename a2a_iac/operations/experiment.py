"""Settle what the evidence leaves open, with one throwaway agent that is never linked to an endpoint."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from uuid import uuid4

from a2a_iac.findings import Refusal, error
from a2a_iac.operations.doctor import Check
from a2a_iac.operations.instance import Instance
from a2a_iac.resources import acl
from a2a_iac.resources import tables as t
from a2a_iac.servicenow.calls import Record, flatten
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Query
from a2a_iac.servicenow.writing import Write

NAME = "a2a-iac write test"


@dataclass
class _Bench:
    client: Client
    undo: ExitStack
    leftovers: list[str]

    def find(self, table: str, column: str, value: str) -> list[Record]:
        return self.client.read([Query(table, column, (value,), ())])[0].records

    def insert(self, table: str, values: Record, *, elevated: bool = False) -> tuple[Record, bool]:
        """The record, and whether it kept the id it was given."""
        sys_id = uuid4().hex
        reply = self.client.write_one(Write("POST", table, sys_id, values, elevated=elevated))
        record = flatten(reply.result) if reply.state == "done" else {}
        if reply.state != "refused":
            self.undo.callback(self.delete, table, record.get("sys_id", sys_id), elevated)
        if not record:
            raise Refusal(
                error("write", f"cannot insert into {table} ({reply.message}).", "Check the account's roles.")
            )
        return record, record["sys_id"] == sys_id

    def update(self, table: str, record: Record, values: Record, *, secret: bool = False) -> Record:
        reply = self.client.write_one(Write("PATCH", table, record["sys_id"], values, secret=secret))
        return flatten(reply.result) if reply.state == "done" else {}

    def delete(self, table: str, sys_id: str, elevated: bool = False) -> None:
        reply = self.client.write_one(Write("DELETE", table, sys_id, elevated=elevated))
        if reply.state != "done" and reply.status != 404:
            self.leftovers.append(f"{table}/{sys_id}")


def write_test(instance: Instance, *, elevated: bool) -> list[Check]:
    checks, leftovers = [], list[str]()
    with ExitStack() as undo:
        try:
            for question, answer in _questions(_Bench(instance.client, undo, leftovers), elevated):
                checks.append(
                    Check(
                        question,
                        "ok",
                        {True: "yes", False: "no"}[answer] if isinstance(answer, bool) else answer,
                    )
                )
        except Refusal as refusal:
            checks.append(Check("write test", "error", str(refusal)))
    return [
        *checks,
        Check("throwaway records deleted", "error" if leftovers else "ok", ", ".join(leftovers) or "yes"),
    ]


def _questions(bench: _Bench, elevated: bool) -> Iterator[tuple[str, bool | str]]:
    name = f"{NAME} {uuid4().hex[:8]}"
    agent, kept = bench.insert(
        t.AGENT, {"name": name, "description": "one\r\ntwo ", "agent_type": "external"}
    )
    configs = bench.find(t.AGENT_CONFIG, "agent", agent["sys_id"])
    closed = [bench.update(t.AGENT_CONFIG, config, {"active": "false"}) for config in configs]
    yield "an agent keeps a supplied sys_id", kept
    yield "internal_name is global.global.<name>", agent.get("internal_name") == f"global.global.{name}"
    yield "line endings and spaces are stored as sent", agent.get("description") == "one\r\ntwo "
    yield "a config row is made with the agent", bool(configs)
    yield "it starts active", any(config.get("active") == "true" for config in configs)
    yield "it can be deactivated", bool(closed) and all(config.get("active") == "false" for config in closed)
    versions = bench.find(t.VERSION, "target_id", agent["sys_id"])
    yield "state of the first version", versions[0].get("state", "hidden") if versions else "none is readable"
    for version in versions[:1]:
        yield (
            "a version can be published",
            bench.update(t.VERSION, version, {"state": "published"}).get("state") == "published",
        )
    yield (
        "applicability_script can be cleared",
        bench.update(t.AGENT, agent, {"applicability_script": ""}).get("applicability_script") == "",
    )
    yield from _secret_questions(bench, name)
    if elevated:
        yield from _acl_questions(bench, agent)
    renamed = bench.update(t.AGENT, agent, {"name": f"{name} b"})
    yield "a rename changes internal_name", renamed.get("internal_name") != agent.get("internal_name")
    card, kept = bench.insert(t.CARD, {"name": name, "agent": agent["sys_id"], "details": '{"skills":[]}'})
    yield "the external tables accept writes, and keep a supplied sys_id", kept
    again = bench.client.write_one(Write("POST", t.CARD, card["sys_id"], {"name": name}))
    if again.state == "done":
        bench.undo.callback(bench.delete, t.CARD, again.result["sys_id"])
    yield "the answer to a duplicate sys_id", f"HTTP {again.status}"
    bench.delete(t.CARD, card["sys_id"])
    again = bench.client.write_one(Write("POST", t.CARD, card["sys_id"], {"agent": agent["sys_id"]}))
    if again.state == "done":
        card = flatten(again.result)
        bench.undo.callback(bench.delete, t.CARD, card["sys_id"])
    yield "a deleted sys_id can be used again", again.state == "done"
    bench.delete(t.AGENT, agent["sys_id"])
    yield "deleting an agent deletes its config row", not bench.find(t.AGENT_CONFIG, "agent", agent["sys_id"])
    yield "deleting an agent deletes its card", not bench.find(t.CARD, "sys_id", card["sys_id"])


def _secret_questions(bench: _Bench, name: str) -> Iterator[tuple[str, bool | str]]:
    sample = uuid4().hex
    credential, _ = bench.insert(t.KEY_CREDENTIAL, {"name": name, "active": "false", "api_key": sample})
    yield "a credential's type is filled in", bool(credential.get("type"))
    yield "a secret is stored without the display-value flag", bool(credential.get("api_key"))
    stored = bench.update(t.KEY_CREDENTIAL, credential, {"api_key": sample[::-1]}, secret=True).get("api_key")
    yield "a secret is stored with the flag", bool(stored) and stored != credential.get("api_key")
    yield (
        "it reads back as",
        "nothing" if not stored else "plain text" if stored == sample[::-1] else "ciphertext",
    )


def _acl_questions(bench: _Bench, agent: Record) -> Iterator[tuple[str, bool | str]]:
    kinds = bench.find(t.ACL_TYPE, "name", str(acl.TYPE.initial["name"]))
    kind = kinds[0]["sys_id"] if kinds else acl.TYPE.fallback
    values = {"name": agent.get("internal_name", ""), "type": kind, "operation": "execute", "active": "false"}
    rule, kept = bench.insert(t.ACL, values, elevated=True)
    yield "the elevated session can write an ACL", True
    yield "an ACL keeps a supplied sys_id", kept
    yield "an ACL with no role is given one", bool(bench.find(t.ACL_ROLE, t.ACL, rule["sys_id"]))
