"""Where the embedded instance keeps its data."""

from pathlib import Path

from a2a_iac.findings import Refusal, error
from a2a_iac.manifest.load import environment_names, load_target
from a2a_iac.manifest.project import Target


def _default(root: Path, name: str) -> Path:
    folder = root / ".a2a-iac"
    folder.mkdir(exist_ok=True)
    # The data holds the secrets that were applied to it.
    (folder / ".gitignore").write_text("*\n")
    return folder / f"{name}.db"


def sandbox_data(target: Target) -> Path:
    return (
        target.root / target.environment.data
        if target.environment.data
        else _default(target.root, target.name)
    )


def data_file(root: Path, env: str | None) -> Path:
    """That of the environment named, or of the only one that uses the sandbox, or else one of its own."""
    targets = [
        load_target(root, name)
        for name in ([env] if env else environment_names(root) if root.is_dir() else [])
    ]
    embedded = [target for target in targets if target.environment.instance == "sandbox"]
    if len(embedded) > 1:
        raise Refusal(error("usage", "several environments use the sandbox.", "Choose one with -e NAME."))
    if env and not embedded:
        raise Refusal(
            error("usage", f"{env} does not have `instance: sandbox`.", "Name the data file with --data.")
        )
    return sandbox_data(embedded[0]) if embedded else _default(Path(), "sandbox")
