"""Send each table the queries that a plan sends it, and hold its columns against the dictionary."""

from collections import defaultdict
from collections.abc import Iterator

from a2a_iac.engine.ids import ledger_id, resource_prefix, stack_prefix
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.tables import Table, Tables
from a2a_iac.kinds import KINDS, tables
from a2a_iac.kit.doctor import Check, Result
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Answer, Form, Query

NO_TABLE = "no such table"
# The queries have the form of a real stack's, and match none of the user's records.
_STACK = "a2a-iac doctor"
_QUERY_ACL = "Have an admin add query_range and query_match ACLs for it."


def table_checks(client: Client, dictionary: Dictionary) -> Iterator[Check]:
    if dictionary.gap:
        cure = "Let this account read sys_db_object, sys_dictionary and sys_choice."
        yield Check("dictionary", "warning", dictionary.gap, cure)
    else:
        yield Check("dictionary", "ok", "readable")
    known = tables(dictionary)
    essential = {PREFERENCES}.union(*(known.kinds[name] for name, kind in KINDS.items() if kind.essential))
    queries, answers = list(_queries(client, known)), defaultdict(list)
    for query, answer in zip(queries, client.read(queries), strict=True):
        answers[query.table].append(answer)
    for table in (Table(PREFERENCES), *known.values()):
        needed = not table.optional and table.name in essential
        yield _check(table, answers[table.name], dictionary, "error" if needed else "warning")


def _queries(client: Client, known: Tables) -> Iterator[Query]:
    live = Snapshot(client, known, stack_prefix(_STACK))
    unused_id = ledger_id(resource_prefix(_STACK, ""))
    yield ledger.own_query(_STACK)
    yield ledger.every_query()
    for name, table in known.items():
        yield Query(name, "sys_id", (unused_id,), live.fields(name))
        if not table.foreign:
            yield live.own_rows(name)
    links = {(source.name, column) for sources in known.referrers.values() for source, column in sources}
    for name, column in sorted(links):
        yield Query(name, column, (unused_id,), live.fields(name))


def _check(table: Table, answers: list[Answer], dictionary: Dictionary, failure: Result) -> Check:
    if any(answer.no_table for answer in answers):
        return Check(table.name, failure, NO_TABLE, "Install or upgrade the application that brings it.")
    if gap := next((answer.gap for answer in answers if answer.gap and not answer.unsure), ""):
        return Check(table.name, failure, gap, "Give this account read access.")
    if missing := [column for column in table.columns if dictionary.lacks(table.name, column)]:
        detail = f"no column {', '.join(missing)}"
        if table.weak.issuperset(missing):
            return Check(table.name, "ok", f"{detail}, which a2a-iac does without")
        return Check(table.name, failure, detail, "Attach the output of `doctor --json` to a bug report.")
    if unsure := next((answer.gap for answer in answers if answer.unsure), ""):
        # Rows can be asked for by id instead, but the ledger has to be listed.
        return Check(table.name, "error" if table.name == PREFERENCES else "warning", unsure, _QUERY_ACL)
    if any(answer.form == Form.UNFILTERED for answer in answers):
        detail = "a filter is refused, so plans read the whole table, which is slower"
        return Check(table.name, "warning", detail, _QUERY_ACL)
    if table.name in dictionary.tables:
        return Check(table.name, "ok", f"readable, {len(table.columns)} columns found")
    return Check(table.name, "ok", "readable")
