"""The live records that have been read so far.

Code asks a snapshot for records as if it held them all. What it lacks is noted, and `settle` fetches all of
that in one round and runs the code again. So reads cost a round for each level of depth, not for each record.
Asking for an unread record outside `settle` raises, so "not read yet" is never taken for "absent".
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from copy import copy
from typing import TypeVar

from a2a_iac.engine.ids import MARK, RESOURCE_DIGITS
from a2a_iac.engine.tables import Tables
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client, unchecked
from a2a_iac.servicenow.queries import Answer, Query

T = TypeVar("T")
Questions = Mapping[tuple[str, str], frozenset[str]]
"""By table and column, the values to look for."""
_AUDIT = ("sys_created_on", "sys_scope")
_STAMP = ("sys_updated_on", "sys_mod_count")


class Snapshot:
    def __init__(self, client: Client, tables: Tables, prefix: str) -> None:
        """The first fetch also brings every row whose id starts with `prefix`."""
        self.client, self.tables, self.prefix = client, tables, prefix
        self.check = unchecked
        self.gaps: dict[str, Answer] = {}
        self.unlisted: dict[str, Answer] = {}
        """The tables where the search by prefix may have missed rows, so that each is asked for by id."""
        self.misses = 0
        self._records: dict[str, dict[str, Record]] = defaultdict(dict)
        self._indexes: dict[str, dict[str, dict[str, dict[str, Record]]]] = defaultdict(dict)
        self._by_resource: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._asked: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._wanted: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._fields: dict[str, tuple[str, ...]] = defaultdict(tuple)
        self._stale: set[str] = set()
        self._newborn: set[str] = set()
        self._additions: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.postponed: list[str] = []
        """The table of each question that was put off."""
        self._listed: dict[Query, list[Record]] = {}
        self._settling = self._postponing = False
        self._origin: Snapshot | None = None
        self.widen(tables, {})

    def widen(self, tables: Tables, columns: Mapping[str, set[str]]) -> None:
        """Read further columns from now on."""
        self.tables = tables
        for name, table in tables.items():
            needed = {
                *_AUDIT,
                *table.columns,
                *columns.get(name, ()),
                *(_STAMP if table.secrets else ()),
            }
            needed -= set(table.secrets)
            if not needed.issubset(self._fields[name]):
                if self._records[name] or not self._fields[name]:
                    self._stale.add(name)
                self._fields[name] = tuple(sorted(needed.union(self._fields[name])))

    def fields(self, table: str) -> tuple[str, ...]:
        return self._fields[table]

    def own_rows(self, table: str) -> Query:
        return self._query(table, "sys_id", (self.prefix,), prefix=True)

    def _query(self, table: str, column: str, values: tuple[str, ...], *, prefix: bool = False) -> Query:
        return Query(table, column, values, self.fields(table), prefix, bulky=self.tables[table].bulky)

    def get(self, table: str, sys_id: str | None) -> Record | None:
        record = self._records[table].get(sys_id or "")
        if record is None and sys_id and not self._listed_by_prefix(table, sys_id):
            self._want(table, "sys_id", sys_id)
        return record

    def _listed_by_prefix(self, table: str, sys_id: str) -> bool:
        ours = bool(self.prefix) and sys_id.startswith(self.prefix)
        return ours and not (self.tables[table].foreign or table in self.unlisted)

    def held(self, table: str, sys_id: str) -> Record:
        """A record that a diff has already met; empty for one that is yet to be inserted."""
        return self._records[table].get(sys_id, {})

    def find(
        self, table: str, column: str, value: str | None, exactly: Mapping[str, str] = {}
    ) -> list[Record]:
        """The records with this value, whatever its case, and `exactly` these others. Oldest first."""
        if not value:
            return []
        self._want(table, column, value)
        found = self._indexed(table, column, value)
        if exactly:
            # A card can have thousands of skills, so the search starts from the rarest value.
            rarest = min([found, *(self._indexed(table, *each) for each in exactly.items())], key=len)
            found = {i: r for i, r in rarest.items() if i in found and exactly.items() <= r.items()}
        if len(found) < 2:
            return list(found.values())
        return sorted(found.values(), key=lambda r: (r.get("sys_created_on", ""), r["sys_id"]))

    def _indexed(self, table: str, column: str, value: str) -> Mapping[str, Record]:
        index = self._indexes[table].get(column)
        if index is None:
            index = self._indexes[table][column] = defaultdict(dict)
            for sys_id, record in self._records[table].items():
                index[record.get(column, "").casefold()][sys_id] = record
        return index.get(value.casefold(), {})

    def listing(self, table: str, column: str, start: str) -> list[Record]:
        """The records whose column starts with this text. It costs a round of its own."""
        query = self._query(table, column, (start,), prefix=True)
        if query not in self._listed:
            [answer] = self.client.read([query], self.check)
            self._take(table, answer)
            self._listed[query] = answer.records
        return self._listed[query]

    def first(self, table: str, column: str, value: str | None) -> Record | None:
        return next(iter(self.find(table, column, value)), None)

    def follow(self, table: str, record: Record | None, column: str) -> Record | None:
        """The record that a reference column points to."""
        targets = self.tables[table].refs.get(column, ())
        found = [self.get(target, record.get(column)) for target in targets] if record else []
        return next(filter(None, found), None)

    def under(self, resource_prefix: str) -> list[tuple[str, Record]]:
        return [
            (table, self._records[table][sys_id])
            for table, sys_id in sorted(self._by_resource[resource_prefix])
        ]

    def contents(self, tables: Iterable[str]) -> dict[str, dict[str, Record]]:
        """What is held of these tables at this moment."""
        return {table: dict(self._records[table]) for table in tables}

    def absent_columns(self, table: str) -> list[str]:
        """The table's columns that some record came without."""
        columns = self.tables[table].columns.keys() & self._fields[table]
        return sorted(
            {column for record in self._records[table].values() for column in columns - record.keys()}
        )

    def resource_prefixes(self) -> list[str]:
        return [prefix for prefix, rows in self._by_resource.items() if rows]

    def put(self, table: str, record: Record, *, newborn: bool = False) -> None:
        sys_id = record["sys_id"]
        self.drop(table, sys_id)
        self._records[table][sys_id] = record
        for column, index in self._indexes[table].items():
            index[record.get(column, "").casefold()][sys_id] = record
        if sys_id.startswith(self.prefix or MARK) and not self.tables[table].foreign:
            self._by_resource[sys_id[:RESOURCE_DIGITS]].add((table, sys_id))
        if newborn:
            self._newborn.add(sys_id)

    def drop(self, table: str, sys_id: str) -> None:
        if record := self._records[table].pop(sys_id, None):
            for column, index in self._indexes[table].items():
                del index[record.get(column, "").casefold()][sys_id]
            if rows := self._by_resource.get(sys_id[:RESOURCE_DIGITS]):
                rows.discard((table, sys_id))

    def deleted(self, table: str, sys_id: str) -> None:
        """Drop a record, and the children that the platform deletes with it."""
        self.drop(table, sys_id)
        for child in self.tables.children[table]:
            if child.parent.cascades:
                for child_id in list(self._indexed(child.name, child.parent.column, sys_id)):
                    self.drop(child.name, child_id)

    def fork(self) -> "Snapshot":
        """A copy to try changes on, made within `settle`. What it lacks is fetched into the original."""
        other = copy(self)
        other._records = defaultdict(dict, {table: dict(rows) for table, rows in self._records.items()})
        other._indexes, other._by_resource = defaultdict(dict), defaultdict(set)
        other._newborn, other._origin = set(), self
        return other

    def questions(self) -> Questions:
        return {key: frozenset(values) for key, values in self._asked.items() if values}

    def expect(self, questions: Questions) -> None:
        """Have the next fetch answer these too."""
        for key, values in questions.items():
            if key[0] in self.tables:
                self._wanted[key] |= values

    def refresh(self, tables: Iterable[str]) -> None:
        """Have the next fetch read all that is known of these tables again."""
        self._stale.update(tables)

    def settle(self, compute: Callable[[], T], *, postponing: bool = False) -> T:
        """`postponing`: what the platform adds to rows that were just inserted is left to `fetch_additions`.

        Each such question goes into `postponed`, so that the caller can tell its answer from "absent".
        """
        while True:
            # What is only asked for ahead waits until some code needs a round anyway.
            if self._stale:
                self.fetch()
            misses = self.misses
            result = self.ask(compute, postponing=postponing)
            if self.misses == misses:
                return result
            self.fetch()

    def ask(self, compute: Callable[[], T], *, postponing: bool = False) -> T:
        """Run code once, and note what it lacks for the next fetch. Its result counts only if nothing did."""
        self._settling, self._postponing = True, postponing
        try:
            return compute()
        finally:
            self._settling = False

    def settle_whole(self, compute: Callable[[], T], needed: Container[str] | None = None) -> T:
        """As `settle`, for a result that would mislead if a row were hidden.

        Given the tables that are `needed`, any other may be closed to the account.
        """
        result = self.settle(compute)
        hint = "Give this account read access: a row that cannot be read is never taken for an absent one."
        gaps = [
            error("unreadable", f"cannot read {name}: {answer.gap}.", hint)
            for name, answer in self.gaps.items()
            if not (answer.no_table or self.tables[name].optional)
            and (needed is None or name in needed or not answer.refused)
        ]
        if gaps:
            raise Refusal(*gaps)
        return result

    def fetch(self, beside: Iterable[Query] = ()) -> list[Answer]:
        """Read what is wanted or stale. Other queries can share the round; their answers are returned."""
        stale, wanted = self._stale, self._wanted
        self._stale, self._wanted = set(), defaultdict(set)
        swept = [table for table in sorted(stale) if self.prefix and not self.tables[table].foreign]
        for table in stale:
            known = {
                sys_id
                for sys_id in self._records[table]
                if table not in swept or not self._listed_by_prefix(table, sys_id)
            }
            self._asked[table, "sys_id"] |= known
        for (table, column), values in self._asked.items():
            if table in stale and values:
                wanted[table, column] |= values
        queries = [self.own_rows(table) for table in swept]
        queries += [
            self._query(table, column, tuple(sorted(values))) for (table, column), values in wanted.items()
        ]
        answers = self.client.read([*queries, *beside], self.check)
        unread = {
            q.table for q, answer in zip(queries, answers, strict=False) if answer.gap and not answer.unsure
        }
        for table in stale:
            self.gaps.pop(table, None)
        # What was known of a table that can no longer be read stays known, and is not taken for gone.
        for table in stale - unread:
            for sys_id in list(self._records[table]):
                self.drop(table, sys_id)
        for key, values in wanted.items():
            self._asked[key] |= values
        for query, answer in zip(queries, answers, strict=False):
            if query.prefix and answer.unsure:
                self.unlisted[query.table] = answer
                answer = Answer(answer.records)
            self._take(query.table, answer)
        return answers[len(queries) :]

    def fetch_additions(self) -> None:
        """Read what was postponed. Apply does that beside its next writes."""
        self.expect({key: frozenset(values) for key, values in self._additions.items()})
        self._additions.clear()
        self.postponed.clear()
        self.fetch()

    def _take(self, table: str, answer: Answer) -> None:
        if answer.gap:
            self.gaps[table] = answer
        for record in answer.records:
            self.put(table, record)

    def _want(self, table: str, column: str, value: str) -> None:
        if self._origin:
            if value not in self._newborn:
                self._origin._want(table, column, value)
            return
        asked = self._asked[table, column]
        if value in asked:
            return
        # Nothing can point yet to a row that this run has just made, but what the platform adds to it.
        if value in self._newborn and not self.tables[table].parent.generates:
            asked.add(value)
            return
        if not self._settling:
            raise LookupError(f"{table}.{column} was asked for outside Snapshot.settle, and is not read yet")
        if value in self._newborn and self._postponing:
            self._additions[table, column].add(value)
            self.postponed.append(table)
            return
        self._wanted[table, column].add(value)
        self.misses += 1
