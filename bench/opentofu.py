"""OpenTofu with the restapi provider, configured so that its plans are quiet and still see drift."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from a2a_iac.sandbox import Sandbox
from a2a_iac.sandbox.seeds import derived_id
from bench.instance import PASSWORD, UNGUARDED
from bench.manifests import message
from bench.measure import Run, measure
from bench.rows import agent_rows

# It reads back as ciphertext, which would show as a change in every plan.
_SECRET = "api_key"


@dataclass(frozen=True)
class OpenTofu:
    prefix: Path
    directory: Path
    agents: int
    instance: Sandbox

    def run(self, *arguments: str) -> Run:
        variables = {"TF_CLI_CONFIG_FILE": str(self.directory / "tofurc"), "CHECKPOINT_DISABLE": "1"}
        command = [str(self.prefix / "bin" / "tofu"), *arguments, "-no-color"]
        return measure(command, self.directory, variables, [self.instance])

    def declare(self, revision: int) -> None:
        configuration = _configuration(self.instance.url, self.agents, revision)
        (self.directory / "main.tf.json").write_text(json.dumps(configuration, indent=2))

    def apply(self) -> Run:
        return self.run("apply", "-auto-approve")

    def empty_plan(self) -> Run:
        return self.run("plan", "-detailed-exitcode")


@contextmanager
def opentofu(prefix: Path, agents: int) -> Iterator[OpenTofu]:
    """`prefix` is a conda environment with both programs. Nothing is downloaded."""
    with TemporaryDirectory(prefix="a2a-iac-bench-") as scratch, Sandbox(behaviour=UNGUARDED) as instance:
        tool = OpenTofu(prefix.resolve(), Path(scratch), agents, instance)
        mirror = f"filesystem_mirror {{ path = {json.dumps(str(tool.prefix / 'plugins'))} }}"
        (tool.directory / "tofurc").write_text(f"provider_installation {{\n  {mirror}\n}}\n")
        tool.declare(0)
        tool.run("init")
        yield tool


def _configuration(url: str, agents: int, revision: int) -> dict[str, Any]:
    rows = agent_rows("agent_${count.index}", message(f"${{count.index == 0 ? {revision} : 0}}"), _id)
    resources = {}
    for part, (table, values) in rows.items():
        needs = [other for other in rows if other != part and _id(other) in values.values()]
        resources[part] = {
            "count": agents,
            "depends_on": [f"restapi_object.{other}" for other in needs],
            **_object(table, values),
        }
    provider = {
        "uri": url,
        "headers": {"Authorization": f"Bearer {PASSWORD}", "Content-Type": "application/json"},
        "write_returns_object": True,
        "id_attribute": "result/sys_id",
        "update_method": "PATCH",
    }
    return {
        "terraform": {
            "required_providers": {"restapi": {"source": "registry.terraform.io/hashicorp/restapi"}}
        },
        "provider": {"restapi": provider},
        "resource": {"restapi_object": resources},
    }


def _id(part: str) -> str:
    return derived_id(part)[:24] + "${count.index + 10000000}"


def _object(table: str, values: dict[str, str]) -> dict[str, Any]:
    sys_id, fields = values["sys_id"], ",".join(column for column in values if column != _SECRET)
    query = f"sysparm_query=sys_id%3D{sys_id}&sysparm_exclude_reference_link=true&sysparm_fields={fields}"
    return {
        "path": f"/api/now/table/{table}",
        "data": json.dumps(values),
        "object_id": sys_id,
        "id_attribute": "sys_id",
        "read_search": {
            "search_key": "sys_id",
            "search_value": sys_id,
            "results_key": "result",
            "query_string": query,
        },
        **({"ignore_changes_to": [_SECRET]} if _SECRET in values else {}),
    }
