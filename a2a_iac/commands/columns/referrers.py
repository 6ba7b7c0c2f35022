"""Records that point to an entry's records, and that a2a-iac would not write."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from a2a_iac.commands.columns.records import Paired
from a2a_iac.engine.read.lookups import matching
from a2a_iac.engine.rows import Ref
from a2a_iac.engine.state import Survey
from a2a_iac.engine.tables import Table, Tables
from a2a_iac.servicenow.dictionary import referring_columns
from a2a_iac.servicenow.queries import PAGE, Query

_AGENT_TABLES = ("sn_aia_", "sys_agent_access_", "sys_gen_ai_")
"""A document id can point anywhere, so such columns are searched only in the tables that start like this."""
_UNLISTED = "columns that a search of sys_dictionary did not show"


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
    searched, all_known = _columns(paired, ids, roots & addresses.keys())
    queries = [
        Query(table, column, tuple(sorted(values)), ("sys_scope",), newest=PAGE, optional=True)
        for (table, column), values in sorted(searched.items())
        if values and not _expected(tables.get(table))
    ]
    accounted = {record["sys_id"] for record in survey.bound.values()}
    counts: Counter[tuple[str, str, str, bool]] = Counter()
    counts.update(survey.live.settle(lambda: list(_namesakes(survey, accounted))))
    unsearched = [] if all_known or paired.dictionary.gap else [_UNLISTED]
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


def _namesakes(survey: Survey, accounted: set[str]) -> Iterator[tuple[str, str, str, bool]]:
    """An ACL points to what it guards by name, so no search for an id finds a second one."""
    for state in survey.states.values():
        for row in state.resource.rows:
            link = row.given(row.key[0]) if row.own and row.key else None
            if not isinstance(link, Ref) or link.column == "sys_id":
                continue
            table = survey.live.tables[row.table]
            for record in matching(survey, row):
                if record["sys_id"] not in accounted:
                    yield state.resource.address, row.table, row.key[0], table.is_open(record)


def _columns(
    paired: Paired, ids: dict[str, set[str]], roots: set[str]
) -> tuple[dict[tuple[str, str], set[str]], bool]:
    """By table and column, the ids that it could hold; and whether the dictionary gave all such columns."""
    live = paired.survey.live
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    declared = [(table.name, column, to) for to in ids for table, column in live.tables.referrers[to]]
    # A base table shows the rows of its children, which are searched under their own names.
    inherited = {(live.tables[table].base, column) for table, column, _ in declared}
    listed, gap = referring_columns(live.client, ids)
    for table, column, target in (*declared, *listed):
        if (table, column) not in inherited:
            found[table, column] |= ids[target]
    query = Query("sys_dictionary", "name", _AGENT_TABLES, ("element", "internal_type"), prefix=True)
    [documents] = live.client.read([query])
    for entry in documents.records:
        if entry.get("internal_type") == "document_id" and entry.get("element"):
            found[entry["name"], entry["element"]] |= roots
    return found, not (gap or documents.gap)


def _expected(table: Table | None) -> bool:
    """Whether the platform makes its rows by itself, on any instance."""
    return table is not None and (table.owner == "log" or (table.foreign and table.parent.generates))


def _belongs(tables: Tables, name: str, column: str, *, scoped: bool) -> bool:
    if name in tables and column in tables[name].refs:
        return column == tables[name].parent.column
    # Unlike configuration, logs have no scope.
    return scoped or name.startswith(("u_", "x_"))
