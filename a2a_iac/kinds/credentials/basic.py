"""HTTP Basic, stored as a ready header: that the A2A subflows send a Basic credential record is not known."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from a2a_iac.cards.credential import Credential
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.rows import Own, Ref, Row, SecretColumn
from a2a_iac.findings import Finding, error
from a2a_iac.kinds.credentials import api_key
from a2a_iac.kinds.credentials.credential_type import CredentialType
from a2a_iac.kit.build import Build
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import KEEP, Model, Secret
from a2a_iac.kit.values import Mistake, Name
from a2a_iac.secrets import basic_pair
from a2a_iac.servicenow.calls import Record

_HEADER, _SCHEME = "Authorization", "Basic"
NAMED_USER = re.compile(r" \(Basic as (.+)\)$")
"""The header cannot be read back, so the record's name ends with whose it is."""


def _username(value: str) -> str:
    if ":" in value:
        raise Mistake("cannot hold a colon, which ends it in HTTP Basic.", "Give the user name alone.")
    return value


class BasicAuth(Model):
    """A user name and a password, sent as HTTP Basic."""

    type: Literal["basic"] = Field(description="The kind of credential.")
    username: Annotated[Name, AfterValidator(_username)] = Field(description="The user name.")
    password: Secret = Field(description="The password.")


def _rows(build: Build[Any], auth: BasicAuth, name: str, via: Ref | None) -> list[Row]:
    title = build.dictionary.fit(api_key.TABLE, "name", f"{name} (Basic as {auth.username})")
    return [
        build.row(
            "basic",
            api_key.TABLE,
            Own(("name",), via),
            {"name": title, "active": "true", "api_key_header_name": _HEADER},
            api_key.INITIAL,
            {"name": "auth.username"},
            secret=SecretColumn("api_key", auth.password.ref, "password", user=auth.username),
        )
    ]


def _read(view: View, record: Record) -> tuple[BasicAuth, dict[str, Record]] | None:
    named = NAMED_USER.search(record.get("name", ""))
    if not named or record.get("api_key_header_name") != _HEADER:
        return None
    return BasicAuth.model_construct(type="basic", username=named[1], password=KEEP), {"basic": record}


def _check_instance(build: Build[Any], auth: BasicAuth) -> Iterator[Finding]:
    named = NAMED_USER.search(build.live("basic").get("name", ""))
    if auth.password.keep and named and named[1] != auth.username:
        message = "`username` is stored in one value with the password, so it cannot change alone."
        yield error("secret", message, "Give the password as {env: NAME} or {file: PATH}.")


def _sends(auth: BasicAuth, root: Path) -> Credential:
    password = auth.password.ref.read(root)
    return Credential(_HEADER, _SCHEME, password and basic_pair(auth.username, password))


def _meets(scheme: Scheme, secret: dict[str, str]) -> dict[str, Any] | None:
    return (
        {"type": "basic", "username": "servicenow", "password": secret} if scheme.prefix == _SCHEME else None
    )


TYPE = CredentialType(
    spec=BasicAuth,
    tables=api_key.TYPE.tables,
    rows=_rows,
    read=_read,
    sends=_sends,
    meets=_meets,
    check_instance=_check_instance,
)
