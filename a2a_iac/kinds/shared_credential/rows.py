from dataclasses import replace

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Lookup, Row
from a2a_iac.kinds import credentials
from a2a_iac.kinds.credentials.basic import NAMED_USER
from a2a_iac.kinds.credentials.credential_type import BASE
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.build import Build
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record

_NOT_FOUND = 'Check the spelling, and that this account can read it. A `basic` name ends " (Basic as USER)".'


def rows(build: Build[SharedCredential]) -> list[Row]:
    """The first is the one that a connection points to."""
    name = build.entry.name or build.key
    if build.entry.existing:
        return [
            Row(
                BASE,
                build.id("credential"),
                Lookup(("name",), f'credential "{name}"', hint=_NOT_FOUND),
                initial={"name": name},
            )
        ]
    root, *rest = credentials.rows(build, build.entry.auth, name, None)
    # Others find it by its name, so that is kept as declared.
    root = replace(
        root, values={**root.values, "name": root.given("name")}, labels={"name": "name", **root.labels}
    )
    return [
        replace(row, labels={c: label.removeprefix("auth.") for c, label in row.labels.items()})
        for row in (root, *rest)
    ]


def read(view: View, record: Record) -> Reading[SharedCredential]:
    auth, records = credentials.read_at(view, record["sys_id"])
    name = record.get("name", "")
    if not records:
        return Reading(SharedCredential.model_construct(name=name, existing=True), {"credential": record})
    keys = {key: getattr(auth, key) for key in auth.model_fields_set}
    return Reading(SharedCredential.model_construct(name=NAMED_USER.sub("", name), **keys), records)


def named(live: Snapshot, name: str | None) -> list[Record]:
    return live.find(BASE, "name", name)
