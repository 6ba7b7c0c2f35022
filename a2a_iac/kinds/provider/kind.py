import os
from collections.abc import Iterator

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.kinds.provider import tables as t
from a2a_iac.kinds.provider.rows import read, rows
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.doctor import stock_checks
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import Kind, Manifests, Remark, mistake, nobody, nothing
from a2a_iac.servicenow.calls import Record


def _check(provider: Provider, manifests: Manifests) -> Iterator[Remark]:
    # Unlike Path.is_file, this does not raise on a name that is too long.
    if provider.card_file and not os.path.isfile(path := manifests.root / provider.card_file):  # noqa: PTH113
        hint = "The path is relative to the manifests directory, with forward slashes."
        yield mistake(f"there is no card file {path.as_posix()}.", hint, "card_file")


def _with_card_url(live: Snapshot, column: str, value: str | None) -> list[Record]:
    return [record for record in live.find(t.PROVIDER, column, value) if record.get("agent_card_url")]


def _export(export: Export, address: str, provider: Provider) -> Provider:
    return export.adopting(address, provider, _with_card_url(export.live, "name", provider.name))


PROVIDER = Kind(
    spec=Provider,
    section="providers",
    about="Where Agent Cards are discovered, by key.",
    check=_check,
    tables=lambda _: t.TABLES,
    roots=(t.PROVIDER,),
    rows=rows,
    read=read,
    find_all=lambda live: _with_card_url(live, "api_type", t.FLOW),
    headline=lambda reading: [reading.entry.card_url],
    admits=nobody,
    check_instance=nothing,
    export=_export,
    doctor=lambda live: stock_checks(live, [t.A2A, t.CARD_SUBFLOW]),
    essential=True,
)
