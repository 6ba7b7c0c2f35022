import shutil

import pytest

from tests.pipelines.forge import Forge
from tests.pipelines.repository import Repository


@pytest.fixture
def repo(tmp_path, sb, prod, agents):
    """A git repository whose manifests have no agent yet, with dev on `sb` and prod on `prod`."""
    if missing := [tool for tool in ("bash", "git", "curl", "jq") if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    return Repository(tmp_path, agents, sb, prod)


@pytest.fixture
def forge():
    with Forge() as server:
        yield server
