"""An external agent as `inventory` lists it."""

from a2a_iac.kinds.acl.reading import NO_ACL, audience
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.reading import is_active, parts, provider_of
from a2a_iac.kinds.alias.inventory import connections
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.inventory import Profile, destinations
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record

_ALIAS = "connection_credential_alias"


def profile(view: View, record: Record, instance_url: str) -> Profile:
    live, records = view.live, parts(view.live, record)
    provider, admitted = provider_of(live, records), audience(live, record, t.ACL_KIND)
    calls = connections(view, (records["runtime"] or {}).get(_ALIAS))
    discovery = connections(view, (provider or {}).get(_ALIAS))
    inside = any(each.behind_firewall for each in (*calls.destinations, *discovery.destinations))
    card_url = destinations(view.read(Provider, {"provider": provider}), behind_firewall=inside)
    endpoint = next((each.url for each in calls.destinations if each.called.endpoint), "")
    needed = {
        "a switch": records["config"],
        "a link to its configuration": records["runtime"],
        "a card": records["card"],
        "an endpoint": endpoint,
    }
    return Profile(
        listing="agents",
        name=record.get("name", ""),
        active=is_active(live, record),
        records=[*records.values(), provider, *calls.records, *admitted.records],
        direction="outbound",
        endpoint=endpoint,
        destinations=[*calls.destinations, *card_url, *discovery.destinations],
        auth=calls.auth,
        access=admitted.text,
        no_acl=admitted.text == NO_ACL,
        public=admitted.is_public,
        channels=[each.natural_key() for each in channel.read(live, record)],
        agent_id=record["sys_id"],
        lacks=[what for what, found in needed.items() if not found],
    )
