"""An external agent: its record, how it is called, and the card, ACL and channels that hang on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.findings import Finding, error
from a2a_iac.manifest.models import Agent
from a2a_iac.resources import acl, card, channel, provider, settings
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View, flag, lookup, ref
from a2a_iac.servicenow.calls import Record

STRATEGY = lookup(
    t.STRATEGY,
    "strategy",
    "External Agent Executor",
    also=("AIA-External Agent Executor",),
    fallback="de4aa3e60bd02210175740976877b262",
)
# Studio's help names the card subflow for this step too, but only this one has been seen to send a message.
SEND_SUBFLOW = lookup(
    t.FLOW,
    "subflow",
    "External AI Agent Provider - A2A Protocol",
    fallback="1f6acb7eff426e50d635ffffffffffd9",
)
_MESSAGES = {"in_progress": "processing_message", "completed": "post_processing_message"}
_LINK = "external_agent_configuration"


def rows(build: Build, agent: Agent) -> list[Row]:
    root, switch, version = build.id("agent"), build.id("config"), build.id("version")
    known = build.facts.cards.get(build.key)
    offered = known.name if known else build.facts.names.get(build.key, "")
    name = agent.name or build.live("agent").get("name") or offered
    internal_name = Ref(root, "internal_name", _internal_name(build.live("agent"), name))
    access = acl.rows(build, build.stack.acls[agent.acl], internal_name)
    channels = [build.stack.channels[key] for key in agent.channels]
    return [
        _agent_row(build, agent, name, internal_name.guess),
        # The platform makes this row active, so the agent is linked to its endpoint only once it is closed.
        Row(
            t.AGENT_CONFIG,
            switch,
            ("agent",),
            {"active": flag(agent.active)},
            {"agent": Ref(root)},
            tentative={"current_version": Ref(version)},
            origin="platform",
            guards=(root, access[0].id),
        ),
        Row(
            t.VERSION,
            version,
            ("target_id",),
            initial={"target_id": Ref(root)},
            tentative={"state": "published", "applicability_script": ""},
            origin="platform",
            optional=True,
        ),
        *_calling_rows(build, agent, name),
        *card.rows(build, known, root, build.of(f"provider.{agent.provider}").id("discovery")),
        *access,
        *channel.rows(build, channels, internal_name, adopting=bool(agent.adopt)),
        STRATEGY,
        settings.CURRENT["external_agents"],
    ]


def _internal_name(live: Record, name: str) -> str:
    """What the platform is expected to make of the name: `<domain>.<scope>.<name>`."""
    if live.get("name") == name:
        return live.get("internal_name", "")
    scope = ".".join(live.get("internal_name", "").split(".")[:2]) or "global.global"
    return f"{scope}.{name}" if name else ""


def _agent_row(build: Build, agent: Agent, name: str, internal_name: str) -> Row:
    known, adopted = build.facts.cards.get(build.key), build.adopted("agent")
    channels = [build.stack.channels[key] for key in agent.channels]
    values: dict[str, Value] = {
        **({"name": agent.name} if agent.name else {}),
        "description": agent.description or (known.description if known else "") or name,
        "agent_type": "external",
        _LINK: Ref(build.id("configuration")),
        **{column: getattr(agent.messages, key) or "" for key, column in _MESSAGES.items()},
    }
    # What Studio writes to these two is not established, so an adopted agent keeps its own while it can.
    if not adopted:
        values["strategy"] = ref(STRATEGY)
    if not (adopted and channel.all_offered(build, channels)):
        values["channel"] = channel.column(channels)
    return Row(
        t.AGENT,
        build.id("agent"),
        ("name",),
        values,
        {"name": name, "record_type": "custom"},
        tentative={"applicability_script": ""},
        unique={"internal_name": internal_name},
        late={_LINK: build.id("config")},
    )


def _calling_rows(build: Build, agent: Agent, name: str) -> list[Row]:
    configuration, runtime = build.id("configuration"), build.id("runtime")
    flow, known, fit = (
        provider.subflow(agent.subflow, SEND_SUBFLOW),
        build.facts.cards.get(build.key),
        build.dictionary.fit,
    )
    return [
        flow,
        Row(
            t.CONFIGURATION,
            configuration,
            ("external_agent_provider",),
            {"external_agent_provider": Ref(runtime), "synchronous": flag(agent.mode == "sync")},
            {
                "name": fit(t.CONFIGURATION, "name", name),
                "external_agent_id": fit(t.CONFIGURATION, "external_agent_id", known.name if known else name),
                "analyse_response": "false",
            },
            via=Ref(build.id("agent"), _LINK),
        ),
        # Calls need a provider row of their own: the discovery row's subflow takes other inputs.
        Row(
            t.PROVIDER,
            runtime,
            ("name",),
            provider.calling(build, flow, agent.alias),
            {"name": fit(t.PROVIDER, "name", f"Runtime of {name}"), "version": "v1"},
            via=Ref(configuration, "external_agent_provider"),
        ),
    ]


@dataclass(frozen=True)
class Graph:
    """The records around an agent, as its references lead to them."""

    switch: Record | None
    configuration: Record | None
    runtime: Record | None
    alias: Record | None
    card: Record | None
    provider: Record | None


def graph(live: Snapshot, record: Record) -> Graph:
    configuration = live.follow(t.AGENT, record, _LINK)
    runtime = live.follow(t.CONFIGURATION, configuration, "external_agent_provider")
    stored = live.first(t.CARD, "agent", record["sys_id"])
    return Graph(
        live.first(t.AGENT_CONFIG, "agent", record["sys_id"]),
        configuration,
        runtime,
        live.follow(t.PROVIDER, runtime, "connection_credential_alias"),
        stored,
        live.follow(t.DISCOVERY, live.follow(t.CARD, stored, "discovery_provider"), "provider"),
    )


def read(view: View, record: Record) -> dict[str, Any]:
    around = graph(view.live, record)
    return {
        "name": record.get("name"),
        "description": record.get("description"),
        "provider": view.key("provider", around.provider) if around.provider else None,
        **provider.read_calling(view, around.runtime, SEND_SUBFLOW),
        "acl": acl.read(view.live, record),
        "mode": around.configuration
        and ("sync" if around.configuration.get("synchronous") == "true" else "async"),
        "channels": channel.read(view.live, record),
        "messages": {key: record.get(column) or None for key, column in _MESSAGES.items()},
        "active": around.switch is not None and around.switch.get("active") == "true",
        "card": card.read(around.card) if around.card else None,
    }


def check(build: Build, agent: Agent) -> Iterator[Finding]:
    if build.adopted("agent") and build.live("agent").get("agent_type") != "external":
        message = "the record of this name is one of the instance's own agents, and cannot be adopted."
        yield error("clash", message, "Choose another `name`, or list it under `exposed_agents`.")
    if agent.active:
        yield from settings.needs(build, "external_agents")


KIND = Kind(
    "agent",
    (t.AGENT, t.AGENT_CONFIG, t.CONFIGURATION, t.PROVIDER, *card.TABLES, *acl.TABLES, *channel.TABLES),
    rows,
    read,
    check,
)
