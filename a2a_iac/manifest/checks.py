"""What can be told about valid entries, alone and together, with no network and no secret."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_iac.findings import Finding, error, warning
from a2a_iac.manifest.compose import Draft
from a2a_iac.manifest.files import shown
from a2a_iac.manifest.models import (
    Acl,
    Agent,
    Alias,
    Callback,
    Channel,
    Entry,
    ExposedAgent,
    InboundClient,
    OAuthAuth,
    Provider,
)
from a2a_iac.manifest.project import Project
from a2a_iac.urls import reach_findings

# A finding, and the path inside its entry that it is about.
_Remark = tuple[Finding, tuple[str, ...]]


def check(project: Project, draft: Draft) -> Iterator[Finding]:
    entries, local = project.entries(), project.target.local
    asynchronous = project.stack.settings.communication_mode == "async"
    remarks: list[tuple[str, _Remark]] = []
    for address, entry in entries.items():
        remarks += ((address, r) for r in _alone(entry, project.target.root, asynchronous))
        if not local:
            remarks += ((address, r) for r in _reach(entry))
    remarks += _clashes(entries, draft.places)
    remarks += _moves({**entries, **project.absent}, draft)
    for address, (finding, path) in remarks:
        entry_node = draft.nodes[address]
        node = entry_node.nearest(path)
        place = draft.places[address] if node is entry_node else node.place
        hint = finding.hint
        if address in draft.added and finding.code == "manifest" and not path:
            # An incomplete entry that only an override declares is most often a misspelt key.
            hint = draft.suggest(address, hint, draft.added)
        yield replace(finding, address=address, place=place, hint=hint)


def _wrong(message: str, hint: str, *path: str) -> _Remark:
    return error("manifest", message, hint), path


def _alone(entry: Entry, root: Path, asynchronous: bool) -> Iterator[_Remark]:
    add_callback = "Add `callback: KEY`, and declare it under `callbacks`."
    match entry:
        case Agent(mode="async", callback=None):
            yield error("async-no-callback", "an async agent needs a callback.", add_callback), ("mode",)
        case InboundClient(callback=None) if asynchronous:
            message = "`communication_mode` is async, so this client needs a callback."
            yield error("async-no-callback", message, add_callback), ()
        case Acl():
            yield from _access(entry)
        case Channel(type="chat", assistant=None):
            yield _wrong("a chat channel needs `assistant`.", "Add the assistant's name.")
        case Alias(existing=True):
            given = {"url": entry.url, "auth": entry.auth.type != "none"}
            for key, value in (given | {"adopt": entry.adopt, "extra": entry.extra}).items():
                if value:
                    message = f"an existing alias is never written, so it takes no `{key}`."
                    yield _wrong(message, f"Remove `{key}`, or `existing` to manage the alias.", key)
        # Unlike Path.is_file, this does not raise on a name that is too long.
        case Provider(card_file=str(file)) if not os.path.isfile(root / file):  # noqa: PTH113
            hint = "The path is relative to the manifests directory, with forward slashes."
            yield _wrong(f"there is no card file {shown(root / file)}.", hint, "card_file")


def _access(acl: Acl) -> Iterator[_Remark]:
    if acl.access == "roles" and not acl.roles:
        hint = "List them under `roles`, or choose `access: authenticated`."
        yield _wrong("access by role needs at least one role.", hint)
    elif acl.access != "roles" and acl.roles:
        yield _wrong(
            f"{acl.access} access takes no roles.", "Remove `roles`, or use `access: roles`.", "roles"
        )
    if acl.access == "public" or "public" in map(str.lower, acl.roles):
        message = "anyone can use its agents, without signing in."
        hint = "Name roles instead, or accept it with `ignore: [acl-public]`."
        yield warning("acl-public", message, hint), ("access" if acl.access == "public" else "roles",)


def _reach(entry: Entry) -> Iterator[_Remark]:
    if isinstance(entry, Provider):
        yield from ((f, ("card_url",)) for f in reach_findings(entry.card_url, "the card URL"))
    if isinstance(entry, Alias | Callback):
        what = "the endpoint" if isinstance(entry, Alias) else "the callback URL"
        if entry.url:
            yield from ((f, ("url",)) for f in reach_findings(entry.url, what))
        if isinstance(entry.auth, OAuthAuth):
            found = reach_findings(entry.auth.token_url, "the token URL")
            yield from ((f, ("auth", "token_url")) for f in found)


def _identities(key: str, entry: Entry) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """What the instance tells records of a kind apart by: its label, its value, and its path."""
    if isinstance(entry, Alias | Provider | ExposedAgent | InboundClient):
        yield "name", (entry.name or key).strip().casefold(), ("name",)
    if isinstance(entry, Agent) and entry.name:
        yield "name", entry.name.strip().casefold(), ("name",)
    if isinstance(entry, Alias):
        yield "platform id", re.sub(r"[^a-z0-9]", "_", (entry.name or key).lower()), ("name",)
    if isinstance(entry, Callback):
        yield "URL", entry.url.casefold(), ("url",)
    if isinstance(entry, InboundClient) and entry.auth.type == "oauth":
        yield "client_id", entry.auth.client_id.casefold(), ("auth", "client_id")


def _clashes(entries: Mapping[str, Entry], places: Mapping[str, str]) -> Iterator[tuple[str, _Remark]]:
    first: dict[tuple[str, str, str], str] = {}
    for address, entry in entries.items():
        kind, _, key = address.partition(".")
        for label, value, path in _identities(key, entry):
            # Records that already share a name can each be adopted by sys_id.
            chosen = entry.adopt if isinstance(entry.adopt, str) else ""
            other = first.setdefault((kind, label, value + chosen), address)
            if other != address and not all(getattr(e, "existing", False) for e in (entry, entries[other])):
                hint = f"Change the `{path[-1]}` of one, or keep a single entry."
                if label == "platform id":
                    hint = f'Both names become "{value}" on the instance: change one.'
                yield address, _wrong(f"has the same {label} as {other} ({places[other]}).", hint, *path)
                break


def _moves(entries: Mapping[str, Entry], draft: Draft) -> Iterator[tuple[str, _Remark]]:
    first: dict[str, str] = {}
    for address, entry in entries.items():
        if entry.moved_from is None:
            continue
        old = f"{address.partition('.')[0]}.{entry.moved_from}"
        hint = "An old key seeds its records' ids for good, so only one entry can have it."
        if old in draft.nodes:
            message = f"`moved_from` names {old}, a key that is in use ({draft.places[old]})."
            yield address, _wrong(message, hint, "moved_from")
        elif (other := first.setdefault(old, address)) != address:
            message = f'{other} ({draft.places[other]}) also moved from "{entry.moved_from}".'
            yield address, _wrong(message, hint, "moved_from")
