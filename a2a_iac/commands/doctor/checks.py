"""The checks that write nothing."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from a2a_iac.commands.doctor.write_test import write_test
from a2a_iac.commands.instance import Instance
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.tables import Table
from a2a_iac.findings import Refusal
from a2a_iac.kinds import KINDS, tables
from a2a_iac.kit.doctor import Check, Result
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Query

_ROLES = ("admin", "sn_aia.admin")


@dataclass(frozen=True)
class Diagnosis:
    checks: list[Check]
    schema: dict[str, dict[str, object]]

    def passed(self, name: str) -> bool:
        return any(check.name == name and check.result == "ok" for check in self.checks)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def diagnose(instance: Instance) -> Diagnosis:
    found = Diagnosis(list(_examine(instance)), {})
    return replace(found, schema=_schema(instance.dictionary)) if found.passed("sign-in") else found


def with_write_test(instance: Instance, found: Diagnosis) -> Diagnosis:
    return replace(found, checks=[*found.checks, *write_test(instance, elevated=found.passed("elevation"))])


def _examine(instance: Instance) -> Iterator[Check]:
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
    live = Snapshot(client, tables(instance.dictionary), "")
    yield from live.settle(lambda: [check for kind in KINDS.values() for check in kind.doctor(live)])
    yield from _tables(client, instance.dictionary)


def _release(client: Client) -> Iterator[Check]:
    builds, apps, scopes = client.read(
        [
            Query("sys_properties", "name", ("glide.war", "glide.buildtag"), ("value",)),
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
        [
            Query("sys_user_has_role", "user", (user,) if user else (), ("role",)),
            Query("sys_user_role", "name", _ROLES, ()),
        ]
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


def _tables(client: Client, dictionary: Dictionary) -> Iterator[Check]:
    yield Check("dictionary", "warning" if dictionary.gap else "ok", dictionary.gap or "readable")
    known = tables(dictionary)
    essential = {PREFERENCES}.union(*(known.kinds[name] for name, kind in KINDS.items() if kind.essential))
    checked = [*known.values(), Table(PREFERENCES)]
    answers = client.read([Query(table.name, "sys_id", ("0" * 32,), ("sys_id",)) for table in checked])
    for table, answer in zip(checked, answers, strict=True):
        columns = table.columns
        missing = [column for column in columns if dictionary.lacks(table.name, column)]
        needed = not table.optional and table.name in essential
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


def _schema(dictionary: Dictionary) -> dict[str, dict[str, object]]:
    """The stock columns of each table, for a bug report. Custom ones are the customer's own business."""
    return {
        table: {
            name: {"type": c.type, "length": c.length, "reference": c.reference, "choices": sorted(c.choices)}
            for name, c in columns.items()
            if not name.startswith(("u_", "x_"))
        }
        for table, columns in dictionary.tables.items()
    }
