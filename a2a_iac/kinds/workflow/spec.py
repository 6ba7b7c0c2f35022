from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PlainValidator, TypeAdapter, model_validator

from a2a_iac.kit.markers import Column, Link, Unique
from a2a_iac.kit.spec import Entry, Environments, Model
from a2a_iac.kit.values import Flag, Many, Mistake, Name, Text, one_of

_NAME = TypeAdapter[str](Name, config=ConfigDict(defer_build=True))


class Member(Model):
    """A workflow's member that is on the instance already."""

    name: Name = Field(description="The agent's name in Studio.")

    def __str__(self) -> str:
        return self.name


def _key_or_member(value: Any) -> str | Member:
    if isinstance(value, dict | Member):
        return Member.model_validate(value)
    return _NAME.validate_python(value)


KeyOrMember = Annotated[str | Member, PlainValidator(_key_or_member, json_schema_input_type=str | Member)]


class RunAs(Model):
    """Whom a workflow runs as: exactly one of these keys."""

    roles: Many[Name] = Field([], description="The caller, limited to these roles.")
    user: Name | None = Field(None, description="The user name of an AI user.")

    @model_validator(mode="after")
    def _one_identity(self) -> "RunAs":
        if bool(self.roles) == bool(self.user):
            raise Mistake("needs exactly one of roles and user.", "Write {roles: [ROLE]} or {user: AI_USER}.")
        return self


class Workflow(Entry):
    """An agentic workflow, whose orchestrator hands its steps to a team of agents."""

    kind = "workflow"

    name: Annotated[Name | None, Column("workflow", "name", unset="key"), Unique("name")] = Field(
        None, description="Its name in Studio. Default: the key."
    )
    description: Annotated[Text | None, Column("workflow", "description")] = Field(
        None, description="What it is for. Default: its name."
    )
    steps: Annotated[Text | None, Column("workflow", "base_plan")] = Field(
        None, description="What to do, naming each member. Required unless `existing`."
    )
    agents: Annotated[Many[KeyOrMember], Link("agent")] = Field(
        description="Its members: keys of `agents`, or {name: NAME} for one that the instance has."
    )
    acl: Annotated[Name | None, Link("acl", inline=True)] = Field(
        None, description="Who may run it: a key, or an entry written inline. Required unless `existing`."
    )
    run_as: RunAs | None = Field(
        None, description="Whom it runs as: {roles: [ROLE]} or {user: AI_USER}. Required unless `existing`."
    )
    mode: Annotated[
        Literal["supervised", "autonomous"],
        one_of("supervised", "autonomous"),
        Column("workflow", "execution_mode", {"supervised": "copilot", "autonomous": "autopilot"}),
    ] = Field("supervised", description="Whether it asks the user before it acts.")
    channels: Annotated[Many[Name], Link("channel")] = Field(
        [], description="The keys of the channels that offer it."
    )
    active: Annotated[Flag, Column("override", "active")] = Field(True, description="Whether it can be run.")
    environments: Environments = None
    existing: Flag = Field(False, description="Someone else's workflow: only `agents` are added to its team.")

    def required_keys(self) -> list[str]:
        if self.existing:
            return super().required_keys()
        return [*super().required_keys(), "steps", "acl", "run_as"]
