"""Find a manifest directory's files, and merge their documents by section."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from a2a_iac.findings import Finding, Refusal, did_you_mean, error
from a2a_iac.manifest import limits
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.nodes import Node, mapping
from a2a_iac.manifest.parse import parse, repeated, too_large
from a2a_iac.manifest.stack import BY_SECTION, Stack, section_for


@dataclass(frozen=True)
class Source:
    """Merged documents, before any environment has its say."""

    tree: Node
    findings: tuple[Finding, ...]
    whole: bool
    """False if something could not be read, so that what seems to be missing may not be."""


def shown(path: Path) -> str:
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def environment_files(root: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(root.glob("environments/*")):
        if is_yaml(path.name) and files.setdefault(path.stem, path) != path:
            raise Refusal(repeated(path.stem, shown(files[path.stem]), f"{shown(path)}:1:1"))
    return files


def read_manifests(root: Path, bases: Collection[Path] = ()) -> Source:
    """`bases` are the real paths of files that environments extend, which are no manifests."""
    found: list[Finding] = []
    documents, whole = _documents(_manifest_files(root, bases), found)
    top: dict[str, Node] = {}
    places: dict[str, str] = {}
    sections: dict[str, tuple[dict[str, Node], dict[str, str]]] = {
        name: ({}, {}) for name in (*BY_SECTION, "vars", "defaults")
    }
    for name, place, node in _top_level(documents):
        if name in sections and isinstance(node.value, dict):
            entries, entry_places = sections[name]
            for key, entry in node.value.items():
                if key in entries:
                    address = f"{BY_SECTION[name].name}.{key}" if name in BY_SECTION else ""
                    found.append(repeated(key, entry_places[key], node.key_places[key], address))
                else:
                    entries[key], entry_places[key] = entry, node.key_places[key]
        elif name in sections:
            found.append(not_a_section(name, node))
            whole = False
        elif name == "version":
            if node.value != "1":
                hint = "Write `version: 1`, or upgrade a2a-iac."
                found.append(error("manifest", "only version 1 is known.", hint, place=node.place))
        elif name != "stack":
            found.append(_unknown_section(name, place))
            whole = False
        elif name in top:
            found.append(repeated(name, places[name], place))
        else:
            top[name], places[name] = node, place
    start = documents[0].place if documents else shown(root)
    top |= {name: mapping(entries, start, where) for name, (entries, where) in sections.items()}
    return Source(mapping(top, start, places), tuple(found), whole)


def read_file(path: Path) -> Source:
    found: list[Finding] = []
    documents, whole = _documents([path], found)
    top: dict[str, Node] = {}
    places: dict[str, str] = {}
    for name, place, node in _top_level(documents):
        if name in top:
            found.append(repeated(name, places[name], place))
        else:
            top[name], places[name] = node, place
    return Source(mapping(top, f"{shown(path)}:1:1", places), tuple(found), whole)


def not_a_section(name: str, node: Node) -> Finding:
    if isinstance(node.value, Finding):
        return node.value
    hint = "Indent each entry under it as `KEY: ...`, with no dash."
    return error("manifest", f"`{name}` must be a map of keys.", hint, place=node.place)


def _unknown_section(name: str, place: str) -> Finding:
    hint = did_you_mean(
        section_for(name),
        Stack.model_fields,
        f"Use one of {', '.join(Stack.model_fields)}, or start the key with `x-` to have it ignored.",
    )
    if name in Environment.model_fields:
        hint = "It belongs in a file of the environments/ folder."
    return error("manifest", f'unknown section "{name}".', hint, place=place)


def is_yaml(name: str) -> bool:
    # Editors and macOS leave dot-files with the same ending beside the real ones.
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def _manifest_files(root: Path, bases: Collection[Path]) -> Iterator[Path]:
    for path in walk(root, skip=root / "environments"):
        if is_yaml(path.name) and not (bases and path.resolve() in bases):
            yield path


def walk(root: Path, skip: Path | None = None) -> Iterator[Path]:
    """Every file, but for those whose name or folder starts with a dot."""

    # A folder that is skipped silently would read as a wish to delete its agents.
    def refuse(problem: OSError) -> None:
        raise Refusal(_unreadable(Path(problem.filename), problem))

    seen = set()
    for name, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(name)
        real = folder.resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and folder / f != skip)
        yield from (folder / file for file in sorted(files) if file[0] != ".")


def _documents(paths: Iterable[Path], found: list[Finding]) -> tuple[list[Node], bool]:
    documents, whole, size = [], True, 0
    for path in paths:
        try:
            parsed, problems = _parsed(_content(path), shown(path))
            found += problems
        except Refusal as refusal:
            found += refusal.findings
            parsed, whole = [], False
        for document in parsed:
            size += document.size
            if size > limits.EXPANDED_SIZE:
                raise Refusal(*found, too_large(document.place))
            if isinstance(document.value, dict):
                documents.append(document)
            elif document.value is not None:
                hint = "Start each line at the left margin with a key and a colon."
                found.append(error("manifest", "a file must be a map of keys.", hint, place=document.place))
                whole = False
    return documents, whole


@lru_cache(maxsize=4096)
def _parsed(content: bytes, file: str) -> tuple[list[Node], list[Finding]]:
    """One command may need a file several times: for the stack's name, its variables and its entries."""
    found: list[Finding] = []
    try:
        return parse(content, file, found), found
    except Refusal as refusal:
        raise Refusal(*found, *refusal.findings) from None


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except OSError as problem:
        raise Refusal(_unreadable(path, problem)) from None
    if len(content) > limits.FILE_BYTES:
        message = f"the file is larger than {limits.FILE_BYTES:,} bytes."
        hint = "Split it, or move it out of the manifests."
        raise Refusal(error("manifest", message, hint, place=f"{shown(path)}:1:1"))
    return content


def _unreadable(path: Path, problem: OSError) -> Finding:
    hint = "Make it readable, or move it out of the manifests."
    return error("manifest", f"cannot read it: {problem.strerror}.", hint, place=shown(path))


def _top_level(documents: Iterable[Node]) -> Iterator[tuple[str, str, Node]]:
    for document in documents:
        for name, node in document.children.items():
            if node.value is not None and not name.startswith("x-"):
                yield name, document.key_places[name], node
