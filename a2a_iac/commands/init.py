"""The first manifests of a project, or one more agent from its card."""

import re
from pathlib import Path
from uuid import uuid4

from a2a_iac.findings import Refusal, error
from a2a_iac.kinds import KINDS
from a2a_iac.manifest.folder import Written, write_files
from a2a_iac.manifest.load import check_stack_name, environment_names, stack_name
from a2a_iac.manifest.write import dump

_STACK = """\
version: 1
stack: "{name}"  # Names the owner of the records. Choose it before the first apply, and keep it.
"""
_SANDBOX = """\
# The embedded instance. For a real one, add a file beside this with `instance` and `auth`.
instance: sandbox
"""


def _unique_name(directory: Path) -> str:
    """Two projects with one name would take each other's records for their own."""
    folder = directory.resolve()
    if folder.name == "manifests":
        folder = folder.parent
    words = re.findall("[a-z0-9]+", folder.name.lower()[:30]) or ["agents"]
    return "-".join([*words, uuid4().hex[:6]])


def init(directory: Path, card: str | None, stack: str | None) -> Written:
    begun = stack_name(directory) is not None
    if stack is not None:
        check_stack_name(stack)
    if begun and (stack or not card):
        raise Refusal(
            error(
                "exists", f"{directory} already holds a stack.", "Add an agent to it with `init --card URL`."
            )
        )
    section, starter = next((kind.section, kind.starter(card)) for kind in KINDS.values() if kind.starter)
    files, entry = (
        {}
        if begun
        else {"stack.yaml": _STACK.format(name=stack or _unique_name(directory)) + dump(starter.preamble)},
        starter.entry,
    )
    if not (directory.is_dir() and environment_names(directory)):
        files["environments/sandbox.yaml"] = _SANDBOX
        if not card:
            entry = entry | {"environments": ["sandbox"]}
    files[f"{section}/{starter.key}.yaml"] = dump({section: {starter.key: entry}})
    return Written(write_files(directory, {**files, **starter.files}), starter.findings)
