"""The work, as a2a-iac's manifests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from bench.instance import PASSWORD

SECRETS = {"BENCH_PASSWORD": PASSWORD, "BENCH_AGENT_KEY": "a-key-for-the-benchmark"}


@dataclass(frozen=True)
class Shape:
    agents: int
    file_each: bool = False
    shared_acl: bool = False
    large_cards: bool = False


def message(revision: int | str) -> str:
    """The one field that changes. Only the first agent ever leaves revision 0."""
    return f"Finished, revision {revision}"


def write_manifests(root: Path, shape: Shape, origin: str, revision: int = 0) -> None:
    stack = {
        "version": 1,
        "stack": "bench",
        "settings": {"external_agents": True},
        "channels": {"panel": {"type": "panel"}},
        **({"acls": {"staff": {"roles": ["itil"]}}} if shape.shared_acl else {}),
    }
    agents = {
        f"agent-{n}": _agent(shape, f"{origin}/agent_{n}/card.json", 0 if n else revision)
        for n in range(shape.agents)
    }
    _write(root / "stack.yaml", stack if shape.file_each else stack | {"agents": agents})
    if shape.file_each:
        for key, agent in agents.items():
            _write(root / "agents" / f"{key}.yaml", {"agents": {key: agent}})


def write_environment(root: Path, name: str, url: str) -> None:
    environment = {
        "instance": url,
        "auth": {"type": "oauth", "client_id": "a2a-iac", "client_secret": {"env": "BENCH_PASSWORD"}},
        "elevation": {"username": "deployer", "password": {"env": "BENCH_PASSWORD"}},
    }
    _write(root / "environments" / f"{name}.yaml", environment)


def _agent(shape: Shape, card_url: str, revision: int) -> dict[str, Any]:
    return {
        "provider": {"card_url": card_url},
        "alias": {"auth": {"type": "api_key", "header": "X-Key", "key": {"env": "BENCH_AGENT_KEY"}}},
        "acl": "staff" if shape.shared_acl else {"roles": ["itil"]},
        "channels": ["panel"],
        "messages": {"completed": message(revision)},
        "tests": [{"send": "What is the password policy?", "expect": "password"}],
    }


def _write(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))
