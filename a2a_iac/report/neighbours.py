"""Several stacks may save to one directory. The latest has the plain names, and none loses its files."""

import json
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

_PLAN, _UPDATE_SET = ("plan.json", "plan.md", "plan.html"), "acls.xml"


def aside(out_dir: Path, environment: str, stack: str, suffix: str = "plan.json") -> Path:
    return out_dir / f"{environment}.{quote(stack, safe='')}.{suffix}"


def make_room(out_dir: Path, environment: str, stack: str | None, *, for_plan: bool) -> None:
    """Move aside another stack's files that this run would replace, and drop this stack's older ones."""
    owners = {_UPDATE_SET: _owner_of_set(out_dir / f"{environment}.{_UPDATE_SET}")}
    if for_plan:
        owners |= dict.fromkeys(_PLAN, _owner_of_plan(out_dir / f"{environment}.plan.json"))
    for suffix, owner in owners.items():
        path = out_dir / f"{environment}.{suffix}"
        if stack:
            aside(out_dir, environment, stack, suffix).unlink(missing_ok=True)
        if stack and owner and owner != stack and path.exists():
            path.replace(aside(out_dir, environment, owner, suffix))


def _owner_of_plan(path: Path) -> str | None:
    """A plan names its stack at its start, and can be hundreds of megabytes long."""
    try:
        with path.open("rb") as file:
            found = re.search(rb'"stack":\s*(".*?(?<!\\)")', file.read(4096))
        return str(json.loads(found[1])) if found else None
    except (OSError, ValueError):
        return None


def _owner_of_set(path: Path) -> str | None:
    try:
        about = ElementTree.parse(path).findtext("sys_remote_update_set/description", "")
    except (OSError, ElementTree.ParseError):
        return None
    found = re.fullmatch("ACLs of the stack (.+)", about)
    return found[1] if found else None
