"""The checks that write nothing."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from a2a_iac.commands.doctor.tables import NO_TABLE, table_checks
from a2a_iac.commands.doctor.write_test import write_test
from a2a_iac.commands.instance import Instance
from a2a_iac.findings import Refusal
from a2a_iac.kinds import KINDS
from a2a_iac.kit.doctor import WRITE_TEST, Check
from a2a_iac.results import versioned
from a2a_iac.servicenow.capture import capture_findings
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Query
from a2a_iac.servicenow.writing import SCRIPT_WRITER

_ROLES = ("admin", "sn_aia.admin")
_GRANT_ADMIN = f"Give the account the roles {' and '.join(_ROLES)}."
_APPLICATION = "sn_aia"
_INSTALL = "Install Now Assist AI Agents 6.0 or later."


@dataclass(frozen=True)
class Diagnosis:
    checks: list[Check]
    schema: dict[str, dict[str, object]]

    def passed(self, name: str) -> bool:
        return any(check.name == name and check.result == "ok" for check in self.checks)

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def diagnose(instance: Instance) -> Diagnosis:
    found = Diagnosis(_examine(instance), {})
    return replace(found, schema=_schema(instance.dictionary)) if found.passed("sign-in") else found


def with_write_test(instance: Instance, found: Diagnosis) -> Diagnosis:
    tried = write_test(instance, elevated=found.passed("elevation"))
    return replace(found, checks=[*found.checks, *_about(WRITE_TEST, tried)])


def _about(topic: str, checks: Iterable[Check]) -> list[Check]:
    return [replace(check, topic=check.topic or topic) for check in checks]


def _refused(name: str, refusal: Refusal, client: Client) -> Check:
    finding = refusal.findings[0]
    return Check(name, "error", finding.message.replace(client.url, "the instance"), finding.hint)


def _examine(instance: Instance) -> list[Check]:
    client, auth = instance.client, instance.target.environment.auth
    try:
        release = list(_release(client))
    except Refusal as refusal:
        return _about("connection", [_network(), _refused("sign-in", refusal, client)])
    signed_in = Check("sign-in", "ok", auth.type if auth else "embedded sandbox")
    checks = [
        *_about("connection", [_network(), signed_in, _batch(client)]),
        *_about("account", [*_roles(client), _elevation(instance), *_capture(client)]),
        *_about("release", release),
    ]
    try:
        checks += _about("tables", table_checks(client, instance.dictionary))
        live = instance.snapshot(instance.dictionary)
        checks += live.settle(
            lambda: [check for kind in KINDS.values() for check in _about(kind.section, kind.doctor(live))]
        )
    except Refusal as refusal:
        checks += _about("tables", [_refused("reading", refusal, client)])
    return _with_root_cause(checks)


def _with_root_cause(checks: list[Check]) -> list[Check]:
    """An account without rights, or an instance without the application, fails dozens of checks at once."""
    found = [check for check in checks if check.topic == "tables"]
    if sum(check.detail.startswith("HTTP 403") for check in found) > len(found) / 2:
        root = Check("roles", "error", "the account is refused most tables", _GRANT_ADMIN, "account")
    elif any(check.name.startswith(_APPLICATION) for check in found) and all(
        check.detail == NO_TABLE for check in found if check.name.startswith(_APPLICATION)
    ):
        root = Check("plugin", "error", "Now Assist AI Agents is not installed", _INSTALL, "release")
    else:
        return checks
    explained = []
    for check in checks:
        independent = check.topic == "connection" or check.name == "elevation"
        if check.name == root.name:
            explained.append(root)
        elif check.result == "ok" or independent or (root.name == "plugin" and check.topic == "account"):
            explained.append(check)
        else:
            explained.append(replace(check, follows_from=root.name))
    return explained


def _network() -> Check:
    names = [
        name
        for name in ("HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")
        if os.environ.get(name) or os.environ.get(name.lower())
    ]
    return Check("network", "ok", f"using {', '.join(names)}" if names else "no proxy, default certificates")


def _batch(client: Client) -> Check:
    if client.wire.batching:
        return Check("batch", "ok", "available")
    cure = "Let this account use /api/now/v1/batch."
    return Check("batch", "warning", "off: every call goes alone, which is slower", cure)


def _release(client: Client) -> Iterator[Check]:
    builds, apps, scopes = client.read(
        [
            Query("sys_properties", "name", ("glide.war", "glide.buildtag"), ("value",)),
            Query("sys_store_app", "scope", (_APPLICATION,), ("version",)),
            Query("sys_scope", "scope", (_APPLICATION,), ("version",)),
        ]
    )
    if build := next((record["value"] for record in builds.records if record.get("value")), ""):
        yield Check("release", "ok", build)
    else:
        yield Check("release", "warning", "not readable", "Check that it is Zurich patch 4 or later.")
    version = next(
        (record["version"] for record in (*apps.records, *scopes.records) if record.get("version")), ""
    )
    major = version.partition(".")[0]
    if not major.isdecimal():
        yield Check("plugin", "warning", f"{_APPLICATION} {version or 'not readable'}", _INSTALL)
    elif int(major) < 6:
        yield Check("plugin", "error", f"{_APPLICATION} {version} is too old", _INSTALL)
    else:
        yield Check("plugin", "ok", f"{_APPLICATION} {version}")


def _roles(client: Client) -> Iterator[Check]:
    user = client.user().get("user_sys_id", "")
    held, known = client.read(
        [
            Query("sys_user_has_role", "user", (user,) if user else (), ("role",)),
            Query("sys_user_role", "name", (*_ROLES, SCRIPT_WRITER), ()),
        ]
    )
    if not (held.records and known.records):
        yield Check("roles", "warning", "not readable", _GRANT_ADMIN)
        return
    ids = {link.get("role") for link in held.records}
    holds = {role["name"]: role["sys_id"] in ids for role in known.records}
    if holds.get("admin"):
        yield Check("roles", "ok", ", ".join(role for role in _ROLES if holds.get(role)))
    else:
        yield Check("roles", "warning", "no admin role, which creating an alias needs", _GRANT_ADMIN)
    # Earlier releases have no such role, and let every admin write scripts.
    if holds.get(SCRIPT_WRITER, True):
        yield Check("scripts", "ok", "writable")
    else:
        cure = f"Give the account the role {SCRIPT_WRITER}, which admin does not include."
        yield Check("scripts", "warning", "not writable, so a new agent keeps its script template", cure)


def _capture(client: Client) -> list[Check]:
    return [Check("update set", "warning", each.message, each.hint) for each in capture_findings(client)]


def _elevation(instance: Instance) -> Check:
    if not instance.can_elevate:
        cure = "Add `elevation` to the environment, unless an admin is to import them."
        return Check("elevation", "warning", "not configured: ACLs go through an update set", cure)
    try:
        instance.elevate()
    except Refusal as refusal:
        return _refused("elevation", refusal, instance.client)
    return Check("elevation", "ok", "works")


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
