from typing import Annotated, Literal

from pydantic import Field

from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Name, one_of


class Channel(Entry):
    """Where people meet an agent."""

    kind = "channel"

    type: Annotated[Literal["panel", "chat"], one_of("panel", "chat")] = Field(
        description="The Now Assist panel, or a chat assistant."
    )
    assistant: Name | None = Field(None, description="The assistant's name. Required for `chat`.")

    def natural_key(self) -> str:
        return self.assistant or self.type
