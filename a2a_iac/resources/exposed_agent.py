"""One of the instance's own agents, made discoverable over A2A. Only that switch is ever written."""

from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.rows import Ref, Row
from a2a_iac.findings import Finding, error, warning
from a2a_iac.manifest.models import ExposedAgent
from a2a_iac.resources import settings
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View
from a2a_iac.servicenow.calls import Record


def card_url(instance: str, agent_id: str) -> str:
    return f"{instance}/api/sn_aia/a2a/v2/agent_card/id/{agent_id}"


def execution_url(instance: str, agent_id: str) -> str:
    return f"{instance}/api/sn_aia/a2a/v2/agent/id/{agent_id}"


def rows(build: Build, exposed: ExposedAgent) -> list[Row]:
    name, agent = exposed.name or build.key, build.id("agent")
    chosen = exposed.adopt if isinstance(exposed.adopt, str) else ""
    hint = "It must exist already: a2a-iac exposes internal agents, and never creates them."
    return [
        Row(
            t.AGENT,
            agent,
            ("name",),
            initial={"name": name},
            origin="lookup",
            fallback=chosen,
            label=f'agent "{name}"',
            hint=hint,
        ),
        Row(
            t.AGENT_CONFIG,
            build.id("config"),
            ("agent",),
            {"public": "true"},
            {"agent": Ref(agent)},
            origin="borrowed",
            undo={"public": "false"},
        ),
        *(settings.CURRENT[key] for key in ("external_agents", "third_party_access")),
    ]


def read(view: View, record: Record) -> dict[str, Any]:
    agent = view.live.follow(t.AGENT_CONFIG, record, "agent") or {}
    return {"name": agent.get("name"), "exposed": record.get("public") == "true"}


def check(build: Build, exposed: ExposedAgent) -> Iterator[Finding]:
    if build.live("agent").get("agent_type") == "external":
        yield error(
            "clash", "the agent of this name is an external one.", "Name one of the instance's own agents."
        )
    if build.live("config").get("active") == "false":
        yield warning(
            "agent-inactive", "the agent is inactive, so calls to it will fail.", "Activate it in Studio."
        )
    # The card endpoint depends on the outbound switch too.
    for key in ("third_party_access", "external_agents"):
        yield from settings.needs(build, key)


KIND = Kind("exposed_agent", (t.AGENT_CONFIG,), rows, read, check)
