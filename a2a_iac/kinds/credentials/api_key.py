"""A key that the instance sends in a header."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from a2a_iac.cards.credential import Credential
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.rows import Own, Ref, Row, SecretColumn
from a2a_iac.engine.tables import PLAIN, SECRET, Table
from a2a_iac.kinds.credentials.credential_type import BASE, BASE_COLUMNS, USUAL, CredentialType
from a2a_iac.kit.build import Build
from a2a_iac.kit.markers import Column
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import KEEP, Model, Secret
from a2a_iac.kit.values import Header, Text
from a2a_iac.servicenow.calls import Record

TABLE = "api_key_credentials"
INITIAL = {"type": "api_key", "classification": "api_key", **USUAL}


class ApiKeyAuth(Model):
    """A key sent in a header."""

    type: Literal["api_key"] = Field(description="The kind of credential.")
    header: Annotated[Header, Column("key", "api_key_header_name")] = Field(
        "Authorization", description="The header's name; \"\" for the platform's default."
    )
    scheme: Text = Field("", description="A word to send before the key, such as Bearer.")
    key: Secret = Field(description="The key.")


def _rows(build: Build[Any], auth: ApiKeyAuth, name: str, via: Ref | None) -> list[Row]:
    initial = {"name": build.dictionary.fit(TABLE, "name", name), **INITIAL}
    secret = SecretColumn("api_key", auth.key.ref, "key", auth.scheme)
    return [build.row("key", TABLE, Own(("name",), via), {"active": "true"}, initial, secret=secret)]


def _read(view: View, record: Record) -> tuple[ApiKeyAuth, dict[str, Record]]:
    records = {"key": record}
    return view.read(ApiKeyAuth, records, type="api_key", key=KEEP), records


def _sends(auth: ApiKeyAuth, root: Path) -> Credential:
    return Credential(auth.header or "Authorization", auth.scheme, auth.key.ref.read(root))


def _meets(scheme: Scheme, secret: dict[str, str]) -> dict[str, Any]:
    prefix = {"scheme": scheme.prefix} if scheme.prefix else {}
    return {"type": "api_key", "header": scheme.header or "X-API-Key", **prefix, "key": secret}


TYPE = CredentialType(
    spec=ApiKeyAuth,
    tables=(Table(TABLE, BASE_COLUMNS | {"api_key_header_name": PLAIN, "api_key": SECRET}, base=BASE),),
    rows=_rows,
    read=_read,
    sends=_sends,
    meets=_meets,
)
