"""A caller of the instance's A2A API: its OAuth client or key, and its way through the access policy."""

from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.rows import Ref, Row, SecretColumn, Value
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.findings import Finding, warning
from a2a_iac.manifest.models import InboundClient, InboundOAuth
from a2a_iac.resources import credential, settings
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import KEEP, Build, Kind, View, lookup, ref
from a2a_iac.servicenow.calls import Record

KEY_HEADER = "x-sn-apikey"
SCOPE = lookup(t.AUTH_SCOPE, "auth scope", "a2aauthscope")
POLICY = lookup(t.POLICY, "access policy", "AI Agent A2A API Access Policy")
_PARAMETER = Row(
    t.KEY_PARAMETER,
    f"{t.KEY_PARAMETER}:{KEY_HEADER}",
    ("parameter_name", "type"),
    initial={"parameter_name": KEY_HEADER, "type": "auth_header"},
    origin="lookup",
    label=f'key header "{KEY_HEADER}"',
    hint="API keys need the plugin com.glide.tokenbased_auth.",
)
_ROLES = ("sn_aia.integration", "rest_service", "snc_platform_rest_api_access")


def _user(client: InboundClient) -> Row:
    hint = "Create the service account first: a2a-iac makes no users."
    return lookup(t.USER, "user", client.user, column="user_name", hint=hint)


def rows(build: Build, client: InboundClient) -> list[Row]:
    name, user = client.name or build.key, _user(client)
    found = (
        _oauth_rows(build, client.auth, name, user)
        if isinstance(client.auth, InboundOAuth)
        else _key_rows(build, name, user)
    )
    for profile in [row for row in found if row.table in (t.TOKEN_PROFILE, t.KEY_PROFILE)]:
        values = {"inbound_auth_profile": ref(profile), "api_access_policy": ref(POLICY)}
        found.append(Row(t.POLICY_MAPPING, build.id(f"policy:{profile.table}"), tuple(values), values))
    found += [user, SCOPE, POLICY, settings.CURRENT[settings.MODE]]
    for role in (lookup(t.ROLE, "role", role, optional=True) for role in _ROLES):
        held = {"user": ref(user), "role": ref(role)}
        part = build.id(f"holds:{role.initial['name']}")
        found += [role, Row(t.USER_ROLE, part, tuple(held), initial=held, origin="lookup", optional=True)]
    return found


def _oauth_rows(build: Build, auth: InboundOAuth, name: str, user: Row) -> list[Row]:
    entity = build.id("entity")
    scope: dict[str, Value] = {"oauth_entity": Ref(entity), "auth_scope": ref(SCOPE)}
    # Unlike every other grant column, the inbound one spells this value in the singular.
    grant = {} if build.adopted("entity") else {"inbound_grant_type": "client_credential"}
    return [
        Row(
            t.ENTITY,
            entity,
            ("name", "type"),
            {
                "name": name,
                "type": "client",
                "client_id": auth.client_id,
                "user": ref(user),
                "active": "true",
                **grant,
            },
            {"default_grant_type": credential.GRANT},
            secret=SecretColumn("client_secret", auth.client_secret.ref, "client_secret"),
            unique={"client_id": auth.client_id},
        ),
        Row(t.SCOPE_MAPPING, build.id("scope"), tuple(scope), scope),
        Row(
            t.TOKEN_PROFILE,
            build.id("token-profile"),
            ("oauth_entity",),
            {"oauth_entity": Ref(entity), "type": "access_token", "active": "true"},
            {"name": build.dictionary.fit(t.TOKEN_PROFILE, "name", f"A2A {name}")},
        ),
    ]


