"""An exposed agent as `inventory` lists it."""

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.acl.reading import NO_ACL, audience
from a2a_iac.kinds.agent.tables import ACL_KIND, CONFIG
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.exposed_agent.rows import execution_url
from a2a_iac.kit.inventory import Profile
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record


def find_listed(live: Snapshot) -> list[Record]:
    """Also where the agent is an external one, or is gone."""
    return live.find(CONFIG, "public", "true")


def profile(view: View, config: Record, instance_url: str) -> Profile:
    agent_id = config.get("agent", "")
    agent = view.live.follow(CONFIG, config, "agent")
    admitted = audience(view.live, agent or {}, ACL_KIND)
    return Profile(
        listing="agents",
        name=(agent or {}).get("name", agent_id),
        active=config.get("public") == "true" and config.get("active") == "true",
        records=[config, agent, *admitted.records],
        direction="inbound",
        endpoint=execution_url(instance_url, agent_id),
        auth="inbound clients",
        access=admitted.text,
        no_acl=admitted.text == NO_ACL,
        public=admitted.is_public,
        channels=[each.natural_key() for each in channel.read(view.live, agent)] if agent else [],
        agent_id=agent_id,
        lacks=[] if agent else ["its agent"],
    )
