from a2a_iac.engine.rows import Lookup, Row
from a2a_iac.engine.tables import SECRET, STAMP, WEAK, Parent, Table, plain, to
from a2a_iac.kinds.acl.tables import ROLE_TABLE
from a2a_iac.kinds.credentials.oauth_tables import ENTITY as ENTITY
from a2a_iac.kinds.credentials.oauth_tables import ENTITY_TABLE
from a2a_iac.kit.build import lookup
from a2a_iac.servicenow.dictionary import Dictionary

API_KEY = "api_key"
USER = "sys_user"
USER_ROLE = "sys_user_has_role"
AUTH_SCOPE = "sys_auth_scope"
SCOPE_MAPPING = "oauth_entity_auth_scope_mapping"
POLICY = "sys_api_access_policy"
POLICY_MAPPING = "sys_auth_profile_mapping"
TOKEN_PROFILE = "std_http_auth"
KEY_PROFILE = "http_key_auth"
KEY_PARAMETER = "sys_token_auth_parameter"
_PROFILE = "inbound_auth_profile"

RESTRICTION = "scope_restriction_status"
KEY_HEADER = "x-sn-apikey"
A2A_SCOPE = lookup(AUTH_SCOPE, "auth scope", "a2aauthscope")
A2A_POLICY = lookup(POLICY, "access policy", "AI Agent A2A API Access Policy")
HEADER_PARAMETER = Row(
    KEY_PARAMETER,
    f"{KEY_PARAMETER}:{KEY_HEADER}",
    Lookup(
        ("parameter_name", "type"),
        f'key header "{KEY_HEADER}"',
        hint="API keys need the plugin com.glide.tokenbased_auth.",
    ),
    initial={"parameter_name": KEY_HEADER, "type": "auth_header"},
)

_TABLES = (
    ENTITY_TABLE,
    Table(
        ENTITY,
        {"user": to(USER), "inbound_grant_type": WEAK, RESTRICTION: WEAK, "public_client": WEAK}
        | STAMP
        | plain("sys_created_by"),
    ),
    Table(SCOPE_MAPPING, {ENTITY: to(ENTITY), "auth_scope": to(AUTH_SCOPE)}, Parent(ENTITY)),
    Table(
        TOKEN_PROFILE,
        plain("name", "active", "type") | STAMP | {ENTITY: to(ENTITY)},
        Parent(ENTITY),
        base=_PROFILE,
    ),
    Table(
        KEY_PROFILE, plain("name", "active") | STAMP | {"auth_parameter": to(KEY_PARAMETER)}, base=_PROFILE
    ),
    Table(
        POLICY_MAPPING,
        {_PROFILE: to(TOKEN_PROFILE, KEY_PROFILE), "api_access_policy": to(POLICY)},
        Parent(_PROFILE),
    ),
    Table(USER, plain("user_name", "active", "locked_out"), owner="others"),
    Table(USER_ROLE, plain("user", "role"), owner="others", optional=True),
    ROLE_TABLE,
    Table(KEY_PARAMETER, plain("parameter_name", "type"), owner="others"),
    Table(AUTH_SCOPE, plain("name"), owner="others"),
    Table(POLICY, plain("name"), owner="others"),
)


def tables(dictionary: Dictionary) -> tuple[Table, ...]:
    """No source names the column that holds a key's auth scope, so the dictionary has to."""
    columns = plain("name", "active") | STAMP | {"expires": WEAK, "user": to(USER), "token": SECRET}
    if link := dictionary.link(API_KEY, AUTH_SCOPE):
        columns[link] = to(AUTH_SCOPE)
    return *_TABLES, Table(API_KEY, columns)
