"""Load a manifest directory. Whatever is wrong with it is raised as one Refusal that holds every error."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from a2a_iac.findings import Finding, Refusal, as_one, did_you_mean, error, errors, of_stack
from a2a_iac.kit.values import KEY
from a2a_iac.manifest.extends import EnvironmentFile, read_environment
from a2a_iac.manifest.files import Source, environment_files, read_manifests, shown
from a2a_iac.manifest.project import Project, Target
from a2a_iac.manifest.resolve import resolve, resolve_environment, resolve_stack, scope_of
from a2a_iac.manifest.sign_ins import sign_in_secrets
from a2a_iac.manifest.strays import stray_files
from a2a_iac.manifest.typos import unused_variables
from a2a_iac.policy.spec import NO_POLICY, Policy


def environment_names(root: Path) -> list[str]:
    return sorted(_read_environments(root))


def check_stack_name(name: str) -> None:
    """For a name that was given on the command line."""
    if not KEY.fullmatch(name):
        raise Refusal(
            error("usage", f'"{name}" cannot name a stack.', "Use letters, digits, `_`, `-` and `.`.")
        )


def stack_name(root: Path) -> str | None:
    """The stack as it is written, or None if the manifests declare none."""
    if not root.is_dir():
        return None
    manifests = _manifests(root, _read_environments(root))
    name = manifests.tree.text_at("stack")
    if name is None and not manifests.whole:
        raise _refusal(manifests.findings)
    return name


def stack_in(root: Path, env: str, variables: Mapping[str, str] = {}) -> str | None:
    """The stack's name in one environment, whatever else is wrong. None if the manifests declare none."""
    files = _environments(root)
    name, manifests = _chosen(root, files, env), _manifests(root, files)
    scope, found = scope_of(name, [manifests, files[name]], variables), list[Finding]()
    stack = resolve_stack(manifests, files[name], scope, found)
    if not stack and stack_name(root) is not None:
        raise _refusal(found)
    return stack or None


def load_target(
    root: Path, env: str | None, variables: Mapping[str, str] = {}, imposed: Policy = NO_POLICY
) -> Target:
    """One environment. The manifests are read only for variables, and may be broken or missing."""
    files = _environments(root)
    name = _chosen(root, files, env)
    file, sources = files[name], list[Source]()
    found = list(file.findings)
    if variables or any(each.tree.templated for each in files.values()):
        sources.append(_manifests(root, files))
    # A pipeline gives the same variables to each of its commands, so one that any file names will do.
    if all(source.whole for source in (*sources, *files.values())):
        found += unused_variables(variables, [source.tree for source in (*sources, *files.values())])
    scope = scope_of(name, [*sources, file], variables)
    environment = resolve_environment(file, scope, found) if file.whole else None
    if found or environment is None:
        raise _refusal(found)
    return Target(root, name, environment, imposed, sign_in_secrets(sources, files, variables))


def load_project(
    root: Path,
    env: str | None,
    variables: Mapping[str, str] = {},
    beside: str | None = None,
    imposed: Policy = NO_POLICY,
) -> Project:
    """`beside` is the other environment of a command that reads two. A variable may be meant for that one."""
    return load_projects(root, _chosen(root, _environments(root), env), variables, beside, imposed)[0]


def load_projects(
    root: Path,
    env: str | None,
    variables: Mapping[str, str] = {},
    beside: str | None = None,
    imposed: Policy = NO_POLICY,
) -> list[Project]:
    """Every environment, unless one is named."""
    files = _environments(root)
    names = sorted(files) if env is None else [_chosen(root, files, env)]
    manifests = _manifests(root, files)
    found = [*manifests.findings, *_strays(root, files, names)]
    read = [manifests, *(file for name, file in files.items() if name in (*names, beside))]
    if all(source.whole for source in read):
        found += unused_variables(variables, [source.tree for source in read])
    sign_ins = sign_in_secrets([manifests], files, variables)
    projects = []
    held: dict[Finding, list[Project]] = {}
    for name in names:
        file = files[name]
        found += file.findings
        if not file.whole:
            continue
        try:
            project = resolve(root, name, manifests, file, variables, sorted(files), imposed, sign_ins)
        except Refusal as limit:
            raise _refusal([*found, *limit.findings]) from None
        projects.append(project)
        for finding in errors(project.findings):
            held.setdefault(finding, []).append(project)
    # A value that could not be parsed is reported already, and fails again where it is used.
    unparsed = {finding.place for finding in found}
    for finding, where in held.items():
        if finding.place not in unparsed:
            found.append(_traced(finding, where, everywhere=len(where) == len(projects)))
    if found := found or [*_twins(projects, manifests, files), *_unknown_holders(projects, files)]:
        with of_stack(projects[0].name if len(projects) == 1 else ""):
            raise _refusal(found)
    return projects


