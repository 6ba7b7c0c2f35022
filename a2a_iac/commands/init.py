"""The first manifests of a project, or one more agent from its card."""

from pathlib import Path

from a2a_iac.findings import Refusal, error
from a2a_iac.kinds import KINDS
from a2a_iac.manifest.folder import Written, write_files
from a2a_iac.manifest.load import environment_names, stack_name
from a2a_iac.manifest.write import dump

_STACK = """\
version: 1
stack: my-agents  # Names the owner of the records. Choose it before the first apply, and keep it.
"""
_SANDBOX = """\
# The embedded instance. For a real one, add a file beside this with `instance` and `auth`.
instance: sandbox
"""


def init(directory: Path, card: str | None) -> Written:
    begun = stack_name(directory) is not None
    if begun and not card:
        raise Refusal(
            error(
                "exists", f"{directory} already holds a stack.", "Add an agent to it with `init --card URL`."
            )
        )
    section, starter = next((kind.section, kind.starter(card)) for kind in KINDS.values() if kind.starter)
    files, entry = {} if begun else {"stack.yaml": _STACK + dump(starter.preamble)}, starter.entry
    if not (directory.is_dir() and environment_names(directory)):
        files["environments/sandbox.yaml"] = _SANDBOX
        if not card:
            entry = entry | {"environments": ["sandbox"]}
    files[f"{section}/{starter.key}.yaml"] = dump({section: {starter.key: entry}})
    return Written(write_files(directory, {**files, **starter.files}), starter.findings)
