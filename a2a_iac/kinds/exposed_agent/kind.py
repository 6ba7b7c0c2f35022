from collections.abc import Iterator

from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds.agent.reading import link_to
from a2a_iac.kinds.agent.tables import AGENT, AGENT_TABLE, CONFIG, CONFIG_TABLE
from a2a_iac.kinds.exposed_agent.inventory import find_listed, profile
from a2a_iac.kinds.exposed_agent.rows import (
    admits,
    agent_name,
    card_url,
    execution_url,
    find_all,
    named,
    read,
    rows,
    switches,
)
from a2a_iac.kinds.exposed_agent.spec import ExposedAgent
from a2a_iac.kinds.settings.rows import export_too, needs
from a2a_iac.kinds.settings.spec import INBOUND, MODE, OUTBOUND
from a2a_iac.kit.build import Build
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import Kind, nothing
from a2a_iac.kit.listing import AgentStatus
from a2a_iac.kit.reading import Reading


def _check_instance(build: Build[ExposedAgent]) -> Iterator[Finding]:
    if build.live("agent").get("agent_type") == "external":
        yield error(
            "clash", "the agent of this name is an external one.", "Name one of the instance's own agents."
        )
    if build.live("config").get("active") == "false":
        yield warning(
            "agent-inactive", "the agent is inactive, so calls to it will fail.", "Activate it in Studio."
        )
    yield from needs(build, INBOUND)
    # The card endpoint depends on the outbound switch too.
    yield from needs(build, OUTBOUND)


def _export(export: Export, address: str, exposed: ExposedAgent) -> ExposedAgent:
    export_too(export, OUTBOUND, INBOUND, MODE)
    if len(export.live.find(AGENT, "name", exposed.name)) < 2:
        return exposed
    return export.adopting_by_id(address, exposed, export.records[address]["agent"])


def _status(reading: Reading[ExposedAgent], instance_url: str) -> AgentStatus:
    config = reading.records["config"] or {}
    return AgentStatus(
        name=reading.entry.name or "",
        sys_id=config["agent"],
        active=config.get("active") == "true",
        access="exposed" if config.get("public") == "true" else "not exposed",
        link=link_to(instance_url, config["agent"]),
        card_url=card_url(instance_url, config["agent"]),
        execution_url=execution_url(instance_url, config["agent"]),
    )


EXPOSED_AGENT = Kind(
    spec=ExposedAgent,
    section="exposed_agents",
    about="Internal agents to expose, by key.",
    check=nothing,
    tables=lambda _: (AGENT_TABLE, CONFIG_TABLE),
    roots=(CONFIG,),
    rows=rows,
    read=read,
    find_all=find_all,
    headline=lambda reading: [reading.entry.name or ""],
    admits=admits,
    check_instance=_check_instance,
    export=_export,
    doctor=nothing,
    borrows=True,
    switches=switches,
    named=named,
    name_of=agent_name,
    on_delete="hidden again; the agent itself stays",
    status=_status,
    profile=profile,
    find_listed=find_listed,
)
