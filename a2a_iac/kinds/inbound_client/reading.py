from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.inbound_client import tables as t
from a2a_iac.kinds.inbound_client.spec import InboundClient, InboundKey, InboundOAuth
from a2a_iac.kit.access import OUTSIDE, Access, Grant
from a2a_iac.kit.build import name_of
from a2a_iac.kit.reading import Reading, View
from a2a_iac.kit.spec import KEEP
from a2a_iac.servicenow.calls import Record


def accepted_profiles(live: Snapshot, table: str) -> list[Record]:
    """The profiles in this table that the A2A policy accepts."""
    policy = live.first(t.POLICY, "name", name_of(t.A2A_POLICY)) or {}
    mappings = live.find(t.POLICY_MAPPING, "api_access_policy", policy.get("sys_id"))
    return list(filter(None, [live.get(table, mapping.get("inbound_auth_profile")) for mapping in mappings]))


def table_of(live: Snapshot, record: Record) -> str:
    return t.ENTITY if live.held(t.ENTITY, record["sys_id"]) else t.API_KEY


def _scope_id(live: Snapshot) -> str | None:
    return (live.first(t.AUTH_SCOPE, "name", name_of(t.A2A_SCOPE)) or {}).get("sys_id")


def _scope_columns(live: Snapshot) -> list[str]:
    return [column for column, targets in live.tables[t.API_KEY].refs.items() if t.AUTH_SCOPE in targets]


def find_all(live: Snapshot) -> list[Record]:
    """The clients and keys that can call the A2A API on this instance."""
    profiles = accepted_profiles(live, t.TOKEN_PROFILE)
    entities = [live.follow(t.TOKEN_PROFILE, profile, t.ENTITY) for profile in profiles]
    # A client that has the scope and no profile has been reported to work.
    scoped = live.find(t.SCOPE_MAPPING, "auth_scope", _scope_id(live))
    entities += [live.follow(t.SCOPE_MAPPING, mapping, t.ENTITY) for mapping in scoped]
    keys = [key for column in _scope_columns(live) for key in live.find(t.API_KEY, column, _scope_id(live))]
    return [*{entity["sys_id"]: entity for entity in entities if entity}.values(), *keys]


def _user_name(live: Snapshot, record: Record) -> str | None:
    return (live.get(t.USER, record.get("user")) or {}).get("user_name")


def read(view: View, record: Record) -> Reading[InboundClient]:
    auth: InboundOAuth | InboundKey
    if table_of(view.live, record) == t.ENTITY:
        records = {"entity": record}
        auth = view.read(InboundOAuth, records, type="oauth", client_secret=KEEP)
    else:
        records, auth = {"key": record}, InboundKey.model_construct(type="api_key")
    entry = view.read(
        InboundClient,
        records,
        name=record.get("name"),
        user=_user_name(view.live, record),
        auth=auth,
        active=record.get("active") == "true",
        only_a2a=not _unrestricted(record),
    )
    return Reading(entry, records, {}, gaps=_gaps(record))


def _gaps(record: Record) -> tuple[str, ...]:
    if record.get("inbound_grant_type") == "authz_code":
        return ("people sign in through it, and an entry describes only a client that acts as one user",)
    return () if record.get("user") else ("it has no user to act as",)


def admits(live: Snapshot, record: Record) -> Access:
    """A call needs each of several rows, so putting any of them back can let the caller in again."""
    user = _user_name(live, record) or "no user"
    if table_of(live, record) == t.ENTITY:
        profiles = [
            p for p in accepted_profiles(live, t.TOKEN_PROFILE) if p.get(t.ENTITY) == record["sys_id"]
        ]
        scopes = [link.get("auth_scope") for link in live.find(t.SCOPE_MAPPING, t.ENTITY, record["sys_id"])]
    else:
        profiles = accepted_profiles(live, t.KEY_PROFILE)
        scopes = [record.get(column) for column in _scope_columns(live)]
    in_place = {
        "identity": (
            user,
            *(record.get(column, "") for column in ("client_id", "type", "inbound_grant_type")),
        ),
        "scope": _scope_id(live) in scopes,
        "profile": any(_accepts_callers(profile) for profile in profiles),
    }
    news = f"an outside caller acts as {user}"
    grants = tuple(
        Grant((*OUTSIDE, name, str(value)), news=news) for name, value in in_place.items() if value
    )
    grants += (Grant((*OUTSIDE, "until"), record.get("expires", ""), news),)
    if _unrestricted(record):
        grants += (Grant((*OUTSIDE, "any API"), news=f"it may call any API with the roles of {user}"),)
    if record.get("public_client") == "true":
        grants += (Grant((*OUTSIDE, "no secret"), news="it becomes a public client, which needs no secret"),)
    return Access(f"an outside caller as {user}", grants, record.get("active") == "true")


def _unrestricted(record: Record) -> bool:
    return record.get(t.RESTRICTION, "restricted") != "restricted"


def _accepts_callers(profile: Record) -> bool:
    return profile.get("active") == "true" and bool(
        profile.get("auth_parameter") or profile.get("type") == "access_token"
    )
