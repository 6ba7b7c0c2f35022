"""The tables behind an OAuth credential, and how they spell each choice."""

from a2a_iac.engine.tables import DESTINATION, PLAIN, SECRET, WEAK, Field, Parent, Table, plain, to
from a2a_iac.kinds.credentials.credential_type import BASE, BASE_COLUMNS
from a2a_iac.servicenow.history import WRITTEN

CREDENTIAL = "oauth_2_0_credentials"
ENTITY = "oauth_entity"
PROFILE = "oauth_entity_profile"
SCOPE = "oauth_entity_scope"
PROFILE_SCOPE = "oauth_entity_profile_scope"
JWT_PROVIDER = "jwt_provider"
SCRIPT = "sys_script_include"
REQUESTOR = "oauth_requestor_profile"
TOKEN = "oauth_credential"

GRANT = "client_credentials"
GRANTS = {
    GRANT: GRANT,
    "jwt_bearer": "urn:ietf:params:oauth:grant-type:jwt-bearer",
    "authorization_code": "authorization_code",
}
CLIENT_AUTH = "send_client_credentials_as"
CLIENT_AUTHS = {
    "body": "request_body_parameter",
    "basic": "basic_authorization_header",
    "private_key_jwt": "private_key_jwt_with_client_id",
}
STOCK_SCRIPT = "3e3a3a11c333210016194ffe5bba8f70"
"""OAuthUtil, which changes nothing in a request."""

URLS = {
    "token_url": "the token URL",
    "auth_url": "the sign-in URL",
    "refresh_token_url": "the refresh URL",
    "revoke_token_url": "the revocation URL",
}
"""Every column of a provider that leads to its issuer, and how a message names it."""

ENTITY_TABLE = Table(
    ENTITY,
    plain("name", "type", "active", "client_id", "default_grant_type", "auth_url", "redirect_url")
    | {
        "token_url": DESTINATION,
        "refresh_token_url": WEAK,
        "revoke_token_url": WEAK,
        "client_secret": SECRET,
        CLIENT_AUTH: Field(meaning=lambda text: text or CLIENT_AUTHS["body"]),
        "oauth_api_script": Field(to=(SCRIPT,), meaning=lambda text: text or STOCK_SCRIPT),
        JWT_PROVIDER: to(JWT_PROVIDER),
    },
)
TABLES = (
    Table(CREDENTIAL, BASE_COLUMNS | {PROFILE: to(PROFILE), "integration_type": WEAK}, base=BASE),
    ENTITY_TABLE,
    Table(
        PROFILE,
        plain("default", "grant_type", WRITTEN) | {ENTITY: to(ENTITY), JWT_PROVIDER: to(JWT_PROVIDER)},
        Parent(ENTITY, generates=True),
    ),
    Table(SCOPE, {SCOPE: PLAIN, ENTITY: to(ENTITY)}, Parent(ENTITY)),
    Table(PROFILE_SCOPE, {PROFILE: to(PROFILE), SCOPE: to(SCOPE)}, Parent(PROFILE, exclusive=True)),
    Table(JWT_PROVIDER, plain("name"), owner="others", optional=True),
    Table(SCRIPT, plain("name"), owner="others", optional=True),
    Table(REQUESTOR, plain("requestor_id"), owner="log", optional=True),
    Table(TOKEN, plain(REQUESTOR, "type", WRITTEN), owner="log", optional=True),
)
