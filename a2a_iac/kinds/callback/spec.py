from typing import Annotated, Literal

from pydantic import Field

from a2a_iac.kinds.credentials import NO_AUTH, Auth
from a2a_iac.kit.markers import Called, Column, Unique
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Url, one_of

ADD_CALLBACK = "Add `callback: KEY`, and declare it under `callbacks`."


class Callback(Entry):
    """An entry in the callback registry, for asynchronous replies."""

    kind = "callback"

    url: Annotated[
        Url, Column("callback", "url"), Unique("URL"), Called("the callback URL", endpoint=True)
    ] = Field(description="Where replies are sent.")
    auth: Auth = Field(NO_AUTH, description="The credential that the instance sends.")
    verify: Annotated[Literal["manual", "probe"], one_of("manual", "probe")] = Field(
        "manual",
        description="`manual`: a person presses Verify URL. `probe`: apply does, once the URL answers it.",
    )

    def part_suffix(self) -> str:
        """A new URL gets new rows, so neither the verified state nor the credential can carry over to it."""
        return f"@{self.url}"
