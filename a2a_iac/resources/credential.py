"""The credential behind a connection, for an alias or a callback."""

from typing import Any

from a2a_iac.engine.rows import Ref, Row, SecretColumn
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.manifest.models import ApiKeyAuth, Auth, OAuthAuth
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import KEEP, Build
from a2a_iac.servicenow.calls import Record

TABLES = (t.KEY_CREDENTIAL, t.OAUTH_CREDENTIAL, t.PROFILE, t.ENTITY, t.SCOPE, t.PROFILE_SCOPE)
GRANT = "client_credentials"
_USUAL = {"applies_to": "all", "order": "100", "application": "global"}
_OAUTH_COLUMNS = ("token_url", "client_id")


def rows(build: Build, auth: Auth, name: str, connection: str, part: str = "") -> list[Row]:
    """The credential's own row comes first. `part` is added to the name of each row's part."""
    via = Ref(connection, "credential")
    if isinstance(auth, ApiKeyAuth):
        label = build.dictionary.fit(t.KEY_CREDENTIAL, "name", name)
        return [
            Row(
                t.KEY_CREDENTIAL,
                build.id(f"key{part}"),
                ("name",),
                {"api_key_header_name": auth.header, "active": "true"},
                {"name": label, "type": "api_key", "classification": "api_key", **_USUAL},
                secret=SecretColumn("api_key", auth.key.ref, "key", auth.scheme),
                via=via,
            )
        ]
    return _oauth_rows(build, auth, name, via, part) if isinstance(auth, OAuthAuth) else []


def _oauth_rows(build: Build, auth: OAuthAuth, name: str, via: Ref, part: str) -> list[Row]:
    credential, profile, entity = (build.id(f"{role}{part}") for role in ("oauth", "profile", "entity"))
    fit = build.dictionary.fit
    found = [
        Row(
            t.OAUTH_CREDENTIAL,
            credential,
            ("name",),
            {"oauth_entity_profile": Ref(profile), "active": "true"},
            {
                "name": fit(t.OAUTH_CREDENTIAL, "name", name),
                "type": "oauth_2_0",
                "integration_type": "system",
                **_USUAL,
            },
            via=via,
        ),
        Row(
            t.PROFILE,
            profile,
            ("oauth_entity", "default"),
            {"grant_type": GRANT},
            {
                "oauth_entity": Ref(entity),
                "default": "true",
                "name": fit(t.PROFILE, "name", f"{name} default_profile"),
            },
            origin="platform",
            via=Ref(credential, "oauth_entity_profile"),
        ),
        Row(
            t.ENTITY,
            entity,
            ("name",),
            {
                "type": "oauth_provider",
                "active": "true",
                **{column: getattr(auth, column) for column in _OAUTH_COLUMNS},
            },
            {
                "name": fit(t.ENTITY, "name", name),
                "default_grant_type": GRANT,
                "send_client_credentials_as": "request_body_parameter",
            },
            secret=SecretColumn("client_secret", auth.client_secret.ref, "client_secret"),
            via=Ref(profile, "oauth_entity"),
        ),
    ]
    for text in dict.fromkeys(auth.scopes):
        scope = build.id(f"scope:{text}{part}")
        found += [
            Row(
                t.SCOPE,
                scope,
                ("oauth_entity", "oauth_entity_scope"),
                {"oauth_entity": Ref(entity), "oauth_entity_scope": text},
                {"name": fit(t.SCOPE, "name", text)},
            ),
            # The platform does not link a scope to the profile, and without the link no token comes.
            Row(
                t.PROFILE_SCOPE,
                build.id(f"profile-scope:{text}{part}"),
                ("oauth_entity_profile", "oauth_entity_scope"),
                {"oauth_entity_profile": Ref(profile), "oauth_entity_scope": Ref(scope)},
            ),
        ]
    return found


def read(live: Snapshot, connection: Record | None) -> dict[str, Any]:
    """The `auth` of an entry. A credential that the manifests cannot express reads as the type "other"."""
    sys_id = connection.get("credential") if connection else None
    if not sys_id:
        return {"type": "none"}
    key, oauth = live.get(t.KEY_CREDENTIAL, sys_id), live.get(t.OAUTH_CREDENTIAL, sys_id)
    if key:
        return {"type": "api_key", "header": key.get("api_key_header_name", ""), "key": KEEP}
    profile = live.follow(t.OAUTH_CREDENTIAL, oauth, "oauth_entity_profile")
    entity = live.follow(t.PROFILE, profile, "oauth_entity")
    if not (profile and entity and profile.get("grant_type") == GRANT):
        return {"type": "other"}
    links = live.find(t.PROFILE_SCOPE, "oauth_entity_profile", profile["sys_id"])
    scopes = [live.follow(t.PROFILE_SCOPE, link, "oauth_entity_scope") for link in links]
    return {
        "type": "oauth",
        **{column: entity.get(column, "") for column in _OAUTH_COLUMNS},
        "client_secret": KEEP,
        "scopes": sorted(scope.get("oauth_entity_scope", "") for scope in scopes if scope),
    }
