"""Records that point to an entry's records, and that a2a-iac would not write."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from a2a_iac.commands.columns.records import Paired
from a2a_iac.engine.tables import Table, Tables
from a2a_iac.servicenow.dictionary import referring_columns
from a2a_iac.servicenow.queries import PAGE, Query

_AGENT_TABLES = ("sn_aia_", "sys_agent_access_", "sys_gen_ai_")
"""A document id can point anywhere, so such columns are searched only in the tables that start like this."""


@dataclass(frozen=True)
class Referrer:
    table: str
    column: str
    count: int
    belongs: bool
    """It is part of the entry's set-up, and neither a log nor another entry's use of it."""


def referrers(paired: Paired) -> tuple[dict[str, list[Referrer]], list[str]]:
    """By address; and the columns that could not be searched."""
    survey, tables = paired.survey, paired.survey.live.tables
    addresses: dict[str, str] = {}
    ids = defaultdict(set)
    for state in survey.states.values():
        for name, sys_id in state.owned:
            addresses[sys_id] = state.resource.address
            for target in filter(None, (name, tables[name].base)):
                ids[target].add(sys_id)
    roots = {survey.bound.get(each.root.id, {}).get("sys_id", "") for each in paired.resources if each.root}
    searched = _columns(paired, ids, roots & addresses.keys())
    queries = [
        Query(table, column, tuple(sorted(values)), ("sys_scope",), newest=PAGE, optional=True)
        for (table, column), values in sorted(searched.items())
        if values and not _expected(tables.get(table))
    ]
    accounted = {record["sys_id"] for record in survey.bound.values()}
    counts: Counter[tuple[str, str, str, bool]] = Counter()
    unsearched = []
    for query, answer in zip(queries, survey.live.client.read(queries), strict=True):
        if answer.gap and not answer.no_table:
            unsearched.append(f"{query.table}.{query.column}")
        for record in answer.records:
            if record["sys_id"] not in accounted and record[query.column] in addresses:
                belongs = _belongs(tables, query.table, query.column, scoped="sys_scope" in record)
                counts[addresses[record[query.column]], query.table, query.column, belongs] += 1
    found = defaultdict(list)
    for (address, table, column, belongs), count in counts.items():
        found[address].append(Referrer(table, column, count, belongs))
    return found, unsearched


def _columns(paired: Paired, ids: dict[str, set[str]], roots: set[str]) -> dict[tuple[str, str], set[str]]:
    """By table and column, the ids that it could hold."""
    live = paired.survey.live
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    declared = [(table.name, column, to) for to in ids for table, column in live.tables.referrers[to]]
    # A base table shows the rows of its children, which are searched under their own names.
    inherited = {(live.tables[table].base, column) for table, column, _ in declared}
    for table, column, target in (*declared, *referring_columns(live.client, ids)[0]):
        if (table, column) not in inherited:
            found[table, column] |= ids[target]
    query = Query("sys_dictionary", "name", _AGENT_TABLES, ("element", "internal_type"), prefix=True)
    for entry in live.client.read([query])[0].records:
        if entry.get("internal_type") == "document_id" and entry.get("element"):
            found[entry["name"], entry["element"]] |= roots
    return found


def _expected(table: Table | None) -> bool:
    """Whether the platform makes its rows by itself, on any instance."""
    return table is not None and (table.owner == "log" or (table.foreign and table.parent.generates))


def _belongs(tables: Tables, name: str, column: str, *, scoped: bool) -> bool:
    if name in tables and column in tables[name].refs:
        return column == tables[name].parent.column
    # Unlike configuration, logs have no scope.
    return scoped or name.startswith(("u_", "x_"))