def _key_rows(build: Build, name: str, user: Row) -> list[Row]:
    link = build.dictionary.link(t.API_KEY, t.AUTH_SCOPE)
    values: dict[str, Value] = {"name": name, "user": ref(user), "active": "true"}
    key = Row(t.API_KEY, build.id("key"), ("name",), values | ({link: ref(SCOPE)} if link else {}))
    # Nothing links a key to a profile, so an adopted key goes on using the one it has.
    mapped = (
        [
            profile
            for profile in _mapped(build.survey.live, t.KEY_PROFILE)
            if profile["sys_id"] != build.id("key-profile")
        ]
        if build.adopted("key")
        else []
    )
    if mapped:
        return [key]
    profile: dict[str, Value] = {"auth_parameter": ref(_PARAMETER), "active": "true"}
    label = build.dictionary.fit(t.KEY_PROFILE, "name", f"A2A {name}")
    return [key, _PARAMETER, Row(t.KEY_PROFILE, build.id("key-profile"), ("name",), profile, {"name": label})]


def _mapped(live: Snapshot, table: str) -> list[Record]:
    """The profiles in this table that the A2A policy accepts."""
    policy = live.first(t.POLICY, "name", str(POLICY.initial["name"])) or {}
    mappings = live.find(t.POLICY_MAPPING, "api_access_policy", policy.get("sys_id"))
    return list(filter(None, [live.get(table, mapping.get("inbound_auth_profile")) for mapping in mappings]))


def roots(live: Snapshot) -> list[Record]:
    """The clients and keys that can call the A2A API on this instance."""
    entities = [
        live.follow(t.TOKEN_PROFILE, profile, "oauth_entity") for profile in _mapped(live, t.TOKEN_PROFILE)
    ]
    found = [entity for entity in entities if entity and entity.get("user")]
    scope = live.first(t.AUTH_SCOPE, "name", str(SCOPE.initial["name"])) or {}
    links = [column for column, targets in live.model[t.API_KEY].refs.items() if t.AUTH_SCOPE in targets]
    return found + [key for link in links for key in live.find(t.API_KEY, link, scope.get("sys_id"))]


def read(view: View, record: Record) -> dict[str, Any]:
    oauth = {"type": "oauth", "client_id": record.get("client_id"), "client_secret": KEEP}
    return {
        "name": record.get("name"),
        "user": (view.live.get(t.USER, record.get("user")) or {}).get("user_name"),
        "auth": oauth if "client_id" in record else {"type": "api_key"},
    }


def check(build: Build, client: InboundClient) -> Iterator[Finding]:
    user = build.survey.bound.get(_user(client).id)
    lacking = [role for role in _ROLES if not build.live(f"holds:{role}")]
    if user and t.USER_ROLE in build.survey.live.gaps:
        yield warning(
            "role-missing", f'the roles of "{client.user}" cannot be read.', f"It needs {', '.join(_ROLES)}."
        )
    elif user and lacking:
        message = f'the user "{client.user}" lacks {", ".join(lacking)}, so its calls will be refused.'
        yield warning("role-missing", message, "Have an administrator grant that: a2a-iac grants no roles.")
    if user and (user.get("active") == "false" or user.get("locked_out") == "true"):
        yield warning(
            "role-missing", f'the user "{client.user}" is inactive or locked out.', "Restore the account."
        )
    if not client.callback and settings.expected(build, settings.MODE) == "async":
        message = (
            "the instance's A2A channel is asynchronous, "
            "so it refuses a caller that has no registered callback."
        )
        yield warning(
            "async-no-callback", message, "Add `callback`, or set `settings: {communication_mode: sync}`."
        )
    if not isinstance(client.auth, InboundOAuth) and not build.live("key"):
        message = "the instance generates this client's key, and a2a-iac never reads it."
        hint = (
            f'After apply, copy the token of "{client.name or build.key}" '
            f"from the {t.API_KEY} table (REST API Key)."
        )
        if not build.dictionary.link(t.API_KEY, t.AUTH_SCOPE):
            hint += " Set its auth scope to a2aauthscope there too: the dictionary does not show that column."
        yield warning("key-generated", message, hint)


KIND = Kind(
    "inbound_client",
    (t.ENTITY, t.API_KEY, t.SCOPE_MAPPING, t.TOKEN_PROFILE, t.KEY_PROFILE, t.POLICY_MAPPING),
    rows,
    read,
    check,
    root_count=2,
)
