"""Check an instance against all that a2a-iac relies on. No check reports a secret or a user's record."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from a2a_iac.engine.ids import stack_prefix
from a2a_iac.engine.model import Table
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.findings import Refusal
from a2a_iac.operations.instance import Instance
from a2a_iac.resources import acl, agent, inbound_client, provider, settings
from a2a_iac.resources import tables as t
from a2a_iac.resources.desired import KINDS, model
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Query

Result = Literal["ok", "warning", "error"]
_INBOUND = {*KINDS["inbound_client"].tables, t.AUTH_SCOPE, t.POLICY, t.KEY_PARAMETER, t.USER} - {t.ENTITY}
_STOCK = (
    provider.PROTOCOL,
    provider.CARD_SUBFLOW,
    agent.SEND_SUBFLOW,
    agent.STRATEGY,
    acl.TYPE,
    acl.AUTHENTICATED,
)
_ROLES = ("admin", "sn_aia.admin")


@dataclass(frozen=True)
class Check:
    name: str
    result: Result
    detail: str


def examine(instance: Instance) -> Iterator[Check]:
    client = instance.client
    names = [
        name
        for name in ("HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")
        if os.environ.get(name) or os.environ.get(name.lower())
    ]
    yield Check("network", "ok", f"using {', '.join(names)}" if names else "no proxy, default certificates")
    try:
        release = list(_release(client))
    except Refusal as refusal:
        yield Check("sign-in", "error", str(refusal).replace(client.url, "the instance"))
        return
    auth = instance.target.environment.auth
    yield Check("sign-in", "ok", auth.type if auth else "embedded sandbox")
    yield from release
    yield Check(
        "batch",
        "ok" if client.wire.batching else "warning",
        "available" if client.wire.batching else "off: every call goes alone, which is slower",
    )
    yield _roles(client)
    yield _elevation(instance)
    yield from _settings_and_stock(instance)
    yield from _tables(client, instance.dictionary)


def _release(client: Client) -> Iterator[Check]:
    builds, apps, scopes = client.read(
        [
            Query(t.PROPERTY, "name", ("glide.war", "glide.buildtag"), ("value",)),
            Query("sys_store_app", "scope", ("sn_aia",), ("version",)),
            Query("sys_scope", "scope", ("sn_aia",), ("version",)),
        ]
    )
    build = next((record["value"] for record in builds.records if record.get("value")), "")
    yield Check(
        "release", "ok" if build else "warning", build or "not readable; Zurich patch 4 or later is needed"
    )
    version = next(
        (record["version"] for record in (*apps.records, *scopes.records) if record.get("version")), ""
    )
    major = version.partition(".")[0]
    result: Result = "warning" if not major.isdecimal() else "ok" if int(major) >= 6 else "error"
    yield Check(
        "plugin",
        result,
        f"sn_aia {version or 'not readable'}" + ("" if result == "ok" else "; 6.0 or later is needed"),
    )


def _roles(client: Client) -> Check:
    user = client.user().get("user_sys_id", "")
    held, known = client.read(
        [Query(t.USER_ROLE, "user", (user,) if user else (), ("role",)), Query(t.ROLE, "name", _ROLES, ())]
    )
    if not user or not (held.records and known.records):
        return Check("roles", "warning", "not readable; the account needs admin")
    roles = sorted(
        role["name"]
        for role in known.records
        if any(link.get("role") == role["sys_id"] for link in held.records)
    )
    return (
        Check("roles", "ok", ", ".join(roles))
        if "admin" in roles
        else Check("roles", "warning", "no admin role, which creating an alias needs")
    )


def _elevation(instance: Instance) -> Check:
    if not instance.can_elevate:
        return Check("elevation", "warning", "not configured: ACLs go through an update set")
    try:
        instance.elevate()
    except Refusal as refusal:
        return Check("elevation", "error", str(refusal))
    return Check("elevation", "ok", "security_admin can be elevated")


def _settings_and_stock(instance: Instance) -> Iterator[Check]:
    live = Snapshot(instance.client, model(instance.dictionary), stack_prefix(""))
    stock = (*_STOCK, inbound_client.SCOPE, inbound_client.POLICY)
    current, found = live.settle(
        lambda: (
            settings.read_all(live),
            [
                (live.first(r.table, "name", str(r.initial["name"])), live.get(r.table, r.fallback))
                for r in stock
            ],
        )
    )
    for key in settings.CURRENT:
        value = current.get(key)
        off = key == "external_agents" and not value
        yield Check(
            f"settings.{key}", "warning" if off else "ok", "not set" if value is None else str(value).lower()
        )
    for row, (named, by_id) in zip(stock, found, strict=True):
        result: Result = "ok" if named or by_id else "error" if row in _STOCK else "warning"
        yield Check(
            row.label,
            result,
            "found by name" if named else "found by its usual sys_id" if by_id else "not found",
        )


def _tables(client: Client, dictionary: Dictionary) -> Iterator[Check]:
    yield Check("dictionary", "warning" if dictionary.gap else "ok", dictionary.gap or "readable")
    history = [Table(t.EXECUTION_PLAN, optional=True), Table(t.EXECUTION_TASK, optional=True)]
    tables = [*model(dictionary).values(), Table(PREFERENCES), *history]
    answers = client.read([Query(table.name, "sys_id", ("0" * 32,), ("sys_id",)) for table in tables])
    for table, answer in zip(tables, answers, strict=True):
        columns = dict.fromkeys((*table.columns, *table.refs, *table.secrets, *table.weak))
        missing = [column for column in columns if dictionary.lacks(table.name, column)]
        needed = not table.optional and table.name not in _INBOUND
        if answer.gap:
            yield Check(
                table.name,
                "error" if needed else "warning",
                "no such table" if answer.no_table else answer.gap,
            )
        elif missing:
            fatal = needed and not set(missing) <= set(table.weak)
            yield Check(table.name, "error" if fatal else "warning", f"no column {', '.join(missing)}")
        else:
            yield Check(
                table.name,
                "ok",
                "readable" + (f", {len(columns)} columns found" if table.name in dictionary.tables else ""),
            )


def schema(dictionary: Dictionary) -> dict[str, dict[str, object]]:
    """The stock columns of each table, for a bug report. Custom ones are the customer's own business."""
    return {
        table: {
            name: {"type": c.type, "length": c.length, "reference": c.reference, "choices": sorted(c.choices)}
            for name, c in columns.items()
            if not name.startswith(("u_", "x_"))
        }
        for table, columns in dictionary.tables.items()
    }
