"""All that the rest of the program knows about a type of credential."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, get_args

from pydantic import Field

from a2a_iac.cards.credential import Credential
from a2a_iac.cards.security import Scheme
from a2a_iac.engine.rows import Ref, Row
from a2a_iac.engine.tables import WEAK, Table, plain
from a2a_iac.findings import Finding
from a2a_iac.kit.build import Build
from a2a_iac.kit.kind import FollowUp, nothing
from a2a_iac.kit.reading import M, View
from a2a_iac.kit.spec import Model
from a2a_iac.servicenow.calls import Record

BASE = "discovery_credentials"
BASE_COLUMNS = plain("name", "active") | dict.fromkeys(
    ("type", "classification", "applies_to", "order", "application"), WEAK
)
USUAL = {"applies_to": "all", "order": "100", "application": "global"}
"""What the platform's form fills in for any credential."""


class NoAuth(Model):
    """No credential."""

    type: Literal["none"] = Field("none", description="The kind of credential.")


class OtherAuth(Model):
    """How a credential reads back that the manifests cannot express."""

    type: Literal["other"]


@dataclass(frozen=True, kw_only=True)
class CredentialType(Generic[M]):
    spec: type[M]
    tables: tuple[Table, ...]
    """First the one that a connection points into."""
    rows: Callable[[Build[Any], M, str, Ref | None], list[Row]]
    """Given a name for its records, and the column that will point to the first row."""
    read: Callable[[View, Record], tuple[M, dict[str, Record]] | None]
    """With its records by part; None if the record is not of this type."""
    sends: Callable[[M, Path], Credential]
    meets: Callable[[Scheme, dict[str, str]], dict[str, Any] | None]
    """The `auth` for a card's scheme, given where its secret is; None if this type cannot meet it."""
    check_instance: Callable[[Build[Any], M], Iterable[Finding]] = nothing
    follow_up: Callable[[Build[Any], M, Callable[[str], Record]], Iterable[FollowUp]] = nothing
    """Given the record of each part, which is empty if it has none yet."""

    @property
    def name(self) -> str:
        return str(get_args(self.spec.model_fields["type"].annotation)[0])
