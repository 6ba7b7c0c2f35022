"""The ServiceNow tables that a2a-iac touches. docs/evidence.md gives the evidence for each line."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from a2a_iac.engine.model import Gate, Model, Table
from a2a_iac.servicenow.dictionary import Dictionary

ALIAS = "sys_alias"
CONNECTION = "http_connection"
KEY_CREDENTIAL = "api_key_credentials"
OAUTH_CREDENTIAL = "oauth_2_0_credentials"
ENTITY = "oauth_entity"
PROFILE = "oauth_entity_profile"
SCOPE = "oauth_entity_scope"
PROFILE_SCOPE = "oauth_entity_profile_scope"
CONNECTION_MAPPING = "sys_wdf_external_connection_mapping"
CALLBACK = "sn_aia_external_agent_callback_registry"

PROVIDER = "sn_aia_external_agent_provider"
PROTOCOL = "sn_aia_external_agent_protocol"
DISCOVERY = "sn_aia_external_agent_discovery"
CONFIGURATION = "sn_aia_external_agent_configuration"
CARD = "sn_aia_external_agent_card"
CARD_SKILL = "sn_aia_external_agent_skill"
FLOW = "sys_hub_flow"

AGENT = "sn_aia_agent"
AGENT_CONFIG = "sn_aia_agent_config"
VERSION = "sn_aia_version"
STRATEGY = "sn_aia_strategy"
EXECUTION_PLAN = "sn_aia_execution_plan"
EXECUTION_TASK = "sn_aia_execution_task"

ACL = "sys_security_acl"
ACL_ROLE = "sys_security_acl_role"
ACL_TYPE = "sys_security_type"
ACL_ATTRIBUTE = "sys_security_attribute"
ROLE = "sys_user_role"

SKILL_METADATA = "sn_aia_skill_metadata"
SKILL = "sys_gen_ai_skill"
ASSISTANT = "sys_cs_context_profile"
ASSISTANT_SKILL = "sys_cs_context_profile_skill"
PROMOTED_SKILL = "sys_cs_context_profile_promoted_skill"

PROPERTY = "sys_properties"
CHAT_CHANNEL = "sys_cs_channel"
USER = "sys_user"
USER_ROLE = "sys_user_has_role"
AUTH_SCOPE = "sys_auth_scope"
SCOPE_MAPPING = "oauth_entity_auth_scope_mapping"
POLICY = "sys_api_access_policy"
TOKEN_PROFILE = "std_http_auth"
KEY_PROFILE = "http_key_auth"
KEY_PARAMETER = "sys_token_auth_parameter"
POLICY_MAPPING = "sys_auth_profile_mapping"
API_KEY = "api_key"

CARD_COLUMNS = ("name", "description", "version", "url")
_OFF = {"active": "false"}


def _details(text: str) -> object:
    """Signatures differ with each signing, and Studio adds a key of its own."""
    try:
        details = dict(json.loads(text))
    except (ValueError, TypeError):
        return text
    return {
        k: v for k, v in details.items() if k not in ("signatures", "discoveryProviderSysId", *CARD_COLUMNS)
    }


def _tags(text: str) -> object:
    """Whether Studio stores tags as a JSON list or with commas is not established."""
    return sorted(re.findall(r"\w+", text))


def _to(**targets: str) -> dict[str, tuple[str, ...]]:
    return {column: (table,) for column, table in targets.items()}


def _named(*names: str) -> list[Table]:
    return [Table(name, ("name",), foreign=True) for name in names]


_CREDENTIAL_WEAK = ("type", "classification", "applies_to", "order", "application")

_TABLES = [
    Table(ALIAS, ("name", "id"), _to(parent=ALIAS)),
    Table(
        CONNECTION,
        ("active", "connection_url"),
        {"connection_alias": (ALIAS,), "credential": (KEY_CREDENTIAL, OAUTH_CREDENTIAL)},
        parent="connection_alias",
        base="sys_connection",
        weak=("app_scope", "order"),
        destination="connection_url",
        gate=Gate({**_OFF, "credential": ""}, "pairing"),
    ),
    Table(CONNECTION_MAPPING, (), _to(asset_id=ALIAS), "asset_id", made=True, optional=True, foreign=True),
    Table(
        KEY_CREDENTIAL,
        ("name", "active", "api_key_header_name"),
        base="discovery_credentials",
        weak=_CREDENTIAL_WEAK,
        secrets=("api_key",),
    ),
    Table(
        OAUTH_CREDENTIAL,
        ("name", "active"),
        _to(oauth_entity_profile=PROFILE),
        base="discovery_credentials",
        weak=(*_CREDENTIAL_WEAK, "integration_type"),
    ),
    Table(
        ENTITY,
        ("name", "type", "active", "client_id", "token_url", "default_grant_type", "inbound_grant_type"),
        _to(user=USER),
        weak=("inbound_grant_type", "send_client_credentials_as"),
        secrets=("client_secret",),
        destination="token_url",
    ),
    Table(PROFILE, ("default", "grant_type"), _to(oauth_entity=ENTITY), "oauth_entity", made=True),
    Table(SCOPE, ("oauth_entity_scope",), _to(oauth_entity=ENTITY), "oauth_entity"),
    Table(
        PROFILE_SCOPE,
        (),
        _to(oauth_entity_profile=PROFILE, oauth_entity_scope=SCOPE),
        PROFILE,
        exclusive=True,
    ),
    Table(CALLBACK, ("url", "state")),
    Table(
        PROVIDER,
        ("name", "agent_card_url", "api_type"),
        _to(api=FLOW, connection_credential_alias=ALIAS),
        weak=("version",),
    ),
    Table(DISCOVERY, ("type", "active"), _to(provider=PROVIDER, protocol=PROTOCOL), "provider"),
    Table(CONFIGURATION, ("synchronous",), _to(external_agent_provider=PROVIDER), weak=("name",)),
    Table(
        AGENT,
        (
            "name",
            "internal_name",
            "description",
            "agent_type",
            "channel",
            "processing_message",
            "post_processing_message",
            "applicability_script",
        ),
        _to(external_agent_configuration=CONFIGURATION, strategy=STRATEGY, parent=AGENT),
        follows={"internal_name": "name"},
        loss="its run history is deleted with it",
    ),
    Table(
        AGENT_CONFIG,
        ("active", "public", "current_version"),
        _to(agent=AGENT),
        "agent",
        weak=("current_version",),
        gate=Gate(_OFF, "door"),
        made=True,
        cascades=True,
    ),
    Table(
        VERSION,
        ("state", "applicability_script"),
        _to(target_id=AGENT),
        "target_id",
        weak=("applicability_script",),
        made=True,
        cascades=True,
        optional=True,
        foreign=True,
    ),
    Table(
        CARD,
        (*CARD_COLUMNS, "details"),
        _to(agent=AGENT, discovery_provider=DISCOVERY),
        "agent",
        compare={"details": _details},
    ),
    Table(
        CARD_SKILL,
        ("name", "description", "tags"),
        _to(card=CARD),
        "card",
        weak=("description", "tags"),
        compare={"tags": _tags},
        exclusive=True,
    ),
    Table(
        ACL,
        (
            "active",
            "operation",
            "decision_type",
            "admin_overrides",
            "advanced",
            "local_or_existing",
            "condition",
            "script",
        ),
        _to(name=AGENT, type=ACL_TYPE, security_attribute=ACL_ATTRIBUTE),
        "name",
        parent_key="internal_name",
        gate=Gate(_OFF, "rule"),
        discards_id=True,
        elevated=True,
    ),
    Table(
        ACL_ROLE,
        (),
        _to(sys_security_acl=ACL, sys_user_role=ROLE),
        ACL,
        made=True,
        cascades=True,
        exclusive=True,
        discards_id=True,
        elevated=True,
    ),
    Table(
        SKILL_METADATA,
        ("name", "description", "internal_name", "document_table"),
        _to(document_id=AGENT),
        "document_id",
    ),
    Table(
        SKILL,
        ("skill_table", "skill_name", "skill_description"),
        _to(skill_document=SKILL_METADATA),
        "skill_document",
    ),
    Table(ASSISTANT_SKILL, (), _to(skill_id=SKILL, context_profile=ASSISTANT), "skill_id", exclusive=True),
    Table(
        PROMOTED_SKILL,
        ("context_profile",),
        _to(skill_id=SKILL),
        "skill_id",
        optional=True,
        foreign=True,
    ),
    Table("sys_gen_ai_skill_config", (), _to(skill_id=SKILL), "skill_id", optional=True, foreign=True),
    Table(SCOPE_MAPPING, (), _to(oauth_entity=ENTITY, auth_scope=AUTH_SCOPE), "oauth_entity"),
    Table(
        TOKEN_PROFILE,
        ("name", "active", "type"),
        _to(oauth_entity=ENTITY),
        "oauth_entity",
        base="inbound_auth_profile",
    ),
    Table(KEY_PROFILE, ("name", "active"), _to(auth_parameter=KEY_PARAMETER), base="inbound_auth_profile"),
    Table(
        POLICY_MAPPING,
        (),
        {"inbound_auth_profile": (TOKEN_PROFILE, KEY_PROFILE), "api_access_policy": (POLICY,)},
        "inbound_auth_profile",
    ),
    Table(API_KEY, ("name", "active"), _to(user=USER), secrets=("token",)),
    Table(PROPERTY, ("name", "value"), compare={"value": lambda text: text.strip().lower()}, foreign=True),
    Table(CHAT_CHANNEL, ("name", "synchronous"), foreign=True),
    Table(USER, ("user_name", "active", "locked_out"), foreign=True),
    Table(USER_ROLE, ("user", "role"), optional=True, foreign=True),
    Table(KEY_PARAMETER, ("parameter_name", "type"), foreign=True),
    # Some roles, such as security_admin, are hidden even from an admin.
    Table(ROLE, ("name",), optional=True, foreign=True),
    *_named(FLOW, PROTOCOL, STRATEGY, ACL_TYPE, ACL_ATTRIBUTE, ASSISTANT, AUTH_SCOPE, POLICY),
]

WRITTEN = tuple(
    table.name for table in _TABLES if not table.foreign or table.name in (PROPERTY, CHAT_CHANNEL)
)


def model(
    dictionary: Dictionary, kinds: Mapping[str, Iterable[str]], roots: Mapping[str, Iterable[str]]
) -> Model:
    """With the two links whose names only the instance's dictionary knows."""
    tables = {table.name: table for table in _TABLES}
    if link := dictionary.link(CALLBACK, ALIAS):
        tables[CALLBACK] = replace(tables[CALLBACK], refs={link: (ALIAS,)}, spawns=link)
    if link := dictionary.link(API_KEY, AUTH_SCOPE):
        tables[API_KEY] = replace(tables[API_KEY], refs={**tables[API_KEY].refs, link: (AUTH_SCOPE,)})
    if dictionary.lacks(CARD_SKILL, "card") or dictionary.lacks(CARD_SKILL, "name"):
        tables[CARD_SKILL] = Table(CARD_SKILL, optional=True)
    return Model(
        tables.values(), kinds, roots, (EXECUTION_PLAN, EXECUTION_TASK, "sn_aia_external_agent_exec_history")
    )
