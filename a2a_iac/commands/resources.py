"""Turn entries into resources, and find their records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from a2a_iac.addresses import kind_of
from a2a_iac.engine.ids import resource_prefix
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.rows import Resource, Row
from a2a_iac.findings import Finding, Refusal, did_you_mean, error
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Build, Context, first_address
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import Entry


def bare(stack: str, address: str, entry: Entry) -> Resource:
    """The resource without its rows."""
    first = first_address(address, entry)
    prefix = resource_prefix(stack, first)
    return Resource(address, first, prefix, protect=entry.protect, adopt=entry.adopt, release=entry.release)


def resources(context: Context, addresses: Iterable[str], places: Mapping[str, str] = {}) -> list[Resource]:
    """Rows can depend on what is deployed, so what this gives improves once it has been assessed."""
    builds = [context.build(address) for address in addresses]
    problems: list[Finding] = []

    def attempt() -> list[Resource]:
        problems.clear()
        return [_resource(build, problems) for build in builds]

    found = context.survey.live.settle(attempt)
    if problems:
        raise Refusal(*dict.fromkeys(replace(each, place=places.get(each.address, "")) for each in problems))
    return found


def locate(context: Context, places: Mapping[str, str] = {}) -> None:
    """Find the records of the context's entries."""
    assess(context.survey, resources(context, context.entries, places))


def _resource(build: Build[Any], problems: list[Finding]) -> Resource:
    rows = []
    if kind := KINDS.get(build.entry.kind):
        rows = kind.rows(build)
        for source in extra_sources(build):
            problems += _add_extra(source, rows)
    resource = bare(build.context.stack, build.address, build.entry)
    return replace(resource, rows=tuple(rows), needs=needs_of(build.entry))


def extra_sources(build: Build[Any]) -> list[Build[Any]]:
    """The entries whose `extra` goes to this one's rows: itself, and those it uses that have no records."""
    parts = [build.context.build(need) for need in needs_of(build.entry) if kind_of(need) not in KINDS]
    return [source for source in (build, *parts) if source.entry.extra]


def _add_extra(source: Build[Any], rows: list[Row]) -> Iterator[Finding]:
    """`extra` goes to every row that the entry has in that table."""
    for name, values in source.entry.extra.items():
        targets = [row for row in rows if row.written and row.table == name]
        if not targets:
            known = sorted({row.table for row in rows if row.written})
            hint = did_you_mean(name, known, f"It has rows in: {', '.join(known) or 'no table'}.")
            yield error(
                "manifest", f"`extra` names {name}, where this entry has no row.", hint, source.address
            )
            continue
        table = source.snapshot.tables[name]
        decided = {"sys_id", *table.computed}.union(
            *((*row.values, *row.key, *row.later.awaited) for row in targets)
        )
        for column in values:
            listed = source.dictionary.column(name, column)
            if column in table.secrets or (listed and listed.type.startswith("password")):
                message = (
                    f"`extra` cannot set {name}.{column}: its values show in plans, and this is a secret."
                )
                yield error("manifest", message, "Use `auth`, or set it by hand.", source.address)
            elif column in decided:
                message = f"`extra` cannot set {name}.{column}, which a2a-iac already decides."
                yield error("manifest", message, "Use the manifest key for it.", source.address)
        for row in targets:
            row.values |= values


def instance_findings(context: Context) -> list[Finding]:
    """What each kind has to say of its entries, now that their records are known."""

    def attempt() -> Iterator[Finding]:
        for address, entry in context.entries.items():
            if entry.kind in KINDS and not entry.release:
                found = KINDS[entry.kind].check_instance(context.build(address))
                yield from (replace(finding, address=address) for finding in found)

    return context.survey.live.settle(lambda: list(attempt()))
