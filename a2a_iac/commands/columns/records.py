"""Pair the rows that entries would have on an empty instance with their records, read whole."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from a2a_iac.commands.resources import resources
from a2a_iac.engine.plan.diff import assess
from a2a_iac.engine.rows import Resource, Row
from a2a_iac.engine.state import Place, Survey
from a2a_iac.kinds import KINDS, SECTIONS
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.export import missing_keys
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.reading import Reading
from a2a_iac.kit.spec import Entry
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.defaults import Defaults, read_defaults
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Query

_NO_STACK = " "
"""No stack has this name, so records are found as an adoption finds them, whoever made them."""


@dataclass(frozen=True)
class Paired:
    survey: Survey
    dictionary: Dictionary
    resources: list[Resource]
    whole: dict[Place, Record]
    """Every column that the account is shown, apart from the secrets that the kinds declare."""
    defaults: dict[str, Defaults]

    def record(self, row: Row) -> Record:
        bound = self.survey.bound.get(row.id)
        return bound | self.whole.get((row.table, bound["sys_id"]), {}) if bound else {}


def pair(
    survey: Survey,
    dictionary: Dictionary,
    entries: Mapping[str, Entry],
    readings: Mapping[str, Reading[Any]],
    roots: Mapping[str, Record],
) -> Paired:
    survey = replace(survey, ledger={}, rows={}, bound={}, states={})
    facts = Facts(cards={address: each.card for address, each in readings.items() if each.card})
    context = Context(_NO_STACK, _buildable(entries), dictionary, survey, facts)
    # No record is known yet, so these are the rows for an empty instance.
    wanted = resources(context, [a for a, entry in entries.items() if a in roots and entry.kind in KINDS])
    order = list(KINDS)
    wanted.sort(key=lambda resource: order.index(entries[resource.address].kind))
    wanted = [resource._replace(adopt=roots[resource.address]["sys_id"]) for resource in wanted]
    assess(survey, wanted)
    ids = defaultdict(list)
    for row in survey.rows.values():
        if row.written and row.id in survey.bound:
            ids[row.table].append(survey.bound[row.id]["sys_id"])
    live = survey.live
    queries = [
        Query(
            name, "sys_id", tuple(ids[name]), _fields(survey, dictionary, name), bulky=live.tables[name].bulky
        )
        for name in ids
    ]
    whole = {
        (query.table, record["sys_id"]): record
        for query, answer in zip(queries, live.client.read(queries), strict=True)
        for record in answer.records
    }
    defaults = read_defaults(live.client, {name: live.tables[name].base for name in ids})
    return Paired(survey, dictionary, wanted, whole, defaults)


def _buildable(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """A link that the instance lacks leads to an empty entry, so that the other rows can still be built."""
    found: dict[str, Entry] = {}
    for address, entry in entries.items():
        changes: dict[str, Any] = {"moved_from": None}
        changes |= dict.fromkeys(missing_keys(entry), "")
        for name, link in fields_with(type(entry), Link):
            if name in changes:
                found[f"{link.kind}."] = SECTIONS[link.kind].spec.model_construct()
        found[address] = entry.model_copy(update=changes)
    return found


def _fields(survey: Survey, dictionary: Dictionary, name: str) -> tuple[str, ...]:
    """Asking for no column gives them all, which will not do where one is a secret."""
    secrets = survey.live.tables[name].secrets
    if not secrets:
        return ()
    written = [column for row in survey.rows.values() if row.table == name for column in row.initial]
    return tuple(sorted({*survey.live.fields(name), *dictionary.tables.get(name, ()), *written} - secrets))
