from collections.abc import Iterator

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding, error
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kinds.acl.tables import AUTHENTICATED
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.attempts import attempts
from a2a_iac.kinds.agent.discovery import discover
from a2a_iac.kinds.agent.export import tidied
from a2a_iac.kinds.agent.inventory import profile
from a2a_iac.kinds.agent.naming import effective_name_findings, name_findings
from a2a_iac.kinds.agent.reading import admits, alias_of, link_to, parts, read
from a2a_iac.kinds.agent.rows import rows
from a2a_iac.kinds.agent.script import accepted_templates
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.agent.starter import starter
from a2a_iac.kinds.agent.switches import named, switches
from a2a_iac.kinds.agent.verify import jobs
from a2a_iac.kinds.agent.write_test import questions
from a2a_iac.kinds.alias.rows import active_connection
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.callback.spec import ADD_CALLBACK
from a2a_iac.kinds.settings.rows import needs
from a2a_iac.kinds.settings.spec import OUTBOUND
from a2a_iac.kit.build import Build
from a2a_iac.kit.doctor import stock_checks
from a2a_iac.kit.kind import Kind, Manifests, Remark
from a2a_iac.kit.listing import AgentLine, AgentStatus
from a2a_iac.kit.reading import Reading
from a2a_iac.servicenow.calls import Record


def _check(agent: Agent, manifests: Manifests) -> Iterator[Remark]:
    yield from (Remark(finding, ("name",)) for finding in name_findings(agent.name or ""))
    if agent.mode == "async" and agent.callback is None:
        yield Remark(error("async-no-callback", "an async agent needs a callback.", ADD_CALLBACK), ("mode",))


def _check_instance(build: Build[Agent]) -> Iterator[Finding]:
    yield from effective_name_findings(build)
    if build.adopted("agent") and build.live("agent").get("agent_type") != "external":
        message = "the record of this name is one of the instance's own agents, and cannot be adopted."
        yield error("clash", message, "Choose another `name`, or list it under `exposed_agents`.")
    alias = build.context.at(Alias, build.entry.alias)
    if alias.entry.existing and alias.live("alias") and not alias.live("connection"):
        message = f"{alias.address} has no active HTTP connection, so calls would go nowhere."
        yield error("not-found", message, "Ask its owner to add one, or declare an alias of your own.")
    yield from accepted_templates(build)
    if build.entry.active:
        yield from needs(build, OUTBOUND)


def _headline(reading: Reading[Agent]) -> Iterator[str]:
    agent, card = reading.entry, reading.card
    yield f"{agent.name} {card.version if card else ''}".strip()
    if card:
        yield "1 skill" if len(card.skills) == 1 else f"{len(card.skills)} skills"
    yield reading.texts["acl"]
    if agent.mode == "async":
        yield "async"
    if not agent.active:
        yield "inactive"


def _drawn(build: Build[Agent]) -> AgentLine | None:
    agent, context = build.entry, build.context
    card = context.facts.cards.get(build.address)
    if card is None:
        return None
    endpoint = context.facts.endpoints.get(context.at(Alias, agent.alias).address, card.endpoint)
    return AgentLine(build.address, endpoint, context.at(Acl, agent.acl).entry.audience(), agent.active)


def _endpoint(live: Snapshot, record: Record) -> str:
    connection = active_connection(live, alias_of(live, parts(live, record)))
    return connection.get("connection_url", "") if connection else ""


def _status(reading: Reading[Agent], instance_url: str) -> AgentStatus:
    agent, sys_id = reading.entry, (reading.records["agent"] or {})["sys_id"]
    return AgentStatus(
        name=agent.name or "",
        sys_id=sys_id,
        active=agent.active,
        mode=agent.mode or "",
        access=reading.texts["acl"],
        card_version=reading.card.version if reading.card else "",
        link=link_to(instance_url, sys_id),
    )


AGENT = Kind(
    spec=Agent,
    section="agents",
    about="External agents, by key.",
    check=_check,
    tables=t.tables,
    roots=(t.AGENT,),
    rows=rows,
    read=read,
    find_all=lambda live: live.find(t.AGENT, "agent_type", "external"),
    headline=_headline,
    admits=admits,
    check_instance=_check_instance,
    export=tidied,
    doctor=lambda live: stock_checks(live, [t.SEND_SUBFLOW, t.EXECUTOR, t.ACL_KIND, AUTHENTICATED]),
    essential=True,
    switches=switches,
    named=named,
    discover=discover,
    verify=jobs,
    try_credentials=attempts,
    drawn=_drawn,
    status=_status,
    profile=profile,
    endpoint=_endpoint,
    starter=starter,
    write_test=questions,
)
