"""Turn entries into resources, and find their records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from a2a_iac.commands.extra import add_extra, extra_sources, named_tables, read_names_of
from a2a_iac.engine.ids import resource_prefix
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.rows import Borrowed, Resource
from a2a_iac.findings import Finding, Refusal
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Build, Context, first_address
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import Entry
from a2a_iac.servicenow.calls import Record


def bare(stack: str, address: str, entry: Entry) -> Resource:
    """The resource without its rows."""
    first = first_address(address, entry)
    prefix = resource_prefix(stack, first)
    return Resource(
        address,
        first,
        prefix,
        protect=entry.protect,
        labels=entry.labels,
        adopt=entry.adopt,
        release=entry.release,
    )


def resources(context: Context, addresses: Iterable[str], places: Mapping[str, str] = {}) -> list[Resource]:
    """Rows can depend on what is deployed, so what this gives improves once it has been assessed."""
    builds = [context.build(address) for address in addresses]
    problems: list[Finding] = []
    read_names_of(context.survey.live, named_tables(context))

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


def located(context: Context, places: Mapping[str, str] = {}) -> dict[str, Record]:
    """By address, the record that each entry stands for. The context's survey is left as it was."""
    survey = replace(context.survey, rows={}, bound={}, states={})
    locate(context._replace(survey=survey), places)
    records = {}
    for resource in (state.resource for state in survey.states.values() if state.resource.rows):
        # An entry that only names someone else's record has no root.
        row = resource.root or resource.rows[0]
        if row.id in survey.bound:
            records[resource.address] = survey.bound[row.id]
    return records


def _resource(build: Build[Any], problems: list[Finding]) -> Resource:
    rows = []
    if kind := KINDS.get(build.entry.kind):
        rows = kind.rows(build)
        for source in extra_sources(build):
            problems += add_extra(source, rows)
    resource = bare(build.context.stack, build.address, build.entry)
    resource = resource._replace(rows=tuple(rows), needs=needs_of(build.entry))
    if resource.root and isinstance(resource.root.source, Borrowed):
        # A sys_id then picks the record that the borrowed one is found through.
        return resource._replace(adopt=bool(resource.adopt))
    return resource


def instance_findings(context: Context) -> list[Finding]:
    """What each kind has to say of its entries and of the edits, now that their records are known."""

    def attempt() -> Iterator[Finding]:
        for address, entry in context.entries.items():
            if entry.kind in KINDS and not entry.release:
                found = KINDS[entry.kind].check_instance(context.build(address))
                yield from (replace(finding, address=address) for finding in found)
        for kind in KINDS.values():
            yield from kind.check_changes(context)

    return context.survey.live.settle(lambda: list(attempt()))
