from pydantic import Field

from a2a_iac.kit.spec import Model
from a2a_iac.kit.values import Code, Many


class Policy(Model):
    """What an environment refuses."""

    forbid: Many[Code] = Field([], description="Finding codes that are errors here, whatever `ignore` says.")
