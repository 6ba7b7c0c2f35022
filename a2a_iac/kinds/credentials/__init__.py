"""The credential behind a connection: a module for each type. The list below is the only one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from a2a_iac.cards.credential import Credential
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.rows import Ref, Row
from a2a_iac.engine.tables import Table, plain
from a2a_iac.findings import Finding
from a2a_iac.kinds.credentials import api_key, basic, oauth
from a2a_iac.kinds.credentials.credential_type import BASE, CredentialType, NoAuth, OtherAuth
from a2a_iac.kit.build import Build
from a2a_iac.kit.kind import FollowUp
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import Model, secrets_of
from a2a_iac.kit.values import typed
from a2a_iac.servicenow.calls import Record

_LIST: tuple[CredentialType[Any], ...] = (oauth.TYPE, basic.TYPE, api_key.TYPE)
"""A card's scheme is met, and a record is read, by the first that can."""

TYPES = {each.name: each for each in _LIST}
TABLES = (
    *{table.name: table for each in _LIST for table in each.tables}.values(),
    Table(BASE, plain("name", "active"), owner="others", optional=True),
)
ROOTS = tuple(dict.fromkeys(each.tables[0].name for each in _LIST))

Auth: Any = Annotated[
    reduce(or_, [NoAuth, *(TYPES[name].spec for name in sorted(TYPES))]),
    Field(discriminator="type"),
    BeforeValidator(typed("none", *sorted(TYPES))),
]
NO_AUTH = NoAuth.model_construct(type="none")
OTHER_AUTH = OtherAuth.model_construct(type="other")


def rows(build: Build[Any], auth: Any, name: str, via: Ref | None) -> list[Row]:
    """`via`: the column that will point to the credential's own row, which comes first."""
    if auth.type not in TYPES:
        return []
    return TYPES[auth.type].rows(build, auth, name, via)


def read(view: View, connection: Record | None) -> tuple[Model, dict[str, Record]]:
    """The `auth` of an entry, and its records by part."""
    return read_at(view, connection.get("credential") if connection else None)


def read_at(view: View, sys_id: str | None) -> tuple[Model, dict[str, Record]]:
    if not sys_id:
        return NO_AUTH, {}
    # Every table is asked before any answer is used, so that they share a round.
    candidates = [(each, view.live.get(each.tables[0].name, sys_id)) for each in _LIST]
    for each, record in candidates:
        if record and (found := each.read(view, record)):
            return found
    return OTHER_AUTH, {}


def check_instance(build: Build[Any], auth: Any) -> Iterable[Finding]:
    return TYPES[auth.type].check_instance(build, auth) if auth.type in TYPES else ()


def follow_up(build: Build[Any], auth: Any) -> Iterable[FollowUp]:
    return TYPES[auth.type].follow_up(build, auth, build.live) if auth.type in TYPES else ()


def follow_up_on_existing(build: Build[Any], sys_id: str | None) -> Iterator[FollowUp]:
    """What is left to do on someone else's credential is for its owner, so no apply waits for it."""
    auth, records = read_at(View(build.snapshot, lambda kind, record: ""), sys_id)
    if credential_type := TYPES.get(vars(auth)["type"]):
        for each in credential_type.follow_up(build, auth, lambda part: records.get(part, {})):
            yield each._replace(waits=False)


def sent(auth: Any, root: Path) -> Credential:
    """What the instance sends for this `auth`, so that a2a-iac's own calls can do the same."""
    if auth.type == "other":
        return Credential("Authorization")
    if auth.type not in TYPES:
        return Credential()
    sources = tuple(secret.ref for secret in secrets_of(auth) if not secret.keep)
    return replace(TYPES[auth.type].sends(auth, root), sources=sources)


def suggest(scheme: Scheme | None, variable: str) -> dict[str, Any]:
    """The `auth` that meets a card's scheme, with its secret in this variable."""
    suggestions = [each.meets(scheme, {"env": variable}) for each in _LIST] if scheme else []
    return next(filter(None, suggestions), {"type": "none"})
