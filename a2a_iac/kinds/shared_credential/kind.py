from collections.abc import Iterable, Iterator

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding, error
from a2a_iac.kinds import credentials
from a2a_iac.kinds.credentials.credential_type import BASE
from a2a_iac.kinds.shared_credential.attempts import attempts
from a2a_iac.kinds.shared_credential.rows import named, read, rows
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.build import Build
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import FollowUp, Kind, Manifests, Remark, mistake, nobody, nothing
from a2a_iac.kit.values import chosen
from a2a_iac.servicenow.calls import Record


def _check(credential: SharedCredential, manifests: Manifests) -> Iterator[Remark]:
    for address, entry in manifests.entries.items():
        if entry is credential and chosen(address.partition(".")[2], ["none"]):
            yield mistake("as an alias's `auth`, this key means no credential.", "Choose another key.")


def _check_instance(build: Build[SharedCredential]) -> Iterator[Finding]:
    if build.entry.existing and build.live("credential").get("active") == "false":
        message = "the credential of this name is inactive, so calls would go without it."
        yield error("not-found", message, "Ask its owner to activate it, or name another.")
    if not build.entry.existing:
        yield from _name_taken(build)
    yield from credentials.check_instance(build, build.entry.auth)


def _name_taken(build: Build[SharedCredential]) -> Iterator[Finding]:
    """Others find it by name among credentials of all types, and the engine looks only among its own type."""
    survey = build.context.survey
    state = survey.states[build.prefix]
    root = state.resource.root
    if root is None or root.id not in state.edits:
        return
    name = state.edits[root.id].after.get("name")
    known = {record["sys_id"] for record in survey.live.find(root.table, "name", name)}
    known.update(sys_id for each in survey.states.values() for _, sys_id in each.to_delete)
    for record in survey.live.find(BASE, "name", name):
        if record["sys_id"] not in known:
            message = f'a credential of another type is already named "{name}" ({record["sys_id"]}).'
            yield error("clash", message, "Choose another `name`, or use that one with `existing: true`.")


def _follow_up(build: Build[SharedCredential]) -> Iterable[FollowUp]:
    if build.entry.existing:
        return credentials.follow_up_on_existing(build, build.live("credential").get("sys_id"))
    return credentials.follow_up(build, build.entry.auth)


def _find_all(live: Snapshot) -> list[Record]:
    """Nothing marks a credential as meant for A2A, so they are met only through their aliases."""
    return []


def _export(export: Export, address: str, credential: SharedCredential) -> SharedCredential:
    record = export.records[address]
    if credential.existing:
        return export.existing(address, SharedCredential, credential.name, "no `type` describes it")
    # An alias that was read with this key only names the credential. Hand-made ones bring it along.
    only_named = any(isinstance(export.readings[user].entry.auth, str) for user in export.users[address])
    if export.foreign(record) or (only_named and not export.owner(record)):
        return export.existing(address, SharedCredential, record.get("name"), "the stack does not manage it")
    return export.adopting(address, credential, named(export.live, record.get("name")))


SHARED_CREDENTIAL = Kind(
    spec=SharedCredential,
    section="credentials",
    about="Credentials that several aliases share, by key.",
    check=_check,
    tables=lambda _: credentials.TABLES,
    roots=credentials.ROOTS,
    rows=rows,
    read=read,
    find_all=_find_all,
    headline=lambda reading: ["existing" if reading.entry.existing else reading.entry.auth.type],
    admits=nobody,
    check_instance=_check_instance,
    follow_up=_follow_up,
    try_credentials=attempts,
    export=_export,
    doctor=nothing,
)
