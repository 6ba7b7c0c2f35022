from typing import Annotated

from pydantic import AfterValidator, Field

from a2a_iac.hosts import is_pattern
from a2a_iac.kit.spec import Model
from a2a_iac.kit.values import Code, Key, Many, Mistake


def host(value: str) -> str:
    pattern = value.strip().lower()
    if not is_pattern(pattern):
        raise Mistake("is not a host.", 'Write HOST, HOST:PORT or "*.DOMAIN", with no scheme and no path.')
    return pattern


Host = Annotated[str, AfterValidator(host)]


class Policy(Model):
    """What an environment refuses."""

    forbid: Many[Code] = Field([], description="Finding codes that are errors here, whatever `ignore` says.")
    hosts: Many[Host] | None = Field(
        None, description="The only hosts for cards, endpoints, tokens and callbacks, such as `*.acme.io`."
    )
    require_labels: Many[Key] = Field(
        [], description="The labels that every agent, exposed agent, inbound client and workflow must have."
    )


NO_POLICY = Policy.model_construct()
