from typing import Annotated, Literal

from pydantic import Field

from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Many, Name, one_of


class Acl(Entry):
    """Who may use an agent."""

    kind = "acl"

    access: Annotated[
        Literal["roles", "authenticated", "public"], one_of("roles", "authenticated", "public")
    ] = Field("roles", description="Holders of a role, anyone signed in, or anyone at all.")
    roles: Many[Name] = Field([], description="Role names, of which a user needs one. Only for `roles`.")

    def audience(self) -> str:
        return f"roles: {', '.join(sorted(self.roles))}" if self.roles else self.access

    def natural_key(self) -> str:
        return "-".join(self.roles) or self.access
