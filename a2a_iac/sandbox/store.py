"""Rows in SQLite. Nothing is cached, so several processes can serve one file.

Each family of tables is one SQLite table of (sys_id, class, data), where data is a JSON object of the
row's non-empty columns. A change to `schema.yaml` therefore needs no migration; new seeds
need a new format.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path

from .schema import DICTIONARY, METADATA, Column, Row, Table, Variant, build_schema
from .seeds import seed_rows

FORMAT = 2
_BUSY_SECONDS = 30
_SHAPE = "(sys_id TEXT PRIMARY KEY COLLATE NOCASE, class TEXT NOT NULL, data TEXT NOT NULL)"

Snapshot = dict[str, tuple[tuple[str, str, str], ...]]


def encode(row: Row) -> tuple[str, str, str]:
    data = json.dumps({column: value for column, value in row.items() if value}, separators=(",", ":"))
    return row["sys_id"], row["sys_class_name"], data


def column_sql(column: Column) -> str:
    """The expression for a column's value. An index serves only queries that spell it the same way."""
    if column.name == "sys_id":
        return "sys_id"
    return f"coalesce(json_extract(data, '$.{column.name}'), '{column.blank}') COLLATE NOCASE"


@cache
def _families() -> list[str]:
    return sorted({table.family for table in build_schema(Variant()).values()} - {METADATA, *DICTIONARY})


def _install(db: sqlite3.Connection) -> None:
    """Add the tables that the database lacks, and the seeds of the formats after its own."""
    tables = build_schema(Variant())
    for family in _families():
        db.execute(f"CREATE TABLE IF NOT EXISTS {family} {_SHAPE}")
    # Asked under the write lock: another process may have been first.
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version < FORMAT:
        for row in chain.from_iterable(seed_rows()[version:]):
            # Someone may have made a row with a stock id by hand. Theirs stays.
            family = tables[row["sys_class_name"]].family
            db.execute(f"INSERT OR IGNORE INTO {family} VALUES (?, ?, ?)", encode(row))
        db.execute(f"PRAGMA user_version = {FORMAT}")


@cache
def _new_database() -> bytes:
    """Copying this is several times faster than building it for each sandbox."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        _install(db)
        return db.serialize()


class Store:
    def __init__(self, path: Path | None) -> None:
        self.lock = threading.RLock()
        self._tables = build_schema(Variant())
        self._families = _families()
        self._indexed: set[tuple[str, str]] = set()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._db = sqlite3.connect(
                path or ":memory:",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=1024,
            )
            try:
                self._prepare(path)
            except BaseException:
                self._db.close()
                raise
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot open the sandbox's data file {path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{path} is not sandbox data ({error}). Delete it to start afresh") from error

    def _prepare(self, path: Path | None) -> None:
        self._db.execute("PRAGMA temp_store = MEMORY")
        if path:
            self._prepare_file(path)
        else:
            self._db.deserialize(_new_database())
        self._db.execute("PRAGMA cache_size = -65536")
        for name in DICTIONARY:
            self._db.execute(f"CREATE TEMP TABLE {name} {_SHAPE}")
        children = [f for f in self._families if METADATA in self._tables[f].lineage]
        union = " UNION ALL ".join(f"SELECT * FROM {family}" for family in children)
        self._db.execute(f"CREATE TEMP VIEW {METADATA} AS {union}")

    def _prepare_file(self, path: Path) -> None:
        version, objects = self._db.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > FORMAT:
            raise ValueError(
                f"{path} is in format {version}, from a newer a2a-iac; this one reads format {FORMAT}. "
                "Upgrade, or delete the file to start afresh"
            )
        if objects and not version:
            raise ValueError(f"{path} is another program's database, not sandbox data")
        # The data must outlive a killed process, not a power cut.
        self._db.execute("PRAGMA synchronous = OFF")
        self._use_wal()
        with self.transaction():
            _install(self._db)

    def _use_wal(self) -> None:
        # SQLite's busy timeout does not cover two processes that switch a new file at once.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and alone among threads and processes. An inner one joins the outer."""
        with self.lock:
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
            except BaseException:
                self._db.rollback()
                self._indexed.clear()
                raise
            self._db.commit()

    def select(
        self,
        table: Table,
        where: str = "1",
        parameters: Sequence[object] = (),
        order: str = "+rowid",
        limit: int = -1,
        offset: int = 0,
    ) -> list[Row]:
        """Rows as stored, without their empty columns."""
        if table.family == METADATA:
            order = order.replace("+rowid", "sys_id")
        sql = f"SELECT data FROM {self._source(table)} ({where}) ORDER BY {order} LIMIT ? OFFSET ?"
        with self.lock:
            found = self._db.execute(sql, (*parameters, limit, offset)).fetchall()
        rows: list[Row] = json.loads(f"[{','.join(data for (data,) in found)}]")
        return rows

    def count(self, table: Table, where: str, parameters: Sequence[object]) -> int:
        with self.lock:
            found = self._db.execute(f"SELECT count(*) FROM {self._source(table)} ({where})", parameters)
            return int(found.fetchone()[0])

    def _source(self, table: Table) -> str:
        if table.name == table.family:
            return f"{table.family} WHERE"
        return f"{table.family} WHERE class IN ({', '.join(map(repr, table.classes))}) AND"

    def index(self, table: Table, column: Column) -> None:
        """Index a column when it is first searched, so that writes pay only for indexes in use."""
        key = (table.family, column.name)
        if key in self._indexed or column.name == "sys_id" or column.type == "boolean":
            return
        with self.lock:
            if table.family != METADATA:
                self._db.execute(
                    f'CREATE INDEX IF NOT EXISTS "{".".join(key)}" ON {table.family} ({column_sql(column)})'
                )
            self._indexed.add(key)

    def put(self, row: Row) -> None:
        name = row["sys_class_name"]
        with self.lock:
            self._db.execute(
                f"INSERT INTO {self._tables[name].family} VALUES (?, ?, ?) "
                "ON CONFLICT (sys_id) DO UPDATE SET data = excluded.data",
                encode(row),
            )

    def remove(self, row: Row) -> None:
        family = self._tables[row["sys_class_name"]].family
        with self.lock:
            self._db.execute(f"DELETE FROM {family} WHERE sys_id = ?", (row["sys_id"],))

    def replace_dictionary(self, dictionary: Snapshot) -> None:
        """The dictionary depends on this process's switches, so it stays out of the file."""
        with self.transaction():
            for name in DICTIONARY:
                self._db.execute(f"DELETE FROM {name}")
                self._db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", dictionary[name])

    def dump(self) -> Snapshot:
        with self.transaction():
            return {f: tuple(self._db.execute(f"SELECT * FROM {f} ORDER BY rowid")) for f in self._families}

    def restore(self, snapshot: Snapshot) -> None:
        with self.transaction():
            for family in self._families:
                self._db.execute(f"DELETE FROM {family}")
                self._db.executemany(f"INSERT INTO {family} VALUES (?, ?, ?)", snapshot.get(family, ()))
