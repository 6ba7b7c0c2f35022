"""An environment's file, laid over the files that it extends."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path

from a2a_iac.findings import Finding, error
from a2a_iac.manifest.files import Source, read_file, shown
from a2a_iac.manifest.merge import SECRET_KEYS, merged, without_blanks
from a2a_iac.manifest.nodes import Node, mapping, sequence


@dataclass(frozen=True)
class EnvironmentFile(Source):
    bases: tuple[Path, ...]
    """The files that it extends, directly or not."""
    policies: tuple[Node, ...]
    """Each file's own, the furthest base's first."""
    folders: Mapping[str, str]
    """By base that lies outside the manifests: where its paths start, relative to the manifests."""


def read_environment(root: Path, path: Path) -> EnvironmentFile:
    paths, files, found = [path], [read_file(path)], list[Finding]()
    while (node := files[-1].tree.children.get("extends")) and (base := _base(node, paths, found)):
        paths.append(base)
        files.append(read_file(base))
    trees = [file.tree for file in reversed(files)]
    tree = reduce(lambda under, over: merged(under, without_blanks(over)), trees)
    return EnvironmentFile(
        tree._replace(place=files[0].tree.place),
        (*found, *(finding for file in files for finding in file.findings)),
        not found and all(file.whole for file in files),
        tuple(base.resolve() for base in paths[1:]),
        tuple(each.children["policy"] for each in trees if "policy" in each.children),
        {shown(base): _start(root, base) for base in paths[1:] if not _inside(root, base)},
    )


def _base(node: Node, paths: Sequence[Path], found: list[Finding]) -> Path | None:
    if not isinstance(node.value, str) or node.templated or "\0" in node.value:
        message, hint = "`extends` takes one path, with no variables.", "Give it relative to this file."
    elif not (base := Path(os.path.realpath(paths[-1].resolve().parent / node.value))).is_file():
        message, hint = f"there is no file {shown(base)} to extend.", "Give its path relative to this file."
    elif base in (path.resolve() for path in paths):
        message = f"`extends` goes round in a loop: {' -> '.join(map(shown, (*paths, base)))}."
        hint = "Remove one of them."
    else:
        return base
    found.append(error("manifest", message, hint, place=node.place))
    return None


def _inside(root: Path, path: Path) -> bool:
    return path.is_relative_to(root.resolve())


def _start(root: Path, base: Path) -> str:
    """Another stack's environment keeps the meaning that it has there."""
    folder = base.parent.parent if base.parent.name == "environments" else base.parent
    return os.path.relpath(folder, root.resolve())


def relocated(node: Node, folders: Mapping[str, str], path: tuple[str, ...] = ()) -> Node:
    """With each path that a shared file gives made relative to the manifests, as all others are."""
    if not folders or path == ("vars",):
        return node
    if isinstance(node.value, dict):
        children = {key: relocated(child, folders, (*path, key)) for key, child in node.value.items()}
        return node._replace(value=children)
    if not isinstance(node.value, str) or node.value.startswith("~"):
        return node
    secret_file = len(path) > 1 and path[-1] == "file" and path[-2] in SECRET_KEYS
    if secret_file or path == ("data",) or path[-1:] == ("card_file",):
        folder = folders.get(node.place.rsplit(":", 2)[0], "")
        return node._replace(value=Path(folder, node.value).as_posix())
    return node


def tightened(base: Node, own: Node, found: list[Finding]) -> Node:
    """A file can add to the policy of one that it extends, and never take from it."""
    if not isinstance(base.value, dict):
        return base
    if not isinstance(own.value, dict):
        return base if own.value is None else own
    children = {**own.value, **base.value}
    for key in base.value.keys() & own.value.keys():
        inherited, added = base.listed_at(key), own.listed_at(key)
        if key != "hosts":
            children[key] = sequence([*inherited, *added], own.value[key].place)
        elif added:
            children[key] = own.value[key]
            found += [_wider(host, base.value[key]) for host in added if not _within(host, inherited)]
    return mapping(children, own.place, {**base.key_places, **own.key_places})


def _within(host: Node, patterns: Sequence[Node]) -> bool:
    name = str(host.value).lower()
    return not patterns or any(fnmatchcase(name, str(pattern.value).lower()) for pattern in patterns)


def _wider(host: Node, inherited: Node) -> Finding:
    message = f'"{host.value}" is outside the hosts that this file inherits from {inherited.place}.'
    return error("manifest", message, "Add it there: a file can only narrow them.", place=host.place)
