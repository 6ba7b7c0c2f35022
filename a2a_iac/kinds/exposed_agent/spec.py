from typing import Annotated

from pydantic import Field

from a2a_iac.kit.markers import Unique
from a2a_iac.kit.spec import Check, Entry, Environments
from a2a_iac.kit.values import Many, Name


class ExposedAgent(Entry):
    """An existing internal agent, made discoverable over A2A."""

    kind = "exposed_agent"

    name: Annotated[Name | None, Unique("name")] = Field(
        None, description="The internal agent's name. Default: the key."
    )
    environments: Environments = None
    tests: Many[Check] = Field([], description="Messages for `verify` and `promote` to send.")
