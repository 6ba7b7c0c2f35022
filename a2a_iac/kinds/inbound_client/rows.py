from a2a_iac.engine.rows import Lookup, Own, Ref, Row, SecretColumn, Value
from a2a_iac.kinds.acl.tables import ROLE
from a2a_iac.kinds.credentials.oauth_tables import GRANT
from a2a_iac.kinds.inbound_client import tables as t
from a2a_iac.kinds.inbound_client.reading import accepted_profiles
from a2a_iac.kinds.inbound_client.spec import InboundClient, InboundOAuth
from a2a_iac.kinds.settings.rows import CURRENT
from a2a_iac.kinds.settings.spec import MODE
from a2a_iac.kit.build import Build, flag, lookup, ref

ROLES = ("sn_aia.integration", "rest_service", "snc_platform_rest_api_access")
"""What a caller's user needs."""
_LABELS = {"name": "name", "user": "user", "active": "active", t.RESTRICTION: "only_a2a"}


def user_row(client: InboundClient) -> Row:
    hint = "Create the service account first: a2a-iac makes no users."
    return lookup(t.USER, "user", client.user, column="user_name", hint=hint)


def rows(build: Build[InboundClient]) -> list[Row]:
    client, user = build.entry, user_row(build.entry)
    name = client.name or build.key
    values: dict[str, Value] = {"name": name, "user": ref(user), "active": flag(client.active)}
    if isinstance(client.auth, InboundOAuth):
        found = _oauth_rows(build, client.auth, name, values)
    else:
        found = _key_rows(build, name, values)
    found += [user, t.A2A_SCOPE, t.A2A_POLICY, CURRENT[MODE]]
    for role_name in ROLES:
        role = lookup(ROLE, "role", role_name, optional=True)
        held = {"user": ref(user), "role": ref(role)}
        found += [
            role,
            build.row(f"holds:{role_name}", t.USER_ROLE, Lookup(tuple(held)), initial=held, optional=True),
        ]
    return found


def _oauth_rows(
    build: Build[InboundClient], auth: InboundOAuth, name: str, values: dict[str, Value]
) -> list[Row]:
    entity = Ref(build.id("entity"))
    scope = {t.ENTITY: entity, "auth_scope": ref(t.A2A_SCOPE)}
    # Unlike every other grant column, the inbound one spells this value in the singular.
    grant = {} if build.adopted("entity") else {"inbound_grant_type": "client_credential"}
    profile = build.row(
        "token-profile",
        t.TOKEN_PROFILE,
        Own((t.ENTITY,)),
        {t.ENTITY: entity, "type": "access_token", "active": "true"},
        {"name": build.dictionary.fit(t.TOKEN_PROFILE, "name", f"A2A {name}")},
        switch="active",
    )
    return [
        build.row(
            "entity",
            t.ENTITY,
            Own(("name", "type"), unique={"client_id": auth.client_id}),
            {**values, "type": "client", **grant, **_restriction(build)},
            {"default_grant_type": GRANT},
            _LABELS,
            secret=SecretColumn("client_secret", auth.client_secret.ref, "client_secret", admits=True),
            switch="active",
        ),
        build.row("scope", t.SCOPE_MAPPING, Own(tuple(scope)), scope),
        profile,
        _policy_row(build, profile),
    ]


def _restriction(build: Build[InboundClient]) -> dict[str, str]:
    """Unrestricted, a client may call any API with its user's roles. The platform has two words for that."""
    if build.entry.only_a2a:
        return {t.RESTRICTION: "restricted"}
    held = build.live("entity").get(t.RESTRICTION)
    return {t.RESTRICTION: "unrestricted"} if held in (None, "restricted") else {}


def _key_rows(build: Build[InboundClient], name: str, values: dict[str, Value]) -> list[Row]:
    if link := build.dictionary.link(t.API_KEY, t.AUTH_SCOPE):
        values = values | {link: ref(t.A2A_SCOPE)}
    key = build.row("key", t.API_KEY, Own(("name",)), values, labels=_LABELS, switch="active")
    # Nothing links a key to a profile, so an adopted key goes on using the one it has.
    if build.adopted("key") and any(
        profile["sys_id"] != build.id("key-profile")
        for profile in accepted_profiles(build.snapshot, t.KEY_PROFILE)
    ):
        return [key]
    profile = build.row(
        "key-profile",
        t.KEY_PROFILE,
        Own(("name",)),
        {"auth_parameter": ref(t.HEADER_PARAMETER), "active": "true"},
        {"name": build.dictionary.fit(t.KEY_PROFILE, "name", f"A2A {name}")},
        switch="active",
    )
    return [key, t.HEADER_PARAMETER, profile, _policy_row(build, profile)]


def _policy_row(build: Build[InboundClient], profile: Row) -> Row:
    values = {"inbound_auth_profile": ref(profile), "api_access_policy": ref(t.A2A_POLICY)}
    return build.row(f"policy:{profile.table}", t.POLICY_MAPPING, Own(tuple(values)), values)
