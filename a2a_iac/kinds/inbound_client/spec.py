from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from a2a_iac.kinds.settings.spec import GRANT, setting
from a2a_iac.kit.markers import Column, Link, Unique
from a2a_iac.kit.spec import Entry, Environments, Model, Secret
from a2a_iac.kit.values import Flag, Name, typed


class InboundOAuth(Model):
    """The client signs in with OAuth 2.0 client credentials."""

    type: Literal["oauth"] = Field(description="The kind of credential.")
    client_id: Annotated[Name, Column("entity", "client_id"), Unique("client_id")] = Field(
        description="The client's id."
    )
    client_secret: Secret = Field(description="The client's secret.")


class InboundKey(Model):
    """The client sends an API key."""

    type: Literal["api_key"] = Field(description="The kind of credential.")
    key: Secret | None = Field(None, description="The key that the platform generated, for `verify` to send.")


class InboundClient(Entry):
    """An outside system that may call the exposed agents."""

    kind = "inbound_client"

    name: Annotated[Name | None, Unique("name")] = Field(
        None, description="Its name on the instance. Default: the key."
    )
    user: Name = Field(description="The user name of the existing service account that it acts as.")
    auth: Annotated[
        InboundOAuth | InboundKey, Field(discriminator="type"), BeforeValidator(typed("oauth", "api_key"))
    ] = Field(description="How it signs in.")
    callback: Annotated[Name | None, Link("callback", inline=True)] = Field(
        None, description="Needed when `communication_mode` is async: a key, or an entry written inline."
    )
    active: Flag = Field(True, description="Whether it can sign in.")
    only_a2a: Flag = Field(True, description="Whether an OAuth client is refused by every API but A2A.")
    environments: Environments = None

    def implied(self) -> dict[str, Entry]:
        return setting(GRANT, True) if isinstance(self.auth, InboundOAuth) else {}
