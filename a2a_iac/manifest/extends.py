"""An environment's file, laid over the files that it extends."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from a2a_iac.findings import Finding, error
from a2a_iac.manifest.files import Source, read_file, shown
from a2a_iac.manifest.merge import SECRET_KEYS, merged, without_blanks
from a2a_iac.manifest.nodes import Node


@dataclass(frozen=True)
class EnvironmentFile(Source):
    bases: tuple[Path, ...]
    """The files that it extends, directly or not."""
    layers: tuple[Node, ...]
    """What each file says itself, the furthest base first."""
    folders: Mapping[str, str]
    """By base that lies outside the manifests: where its paths start, relative to the manifests."""


def read_environment(root: Path, path: Path) -> EnvironmentFile:
    paths, files, found = [path], [read_file(path)], list[Finding]()
    while (node := files[-1].tree.children.get("extends")) and (base := _base(node, paths, found)):
        paths.append(base)
        files.append(read_file(base))
    trees = [file.tree for file in reversed(files)]
    tree = reduce(laid_over, trees)
    return EnvironmentFile(
        tree._replace(place=files[0].tree.place),
        (*found, *(finding for file in files for finding in file.findings)),
        not found and all(file.whole for file in files),
        tuple(base.resolve() for base in paths[1:]),
        tuple(trees),
        {shown(base): _start(root, base) for base in paths[1:] if not _inside(root, base)},
    )


def laid_over(base: Node, own: Node) -> Node:
    return merged(base, without_blanks(own))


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
