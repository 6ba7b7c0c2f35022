from collections.abc import Iterable, Iterator
from typing import Any

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias import tables as t
from a2a_iac.kinds.alias.export import exported
from a2a_iac.kinds.alias.rows import auth_in_brief, read, rows
from a2a_iac.kinds.alias.sign_in import note_client_auths
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kit.access import Switch
from a2a_iac.kit.build import Build
from a2a_iac.kit.kind import Discovery, FollowUp, Kind, Manifests, Remark, mistake, nobody, nothing
from a2a_iac.kit.reading import Reading
from a2a_iac.servicenow.calls import Record


def _check(alias: Alias, manifests: Manifests) -> Iterator[Remark]:
    if alias.mid_server and alias.mid_cluster:
        yield mistake("it has both `mid_server` and `mid_cluster`.", "Keep one of them.", "mid_cluster")
    for key in ("url", "mid_server", "mid_cluster", "connect_timeout", "adopt", "extra"):
        if alias.existing and getattr(alias, key):
            message = f"an existing alias is never written, so it takes no `{key}`."
            yield mistake(message, f"Remove `{key}`, or `existing` to manage the alias.", key)


def _stored_auth(alias: Alias) -> Any:
    """The credential that the alias's own rows hold."""
    return credentials.NO_AUTH if alias.existing or isinstance(alias.auth, str) else alias.auth


def _follow_up(build: Build[Alias]) -> Iterable[FollowUp]:
    if build.entry.existing:
        return credentials.follow_up_on_existing(build, build.live("connection").get("credential"))
    return credentials.follow_up(build, _stored_auth(build.entry))


def _headline(reading: Reading[Alias]) -> list[str]:
    alias = reading.entry
    return [alias.url, auth_in_brief(alias.auth)] if alias.url else ["no connection"]


def _find_all(live: Snapshot) -> list[Record]:
    """Every HTTP alias: nothing marks one as meant for A2A."""
    return live.find(t.ALIAS, "connection_type", t.CONNECTION)


def _switches(live: Snapshot, record: Record) -> list[Switch]:
    """Only the active connections: which credential belongs on one that is off, only an apply knows."""
    connections = live.find(t.CONNECTION, "connection_alias", record["sys_id"])
    return [Switch(t.CONNECTION, each) for each in connections if each.get("active") == "true"]


ALIAS = Kind(
    spec=Alias,
    section="aliases",
    about="Connections and their credentials, by key.",
    check=_check,
    tables=lambda _: t.TABLES,
    roots=(t.ALIAS,),
    rows=rows,
    read=read,
    find_all=_find_all,
    headline=_headline,
    admits=nobody,
    check_instance=lambda build: credentials.check_instance(build, _stored_auth(build.entry)),
    follow_up=_follow_up,
    export=exported,
    doctor=nothing,
    essential=True,
    discover=lambda entries, facts, caller: Discovery(note_client_auths),
    switches=_switches,
)
