"""The sandbox as its host program sees it."""

import re
from os import PathLike
from pathlib import Path
from typing import Self

from . import admin, attachment_api
from .app import build_app
from .behaviour import Behaviour
from .cipher import unseal
from .gateway import Gateway
from .instance import Instance, Restrictions
from .records import Writer, as_text
from .rules.workflows import running_steps
from .schema import Row, Table
from .server import LoopbackServer
from .store import Snapshot, Store
from .traffic import Traffic
from .update_set_import import import_update_set
from .wire import no_record


class Sandbox(Traffic):
    """An instance. Its rows can be used at once; it serves HTTP inside a `with` block.

    Leaving the block raises the first error that `fault` or `after_write` raised, if any did.
    """

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        *,
        port: int = 0,
        behaviour: Behaviour | None = None,
        name: str = "",
    ) -> None:
        super().__init__()
        self.name = name
        self.port = port
        self._store = Store(None if path is None else Path(path))
        self._instance = Instance(self._store, behaviour or Behaviour())
        self._gateway = Gateway(self._instance, self)
        self._server: LoopbackServer | None = None

    def __enter__(self) -> Self:
        try:
            self._server = LoopbackServer(build_app(self._gateway), self.port)
        except BaseException:
            self.close()
            raise
        self.port = self._server.port
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.hook_errors:
            raise self.hook_errors[0]

    def __repr__(self) -> str:
        return f"<Sandbox {self.name or self.url}>"

    def close(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None
        self._store.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def behaviour(self) -> Behaviour:
        return self._instance.behaviour

    @behaviour.setter
    def behaviour(self, behaviour: Behaviour) -> None:
        self._instance.behaviour = behaviour

    @property
    def person(self) -> str:
        """The user name that edits by hand and admin actions leave in the audit columns."""
        return self._instance.person

    @person.setter
    def person(self, user_name: str) -> None:
        self._instance.person = user_name

    @property
    def scripts_seen(self) -> list[str]:
        """Each `javascript:` value that came in a query or a write. None is ever run."""
        return self._instance.scripts_seen

    # Rows, as a person with every right sees and edits them. An unknown column raises ValueError; what
    # the platform would refuse raises Refusal.

    def rows(self, table: str, /, **equal: object) -> list[Row]:
        """Rows whose columns equal these values exactly, oldest first, with secrets in plain text."""
        wanted = self._text(table, equal)
        columns = self._table(table).columns
        found = self._instance.find(table, **{k: v for k, v in wanted.items() if not columns[k].secret})
        return [row for row in map(self._plain, found) if wanted.items() <= row.items()]

    def insert(self, table: str, /, **values: object) -> Row:
        return self._plain(self._person().insert(table, **self._text(table, values)))

    def update(self, table: str, sys_id: str, /, **values: object) -> Row:
        with self._store.transaction():
            return self._plain(self._person().update(self._row(table, sys_id), **self._text(table, values)))

    def copy(self, table: str, sys_id: str, /, **values: object) -> Row:
        """Insert a copy of the row under a new sys_id, with these values changed."""
        row = self._plain(self._row(table, sys_id))
        return self.insert(row.get("sys_class_name", table), **(row | {"sys_id": ""} | values))

    def delete(self, table: str, sys_id: str) -> None:
        with self._store.transaction():
            self._person().delete(self._row(table, sys_id))

    def import_update_set(self, xml_text: str | bytes) -> int:
        """Returns the number of updates. Raises ValueError, and changes nothing, if one is unusable."""
        self._instance.follow_switches()
        return import_update_set(self._instance, xml_text)

    def verify_callback(self, url: str) -> int:
        """Press Verify URL. Raises ValueError if the registry has no such row."""
        return admin.verify_callback(self._instance, url)

    def get_oauth_token(self, credential: str) -> int:
        """Press Get OAuth Token on the credentials of this name or sys_id. Raises ValueError if none can."""
        return admin.get_oauth_token(self._instance, credential)

    def approve_change(self, number: str, *, starts_in: int = 0, lasts: int = admin.WINDOW_SECONDS) -> None:
        """Approve it and move it to Implement, with a window in seconds. Raises ValueError if unknown."""
        admin.approve_change(self._instance, number, starts_in, lasts)

    def attachment(self, sys_id: str) -> bytes:
        return attachment_api.content(self._row(attachment_api.TABLE, sys_id))

    def running_steps(self, workflow_id: str) -> str | None:
        """The steps that a run of this workflow would follow, or None if it is off."""
        return running_steps(self._instance, self._row("sn_aia_usecase", workflow_id))

    def add_column(self, table: str, column: str, spec: str = "string") -> None:
        """Add a customer's column, for this process. `spec` is written as in schema.yaml."""
        if not re.fullmatch(r"u_[a-z0-9_]+", column) or not spec.strip():
            raise ValueError(f'a custom column needs a type and a name such as u_owner, not "{column}"')
        self._instance.custom_columns += ((self._table(table).name, column, spec),)

    # The whole instance

    def dump(self) -> Snapshot:
        """Every row. The clock, switches, restrictions and logs are no part of it."""
        return self._store.dump()

    def restore(self, snapshot: Snapshot) -> None:
        self._store.restore(snapshot)

    def clone_from(self, other: "Sandbox", preserve_preferences: bool = True) -> None:
        snapshot = other.dump()
        if preserve_preferences:
            snapshot["sys_user_preference"] = self.dump()["sys_user_preference"]
        self.restore(snapshot)

    def advance(self, seconds: float) -> None:
        self._instance.clock_offset += seconds

    # Obstacles for REST callers

    def expire_tokens(self) -> None:
        self._gateway.tokens.expire_all()

    def expire_elevation(self) -> None:
        """Sessions stay signed in, so their ACL writes get a 403."""
        self._gateway.sessions.drop_elevation()

    def expire_sessions(self) -> None:
        self._gateway.sessions.expire_all()

    def hide_row(self, table: str, sys_id: str) -> None:
        with self._store.lock:
            self._instance.restrictions.hidden_rows.add((self._table(table).family, sys_id))

    def hide_column(self, table: str, column: str) -> None:
        self._instance.restrictions.hidden_columns.add((self._table(table, column).family, column))

    def drop_writes(self, table: str, column: str) -> None:
        self._instance.restrictions.dropped_writes.add((self._table(table, column).family, column))

    def deny_table(self, table: str) -> None:
        self._instance.restrictions.denied_tables.add(self._table(table).name)

    def refuse_filters(self, table: str) -> None:
        self._instance.restrictions.unfilterable_tables.add(self._table(table).name)

    def remove_column(self, table: str, column: str) -> None:
        self._instance.lengths += ((self._table(table, column).name, column, None),)

    def set_length(self, table: str, column: str, length: int) -> None:
        self._instance.lengths += ((self._table(table, column).name, column, length),)

    def lift_restrictions(self) -> None:
        """Undo the seven methods above."""
        self._instance.restrictions = Restrictions()
        self._instance.lengths = ()

    def _person(self) -> Writer:
        return admin.person(self._instance)

    def _table(self, name: str, *columns: str) -> Table:
        self._instance.follow_switches()
        if name not in self._instance.schema:
            raise ValueError(f"the sandbox has no table {name}")
        table = self._instance.schema[name]
        if unknown := [column for column in columns if column not in table.columns]:
            raise ValueError(f"{name} has no column {', '.join(unknown)}")
        return table

    def _text(self, table: str, values: dict[str, object]) -> Row:
        self._table(table, *values)
        return {name: as_text(value) for name, value in values.items()}

    def _row(self, table: str, sys_id: str) -> Row:
        row = self._instance.get(self._table(table).name, sys_id)
        if not row:
            raise no_record()
        return row

    def _plain(self, row: Row) -> Row:
        columns = self._instance.schema[row["sys_class_name"]].columns
        return {name: unseal(row[name]) if column.secret else row[name] for name, column in columns.items()}
