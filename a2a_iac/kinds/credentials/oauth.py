"""OAuth 2.0: the instance gets a token from an issuer, and sends that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from a2a_iac.cards.credential import Credential, TokenRequest
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.plan.schema_check import misfits
from a2a_iac.engine.read.lookups import name_at
from a2a_iac.engine.rows import Generated, Own, Ref, Row, SecretColumn, Value
from a2a_iac.kinds.credentials.credential_type import USUAL, CredentialType
from a2a_iac.kinds.credentials.first_token import follow_up
from a2a_iac.kinds.credentials.oauth_tables import (
    CLIENT_AUTH,
    CLIENT_AUTHS,
    CREDENTIAL,
    ENTITY,
    ENTITY_TABLE,
    GRANT,
    GRANTS,
    JWT_PROVIDER,
    PROFILE,
    PROFILE_SCOPE,
    SCOPE,
    SCRIPT,
    STOCK_SCRIPT,
    TABLES,
)
from a2a_iac.kit.build import Build, lookup, ref
from a2a_iac.kit.left_out import with_defaults
from a2a_iac.kit.markers import Called, Column
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import KEEP, Model, Secret
from a2a_iac.kit.values import Many, Mistake, Name, Text, Url, one_of
from a2a_iac.servicenow.calls import Record
from a2a_iac.urls import SANDBOX_URL, is_url

_SECRET_PARAMS = ("client_secret", "client_assertion", "password", "apikey", "api_key")
_TO_FILL_IN = "https://issuer.example"


class OAuthAuth(Model):
    """OAuth 2.0."""

    type: Literal["oauth"] = Field(description="The kind of credential.")
    token_url: Annotated[Url, Column("entity", "token_url"), Called("the token URL")] = Field(
        description="Where the instance gets its tokens."
    )
    client_id: Annotated[Name, Column("entity", "client_id")] = Field(description="The client's id.")
    client_secret: Secret | None = Field(
        None, description="The client's secret. Required, unless a signed JWT stands in for it."
    )
    scopes: Many[Name] = Field([], description="The scopes to ask for.")
    client_auth: Annotated[
        Annotated[Literal["body", "basic", "private_key_jwt"], one_of(*CLIENT_AUTHS)] | None,
        Column("entity", CLIENT_AUTH, CLIENT_AUTHS, unset="unmanaged"),
    ] = Field(None, description="How the client proves itself to the issuer. Default: `body`.")
    grant: Annotated[
        Literal["client_credentials", "jwt_bearer", "authorization_code"],
        one_of(*GRANTS),
        Column("profile", "grant_type", GRANTS),
    ] = Field("client_credentials", description="How a token is obtained.")
    auth_url: Annotated[
        Url | None, Column("entity", "auth_url", unset="unmanaged"), Called("the sign-in URL")
    ] = Field(None, description="Where a person signs in, for `authorization_code`.")
    jwt_provider: Name | None = Field(
        None, description="An existing JWT provider, which signs for `private_key_jwt` or `jwt_bearer`."
    )
    script: Name | None = Field(None, description="An existing OAuth API script include.")
    params: dict[Name, Text] = Field(
        {}, description="What `script` adds to a token request, so that a2a-iac's checks send it too."
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        keyed, consented = self.client_auth == "private_key_jwt", self.grant == "authorization_code"
        signed = keyed or self.grant == "jwt_bearer"
        signing = "`client_auth: private_key_jwt` or `grant: jwt_bearer`"
        if keyed and self.client_secret:
            raise Mistake("is not used with `private_key_jwt`.", "Remove it.", ("client_secret",))
        if not (signed or self.client_secret):
            raise Mistake("is missing.", "Add it: {env: NAME} or {file: PATH}.", ("client_secret",))
        if signed and not self.jwt_provider:
            raise Mistake(
                "is missing.", "Name the JWT provider that signs on the instance.", ("jwt_provider",)
            )
        if self.jwt_provider and not signed:
            raise Mistake("would not be used.", f"Add {signing}, or remove it.", ("jwt_provider",))
        if consented and not self.auth_url:
            raise Mistake("is missing.", "Add the URL at which a person signs in.", ("auth_url",))
        if self.auth_url and not consented:
            raise Mistake(
                "would not be used.", "Add `grant: authorization_code`, or remove it.", ("auth_url",)
            )
        if self.params and not self.script:
            hint = "Name the script include that adds them as `script`: docs/hosts.md shows one."
            raise Mistake("needs `script`: the instance has no other way to send them.", hint, ("params",))
        if any(name.lower() in _SECRET_PARAMS for name in self.params):
            raise Mistake(
                "cannot hold a secret.", "Remove it, and rotate it if it was committed.", ("params",)
            )
        return self


def _rows(build: Build[Any], auth: OAuthAuth, name: str, via: Ref | None) -> list[Row]:
    profile, entity, fit = Ref(build.id("profile")), Ref(build.id("entity")), build.dictionary.fit
    signer = lookup(JWT_PROVIDER, "JWT provider", auth.jwt_provider) if auth.jwt_provider else None
    script = lookup(SCRIPT, "script include", auth.script) if auth.script else None
    assertion = {JWT_PROVIDER: ref(signer)} if auth.grant == "jwt_bearer" else {}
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
        with_defaults(
            build,
            build.row(
                "profile",
                PROFILE,
                Generated((ENTITY, "default"), Ref(build.id("oauth"), PROFILE)),
                assertion,
                {ENTITY: entity, "default": "true", "name": fit(PROFILE, "name", f"{name} default_profile")},
                {JWT_PROVIDER: "auth.jwt_provider"},
            ),
            {JWT_PROVIDER: ""},
        ),
        _entity(build, auth, name, signer, script),
    ]
    for text in dict.fromkeys(auth.scopes):
        label = {"name": fit(SCOPE, "name", text)}
        scope = build.row(f"scope:{text}", SCOPE, Own((ENTITY, SCOPE)), {ENTITY: entity, SCOPE: text}, label)
        # The platform does not link a scope to the profile, and without the link no token comes.
        link = {PROFILE: profile, SCOPE: Ref(scope.id)}
        found += [scope, build.row(f"profile-scope:{text}", PROFILE_SCOPE, Own((PROFILE, SCOPE)), link)]
    return [*found, *filter(None, (signer, script))]


def _entity(build: Build[Any], auth: OAuthAuth, name: str, signer: Row | None, script: Row | None) -> Row:
    in_body, grant = {CLIENT_AUTH: CLIENT_AUTHS["body"]}, {"default_grant_type": GRANTS[auth.grant]}
    values: dict[str, Value] = {"type": "oauth_provider", "active": "true"}
    if auth.grant != GRANT:
        values |= grant
    if script:
        values["oauth_api_script"] = ref(script)
    if auth.client_auth == "private_key_jwt":
        values[JWT_PROVIDER] = ref(signer)
    if auth.grant == "authorization_code":
        instance = build.context.survey.instance
        values["redirect_url"] = f"{instance if is_url(instance) else SANDBOX_URL}/oauth_redirect.do"
    initial = {"name": build.dictionary.fit(ENTITY, "name", name), **grant}
    # Where the instance does not offer the choice, it sends the secret in the body anyway.
    if not any(misfits(build.dictionary, ENTITY_TABLE, in_body)):
        initial |= in_body
    secret, unused = None, {}
    if auth.client_secret:
        secret = SecretColumn("client_secret", auth.client_secret.ref, "client_secret")
    else:
        unused["client_secret"] = ("token_url", CLIENT_AUTH, "default_grant_type")
    labels = {"oauth_api_script": "auth.script", JWT_PROVIDER: "auth.jwt_provider"}
    source = Own(("name",), Ref(build.id("profile"), ENTITY))
    row = build.row("entity", ENTITY, source, values, initial, labels, secret=secret, unused_secrets=unused)
    empty = dict.fromkeys(("oauth_api_script", JWT_PROVIDER, "auth_url", "redirect_url"), "")
    return with_defaults(build, row, {**empty, **in_body, "default_grant_type": GRANT})


def _read(view: View, record: Record) -> tuple[OAuthAuth, dict[str, Record]] | None:
    live = view.live
    profile = live.follow(CREDENTIAL, record, PROFILE)
    entity = live.follow(PROFILE, profile, ENTITY)
    if not (profile and entity and profile.get("grant_type") in GRANTS.values()):
        return None
    if entity.get(CLIENT_AUTH, "") not in ("", *CLIENT_AUTHS.values()):
        return None
    links = live.find(PROFILE_SCOPE, PROFILE, profile["sys_id"])
    linked = [live.follow(PROFILE_SCOPE, link, SCOPE) for link in links]
    keys: dict[str, Any] = {"scopes": sorted(scope.get(SCOPE, "") for scope in linked if scope)}
    if entity.get(CLIENT_AUTH) == CLIENT_AUTHS["private_key_jwt"]:
        keys["jwt_provider"] = name_at(live, ENTITY, entity, JWT_PROVIDER)
    else:
        keys["client_secret"] = KEEP
    if entity.get(CLIENT_AUTH) == CLIENT_AUTHS["body"]:
        keys["client_auth"] = None
    if profile["grant_type"] == GRANTS["jwt_bearer"]:
        keys["jwt_provider"] = name_at(live, PROFILE, profile, JWT_PROVIDER)
    if profile["grant_type"] != GRANTS["authorization_code"]:
        keys["auth_url"] = None
    if entity.get("oauth_api_script") != STOCK_SCRIPT:
        keys["script"] = name_at(live, ENTITY, entity, "oauth_api_script")
    records = {"oauth": record, "profile": profile, "entity": entity}
    return view.read(OAuthAuth, records, type="oauth", **keys), records


def in_effect(auth: Any, extra: Mapping[str, Mapping[str, str]], held: str) -> Any:
    """Where `client_auth` is left out, `extra` or the record that is there decides it."""
    if not isinstance(auth, OAuthAuth) or auth.client_auth:
        return auth
    stored = extra.get(ENTITY, {}).get(CLIENT_AUTH, held)
    choices = {spelling: choice for choice, spelling in CLIENT_AUTHS.items()}
    return auth.model_copy(update={"client_auth": choices.get(stored)})


def _sends(auth: OAuthAuth, root: Path) -> Credential:
    request = TokenRequest(
        auth.token_url,
        auth.client_id,
        tuple(auth.scopes),
        auth.client_auth or "body",
        auth.grant,
        auth.params,
    )
    secret = auth.client_secret.ref.read(root) if auth.client_secret else None
    return Credential("Authorization", "Bearer", secret, request)


def _meets(scheme: Scheme, secret: dict[str, str]) -> dict[str, Any] | None:
    """A URL that the card does not give is left to fill in: a fixed key would expire."""
    if not scheme.oauth:
        return None
    auth: dict[str, Any] = {
        "type": "oauth",
        "token_url": scheme.token_url or f"{_TO_FILL_IN}/token",
        "client_id": "servicenow",
        "client_secret": secret,
    }
    if scheme.grant == "authorization_code":
        auth |= {"grant": scheme.grant, "auth_url": scheme.auth_url or f"{_TO_FILL_IN}/authorize"}
    return auth | ({"scopes": list(scheme.scopes)} if scheme.scopes else {})


TYPE = CredentialType(
    spec=OAuthAuth, tables=TABLES, rows=_rows, read=_read, sends=_sends, meets=_meets, follow_up=follow_up
)
