from a2a_iac.engine.tables import DESTINATION, WEAK, Parent, Table, plain, to
from a2a_iac.kinds.alias.tables import ALIAS
from a2a_iac.kit.build import lookup

PROVIDER = "sn_aia_external_agent_provider"
DISCOVERY = "sn_aia_external_agent_discovery"
PROTOCOL = "sn_aia_external_agent_protocol"
FLOW = "sys_hub_flow"

PROVIDER_TABLE = Table(
    PROVIDER,
    plain("name", "api_type")
    | {"agent_card_url": DESTINATION}
    | {"api": to(FLOW), "connection_credential_alias": to(ALIAS), "version": WEAK},
)
TABLES = (
    PROVIDER_TABLE,
    Table(
        DISCOVERY,
        plain("type", "active") | {"provider": to(PROVIDER), "protocol": to(PROTOCOL)},
        Parent("provider"),
    ),
    Table(PROTOCOL, plain("name"), owner="others"),
    Table(FLOW, plain("name"), owner="others"),
)

A2A = lookup(PROTOCOL, "protocol", "Agent2Agent (A2A) protocol", fallback="3799a4ceffc66e10d635ffffffffffb9")
CARD_SUBFLOW = lookup(
    FLOW, "subflow", "External AI Agent Card - A2A Protocol", fallback="5826f16dff82621078a6ffffffffffda"
)
