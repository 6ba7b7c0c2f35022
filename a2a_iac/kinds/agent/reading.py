"""An agent's records, as its references lead to them, read back as an entry."""

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.acl.reading import NO_ACL, Audience, audience
from a2a_iac.kinds.agent import card
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.spec import Agent, Messages
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.provider.rows import read_subflow
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kinds.provider.tables import DISCOVERY, PROVIDER
from a2a_iac.kit.access import OUTSIDE, Access, Grant
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record


def parts(live: Snapshot, record: Record) -> dict[str, Record | None]:
    configuration = live.follow(t.AGENT, record, t.LINK)
    cards = live.find(t.CARD, "agent", record["sys_id"])
    return {
        "agent": record,
        "config": live.first(t.CONFIG, "agent", record["sys_id"]),
        "configuration": configuration,
        "runtime": live.follow(t.CONFIGURATION, configuration, "external_agent_provider"),
        # Of several cards, only one that leads to a provider works.
        "card": min(cards, key=lambda each: not each.get("discovery_provider"), default=None),
    }


def alias_of(live: Snapshot, records: dict[str, Record | None]) -> Record | None:
    return live.follow(PROVIDER, records["runtime"], "connection_credential_alias")


def provider_of(live: Snapshot, records: dict[str, Record | None]) -> Record | None:
    return live.follow(DISCOVERY, live.follow(t.CARD, records["card"], "discovery_provider"), "provider")


def is_active(live: Snapshot, record: Record) -> bool:
    return any(config.get("active") == "true" for config in live.find(t.CONFIG, "agent", record["sys_id"]))


def read(view: View, record: Record) -> Reading[Agent]:
    live, records = view.live, parts(view.live, record)
    provider, admitted, channels = (
        provider_of(live, records),
        audience(live, record, t.ACL_KIND),
        channel.read(live, record),
    )
    entry = view.read(
        Agent,
        records,
        provider=view.key(Provider.kind, provider) if provider else None,
        subflow=read_subflow(live, records["runtime"], t.SEND_SUBFLOW),
        messages=view.read(Messages, records),
        active=is_active(live, record),
    )
    return Reading(
        entry,
        records | {"acl": admitted.record},
        {"acl": admitted.text, "channels": ", ".join(each.natural_key() for each in channels)},
        {"acl": admitted.entry, "channels": channels} if admitted.entry else {"channels": channels},
        card.read(records["card"]) if records["card"] else None,
        _gaps(entry, admitted),
    )


def _gaps(entry: Agent, admitted: Audience) -> tuple[str, ...]:
    """One that merely lacks an alias or an ACL can be written, for the user to complete."""
    gaps = []
    if not entry.provider:
        gaps.append("it is not linked to a card and a provider, as an A2A agent is")
    if not admitted.entry and admitted.text != NO_ACL:
        gaps.append("it needs exactly one active ACL, by readable roles, authenticated or public")
    return tuple(gaps)


def admits(live: Snapshot, record: Record) -> Access:
    admitted = audience(live, record, t.ACL_KIND)
    grants = admitted.grants
    if any(config.get("public") == "true" for config in live.find(t.CONFIG, "agent", record["sys_id"])):
        grants += (Grant(OUTSIDE, news="it becomes callable from outside the instance"),)
    # Without its link to a configuration, an agent that is switched on still cannot be called.
    return Access(admitted.text, grants, is_active(live, record) and bool(record.get(t.LINK)))


def link_to(instance_url: str, sys_id: str) -> str:
    return f"{instance_url}/{t.AGENT}.do?sys_id={sys_id}"
