"""A plan as JSON: the file that apply reads back, and the shorter form that `--json` prints."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from a2a_iac.findings import Refusal, error
from a2a_iac.report.document import Described, Plan

FORMAT = 1


@cache
def adapter() -> TypeAdapter[Plan]:
    return TypeAdapter(Plan)


def dumps(plan: Plan) -> bytes:
    return adapter().dump_json(plan, exclude_defaults=True)


def load(path: Path) -> Plan:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise Refusal(
                error("plan", f"{path} was saved by a later release.", "Upgrade a2a-iac, or plan again.")
            )
        return adapter().validate_python(data)
    except (ValueError, KeyError, TypeError, RecursionError):
        hint = "Give apply the <env>.plan.json that plan saved, or plan again."
        raise Refusal(error("plan", f"{path} is not a whole saved plan.", hint)) from None


def public_changes(changes: Sequence[Described]) -> list[dict[str, Any]]:
    keys = ("address", "action", "headline", "details", "wider_access")
    return [{key: getattr(change, key) for key in keys} for change in changes]


def public(plan: Plan) -> dict[str, Any]:
    return {
        "format": plan.format,
        "environment": plan.environment,
        "instance": plan.instance,
        "summary": plan.summary,
        "changes": public_changes(plan.changes),
        "findings": [asdict(finding) for finding in plan.findings],
        "waits": [asdict(wait) for wait in plan.waits],
    }
