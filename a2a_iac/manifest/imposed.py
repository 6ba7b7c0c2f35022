"""The second policy, which comes from outside the manifests so that they cannot loosen it."""

from pathlib import Path

from a2a_iac.findings import Refusal, error
from a2a_iac.manifest.files import read_file, shown
from a2a_iac.manifest.validate import validated
from a2a_iac.policy.spec import Policy


def load_policy(path: Path) -> Policy:
    """It is no template, so no variable reaches it."""
    if not path.is_file():
        message = f"there is no policy file {shown(path)}."
        raise Refusal(error("usage", message, "Correct --policy, or A2A_IAC_POLICY."))
    file = read_file(path)
    found = list(file.findings)
    policy = validated(Policy, file.tree, "", file.tree.place, found)
    if found or policy is None:
        raise Refusal(*found)
    return policy
