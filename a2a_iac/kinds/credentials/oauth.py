"""OAuth 2.0: the instance trades a client's secret for a token, and sends that."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from a2a_iac.cards.credential import Credential, TokenRequest
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.rows import Generated, Own, Ref, Row, SecretColumn
from a2a_iac.engine.tables import DESTINATION, PLAIN, SECRET, WEAK, Parent, Table, plain, to
from a2a_iac.kinds.credentials.credential_type import BASE, BASE_COLUMNS, USUAL, CredentialType
from a2a_iac.kit.build import Build
from a2a_iac.kit.markers import Called, Column
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import KEEP, Model, Secret
from a2a_iac.kit.values import Many, Name, Url
from a2a_iac.servicenow.calls import Record

CREDENTIAL = "oauth_2_0_credentials"
ENTITY = "oauth_entity"
PROFILE = "oauth_entity_profile"
SCOPE = "oauth_entity_scope"
PROFILE_SCOPE = "oauth_entity_profile_scope"
GRANT = "client_credentials"

ENTITY_TABLE = Table(
    ENTITY,
    plain("name", "type", "active", "client_id", "default_grant_type")
    | {"token_url": DESTINATION, "client_secret": SECRET, "send_client_credentials_as": WEAK},
)
_TABLES = (
    Table(CREDENTIAL, BASE_COLUMNS | {PROFILE: to(PROFILE), "integration_type": WEAK}, base=BASE),
    ENTITY_TABLE,
    Table(PROFILE, plain("default", "grant_type") | {ENTITY: to(ENTITY)}, Parent(ENTITY, generates=True)),
    Table(SCOPE, {SCOPE: PLAIN, ENTITY: to(ENTITY)}, Parent(ENTITY)),
    Table(PROFILE_SCOPE, {PROFILE: to(PROFILE), SCOPE: to(SCOPE)}, Parent(PROFILE, exclusive=True)),
)


class OAuthAuth(Model):
    """OAuth 2.0 client credentials."""

    type: Literal["oauth"] = Field(description="The kind of credential.")
    token_url: Annotated[Url, Column("entity", "token_url"), Called("the token URL")] = Field(
        description="Where the instance gets its tokens."
    )
    client_id: Annotated[Name, Column("entity", "client_id")] = Field(description="The client's id.")
    client_secret: Secret = Field(description="The client's secret.")
    scopes: Many[Name] = Field([], description="The scopes to ask for.")


def _rows(build: Build[Any], auth: OAuthAuth, name: str, via: Ref) -> list[Row]:
    profile, entity, fit = Ref(build.id("profile")), Ref(build.id("entity")), build.dictionary.fit
    found = [
        build.row(
            "oauth",
            CREDENTIAL,
            Own(("name",), via),
            {PROFILE: profile, "active": "true"},
            {
                "name": fit(CREDENTIAL, "name", name),
                "type": "oauth_2_0",
                "integration_type": "system",
                **USUAL,
            },
        ),
        build.row(
            "profile",
            PROFILE,
            Generated((ENTITY, "default"), Ref(build.id("oauth"), PROFILE)),
            {"grant_type": GRANT},
            {ENTITY: entity, "default": "true", "name": fit(PROFILE, "name", f"{name} default_profile")},
        ),
        build.row(
            "entity",
            ENTITY,
            Own(("name",), Ref(profile.id, ENTITY)),
            {"type": "oauth_provider", "active": "true"},
            {
                "name": fit(ENTITY, "name", name),
                "default_grant_type": GRANT,
                "send_client_credentials_as": "request_body_parameter",
            },
            secret=SecretColumn("client_secret", auth.client_secret.ref, "client_secret"),
        ),
    ]
    for text in dict.fromkeys(auth.scopes):
        label = {"name": fit(SCOPE, "name", text)}
        scope = build.row(f"scope:{text}", SCOPE, Own((ENTITY, SCOPE)), {ENTITY: entity, SCOPE: text}, label)
        # The platform does not link a scope to the profile, and without the link no token comes.
        link = {PROFILE: profile, SCOPE: Ref(scope.id)}
        found += [scope, build.row(f"profile-scope:{text}", PROFILE_SCOPE, Own((PROFILE, SCOPE)), link)]
    return found


def _read(view: View, record: Record) -> tuple[OAuthAuth, dict[str, Record]] | None:
    profile = view.live.follow(CREDENTIAL, record, PROFILE)
    entity = view.live.follow(PROFILE, profile, ENTITY)
    if not (profile and entity and profile.get("grant_type") == GRANT):
        return None
    links = view.live.find(PROFILE_SCOPE, PROFILE, profile["sys_id"])
    linked = [view.live.follow(PROFILE_SCOPE, link, SCOPE) for link in links]
    scopes = sorted(scope.get(SCOPE, "") for scope in linked if scope)
    records = {"oauth": record, "profile": profile, "entity": entity}
    return view.read(OAuthAuth, records, type="oauth", client_secret=KEEP, scopes=scopes), records


def _sends(auth: OAuthAuth, root: Path) -> Credential:
    request = TokenRequest(auth.token_url, auth.client_id, tuple(auth.scopes))
    return Credential("Authorization", "Bearer", auth.client_secret.ref.read(root), request)


def _meets(scheme: Scheme, secret: dict[str, str]) -> dict[str, Any] | None:
    if not scheme.token_url:
        return None
    auth = {
        "type": "oauth",
        "token_url": scheme.token_url,
        "client_id": "servicenow",
        "client_secret": secret,
    }
    return auth | ({"scopes": list(scheme.scopes)} if scheme.scopes else {})


TYPE = CredentialType(spec=OAuthAuth, tables=_TABLES, rows=_rows, read=_read, sends=_sends, meets=_meets)
