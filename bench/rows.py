"""The work, as rows: the 17 that make one agent, for whoever writes them without a2a-iac."""

import json
from collections.abc import Callable

from a2a_iac.sandbox.seeds import derived_id
from bench.agents import card

Rows = dict[str, tuple[str, dict[str, str]]]
"""By part: the table, and the columns."""

_EXTERNAL = "sn_aia_external_agent_"
# Stock records
_CARD_FLOW = "5826f16dff82621078a6ffffffffffda"
_SEND_FLOW = "1f6acb7eff426e50d635ffffffffffd9"
_PROTOCOL = "3799a4ceffc66e10d635ffffffffffb9"
_STRATEGY = "de4aa3e60bd02210175740976877b262"
_ACL_TYPE = "fc55e9f79f8222109570e67e8a0a1c34"
_PANEL = "e93cab98c7c03110b65579a988c260c4"
_ITIL = derived_id("$itil")


def internal_name(name: str) -> str:
    return f"global.global.{name}"


def agent_rows(name: str, message: str, id_of: Callable[[str], str]) -> Rows:
    details = card("https://agents.example", name)
    own = {key: details.pop(key) for key in ("name", "description", "version", "url")}
    about = {"name": name, "description": own["description"]}
    rows: Rows = {}

    def add(part: str, table: str, /, **values: str) -> str:
        rows[part] = table, {"sys_id": id_of(part), **values}
        return id_of(part)

    alias = add("alias", "sys_alias", name=name, type="connection", connection_type="http_connection")
    key = add("key", "api_key_credentials", name=name, api_key="a-key", api_key_header_name="X-Key")
    add(
        "connection",
        "http_connection",
        name=name,
        connection_alias=alias,
        credential=key,
        connection_url=own["url"],
        active="true",
    )
    provider = add(
        "provider",
        _EXTERNAL + "provider",
        name=name,
        agent_card_url=own["url"] + "card.json",
        api_type="sys_hub_flow",
        api=_CARD_FLOW,
    )
    discovery = add(
        "discovery",
        _EXTERNAL + "discovery",
        provider=provider,
        protocol=_PROTOCOL,
        type="well_known_uri",
        active="true",
    )
    runtime = add(
        "runtime",
        _EXTERNAL + "provider",
        name=f"Runtime of {name}",
        api_type="sys_hub_flow",
        api=_SEND_FLOW,
        connection_credential_alias=alias,
    )
    configuration = add(
        "configuration",
        _EXTERNAL + "configuration",
        name=name,
        external_agent_provider=runtime,
        synchronous="true",
    )
    agent = add(
        "agent",
        "sn_aia_agent",
        **about,
        agent_type="external",
        external_agent_configuration=configuration,
        strategy=_STRATEGY,
        channel="nap",
        post_processing_message=message,
    )
    stored = add(
        "card",
        _EXTERNAL + "card",
        **own,
        details=json.dumps(details),
        agent=agent,
        discovery_provider=discovery,
    )
    for number, skill in enumerate(details["skills"]):
        add(
            f"skill_{number}",
            _EXTERNAL + "skill",
            card=stored,
            name=skill["name"],
            description=skill["description"],
            tags=json.dumps(skill["tags"]),
        )
    acl = add(
        "acl",
        "sys_security_acl",
        name=internal_name(name),
        type=_ACL_TYPE,
        operation="execute",
        decision_type="allow",
        active="true",
    )
    add("acl_role", "sys_security_acl_role", sys_security_acl=acl, sys_user_role=_ITIL)
    metadata = add(
        "metadata",
        "sn_aia_skill_metadata",
        **about,
        internal_name=internal_name(name),
        document_table="sn_aia_agent",
        document_id=agent,
    )
    offer = add(
        "offer",
        "sys_gen_ai_skill",
        skill_table="sn_aia_skill_metadata",
        skill_document=metadata,
        skill_name=name,
    )
    flags = {"active": "true", "visible": "true", "discoverable": "true", "use_knowledge_graph": "false"}
    add("offer_config", "sys_gen_ai_skill_config", skill_id=offer, hint=name, **flags)
    add("assistant", "sys_cs_context_profile_skill", skill_id=offer, context_profile=_PANEL)
    return rows
