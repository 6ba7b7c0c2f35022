import gc
import os
import socket
from functools import cache

import pytest
import typer.main
from hypothesis import HealthCheck, settings

from a2a_iac.sandbox import Sandbox
from tests.support.agents import Agents
from tests.support.site import SECRETS, Site

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Where each case of a test runs the program on a sandbox, all but the first are left to `make sweep`."""
    seen = set()
    for item in items:
        if "site" in item.fixturenames and not item.get_closest_marker("every_case"):
            if item.function in seen:
                item.add_marker("sweep")
            seen.add(item.function)


@pytest.fixture(autouse=True, scope="session")
def no_repeated_start_up():
    """The tests run thousands of commands, so what a user pays once is paid once here too."""
    gc.freeze()  # What the imports made is never garbage.
    gc.set_threshold(100_000)  # As the program's own `main` does.
    with pytest.MonkeyPatch.context() as patch:
        # Typer builds its parser from the commands' signatures on every call.
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        # Where this is set, each process that a test starts compiles the whole package.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "A2A_IAC_POLICY")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def sb():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def prod():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def agents():
    with Agents() as server:
        yield server


@pytest.fixture
def site(tmp_path, sb, agents):
    """A manifest directory with one environment, `dev`, on the sandbox `sb`."""
    site = Site(tmp_path, agents)
    site.environment("dev", sb)
    return site


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Apply tries a credential wherever a manifest points, so no other address may resolve."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **keywords):
        if host not in (None, "localhost", "::1") and not str(host).startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
