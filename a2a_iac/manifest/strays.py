"""Files that look meant for the stack, and would be passed over along with any restriction in them."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from a2a_iac.findings import Finding, error
from a2a_iac.manifest.files import is_yaml, shown, walk
from a2a_iac.manifest.stack import BY_SECTION

_KEYS = "|".join([*BY_SECTION, "defaults", "overrides", "vars", "policy", "instance", "extends"])
_TOP_LEVEL_KEY = re.compile(rf'^(?:{_KEYS}):(?:\s|$)|\A\s*\{{\s*"(?:{_KEYS})"\s*:', re.MULTILINE)
# No ending, a slip of `.yaml`, or what an editor adds. Backups and notes have other endings.
_SLIP = re.compile(r"[^.]+|.+\.([yamls ]+|ya?ml\.txt|json)", re.IGNORECASE)


def stray_files(root: Path, environments: Collection[Path]) -> Iterator[Finding]:
    """`environments` has the real path of each environment's file, and of each that one extends."""
    for path in walk(root):
        if is_yaml(path.name):
            if path.is_relative_to(root / "environments") and path.resolve() not in environments:
                hint = (
                    "An environment is one file directly in environments/, with an `instance`. "
                    "Have one extend this, or move it."
                )
                yield from _if_ours(path, "no environment reads this file.", hint)
        elif _SLIP.fullmatch(path.name) and path.resolve() not in environments:
            hint = "End its name with .yaml; or start it with a dot, to have it skipped."
            yield from _if_ours(path, "this looks like a manifest, but only .yaml and .yml are read.", hint)


def _if_ours(path: Path, message: str, hint: str) -> Iterator[Finding]:
    # It may be a secret's file that only another job can read.
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if _TOP_LEVEL_KEY.search(file.read(20_000)):
                    yield error("manifest", message, hint, place=f"{shown(path)}:1:1")