def _traced(finding: Finding, where: Sequence[Project], *, everywhere: bool) -> Finding:
    """With the environments that have the mistake, and the lines of the variables in its value."""
    message = finding.message
    if not everywhere:
        message = f"{message.removesuffix('.')} (in {', '.join(each.target.name for each in where)})."
    origins = dict.fromkeys(pair for each in where for pair in each.origins[finding.place].items())
    notes = [f"`{name}` is set at {place}." for name, place in origins]
    return replace(finding, message=message, hint=" ".join([finding.hint, *notes]).strip())


def _unknown_holders(projects: Iterable[Project], files: Mapping[str, EnvironmentFile]) -> Iterator[Finding]:
    for project in projects:
        holder = project.target.environment.change.environment
        if holder and holder not in files:
            hint = did_you_mean(holder, files, "Name the environment whose instance holds the requests.")
            place = files[project.target.name].tree.children["change"].place
            yield error("manifest", f'`change.environment`: no environment "{holder}".', hint, place=place)


def _twins(
    projects: Iterable[Project], manifests: Source, files: Mapping[str, EnvironmentFile]
) -> Iterator[Finding]:
    """Two environments that mean the same records would undo each other's protection and policy."""
    others = {}
    for name, file in files.items():
        # Without --var, which is given for the environment that is being run.
        scope = scope_of(name, [manifests, file], {})
        if environment := resolve_environment(file, scope, []):
            others[name] = environment, resolve_stack(manifests, file, scope, [])
    for project in projects:
        target = project.target
        for name, (environment, stack) in others.items():
            same = stack == project.name and Target(target.root, name, environment).site == target.site
            if same and name != target.name:
                message = f"{target.name} has the same instance and stack as {name}."
                hint = "Correct `instance`. To share one, give each its own `overrides: {stack: NAME}`."
                yield error(
                    "manifest", message, hint, place=files[target.name].tree.children["instance"].place
                )


def _read_environments(root: Path) -> dict[str, EnvironmentFile]:
    """A file that has no instance, and that another extends, is no environment itself."""
    paths = environment_files(root)
    files = {name: read_environment(root, path) for name, path in paths.items()}
    bases = _bases(files)
    return {
        name: file
        for name, file in files.items()
        if "instance" in file.tree.children or not file.whole or paths[name].resolve() not in bases
    }


def _bases(files: Mapping[str, EnvironmentFile]) -> set[Path]:
    return {base for file in files.values() for base in file.bases}


def _manifests(root: Path, files: Mapping[str, EnvironmentFile]) -> Source:
    return read_manifests(root, _bases(files))


def _strays(root: Path, files: Mapping[str, EnvironmentFile], names: list[str]) -> Iterable[Finding]:
    paths = environment_files(root)
    accounted = {
        paths[name].resolve()
        for name, file in files.items()
        if name in names or "instance" in file.tree.children or not file.whole
    }
    return stray_files(root, accounted | _bases(files))


def _environments(root: Path) -> dict[str, EnvironmentFile]:
    if not root.is_dir():
        hint = "Run `a2a-iac init` to start one, or point to yours with -f DIR."
        if root.exists():
            hint = "Give -f the directory that holds the manifests, not a file."
        raise Refusal(error("manifest", f"there is no manifest directory {shown(root)}.", hint))
    files = _read_environments(root)
    if not files:
        hint = "Add NAME.yaml there, with `instance: sandbox` to start, or run `a2a-iac init`."
        raise Refusal(error("manifest", f"there is no environment in {shown(root / 'environments')}.", hint))
    return files


def _chosen(root: Path, files: Mapping[str, EnvironmentFile], env: str | None) -> str:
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
    """In the order of the files. A mistake in what entries share is told once, with their list."""

    def position(finding: Finding) -> list[str]:
        return [part.zfill(9) if part.isdigit() else part for part in finding.place.split(":")]

    alike: dict[tuple[str, str], list[Finding]] = {}
    for finding in found:
        alike.setdefault((finding.place, finding.message), []).append(finding)
    return Refusal(*sorted(map(as_one, alike.values()), key=position))
