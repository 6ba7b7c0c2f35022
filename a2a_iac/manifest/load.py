"""Load a manifest directory. Whatever is wrong with it is raised as one Refusal that holds every error."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_iac.findings import Finding, Refusal, did_you_mean, error, errors
from a2a_iac.manifest.files import environment_files, read_environment, read_manifests, shown
from a2a_iac.manifest.project import Project, Target
from a2a_iac.manifest.resolve import resolve, resolve_environment, scope_of


def environment_names(root: Path) -> list[str]:
    return sorted(environment_files(root))


def stack_name(root: Path) -> str | None:
    """The stack as it is written, or None if the manifests declare none."""
    if not root.is_dir():
        return None
    manifests = read_manifests(root)
    name = manifests.tree.text_at("stack")
    if name is None and not manifests.whole:
        raise _refusal(manifests.findings)
    return name


def load_target(root: Path, env: str | None, variables: Mapping[str, str] = {}) -> Target:
    """One environment, without reading the manifests."""
    files = _environments(root)
    name = _chosen(root, files, env)
    file = read_environment(files[name])
    found = list(file.findings)
    environment = resolve_environment(file, scope_of(name, file, variables), found) if file.whole else None
    if found or environment is None:
        raise _refusal(found)
    return Target(root, name, environment)


def load_project(root: Path, env: str | None, variables: Mapping[str, str] = {}) -> Project:
    return load_projects(root, _chosen(root, _environments(root), env), variables)[0]


def load_projects(root: Path, env: str | None, variables: Mapping[str, str] = {}) -> list[Project]:
    """Every environment, unless one is named."""
    files = _environments(root)
    names = sorted(files) if env is None else [_chosen(root, files, env)]
    manifests = read_manifests(root)
    found = list(manifests.findings)
    projects = []
    held: dict[Finding, list[str]] = {}
    for name in names:
        file = read_environment(files[name])
        found += file.findings
        if not file.whole:
            continue
        try:
            project = resolve(root, name, manifests, file, variables, sorted(files))
        except Refusal as limit:
            raise _refusal([*found, *limit.findings]) from None
        projects.append(project)
        for finding in errors(project.findings):
            held.setdefault(finding, []).append(name)
    # A value that could not be parsed is reported already, and fails again where it is used.
    unparsed = {finding.place for finding in found}
    for finding, where in held.items():
        if finding.place not in unparsed:
            only = f"{finding.message.removesuffix('.')} (in {', '.join(where)})."
            found.append(finding if len(where) == len(projects) else replace(finding, message=only))
    if found:
        raise _refusal(found)
    return projects


def _environments(root: Path) -> dict[str, Path]:
    if not root.is_dir():
        hint = "Run `a2a-iac init` to start one, or point to yours with -f DIR."
        if root.exists():
            hint = "Give -f the directory that holds the manifests, not a file."
        raise Refusal(error("manifest", f"there is no manifest directory {shown(root)}.", hint))
    files = environment_files(root)
    if not files:
        hint = "Add NAME.yaml there, with `instance: sandbox` to start, or run `a2a-iac init`."
        raise Refusal(error("manifest", f"there is no environment in {shown(root / 'environments')}.", hint))
    return files


def _chosen(root: Path, files: Mapping[str, Path], env: str | None) -> str:
    if env in files:
        return str(env)
    if env is None and len(files) == 1:
        return next(iter(files))
    names = ", ".join(sorted(files))
    if env is None:
        raise Refusal(
            error("manifest", f"there are several environments: {names}.", "Choose one with -e NAME.")
        )
    message = f'no environment "{env}" in {shown(root / "environments")}, which has {names}.'
    raise Refusal(error("manifest", message, did_you_mean(env.lower(), files, "Choose one of them.")))


def _refusal(found: Iterable[Finding]) -> Refusal:
    """In the order of the files. A mistake in an anchor or a variable is told once, not at each use."""

    def position(finding: Finding) -> list[str]:
        return [part.zfill(9) if part.isdigit() else part for part in finding.place.split(":")]

    once: dict[tuple[str, str], Finding] = {}
    for finding in found:
        once.setdefault((finding.place, finding.message), finding)
    return Refusal(*sorted(once.values(), key=position))
