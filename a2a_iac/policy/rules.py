"""What can be told of entries with no network and no secret."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds import KINDS, SECTIONS, urls_in
from a2a_iac.kit.build import Facts
from a2a_iac.kit.kind import Manifests, Remark, mistake
from a2a_iac.kit.markers import Called, marked, needs_of
from a2a_iac.kit.markers import Path as KeyPath
from a2a_iac.kit.spec import Entry
from a2a_iac.policy.limits import Policies, host_findings, label_findings
from a2a_iac.urls import has_secret, is_url, masked, reach_findings


def remarks(root: Path, entries: Mapping[str, Entry], policies: Policies, *, local: bool) -> Iterator[Remark]:
    """`local`: whether plain HTTP and local addresses are acceptable."""
    manifests, inside = Manifests(root, entries), _behind_firewall(entries)
    for address, entry in entries.items():
        found = [*SECTIONS[entry.kind].check(entry, manifests)]
        found += _label_remarks(policies, entry)
        for path, url, called in _urls(entry):
            found += [Remark(finding, path) for finding in url_findings(policies, url, called.what)]
        if not local:
            found += unreachable(entry, behind_firewall=address in inside)
        yield from (Remark(replace(finding, address=address), path) for finding, path in found)


def _urls(entry: Entry) -> Iterator[tuple[KeyPath, str, Called]]:
    """All that the entry has the instance call, through its keys or through `extra`."""
    yield from ((path, url, called) for path, url, called in marked(entry, Called) if url)
    for table, columns in entry.extra.items():
        for column, url, called in urls_in(table, columns):
            yield ("extra", table, column), url, called


def _label_remarks(policies: Policies, entry: Entry) -> Iterator[Remark]:
    if entry.labels and entry.kind not in KINDS:
        yield mistake("it has no records of its own to label.", "Label the entries that use it.", "labels")
    if SECTIONS[entry.kind].stands_alone and not entry.release:
        yield from (Remark(finding, ("labels",)) for finding in label_findings(policies, entry.labels))


def learned_findings(policies: Policies, entries: Mapping[str, Entry], facts: Facts) -> Iterator[Finding]:
    """The same rules, for the endpoints that came from a card or from the instance."""
    for address, url in facts.endpoints.items():
        if address in entries and url not in [value for _, value, _ in marked(entries[address], Called)]:
            yield from (
                replace(each, address=address) for each in url_findings(policies, url, "the endpoint")
            )


def url_findings(policies: Policies, url: str, what: str) -> Iterator[Finding]:
    if is_url(url):
        yield from host_findings(policies, url, what)
    elif any(policy.hosts is not None for policy in policies.values()):
        message = f'{what} "{url}" is no plain URL, so its host cannot be held against the policy.'
        yield error("host-not-allowed", message, "Make it one, with its host and with no user name.")
    if has_secret(url):
        hint = "Reports mask it, but the saved plan and the instance hold it in clear. Move it to `auth`."
        yield warning("url-secret", f"{what} {masked(url)} has a secret in its query.", hint)


def _behind_firewall(entries: Mapping[str, Entry]) -> set[str]:
    """The entries whose calls start there, those that call through one, and what only such callers use."""
    routes = {address for address, entry in entries.items() if entry.behind_firewall()}
    needs = {address: set(needs_of(entry)) for address, entry in entries.items()} if routes else {}
    callers = {address for address, needed in needs.items() if needed & routes}
    used_inside = {other for address in callers for other in needs[address]}
    used_outside = {other for address in needs.keys() - callers for other in needs[address]}
    return routes | callers | (used_inside - used_outside)


def unreachable(entry: Entry, *, behind_firewall: bool = False) -> Iterator[Remark]:
    """Why a hosted instance could not, or should not, call the entry's URLs."""
    for path, url, called in _urls(entry):
        if is_url(url):
            found = reach_findings(url, called.what, may_be_private=behind_firewall and called.routed)
            yield from (Remark(finding, path) for finding in found)
