from typing import Annotated

from pydantic import Field

from a2a_iac.kit.markers import Column, Link, Unique
from a2a_iac.kit.spec import Check, Entry, Environments, Mode, Model
from a2a_iac.kit.values import Flag, Many, Name, Text


class Messages(Model):
    """What a user sees while an agent works."""

    in_progress: Annotated[Text | None, Column("agent", "processing_message")] = Field(
        None, description="Shown while it runs."
    )
    completed: Annotated[Text | None, Column("agent", "post_processing_message")] = Field(
        None, description="Shown when it has finished."
    )


class Agent(Entry):
    """An external agent that ServiceNow calls over A2A."""

    kind = "agent"

    name: Annotated[Name | None, Column("agent", "name", unset="unmanaged"), Unique("name")] = Field(
        None, description="Its name. Default: the card's, when it is created or this key is taken out."
    )
    description: Annotated[Text | None, Column("agent", "description")] = Field(
        None, description="What it is for. Default: the card's."
    )
    provider: Annotated[Name, Link("provider", inline=True, shares_ignore=True)] = Field(
        description="Its provider: a key, or an entry written inline."
    )
    alias: Annotated[
        Name,
        Link("alias", inline=True, complete_with=("auth", "existing"), shares_ignore=True),
        Column("runtime", "connection_credential_alias"),
    ] = Field(description="The alias it is called through: a key, or an entry written inline.")
    acl: Annotated[Name, Link("acl", inline=True)] = Field(
        description="Who may use it: a key, or an entry written inline."
    )
    mode: Annotated[Mode, Column("configuration", "synchronous", {"sync": "true", "async": "false"})] = Field(
        "sync", description="Whether it replies at once, or later through `callback`."
    )
    callback: Annotated[Name | None, Link("callback", inline=True)] = Field(
        None, description="Needed for `async`: a key, or an entry written inline."
    )
    channels: Annotated[Many[Name], Link("channel")] = Field(
        [], description="The keys of the channels that offer it."
    )
    messages: Messages = Field(Messages.model_construct(), description="What a user sees while it works.")
    active: Annotated[Flag, Column("config", "active")] = Field(True, description="Whether it can be used.")
    environments: Environments = None
    tests: Many[Check] = Field([], description="Messages for `verify` and `promote` to send.")
    subflow: Name | None = Field(None, description="A subflow to use instead of the stock send subflow.")
