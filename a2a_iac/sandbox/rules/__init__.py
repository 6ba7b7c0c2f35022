"""The platform's business rules, by table."""

from ..records import Rules
from ..schema import CALLBACKS, METADATA
from . import acls, agents, callbacks, changes, connections, credentials, update_sets, workflows

_CASCADES = {
    "sn_aia_agent": agents.cascade,
    "sn_aia_usecase": workflows.cascade,
    "sn_aia_team": workflows.cascade_team,
    "sys_security_acl": acls.cascade,
}

RULES = Rules(
    before_save={
        "sn_aia_agent": agents.name_and_fill,
        "sys_security_acl": acls.check_and_describe,
        "sys_alias": connections.check_alias,
        "sys_connection": connections.limit_active,
        "http_connection": connections.align_url,
        "discovery_credentials": credentials.fill_type,
        "oauth_entity": credentials.generate_client,
        "oauth_entity_profile": credentials.pin_profile,
        "api_key": credentials.generate_token,
        CALLBACKS: callbacks.register,
        "sn_aia_usecase": workflows.name_and_fill,
        "change_request": changes.number_and_journal,
    },
    after_save={
        "sn_aia_agent": agents.keep_companions,
        "sys_security_acl": acls.give_default_role,
        "sys_connection": connections.map_alias,
        "oauth_entity": credentials.create_default_profile,
        "jwt_provider": credentials.create_standard_claims,
        "sn_aia_usecase": workflows.keep_version,
        METADATA: update_sets.capture,
    },
    after_delete={
        **_CASCADES,
        "sys_security_acl_role": acls.replace_last_role,
        CALLBACKS: callbacks.cascade,
        METADATA: update_sets.capture,
    },
)

# What still happens when business rules are off, as during an update set's commit.
CASCADES = Rules(after_delete=_CASCADES)
