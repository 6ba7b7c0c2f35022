"""The instance model: a sandbox with the same delays for every tool. It is no measurement of ServiceNow."""

from dataclasses import replace

import httpx

from a2a_iac.sandbox import Behaviour, Sandbox
from bench.measure import expect

MODEL = Behaviour(request_ms=80, read_ms=2, write_ms=10)
# OpenTofu cannot elevate, and finds its rows by the ids that it chose.
UNGUARDED = replace(MODEL, acl_needs_elevation=False, discard_acl_ids=False)
PASSWORD = "sandbox"


def warm_up(instance: Sandbox) -> None:
    """The sandbox builds its dictionary when that is first read, which no tool should pay for."""
    url = f"{instance.url}/api/now/table/sys_dictionary?sysparm_limit=1"
    httpx.get(url, auth=("admin", PASSWORD), trust_env=False).raise_for_status()


def active_agents(instance: Sandbox) -> list[dict[str, str]]:
    """The external agents that are switched on, linked to an endpoint and guarded by an ACL."""
    switched_on = {row["agent"] for row in instance.rows("sn_aia_agent_config", active=True)}
    guarded = {row["name"] for row in instance.rows("sys_security_acl", active=True)}
    return [
        row
        for row in instance.rows("sn_aia_agent", agent_type="external")
        if row["sys_id"] in switched_on and row["internal_name"] in guarded
        if row["external_agent_configuration"]
    ]


def expect_active(instance: Sandbox, wanted: int) -> None:
    found = len(active_agents(instance))
    expect(found == wanted, f"{found} agents are active, not {wanted}")


def expect_message(instance: Sandbox, message: str) -> None:
    found = len(instance.rows("sn_aia_agent", post_processing_message=message))
    expect(found == 1, f'{found} agents have the message "{message}", not 1')
