"""Turn a project's entries into resources."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from a2a_iac.engine.ids import resource_prefix
from a2a_iac.engine.model import Model
from a2a_iac.engine.rows import Resource, Row
from a2a_iac.findings import Finding, Refusal, did_you_mean, error
from a2a_iac.manifest.models import Entry, InboundOAuth
from a2a_iac.manifest.project import Project
from a2a_iac.resources import (
    agent,
    alias,
    callback,
    exposed_agent,
    inbound_client,
    provider,
    settings,
    tables,
)
from a2a_iac.resources.kind import Build, first_address
from a2a_iac.servicenow.dictionary import Dictionary

# In an order in which each kind refers only to earlier ones. ACLs and channels are rows of their agents.
KINDS = {
    m.KIND.name: m.KIND for m in (settings, alias, provider, callback, agent, exposed_agent, inbound_client)
}


def model(dictionary: Dictionary) -> Model:
    return tables.model(
        dictionary,
        {name: kind.tables for name, kind in KINDS.items()},
        {name: kind.roots for name, kind in KINDS.items()},
    )


def addresses(project: Project) -> list[str]:
    """Each after those that it refers to."""
    found = [*(f"settings.{key}" for key in settings.declared(project.stack)), *project.entries()]
    order = {name: position for position, name in enumerate(KINDS, 1)}
    return sorted(found, key=lambda address: order.get(address.partition(".")[0], 0))


def needs(project: Project, address: str) -> tuple[str, ...]:
    kind, _, key = address.partition(".")
    granted = kind == "inbound_client" and isinstance(project.stack.inbound_clients[key].auth, InboundOAuth)
    return (*project.needs.get(address, ()), *([f"settings.{settings.GRANT}"] if granted else ()))


def bare(stack: str, address: str, entry: Entry | None) -> Resource:
    """The resource without its rows."""
    first, entry = first_address(address, entry), entry or Entry()
    return Resource(
        address,
        first,
        resource_prefix(stack, first),
        protect=entry.protect,
        adopt=entry.adopt,
        release=entry.release,
    )


def resources(project: Project, build: Build, chosen: Iterable[str]) -> list[Resource]:
    found, problems = [], list[Finding]()
    for address in chosen:
        one, kind = build.of(address), KINDS.get(address.partition(".")[0])
        entry, needed = one.entry, needs(project, address)
        rows = kind.rows(one, entry or settings.declared(project.stack)[one.key]) if kind else []
        sources = [address, *(need for need in needed if need.partition(".")[0] not in KINDS)] if kind else []
        for source in sources:
            problems += _add_extra(build.of(source), rows)
        found.append(replace(bare(project.stack.stack, address, entry), rows=tuple(rows), needs=needed))
    if problems:
        raise Refusal(*dict.fromkeys(replace(p, place=project.places.get(p.address, "")) for p in problems))
    return found


def _add_extra(source: Build, rows: list[Row]) -> Iterator[Finding]:
    """`extra` goes to every row that the entry has in that table."""
    for name, values in source.entry.extra.items() if source.entry else ():
        writable = [row for row in rows if row.origin != "lookup"]
        targets = [row for row in writable if row.table == name]
        if not targets:
            known = sorted({row.table for row in writable})
            hint = did_you_mean(name, known, f"It has rows in: {', '.join(known) or 'no table'}.")
            yield error(
                "manifest", f"`extra` names {name}, where this entry has no row.", hint, source.address
            )
            continue
        table = source.survey.live.model[name]
        for column in values:
            listed = source.dictionary.column(name, column)
            if column in table.secrets or (listed and listed.type.startswith("password")):
                message = (
                    f"`extra` cannot set {name}.{column}: its values show in plans, and this is a secret."
                )
                yield error("manifest", message, "Use `auth`, or set it by hand.", source.address)
            elif any(
                column in (*row.values, *row.key, *row.awaits, *table.follows, "sys_id") for row in targets
            ):
                message = f"`extra` cannot set {name}.{column}, which a2a-iac already decides."
                yield error("manifest", message, "Use the manifest key for it.", source.address)
        for row in targets:
            row.values |= values


def findings(project: Project, build: Build, chosen: Iterable[str]) -> Iterator[Finding]:
    for address in chosen:
        one, kind = build.of(address), KINDS.get(address.partition(".")[0])
        if kind and one.entry and not one.entry.release:
            yield from (replace(finding, address=address) for finding in kind.check(one, one.entry))
