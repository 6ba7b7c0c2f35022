"""What can be told of entries with no network and no secret."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.kind import Manifests, Remark
from a2a_iac.kit.markers import Called, marked
from a2a_iac.kit.spec import Entry
from a2a_iac.urls import reach_findings


def remarks(root: Path, entries: Mapping[str, Entry], *, local: bool) -> Iterator[Remark]:
    """`local`: whether plain HTTP and local addresses are acceptable."""
    manifests = Manifests(root, entries)
    for address, entry in entries.items():
        found = [*SECTIONS[entry.kind].check(entry, manifests)]
        if not local:
            found += unreachable(entry)
        yield from (Remark(replace(finding, address=address), path) for finding, path in found)


def unreachable(entry: Entry) -> Iterator[Remark]:
    """Why a hosted instance could not, or should not, call the entry's URLs."""
    for path, url, called in marked(entry, Called):
        if url:
            yield from (Remark(finding, path) for finding in reach_findings(url, called.what))
