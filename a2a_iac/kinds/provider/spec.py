from typing import Annotated

from pydantic import Field

from a2a_iac.kit.markers import Called, Column, Link, Unique
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Name, Seconds, Url


class Provider(Entry):
    """Where an Agent Card is discovered."""

    kind = "provider"

    name: Annotated[Name | None, Column("provider", "name", unset="key"), Unique("name")] = Field(
        None, description="Its name on the instance. Default: the key."
    )
    card_url: Annotated[Url, Column("provider", "agent_card_url"), Called("the card URL", routed=True)] = (
        Field(description="The URL of the Agent Card.")
    )
    alias: Annotated[Name | None, Link("alias"), Column("provider", "connection_credential_alias")] = Field(
        None, description="The key of an alias, for a card that is not public."
    )
    subflow: Name | None = Field(None, description="A subflow to use instead of the stock card subflow.")
    card_file: Name | None = Field(
        None, description="A reviewed copy of the card, relative to the manifests. Nothing is fetched."
    )
    timeout: Seconds = Field(30, description="Seconds that a2a-iac waits for the card, and for each probe.")
