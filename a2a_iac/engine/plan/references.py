"""A record is not deleted while another, which stays, points to it."""

from collections.abc import Iterator

from a2a_iac.engine.plan.deletions import pointing_at
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import Table
from a2a_iac.findings import Finding, error, warning
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary, read_dictionary, referring_columns
from a2a_iac.servicenow.queries import PAGE, Query


def still_used(survey: Survey) -> list[Finding]:
    return [*survey.live.settle(lambda: list(_still_in_use(survey))), *_used_by_other_tables(survey)]


def _leaving(survey: Survey) -> set[str]:
    return {sys_id for state in survey.states.values() for _, sys_id in (*state.to_delete, *state.surplus)}


def _in_use(state: State, table: str, source: str, column: str, record: Record) -> Finding:
    user = f"{source}/{record['sys_id']}" + (f' "{record["name"]}"' if record.get("name") else "")
    message = f"its record in {table} cannot be deleted: {user} points to it in `{column}`."
    hint = "Change or delete that record first, or keep this entry's records with `release: true`."
    return error("in-use", message, hint, state.resource.address)


def _still_in_use(survey: Survey) -> Iterator[Finding]:
    leaving = _leaving(survey)
    if not leaving:
        return
    repointed = {
        (e.id, column) for s in survey.states.values() for e in s.edits.values() for column in e.after
    }
    relied_on = {
        survey.bound[r.id]["sys_id"] for r in survey.rows.values() if r.id in survey.bound and not r.optional
    }
    for state in survey.states.values():
        for table, sys_id in state.to_delete:
            if sys_id in relied_on:
                message = f"its record in {table} would be deleted, yet the manifests still refer to it."
                hint = "To keep the records and stop managing them, apply `release: true` first."
                yield error("in-use", message, hint, state.resource.address)
            for source, column, record in pointing_at(survey, table, sys_id):
                if record["sys_id"] not in leaving and (record["sys_id"], column) not in repointed:
                    yield _in_use(state, table, source.name, column, record)
            for source, column in survey.live.tables.referrers[table]:
                gap = survey.live.gaps.get(source.name)
                if gap and not (gap.no_table or source.optional):
                    yield _cannot_tell(source.name, column, gap.gap)


def _cannot_tell(source: str, column: str, gap: str) -> Finding:
    message = f"cannot tell whether {source}.{column} points to what would be deleted: {gap}."
    return error("unreadable", message, "Give this account read access, or use `release: true`.")


def _used_by_other_tables(survey: Survey) -> Iterator[Finding]:
    """References from tables that a2a-iac does not know, found in the dictionary."""
    tables, client = survey.live.tables, survey.live.client
    to_delete: dict[str, dict[str, tuple[str, State]]] = {}
    for state in survey.states.values():
        for table, sys_id in state.to_delete:
            for name in filter(None, (table, tables[table].base)):
                to_delete.setdefault(name, {})[sys_id] = table, state
    links, gap = referring_columns(client, to_delete)
    if gap:
        message = f"not every table could be searched for references to what is deleted: {gap}."
        yield warning("dictionary", message, "Let this account read sys_dictionary.")
    links = [link for link in links if not _accounted_for(tables.get(link[0]), link[1])]
    answers = client.read(
        [
            Query(source, column, tuple(to_delete[to]), ("sys_scope",), newest=PAGE, optional=True)
            for source, column, to in links
        ]
    )
    unread = {
        link[0] for link, answer in zip(links, answers, strict=True) if answer.gap and not answer.no_table
    }
    described = read_dictionary(client, unread) if unread else Dictionary()
    known = _leaving(survey).union(sys_id for state in survey.states.values() for _, sys_id in state.owned)
    for (source, column, target), answer in zip(links, answers, strict=True):
        # Logs point at everything, and must not keep it alive. Unlike configuration, they have no scope.
        counts = source.startswith(("u_", "x_")) or any(source in (t.name, t.base) for t in tables.values())
        if answer.gap and source in unread and (counts or not described.lacks(source, "sys_scope")):
            yield _cannot_tell(source, column, answer.gap)
        for record in answer.records:
            foreign = record["sys_id"] not in known and record[column] in to_delete[target]
            if (
                foreign
                and not _met_as_subclass(survey, source, column, record)
                and (counts or "sys_scope" in record)
            ):
                table, state = to_delete[target][record[column]]
                yield _in_use(state, table, source, column, record)


def _accounted_for(table: Table | None, column: str) -> bool:
    return table is not None and (table.owner == "log" or column in table.refs)


def _met_as_subclass(survey: Survey, base: str, column: str, record: Record) -> bool:
    """A record also shows in the table that its own extends."""
    known = (table for table in survey.live.tables.values() if table.base == base and column in table.refs)
    return any(survey.live.held(table.name, record["sys_id"]) for table in known)
