"""An external agent as a person leaves it after Studio's wizard."""

import json

from tests.support.records import EXTERNAL, only, role_id

CARD_FLOW, SEND_FLOW = "5826f16dff82621078a6ffffffffffda", "1f6acb7eff426e50d635ffffffffffd9"


def hand_made_acl(sb, internal_name, roles):
    kind = only(sb.rows("sys_security_type", name="gen_ai_agent"))["sys_id"]
    acl = sb.insert(
        "sys_security_acl",
        name=internal_name,
        type=kind,
        operation="execute",
        decision_type="allow",
        active=True,
    )
    unasked = sb.rows("sys_security_acl_role", sys_security_acl=acl["sys_id"])
    for role in roles:
        sb.insert("sys_security_acl_role", sys_security_acl=acl["sys_id"], sys_user_role=role_id(sb, role))
    for link in unasked:
        sb.delete("sys_security_acl_role", link["sys_id"])
    return acl


def wizard(
    sb,
    agents,
    card_name,
    *,
    name=None,
    roles=("itil",),
    alias=None,
    credential=None,
    assistants=(),
    skills=False,
    **columns,
):
    card, name = agents.card(card_name), name or card_name

    def insert(table, **values):
        return sb.insert(table, **values)["sys_id"]

    if alias is None:
        alias = insert("sys_alias", name=f"{card_name} A2A")
        credential = credential or insert(
            "api_key_credentials",
            name="key",
            api_key="typed-in-studio",
            api_key_header_name="X-Key",
            active=True,
        )
        insert(
            "http_connection",
            name=card_name,
            connection_alias=alias,
            credential=credential,
            connection_url=card["url"],
            active=True,
        )
    provider = insert(
        EXTERNAL + "provider",
        name=card_name,
        agent_card_url=agents.card_url(card_name),
        api_type="sys_hub_flow",
        api=CARD_FLOW,
    )
    discovery = insert(
        EXTERNAL + "discovery",
        provider=provider,
        protocol="3799a4ceffc66e10d635ffffffffffb9",
        type="well_known_uri",
        active=True,
    )
    runtime = insert(
        EXTERNAL + "provider",
        name=card_name,
        api_type="sys_hub_flow",
        api=SEND_FLOW,
        connection_credential_alias=alias,
    )
    configuration = insert(EXTERNAL + "configuration", external_agent_provider=runtime, synchronous=True)
    values = {"description": card["description"], **columns}
    agent = sb.insert(
        "sn_aia_agent", name=name, agent_type="external", external_agent_configuration=configuration, **values
    )
    own = {key: card.pop(key) for key in ("name", "description", "version", "url")}
    details = json.dumps(card | {"discoveryProviderSysId": discovery}, indent=1)
    stored = insert(
        EXTERNAL + "card", agent=agent["sys_id"], discovery_provider=discovery, details=details, **own
    )
    for skill in card["skills"] if skills else ():
        insert(
            EXTERNAL + "skill",
            card=stored,
            name=skill["name"],
            description=skill["description"],
            tags=json.dumps(skill["tags"]),
        )
    hand_made_acl(sb, agent["internal_name"], roles)
    if assistants:
        copied = {key: agent[key] for key in ("name", "description", "internal_name")}
        metadata = insert(
            "sn_aia_skill_metadata", document_table="sn_aia_agent", document_id=agent["sys_id"], **copied
        )
        offered = insert("sys_gen_ai_skill", skill_table="sn_aia_skill_metadata", skill_document=metadata)
        for assistant in assistants:
            profile = only(sb.rows("sys_cs_context_profile", name=assistant))["sys_id"]
            insert("sys_cs_context_profile_skill", skill_id=offered, context_profile=profile)
    return agent
