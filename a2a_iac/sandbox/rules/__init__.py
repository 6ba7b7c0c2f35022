"""The platform's business rules, by table."""

from ..records import Rules
from ..schema import CALLBACKS
from . import acls, agents, callbacks, connections, credentials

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
    },
    after_save={
        "sn_aia_agent": agents.keep_companions,
        "sys_security_acl": acls.give_default_role,
        "sys_connection": connections.map_alias,
        "oauth_entity": credentials.create_default_profile,
    },
    after_delete={
        "sn_aia_agent": agents.cascade,
        "sys_security_acl": acls.cascade,
        "sys_security_acl_role": acls.replace_last_role,
        CALLBACKS: callbacks.cascade,
    },
)

# What still happens when business rules are off, as during an update set's commit.
CASCADES = Rules(after_delete={"sn_aia_agent": agents.cascade, "sys_security_acl": acls.cascade})
